#ifndef BENCH_ROWS_NET_H
#define BENCH_ROWS_NET_H

#include <stddef.h>
#include <stdint.h>

// Makes the workload of net/cluster.h a very uneven view of the Mandelbrot set.
void net_set_strip(size_t width, size_t height, uint32_t iterations);

#endif
