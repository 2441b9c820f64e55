// A task, its ledger, and its life from ready to reported.
#ifndef CLV_TASK_H
#define CLV_TASK_H

#include "runtime.h"
#include "windows.h"

typedef enum clv_stage {
    CLV_BLOCKED, // earlier tasks are in the way
    CLV_READY,   // its indices may be claimed; or, for a hold, the app has the bytes
    CLV_FOLDING, // all are committed, and the reductions are being folded
    CLV_ENDED,   // it is out of the graph
} clv_stage;

typedef struct clv_step {
    clv_kernel *kernel;
    const cleave_work *work; // null if all defaults
    clv_arg *args;
    unsigned arg_count;
} clv_step;

// A task as its scheduler sees it. Each of a queue's two sides, host and OpenCL, has its own links.
struct cleave_offer {
    cleave_queue *queue; // null while it is in none
    cleave_offer *next[2], *previous[2];
    cleave_queue *charged; // whose `cost` includes this task's, until that is committed
    double cost;
};

// Each index is open, lent, claimed or committed. Only the first two need to know which they are.
typedef struct clv_ledger {
    cleave_ranges open;
    size_t open_count;
    size_t claimed; // by workers here, who write in place and so are never raced
    size_t committed;
    struct clv_loans *loans; // made by the first outside claim
} clv_ledger;

typedef struct clv_loans {
    cleave_ranges lent;
    cleave_ranges to_fetch; // claimed indices whose bytes no worker has set out to bring home yet
    cleave_ranges fetching; // those, and the ones under way, that the taker still wants
} clv_loans;

// An acquired range is a task too, a "hold": it has one argument and no steps, and its release ends
// it. That orders it among the others at no extra cost.
struct cleave_task {
    cleave_offer offer;
    cleave_runtime *runtime;
    clv_link link; // in the runtime's `tasks`
    uint64_t id;

    cleave_status status; // the first failure
    uint32_t references;  // the graph's, the report's, and one for each handle
    uint8_t stage;        // clv_stage
    int8_t priority;
    uint8_t size_class;
    atomic_bool stopped; // `status` is a failure; workers read this between pieces
    bool uncut : 1, reduces : 1, borrowed : 1, reproducible : 1, exact : 1, portable : 1;
    bool has_host_code : 1, has_opencl_code : 1;
    bool is_listed : 1; // for takers, while it is ready
    bool slowed : 1, lend_only : 1;
    bool has_handle;
    bool is_bundle;
    bool reporting;     // its status is final
    bool reported;      // and waiting for it is over
    bool visited;       // by a search of the graph
    uint8_t squeezes;   // how often a device has run out of memory for it
    uint8_t flying_on;  // the OpenCL device that has all of it in its queue, or 0
    uint8_t follows_on; // the device that `flying_blockers` counts for
    uint16_t step_count, arg_count;
    uint16_t runnable, refused; // devices
    uint32_t salvages_seen;     // the runtime's count when it was reported
    uint32_t blockers, flying_blockers;

    uint32_t successor_count, successor_capacity;
    cleave_task **successors, *first_successor;
    cleave_task *next; // in the runtime's `unblocked` or `spare`
    clv_link lendable; // in the runtime's, while it is ready, if it can be cut
    clv_link chore;    // in the runtime's `chores`, `to_dispatch` or `holds`

    size_t count, grain, block;
    cleave_range part; // the indices to run
    uint8_t *part_devices;
    clv_ledger ledger;
    uint64_t durable;
    cleave_cost stated_cost;
    float host_seconds, host_indices; // of its latest pieces there

    cleave_finish_fn *finish;
    void *user;
    char *error; // until it fails, why a device last refused it
    union {
        pthread_t holder;
        cleave_status refusal;
    };
    clv_arg *args;
    clv_step steps[]; // then the arguments, then the bytes they point to
};

static inline cleave_task *clv_task_of(const cleave_offer *offer) {
    return (cleave_task *)(uintptr_t)offer; // NOLINT(performance-no-int-to-ptr)
}

static inline bool clv_is_hold(const cleave_task *task) {
    return task->step_count == 0;
}

// How long a worker rests for each second that it computes this task.
static inline double clv_task_rest(const cleave_task *task) {
    const double rest = task->runtime->rest_per_second;
    return task->slowed ? 2 * rest + 1 : rest;
}

static inline const char *clv_task_name(const cleave_task *task) {
    return task->steps[0].kernel->def.name;
}

// Arguments with the same rows of one buffer are twins, and the first moves the bytes for them all.
static inline bool clv_is_first_twin(const cleave_task *task, const clv_arg *arg) {
    return arg->buffer && !arg->reducer && arg->twin == arg - task->args;
}

static inline bool clv_is_stopped(cleave_task *task) {
    return atomic_load_explicit(&task->stopped, memory_order_relaxed);
}

// One run that holds all the bytes that the task touches through `arg`, which has a buffer.
cleave_range clv_task_extent(const cleave_task *task, const clv_arg *arg);

// Starts `task`, which nothing blocks any more, and all that its end unblocks in turn.
void clv_task_unblock(cleave_task *task);

// Puts a ready task's open indices before the scheduler, or fails it if no device will ever do.
void clv_task_offer(cleave_task *task);

// Up to `wanted` of `indices`, rounded up to blocks, from their start or their end.
cleave_range clv_task_cut(const cleave_task *task, cleave_range indices, size_t wanted,
                          bool from_the_end);

// Claims so many from the start or the end of what is open.
cleave_range clv_task_claim(cleave_task *task, size_t wanted, bool from_the_end);

// Claims `indices`, which are all open. False if memory runs out.
bool clv_task_claim_range(cleave_task *task, cleave_range indices);

// Every claim ends in one of these. They may end the task, and free it if there is no handle.
void clv_task_commit(cleave_task *task, size_t indices);
void clv_task_give_back(cleave_task *task, cleave_range indices);
void clv_task_abandon(cleave_task *task, size_t indices);

// Keeps the first failure, and takes ownership of `message`, which may be null. May end the task.
void clv_task_fail(cleave_task *task, cleave_status status, char *message);

// Takes a task, whose work is over, out of the graph.
void clv_task_end(cleave_task *task);

// Lets those who wait for the task go, and drops the report's reference.
void clv_task_mark_reported(cleave_task *task);

// Keeps the first failure that has nobody to report to, and takes ownership of `message`.
void clv_note_orphan(cleave_runtime *rt, cleave_status status, char *message);

// Why the task failed.
const char *clv_task_message(const cleave_task *task);

// The task's name and the text of `status`, as from clv_format.
char *clv_task_explain(const cleave_task *task, cleave_status status);

void clv_task_unreference(cleave_task *task);
void clv_tasks_cancel_all(cleave_runtime *rt);

#endif
