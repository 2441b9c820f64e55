#include "runtime.h"

#include "buffer.h"
#include "errors.h"
#include "host/seat.h"
#include "opencl/worker.h"
#include "submit.h"
#include "task.h"
#include "wait.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_OFFER_STATE = 4096 };

void clv_ring(cleave_runtime *rt, clv_bell *bell) {
    if (!clv_bell_ring(bell)) {
        return;
    }
    if (rt->bell_count < CLV_DEFERRED_BELLS) {
        rt->bells[rt->bell_count++] = bell;
    } else {
        clv_bell_wake(bell);
    }
}

static void unlock_and_tidy(cleave_runtime *rt) {
    clv_bell *bells[CLV_DEFERRED_BELLS];
    const unsigned bell_count = rt->bell_count;
    memcpy(bells, rt->bells, sizeof bells);
    cleave_buffer *garbage = rt->garbage;
    rt->bell_count = 0;
    rt->garbage = NULL;
    clv_spinlock_drop(&rt->lock);
    for (unsigned i = 0; i < bell_count; i++) {
        clv_bell_wake(bells[i]);
    }
    clv_buffers_free(garbage);
}

void clv_unlock(cleave_runtime *rt) {
    if (rt->pool.unattended > 0) {
        clv_pool_rouse(rt);
    }
    if (rt->bell_count || rt->garbage) {
        unlock_and_tidy(rt);
    } else {
        clv_spinlock_drop(&rt->lock);
    }
}

static bool is_valid_desc(const cleave_runtime_desc *desc) {
    if (desc->threads > CLEAVE_MAX_THREADS) {
        clv_log(desc, CLEAVE_LOG_ERROR, "threads: %u is more than %u", desc->threads,
                CLEAVE_MAX_THREADS);
    } else if (!(desc->cpu_limit == 0 || (desc->cpu_limit >= 0.01 && desc->cpu_limit <= 100))) {
        clv_log(desc, CLEAVE_LOG_ERROR, "cpu_limit: %g is not a percentage from 0.01 to 100",
                desc->cpu_limit);
    } else if ((unsigned)desc->max_isa >= CLEAVE_ISA_END) {
        clv_log(desc, CLEAVE_LOG_ERROR, "max_isa: %d is no instruction set", (int)desc->max_isa);
    } else if (desc->scheduler && !(desc->scheduler->push && desc->scheduler->pop &&
                                    desc->scheduler->offer_state_size <= LARGEST_OFFER_STATE)) {
        clv_log(desc, CLEAVE_LOG_ERROR,
                "scheduler: it needs both push and pop, and at most %d bytes for each offer",
                LARGEST_OFFER_STATE);
    } else {
        return true;
    }
    return false;
}

// Copies `*text` to `at` and points it there. Returns the next free byte.
static char *keep_text(const char **text, char *at) {
    if (*text) {
        const size_t size = strlen(*text) + 1;
        *text = memcpy(at, *text, size);
        at += size;
    }
    return at;
}

static size_t text_size(const char *text) {
    return text ? strlen(text) + 1 : 0;
}

// The runtime, its scheduler, the scheduler's state and the description's strings are one block.
static cleave_runtime *allocate_runtime(const cleave_runtime_desc *desc) {
    typedef struct block {
        cleave_runtime runtime;
        cleave_scheduler scheduler;
        alignas(CLV_CACHE_LINE) char rest[];
    } block;
    const cleave_scheduler *scheduler = desc->scheduler ? desc->scheduler : cleave_scheduler_at(0);
    const size_t size = sizeof(block) + scheduler->state_size + text_size(desc->cache_dir) +
                        text_size(desc->opencl_library);
    block *all = size > scheduler->state_size ? clv_allocate_aligned(size) : NULL;
    if (!all) {
        return NULL;
    }
    memset(all, 0, size);
    cleave_runtime *rt = &all->runtime;
    all->scheduler = *scheduler;
    rt->desc = *desc;
    rt->desc.devices = NULL;
    rt->desc.scheduler = &all->scheduler;
    rt->scheduler_state = all->rest;
    keep_text(&rt->desc.opencl_library,
              keep_text(&rt->desc.cache_dir, all->rest + scheduler->state_size));
    return rt;
}

