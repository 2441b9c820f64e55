// A master that hands out equal tasks, one for each request, to all other nodes of a graph. The
// unit of time is one hop. A worker's first request sets out at time 0, and each result is its
// next.
#ifndef TOPOLOGY_FARM_H
#define TOPOLOGY_FARM_H

#include <stddef.h>
#include <stdint.h>

// Times are counted in whole ticks, so that requests which arrive together are seen to. Within
// these limits none overflows.
enum { TICKS_PER_HOP = 1000, MOST_TASKS = 1000000000, MOST_COST = 1000000 };

typedef struct workload {
    int64_t tasks;
    double cost; // of computing one; a whole number of ticks
} workload;

// For both, `workers[d]` nodes are d hops from the master, for d from 1 to `reach`.

// When the last result arrives. Requests that arrive together are served nearest first.
double simulate_farm(workload work, const int64_t *workers, size_t reach);

// M / Σ n(d)/(2d + c), as if tasks could be divided without end.
double estimate_farm(workload work, const int64_t *workers, size_t reach);

#endif
