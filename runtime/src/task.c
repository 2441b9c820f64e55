#include "task.h"

#include "buffer.h"
#include "chores.h"
#include "cost.h"
#include "errors.h"
#include "keeper.h"
#include "order.h"
#include "reduce.h"
#include "schedulers/queue.h"
#include "spoil.h"
#include "submit.h"
#include "wait.h"
#include <assert.h>
#include <stdlib.h>

cleave_range clv_task_extent(const cleave_task *task, const clv_arg *arg) {
    return arg->reducer ? (cleave_range){0, arg->buffer->size}
                        : clv_extent_of(&arg->shape, task->count, task->part);
}

void clv_task_unreference(cleave_task *task) {
    if (--task->references == 0) {
        clv_task_free(task);
    }
}

const char *clv_task_message(const cleave_task *task) {
    return clv_message_or(task->error, task->status);
}

char *clv_task_explain(const cleave_task *task, cleave_status status) {
    return clv_format("%s: %s", clv_task_name(task), cleave_status_text(status));
}

void clv_task_mark_reported(cleave_task *task) {
    cleave_runtime *rt = task->runtime;
    task->reported = true;
    rt->unreported--;
    rt->unreported_parts -= task->borrowed;
    rt->slowed_parts -= task->slowed;
    clv_wake_waiters(rt, task);
    clv_task_unreference(task);
}

void clv_note_orphan(cleave_runtime *rt, cleave_status status, char *message) {
    if (rt->orphan_status) {
        free(message);
    } else {
        rt->orphan_status = status;
        rt->orphan_error = message;
    }
}

static void report(cleave_task *task) {
    cleave_runtime *rt = task->runtime;
    rt->bundleable = rt->bundleable == task ? NULL : rt->bundleable;
    task->reporting = true;
    task->salvages_seen = rt->salvages;
    if (task->finish) {
        clv_chores_add_finish(task);
        return;
    }
    if (task->status && !task->has_handle && !rt->orphan_status) {
        clv_note_orphan(rt, task->status, clv_format("%s", clv_task_message(task)));
    }
    clv_task_mark_reported(task);
}

void clv_task_end(cleave_task *task) {
    cleave_runtime *rt = task->runtime;
    task->stage = CLV_ENDED;
    clv_queue_discharge(task, 1);
    if (task->lendable.next) {
        clv_list_remove(&task->lendable);
    }
    if (task->is_listed) {
        clv_flag_set(&rt->ledger_flag, true);
    }
    if (task->reduces) {
        clv_partials_free(task);
    }
    if (!task->reporting) {
        report(task);
    }
    clv_order_leave(task);
    clv_task_unreference(task);
}

// Moves the task on if nobody has a claim on it and nothing is left to claim.
static void advance(cleave_task *task) {
    const bool over = task->status || task->ledger.committed == clv_length(task->part);
    if (!over || task->ledger.claimed > 0) {
        return;
    }
    if (task->stage == CLV_BLOCKED) {
        // Its owner hears at once, but it keeps its place: later tasks wait for earlier ones by it.
        if (task->status && !task->reporting) {
            report(task);
        }
    } else if (task->stage == CLV_READY && task->reduces && !task->status) {
        task->stage = CLV_FOLDING;
        clv_chores_add(task);
    } else if (task->stage == CLV_READY) {
        clv_task_end(task);
    }
}

static void record_failure(cleave_task *task, cleave_status status, char *message) {
    if (task->status || task->reporting) {
        free(message);
        return;
    }
    free(task->error);
    task->error = message;
    task->status = status;
    atomic_store_explicit(&task->stopped, true, memory_order_relaxed);
    clv_queue_remove(task);
}

void clv_task_fail(cleave_task *task, cleave_status status, char *message) {
    record_failure(task, status, message);
    advance(task);
}

static void offer_or_fail(cleave_task *task) {
    cleave_runtime *rt = task->runtime;
    if (task->status || task->stage != CLV_READY || task->ledger.open_count == 0) {
        return;
    }
    clv_queue_remove(task);
    clv_queue_discharge(task, 1);
    char *why = NULL;
    const cleave_status status = clv_devices_place(task, &why);
    if (status) {
        record_failure(task, status, why);
        return;
    }
    if (task->is_listed) {
        clv_flag_set(&rt->ledger_flag, true);
    }
    if (!task->runnable) {
        return;
    }
    rt->desc.scheduler->push(rt->scheduler_state, &task->offer);
    if (!task->offer.queue) {
        record_failure(task, CLEAVE_INVALID, clv_format("scheduler: push queued nothing"));
        return;
    }
    clv_devices_rouse(task);
}

void clv_task_offer(cleave_task *task) {
    offer_or_fail(task);
    advance(task);
}

