// The runtime's state, and the lock that guards it.
//
// One lock covers the task graph, the scheduler, the ledgers and the record of where bytes are. It
// is never held across a kernel, a callback or a driver call. Internal functions expect it to be
// held unless their comment says "unlocked".
#ifndef CLV_RUNTIME_H
#define CLV_RUNTIME_H

#include "base/list.h"
#include "base/ranges.h"
#include "base/system.h"
#include "devices.h"
#include "host/pool.h"
#include "kernels.h"
#include "opencl/loader.h"
#include <cleave/cleave.h>
#include <cleave/ledger.h>
#include <cleave/reach.h>
#include <cleave/scheduler.h>
#include <stdalign.h>

enum { CLV_TASK_SIZE_CLASSES = 64, CLV_DEFERRED_BELLS = 8 };

// The padding keeps what only changes under the lock apart from what is read without it.
struct cleave_runtime { // NOLINT(clang-analyzer-optin.performance.Padding)
    // Fixed at creation.
    cleave_runtime_desc desc; // with defaults resolved, and strings of its own
    cleave_isa isa;
    unsigned cores;
    double rest_per_second; // what cpu_limit asks of a worker for each second it computes
    void *scheduler_state;

    alignas(CLV_CACHE_LINE) clv_spinlock lock;
    bool paused, destroying, withholds;
    bool unblocking; // someone is working through `unblocked`
    unsigned bell_count;
    uint32_t salvages;
    uint64_t last_id;
    cleave_task *bundleable; // the newest task, if the next could share a bundle with it
    size_t unreported;       // tasks whose end nobody has been told of yet
    size_t unreported_parts; // those of them that are borrowed
    size_t slowed_parts;     // and of those, the ones that are slowed
    size_t offered_to_host;  // tasks in the scheduler's queues that the host can run
    clv_link tasks;          // all of them, oldest first
    clv_link chores;         // tasks that need a fold, a fetch or their `finish`
    clv_link lendable;
    clv_link waiters;
    cleave_task *unblocked, *last_unblocked;
    cleave_buffer *garbage; // to be freed once the lock is dropped
    size_t spare_bytes;
    cleave_task *spare[CLV_TASK_SIZE_CLASSES];
    clv_bell *bells[CLV_DEFERRED_BELLS]; // sleepers to wake once the lock is dropped

    clv_link buffers;
    uint64_t last_buffer_id;
    clv_link residents;
    cleave_keeper keeper; // `recall` is null without one
    bool keeper_leaving;
    cleave_reach reach;
    clv_link holds;       // acquired ranges
    clv_link to_dispatch; // tasks whose `finish` is left for the app
    clv_flag dispatch_flag;
    clv_flag ledger_flag;
    pthread_t paused_by;
    cleave_status orphan_status; // the first failure that had nobody to report to
    char *orphan_error;
    struct clv_error *errors;
    bool error_lost; // there was no memory to keep one

    clv_pool pool;
    clv_kernels kernels;
    clv_devices devices;
    clv_loader loader;
};

static inline void clv_lock(cleave_runtime *rt) {
    clv_spinlock_take(&rt->lock);
}

// Drops the lock, then wakes the threads and frees the buffers that were noted under it.
void clv_unlock(cleave_runtime *rt);

// Rings `bell`, leaving any system call until the lock is dropped.
void clv_ring(cleave_runtime *rt, clv_bell *bell);

// Whether a worker may owe rest for what it computes now.
static inline bool clv_is_limited(const cleave_runtime *rt) {
    return rt->rest_per_second > 0 || rt->slowed_parts > 0;
}

// Unlocked.
static inline void clv_observe(cleave_runtime *rt, const cleave_event *event) {
    if (rt->desc.observe) {
        rt->desc.observe(rt->desc.user, event);
    }
}

#endif
