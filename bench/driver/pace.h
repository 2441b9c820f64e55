// A core's speed changes with its clock, and in a virtual machine with what else the host runs: by
// a third, within seconds. Runs that are too long to alternate are compared by gauging it
// meanwhile.
#ifndef BENCH_PACE_H
#define BENCH_PACE_H

// Starts a thread that times a small task on each core in turn, with a few percent of one core. The
// task is like the setting WORKLOAD, and by default a Mandelbrot view.
void pace_begin(void);

// The mean speed since then, in tasks for a second of CPU time.
double pace_end(void);

#endif
