// Running one piece on a host thread.
#ifndef CLV_RUN_H
#define CLV_RUN_H

#include "task.h"

// What a seat keeps from one piece to the next.
typedef struct clv_bench {
    unsigned number;
    char *scratch;
    size_t scratch_size;

    // For the hand being played.
    atomic_uint *interrupts;
    unsigned interrupts_seen;
    size_t left_undone; // the last members of a bundle that was interrupted
} clv_bench;

// Unlocked. Whether the runtime has been paused, or something more urgent has come.
static inline bool clv_is_interrupted(const clv_bench *bench) {
    return atomic_load_explicit(bench->interrupts, memory_order_relaxed) != bench->interrupts_seen;
}

void clv_bench_clear(clv_bench *bench);

// Unlocked. `on_devices` says that some of the task's buffers have copies elsewhere. On a failure
// `*why` is a new string, or null.
cleave_status clv_host_run(clv_bench *bench, cleave_task *task, cleave_range indices,
                           bool on_devices, char **why);

// Unlocked. Just the call, and the message if it fails.
cleave_status clv_call_kernel(const clv_step *step, cleave_piece *piece, char **why);

#endif
