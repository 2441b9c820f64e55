#include "wait.h"

#include "chores.h"
#include "errors.h"
#include "host/hand.h"
#include "opencl/worker.h"
#include "order.h"

typedef struct clv_waiter {
    clv_link link;
    pthread_t thread;
    clv_bell bell;
    cleave_task *task; // null when it waits for all of them, or for news
    bool for_news;
} clv_waiter;

// Borrowed tasks are not the app's, and may follow one another for as long as others have work.
static bool is_quiet(const cleave_runtime *rt) {
    return rt->unreported == (rt->destroying ? 0 : rt->unreported_parts);
}

void clv_wake_waiters(cleave_runtime *rt, const cleave_task *task) {
    CLV_EACH_LINK (link, &rt->waiters) {
        clv_waiter *waiter = CLV_OWNER(link, clv_waiter, link);
        const bool concerned = waiter->for_news ? !task
                               : waiter->task   ? waiter->task == task
                                                : is_quiet(rt);
        if (concerned && !pthread_equal(waiter->thread, pthread_self())) {
            clv_ring(rt, &waiter->bell);
        }
    }
}

// A thread that is already waiting can only be here again from something that it runs meanwhile.
bool clv_is_inside_callback(cleave_runtime *rt) {
    const pthread_t self = pthread_self();
    CLV_EACH_LINK (link, &rt->waiters) {
        if (pthread_equal(CLV_OWNER(link, clv_waiter, link)->thread, self)) {
            return true;
        }
    }
    return clv_pool_has_thread(rt, self) || clv_opencl_has_thread(rt, self);
}

static cleave_status deadlock(char **why, const char *reason) {
    *why = clv_format("waiting would deadlock: %s", reason);
    return CLEAVE_DEADLOCK;
}

static cleave_status check_outside_callback(cleave_runtime *rt, char **why) {
    return clv_is_inside_callback(rt) ? deadlock(why, "the call comes from a kernel or a callback")
                                      : CLEAVE_OK;
}

static cleave_status check_may_block(cleave_runtime *rt, char **why) {
    if (rt->paused && pthread_equal(rt->paused_by, pthread_self())) {
        return deadlock(why, "this thread has paused the runtime");
    }
    return check_outside_callback(rt, why);
}

cleave_status clv_check_may_wait_for(cleave_runtime *rt, const cleave_task *task, char **why) {
    if (!clv_list_empty(&rt->holds) && clv_is_behind_own_hold(rt, task)) {
        return deadlock(why, "this thread has acquired bytes that must be released first");
    }
    return check_may_block(rt, why);
}

static bool is_over(const cleave_runtime *rt, const cleave_task *task) {
    if (!task) {
        return is_quiet(rt);
    }
    return clv_is_hold(task) ? task->stage != CLV_BLOCKED : task->reported;
}

// Not inlined, or GCC takes the waiter, which leaves the list before its frame ends, to dangle.
__attribute__((noinline)) static void enlist(cleave_runtime *rt, clv_waiter *waiter) {
    clv_list_append(&rt->waiters, &waiter->link);
}

static void doze(cleave_runtime *rt, clv_waiter *waiter, uint64_t until_ns) {
    clv_unlock(rt);
    clv_bell_sleep(&waiter->bell, until_ns);
    clv_lock(rt);
}

// Running the awaited work here saves waking a worker and being woken in turn, which for a small
// task is nearly all of its time. Unrelated work is left alone, as it might outlast the wait.
static void wait_helping(cleave_runtime *rt, clv_waiter *waiter) {
    cleave_task *task = waiter->task;
    bool helps = rt->rest_per_second == 0;
    unsigned spins = 0;
    while (!is_over(rt, task)) {
        if (clv_chores_do_one(rt, task)) {
            continue;
        }
        const clv_turn turn = helps ? clv_host_take_turn(rt, rt->pool.size - 1, task) : CLV_NO_WORK;
        if (turn == CLV_WORKED || turn == CLV_WORKED_LITTLE) {
            spins = 0;
            continue;
        }
        helps &= turn != CLV_OTHER_WORK;
        clv_bell_reset(&waiter->bell);
        if (is_over(rt, task)) {
            break;
        }
        if (!helps || !clv_pool_spin(rt, &waiter->bell, &spins)) {
            clv_pool_leave(rt);
            doze(rt, waiter, CLV_NEVER);
        }
    }
    clv_pool_leave(rt);
}

