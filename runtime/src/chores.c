#include "chores.h"

#include "coherence.h"
#include "order.h"
#include "reduce.h"
#include <math.h>

void clv_chores_add(cleave_task *task) {
    cleave_runtime *rt = task->runtime;
    if (!task->chore.next) {
        clv_list_append(&rt->chores, &task->chore);
    }
    clv_pool_note_work(&rt->pool, INFINITY);
}

void clv_chores_add_finish(cleave_task *task) {
    cleave_runtime *rt = task->runtime;
    if (!rt->desc.finish_on_dispatch || task->borrowed) {
        clv_chores_add(task);
        return;
    }
    // The thread that waits may be the one that dispatches, so the wait cannot include `finish`.
    task->references++;
    clv_list_append(&rt->to_dispatch, &task->chore);
    clv_flag_set(&rt->dispatch_flag, true);
    clv_task_mark_reported(task);
}

static void call_finish(cleave_task *task) {
    clv_unlock(task->runtime);
    task->finish(task->user, task, task->status);
    clv_lock(task->runtime);
}

static void fail_for_bytes(cleave_task *task, cleave_status status) {
    clv_task_fail(task, status, clv_task_explain(task, status));
}

static void fold(cleave_task *task) {
    clv_unlock(task->runtime);
    const cleave_status status = clv_partials_fold(task);
    clv_lock(task->runtime);
    if (status) {
        fail_for_bytes(task, status);
    }
    clv_task_end(task);
}

// The taker's request claimed these indices, so that nothing writes their bytes meanwhile.
static void fetch_for_taker(cleave_task *task) {
    cleave_runtime *rt = task->runtime;
    clv_loans *loans = task->ledger.loans;
    const cleave_range indices = cleave_ranges_first(&loans->to_fetch);
    cleave_ranges_remove(&loans->to_fetch, indices);
    if (loans->to_fetch.count) {
        clv_chores_add(task);
    }
    clv_unlock(rt);
    cleave_status status = clv_coherence_bring_piece_home(task, indices, true);
    clv_lock(rt);
    size_t kept = clv_length(indices) + 1; // one more, so that the task cannot end meanwhile
    task->ledger.claimed++;
    cleave_range rest = indices;
    for (cleave_range part; cleave_ranges_find_gap(&loans->fetching, rest, &part);
         rest.begin = part.end) {
        kept -= clv_length(part);
        clv_task_give_back(task, part);
    }
    for (cleave_range part; !status && cleave_ranges_find(&loans->fetching, indices, &part);) {
        if (!cleave_ranges_remove(&loans->fetching, part) ||
            !cleave_ranges_add(&loans->lent, part)) {
            status = CLEAVE_NO_MEMORY;
        }
    }
    if (status) {
        fail_for_bytes(task, status);
    }
    clv_flag_set(&rt->ledger_flag, true);
    clv_task_abandon(task, kept);
}

bool clv_chores_do_one(cleave_runtime *rt, const cleave_task *awaited) {
    if (clv_list_empty(&rt->chores)) {
        return false;
    }
    // A waiter's own chore is the newest, if it has just made it.
    cleave_task *task =
        CLV_OWNER(awaited ? rt->chores.previous : rt->chores.next, cleave_task, chore);
    if (awaited && !clv_leads_to(task, awaited)) {
        return false;
    }
    clv_list_remove(&task->chore);
    rt->pool.unattended = 0;
    clv_pool_leave(rt);
    if (task->reporting) {
        call_finish(task);
        clv_task_mark_reported(task);
    } else if (task->stage == CLV_FOLDING) {
        fold(task);
    } else {
        fetch_for_taker(task);
    }
    return true;
}

int cleave_dispatch_fd(const cleave_runtime *runtime) {
    return runtime->dispatch_flag.fd;
}

// Only what was waiting at the start, so callbacks that submit cannot hold up the app's loop.
size_t cleave_dispatch(cleave_runtime *runtime) {
    size_t called = 0;
    clv_lock(runtime);
    const uint64_t newest = runtime->last_id;
    while (!clv_list_empty(&runtime->to_dispatch)) {
        cleave_task *task = CLV_OWNER(runtime->to_dispatch.next, cleave_task, chore);
        if (task->id > newest) {
            break;
        }
        clv_list_remove(&task->chore);
        call_finish(task);
        clv_task_unreference(task);
        called++;
    }
    clv_flag_set(&runtime->dispatch_flag, !clv_list_empty(&runtime->to_dispatch));
    clv_unlock(runtime);
    return called;
}
