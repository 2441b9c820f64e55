// What all workloads share: early checks, the runtime, the network, --repeat, timing, progress and
// the report.
#ifndef CLI_WORKLOAD_H
#define CLI_WORKLOAD_H

#include "base/paths.h"
#include "harness/durable.h"
#include "harness/link.h"
#include "harness/tally.h"
#include "options/json.h"
#include "session/engine.h"
#include "session/team.h"

#include <cleave/life.h>
#include <cleave/pixels.h>
#include <cleave/trace.h>
#include <pthread.h>
#include <stdatomic.h>

extern const option workload_options[];

// For command.options, after the command's own table.
#define WORKLOAD_OPTIONS                                                                           \
    workload_options, engine_options, json_options, link_options, member_options, lending_options, \
        team_options

typedef struct workload {
    const struct workload_desc *desc;
    cleave_runtime *runtime;
    cleave_node *node; // null without a network
    tally tally;
    cleave_trace *trace; // null without --trace
    atomic_bool has_rejected;
    pthread_mutex_t lock; // guards the rest
    unsigned computing;   // threads within workload_compute
    double computing_since, compute_seconds;
} workload;

typedef struct workload_desc {
    const char *name;
    const char *const *kernels; // those whose indices the report counts, ending with null
    size_t owned_indices;       // if not 0, the tally records the owner of so many
    size_t computations;        // calls of workload_compute, of one durable task each; 0 if unknown
    bool prints_data;           // so the summary must keep off standard output
    path_list inputs, outputs;

    // Optional: builds the kernels, so that a run on OpenCL alone does not time the compiler.
    cleave_status (*prepare)(cleave_runtime *runtime, void *user);
    bool always_prepares; // also where the host is chosen, and so before joining any tree

    // Does the work, prints the text result unless `wants_json`, and fills in the object `result`.
    // Complains and returns false if any of it fails.
    bool (*run)(workload *work, json_t *result, void *user);

    void *user;
} workload_desc;

// Returns the exit status.
int workload_run(const workload_desc *desc);

// The rest may be called from several threads at once.

typedef cleave_status submit_fn(cleave_runtime *runtime, const void *desc, cleave_task **task);

// Submits and waits as often as --repeat says, on the clock.
cleave_status workload_compute(workload *work, submit_fn *submit, const void *desc);

// The same for a computation that does its own waiting.
typedef cleave_status compute_fn(cleave_runtime *runtime, void *user);
cleave_status workload_repeat(workload *work, compute_fn *compute, void *user);

// Whether that is more than once, so that a computation must leave its input as it was.
bool workload_repeats(void);

// In place of a planned computation that cannot be made.
void workload_skip(void);

// Some input is bad, and has been named and passed over. The exit status is then 1, but a durable
// task does not wait to be tried again.
void workload_reject(workload *work);

// cleave_image_write(), of which a signal leaves nothing behind.
cleave_status workload_write(workload *work, const char *path, const cleave_image *image);

// What a workload does in place of its computations while it is only being timed.
typedef struct rehearsal {
    cleave_runtime *runtime;
    cleave_status (*compute)(void *user, workload *work, submit_fn *submit, const void *desc);
    cleave_status (*evolve)(void *user, cleave_runtime *runtime, const cleave_life_desc *desc);
    void *user;
} rehearsal;

// Until this is called with null, workload_run() joins no tree and makes no report,
// workload_write() is CLEAVE_CANCELLED, and that status is no cause for a complaint.
void workload_rehearse(const rehearsal *given);

const rehearsal *workload_rehearsal(void); // or null

#endif
