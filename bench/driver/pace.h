// A core's speed changes with its clock, and in a virtual machine with what else the host runs: by
// a third, within seconds. Runs that are too long to alternate are compared by gauging it
// meanwhile.
#ifndef BENCH_PACE_H
#define BENCH_PACE_H

// Starts a thread that times a small Mandelbrot view on each core in turn, with 2% of one core.
void pace_begin(void);

// The mean speed since then, in views for a second of CPU time.
double pace_end(void);

#endif
