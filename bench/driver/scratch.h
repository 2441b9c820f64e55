#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

// Moves into a new folder, which also takes every peer's caches and is removed at exit.
void scratch_enter(void);

// Signals that would leave the folder behind are put off until they are heeded, by exiting.
void scratch_catch_interrupts(void);
void scratch_heed_interrupt(void);

#endif