static void set_defaults(cleave_runtime *rt) {
    rt->cores = clv_cpu_count();
    rt->isa = clv_cpu_isa(rt->desc.max_isa);
    rt->rest_per_second = rt->desc.cpu_limit > 0 ? 100 / rt->desc.cpu_limit - 1 : 0;
    if (rt->desc.threads == 0) {
        rt->desc.threads = (unsigned)clv_min(rt->cores, CLEAVE_MAX_THREADS);
    }
    rt->dispatch_flag.fd = rt->ledger_flag.fd = -1;
    clv_link *lists[] = {&rt->tasks,         &rt->chores,   &rt->waiters,     &rt->lendable,
                         &rt->buffers,       &rt->holds,    &rt->to_dispatch, &rt->kernels.all,
                         &rt->pool.sleepers, &rt->residents};
    for (size_t i = 0; i < sizeof lists / sizeof(clv_link *); i++) {
        clv_list_init(lists[i]);
    }
}

static cleave_status start_runtime(cleave_runtime *rt, const char *devices) {
    if (rt->desc.finish_on_dispatch && !clv_flag_open(&rt->dispatch_flag)) {
        return cleave_fail(rt, CLEAVE_SYSTEM, "cannot open a descriptor: %s", strerror(errno));
    }
    const cleave_status status = clv_devices_choose(rt, devices);
    return status ? status : clv_pool_start(rt);
}

cleave_status cleave_runtime_create(const cleave_runtime_desc *desc, cleave_runtime **runtime) {
    static const cleave_runtime_desc defaults = {0};
    desc = desc ? desc : &defaults;
    if (!runtime) {
        clv_log(desc, CLEAVE_LOG_ERROR, "runtime: the pointer is null");
        return CLEAVE_INVALID;
    }
    *runtime = NULL;
    if (!is_valid_desc(desc)) {
        return CLEAVE_INVALID;
    }
    cleave_runtime *rt = allocate_runtime(desc);
    if (!rt) {
        clv_log(desc, CLEAVE_LOG_ERROR, "out of memory for the runtime");
        return CLEAVE_NO_MEMORY;
    }
    set_defaults(rt);
    const cleave_status status = start_runtime(rt, desc->devices);
    if (status) {
        clv_log(desc, CLEAVE_LOG_ERROR, "%s", cleave_last_error(rt));
        cleave_runtime_destroy(rt);
        return status;
    }
    *runtime = rt;
    return CLEAVE_OK;
}

void cleave_runtime_destroy(cleave_runtime *runtime) {
    if (!runtime) {
        return;
    }
    clv_lock(runtime);
    runtime->destroying = true;
    clv_tasks_cancel_all(runtime);
    clv_wait_for_quiet(runtime);
    clv_unlock(runtime);
    cleave_dispatch(runtime);

    clv_pool_stop(runtime);
    clv_loader_stop(runtime);
    clv_buffers_destroy_all(runtime);
    clv_loader_free(runtime);
    clv_tasks_free_all(runtime);
    clv_kernels_free(&runtime->kernels);
    clv_errors_free(runtime);
    clv_flag_close(&runtime->dispatch_flag);
    clv_flag_close(&runtime->ledger_flag);
    free(runtime->orphan_error);
    free(runtime);
}

void cleave_runtime_pause(cleave_runtime *runtime) {
    clv_lock(runtime);
    runtime->paused = true;
    clv_pool_interrupt_below(&runtime->pool, CLEAVE_PRIORITY_HIGH + 1);
    runtime->paused_by = pthread_self();
    clv_unlock(runtime);
}

void cleave_runtime_resume(cleave_runtime *runtime) {
    clv_lock(runtime);
    runtime->paused = false;
    clv_devices_rouse_all(runtime);
    clv_flag_set(&runtime->ledger_flag, true);
    clv_unlock(runtime);
}

double cleave_runtime_cpu_limit(const cleave_runtime *runtime) {
    return 100 / (1 + runtime->rest_per_second);
}

void cleave_runtime_charge(cleave_runtime *runtime, double seconds) {
    if (runtime->rest_per_second > 0 && seconds > 0) {
        clv_lock(runtime);
        clv_seats_charge(runtime, seconds);
        clv_unlock(runtime);
    }
}

void cleave_runtime_trim(cleave_runtime *runtime) {
    clv_lock(runtime);
    cleave_task *spares = clv_tasks_take_spares(runtime);
    clv_seats_trim(runtime);
    clv_opencl_trim_all(runtime);
    clv_unlock(runtime);
    clv_tasks_free_spares(spares);
}