static void wait_until(cleave_runtime *rt, cleave_task *task, uint64_t until_ns) {
    clv_waiter waiter = {.thread = pthread_self(), .task = task};
    enlist(rt, &waiter);
    if (until_ns == CLV_NEVER) {
        wait_helping(rt, &waiter);
    }
    while (!is_over(rt, task) && clv_now_ns() < until_ns) {
        clv_bell_reset(&waiter.bell);
        doze(rt, &waiter, until_ns);
    }
    clv_list_remove(&waiter.link);
}

void clv_wait_until_over(cleave_task *task) {
    wait_until(task->runtime, task, CLV_NEVER);
}

void clv_wait_for_quiet(cleave_runtime *rt) {
    wait_until(rt, NULL, CLV_NEVER);
}

void clv_wait_for_news(cleave_runtime *rt) {
    clv_waiter waiter = {.thread = pthread_self(), .for_news = true};
    enlist(rt, &waiter);
    doze(rt, &waiter, CLV_NEVER);
    clv_list_remove(&waiter.link);
}

cleave_status clv_task_outcome(const cleave_task *task, char **why) {
    if (task->status) {
        *why = clv_format("%s", clv_task_message(task));
    }
    return task->status;
}

static cleave_status wait_for_task(cleave_task *task, uint64_t until_ns, char **why) {
    cleave_runtime *rt = task->runtime;
    if (!task->reported && until_ns > 0) {
        // What is left of a failed task goes on through a pause or a hold.
        const cleave_status status = until_ns == CLV_NEVER && !task->status && !task->reporting
                                         ? clv_check_may_wait_for(rt, task, why)
                                         : check_outside_callback(rt, why);
        if (status) {
            return status;
        }
        wait_until(rt, task, until_ns);
    }
    if (!task->reported) {
        *why = clv_format("%s: still not done when the wait timed out", clv_task_name(task));
        return CLEAVE_TIMEOUT;
    }
    return clv_task_outcome(task, why);
}

static cleave_status lock_and_wait(cleave_task *task, uint64_t until_ns) {
    if (!task) {
        return CLEAVE_INVALID;
    }
    cleave_runtime *rt = task->runtime;
    char *why = NULL;
    clv_lock(rt);
    const cleave_status status = wait_for_task(task, until_ns, &why);
    clv_unlock(rt);
    return status ? clv_fail_with(rt, status, why) : CLEAVE_OK;
}

cleave_status cleave_wait(cleave_task *task) {
    return lock_and_wait(task, CLV_NEVER);
}

cleave_status cleave_wait_for(cleave_task *task, double seconds) {
    return lock_and_wait(task, seconds > 0 ? clv_now_ns() + clv_ns(seconds) : 0);
}

cleave_status cleave_wait_all(cleave_runtime *runtime) {
    char *why = NULL;
    clv_lock(runtime);
    cleave_status status =
        is_quiet(runtime) ? CLEAVE_OK : clv_check_may_wait_for(runtime, NULL, &why);
    if (!status) {
        clv_wait_for_quiet(runtime);
        status = runtime->orphan_status;
        why = runtime->orphan_error;
        runtime->orphan_status = CLEAVE_OK;
        runtime->orphan_error = NULL;
    }
    clv_unlock(runtime);
    return status ? clv_fail_with(runtime, status, why) : CLEAVE_OK;
}
