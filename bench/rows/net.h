// For the `prepare` of a row that runs a cluster.
#ifndef BENCH_NET_H
#define BENCH_NET_H

#include "driver/row.h"

// If not, each of these skips the row.
bool net_has_room(struct stage *stage);
bool net_has_wifi(struct stage *stage);

// Writes "expected" from a run of WORKLOAD on one process.
void net_expect_as_alone(void);

// Makes the workload of net/cluster.h a very uneven view of the Mandelbrot set.
void net_set_strip(size_t width, size_t height, uint32_t iterations);

#endif