static void make_ready(cleave_task *task) {
    task->stage = CLV_READY;
    if (clv_is_hold(task)) {
        clv_wake_waiters(task->runtime, task);
        return;
    }
    char *why = NULL;
    if (!task->status && clv_reads_spoiled_bytes(task, &why)) {
        record_failure(task, CLEAVE_DEPENDENCY_FAILED, why);
    }
    if (!task->status && task->reduces && !clv_partials_allocate(task)) {
        record_failure(task, CLEAVE_NO_MEMORY,
                       clv_format("%s: out of memory for a reduction", clv_task_name(task)));
    }
    if (task->is_listed) {
        clv_list_append(&task->runtime->lendable, &task->lendable);
        if (task->durable || task->runtime->withholds ||
            !clv_list_empty(&task->runtime->residents)) {
            clv_keeper_reserve(task);
        }
    }
    clv_task_offer(task);
}

// A failure can run down a chain of any length, so this is a loop where it would be a recursion.
void clv_task_unblock(cleave_task *task) {
    cleave_runtime *rt = task->runtime;
    if (rt->unblocking) {
        task->next = NULL;
        *(rt->unblocked ? &rt->last_unblocked->next : &rt->unblocked) = task;
        rt->last_unblocked = task;
        return;
    }
    rt->unblocking = true;
    make_ready(task);
    while ((task = rt->unblocked)) {
        rt->unblocked = task->next;
        make_ready(task);
    }
    rt->unblocking = false;
}

bool clv_task_claim_range(cleave_task *task, cleave_range indices) {
    clv_ledger *ledger = &task->ledger;
    if (!cleave_ranges_remove(&ledger->open, indices)) {
        return false;
    }
    ledger->open_count -= clv_length(indices);
    ledger->claimed += clv_length(indices);
    if (ledger->open_count == 0) {
        clv_queue_remove(task);
    }
    return true;
}

cleave_range clv_task_cut(const cleave_task *task, cleave_range indices, size_t wanted,
                          bool from_the_end) {
    if (wanted < clv_length(indices)) {
        const size_t block = task->block;
        wanted = clv_max(wanted, 1);
        if (from_the_end) {
            indices.begin += (clv_length(indices) - wanted) / block * block;
        } else {
            indices.end = clv_min(indices.end, indices.begin + clv_round_up(wanted, block));
        }
    }
    return indices;
}

cleave_range clv_task_claim(cleave_task *task, size_t wanted, bool from_the_end) {
    const cleave_ranges *open = &task->ledger.open;
    const cleave_range run = from_the_end ? cleave_ranges_last(open) : cleave_ranges_first(open);
    const cleave_range indices = clv_task_cut(task, run, wanted, from_the_end);
    clv_task_claim_range(task, indices); // taking from an end needs no memory
    return indices;
}

void clv_task_abandon(cleave_task *task, size_t indices) {
    assert(task->ledger.claimed >= indices);
    task->ledger.claimed -= indices;
    advance(task);
}

void clv_task_commit(cleave_task *task, size_t indices) {
    if (task->offer.cost != 0) {
        clv_queue_discharge(task, (double)indices /
                                      (double)(clv_length(task->part) - task->ledger.committed));
    }
    task->ledger.committed += indices;
    clv_task_abandon(task, indices);
}

void clv_task_give_back(cleave_task *task, cleave_range indices) {
    if (cleave_ranges_add(&task->ledger.open, indices)) {
        task->ledger.open_count += clv_length(indices);
        offer_or_fail(task);
    } else {
        record_failure(task, CLEAVE_NO_MEMORY, NULL);
    }
    clv_task_abandon(task, clv_length(indices));
}

// Newest first, so that each task is cancelled before a failure can reach it from an older one.
void clv_tasks_cancel_all(cleave_runtime *rt) {
    for (clv_link *link = rt->tasks.previous; link != &rt->tasks;) {
        cleave_task *task = CLV_OWNER(link, cleave_task, link);
        link = link->previous;
        if (!clv_is_hold(task) && (!task->borrowed || rt->destroying)) {
            clv_task_fail(task, CLEAVE_CANCELLED, NULL);
        }
    }
}

void cleave_cancel_all(cleave_runtime *runtime) {
    clv_lock(runtime);
    clv_tasks_cancel_all(runtime);
    clv_unlock(runtime);
}

void cleave_cancel(cleave_task *task) {
    clv_lock(task->runtime);
    clv_task_fail(task, CLEAVE_CANCELLED, NULL);
    clv_unlock(task->runtime);
}

double cleave_task_progress(cleave_task *task) {
    clv_lock(task->runtime);
    const double committed = (double)task->ledger.committed;
    const bool succeeded = task->reporting && !task->status;
    clv_unlock(task->runtime);
    return succeeded ? 1 : committed / (double)clv_max(clv_length(task->part), 1);
}

const char *cleave_task_error(cleave_task *task) {
    clv_lock(task->runtime);
    const char *message = task->status ? clv_task_message(task) : "";
    clv_unlock(task->runtime);
    return message;
}

uint64_t cleave_task_id(const cleave_task *task) {
    return task->id;
}

void cleave_task_release(cleave_task *task) {
    if (task) {
        cleave_runtime *rt = task->runtime;
        clv_lock(rt);
        clv_task_unreference(task);
        clv_unlock(rt);
    }
}
