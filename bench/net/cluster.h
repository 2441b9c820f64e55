// Runs the `cleave` program as a user would. The settings are WORKLOAD, its arguments; RESULT, the
// file that it writes, which becomes "output", or "report" for the result in that; and LIMITS, as
// in job/workloads.h.
#ifndef BENCH_CLUSTER_H
#define BENCH_CLUSTER_H

#include "job/child.h"
#include <jansson.h>

enum { CLUSTER_VICTIMS = 3, CLUSTER_ADDRESS_SIZE = 64 };

// Writes a new key to the file "group".
void cluster_make_group(void);

// Waits for a `cleave node` to say where it listens.
void cluster_await_member(const struct child *node, char address[CLUSTER_ADDRESS_SIZE]);

// Waits for a workload to end, and takes its result. The caller releases the report.
json_t *cluster_await_report(struct child *origin);

// One process on one thread. Returns the seconds that it computed for.
double cluster_run_alone(double cpu_limit);

// That, under the origin's limit, as a job.
void cluster_alone_job(void);

// A node for each of up to 16 LIMITS, listening on ADDRESS. If LOSS is "killed" or "frozen", that
// befalls three of the nodes, the founder among them, LOSS_SECONDS after the work begins.
void cluster_job(void);

// The same on the first `count` of those nodes. Returns the seconds that they computed for.
double cluster_run(size_t count);

#endif
