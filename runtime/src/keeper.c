#include "keeper.h"

#include "coherence.h"
#include <stdlib.h>

void cleave_buffer_make_resident(cleave_buffer *buffer) {
    clv_lock(buffer->runtime);
    if (!buffer->resident.next) {
        clv_list_append(&buffer->runtime->residents, &buffer->resident);
    }
    clv_unlock(buffer->runtime);
}

cleave_reach cleave_runtime_reach(cleave_runtime *runtime) {
    clv_lock(runtime);
    const cleave_reach reach = runtime->reach;
    clv_unlock(runtime);
    return reach;
}

void cleave_runtime_set_reach(cleave_runtime *runtime, cleave_reach reach) {
    clv_lock(runtime);
    runtime->reach = reach;
    clv_unlock(runtime);
}

static bool reads_kept_bytes(const cleave_task *task) {
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (arg->shape.kind == CLEAVE_ARG_SLICE && (arg->shape.mode & CLEAVE_READ) &&
            cleave_ranges_measure(&arg->buffer->kept, clv_task_extent(task, arg)) > 0) {
            return true;
        }
    }
    return false;
}

static bool is_for_the_keeper(const cleave_task *task) {
    const cleave_runtime *rt = task->runtime;
    return rt->keeper.recall && !rt->keeper_leaving && (task->durable || reads_kept_bytes(task));
}

void clv_keeper_reserve(cleave_task *task) {
    cleave_runtime *rt = task->runtime;
    if (task->status || !(rt->withholds || is_for_the_keeper(task)) ||
        !(task->ledger.loans = calloc(1, sizeof(clv_loans)))) {
        return;
    }
    task->ledger.loans->lent = task->ledger.open;
    task->ledger.open = (cleave_ranges){0};
    task->ledger.open_count = 0;
    clv_flag_set(&rt->ledger_flag, true);
}

static bool writes_resident_rows(const clv_arg *arg) {
    return arg->buffer && arg->buffer->resident.next && clv_writes(&arg->shape) && !arg->reducer;
}

cleave_status clv_keeper_place(cleave_task *task, cleave_range indices,
                               const cleave_result *results) {
    const cleave_runtime *rt = task->runtime;
    for (unsigned i = 0; i < task->arg_count; i++) {
        const clv_arg *arg = &task->args[i];
        const bool may_keep = writes_resident_rows(arg) && rt->keeper.recall;
        if ((results[i].kept && !may_keep) || (may_keep && rt->keeper_leaving)) {
            return CLEAVE_STALE;
        }
    }
    for (unsigned i = 0; i < task->arg_count; i++) {
        const clv_arg *arg = &task->args[i];
        if (writes_resident_rows(arg) &&
            !clv_coherence_take(arg->buffer,
                                clv_window_of(&arg->shape, task->count, indices).parts[0],
                                results[i].kept)) {
            clv_task_fail(task, CLEAVE_NO_MEMORY, NULL);
            return CLEAVE_NO_MEMORY;
        }
    }
    return CLEAVE_OK;
}

cleave_status cleave_ledger_add_keeper(cleave_runtime *runtime, const cleave_keeper *keeper) {
    clv_lock(runtime);
    const bool has_one = runtime->keeper.recall != NULL;
    if (!has_one) {
        runtime->keeper = *keeper;
    }
    clv_unlock(runtime);
    return has_one ? cleave_fail(runtime, CLEAVE_BUSY, "the runtime has a node already")
                   : CLEAVE_OK;
}

// Bytes that cannot be recalled stay away, so that whatever needs them is told of their loss.
static void recall_all(cleave_buffer *buffer) {
    cleave_range rest = {0, buffer->size};
    for (cleave_range run; cleave_ranges_find(&buffer->kept, rest, &run); rest.begin = run.end) {
        clv_unlock(buffer->runtime);
        const cleave_status status = clv_coherence_bring_home(buffer, run, CLEAVE_READ);
        clv_lock(buffer->runtime);
        if (!status) {
            cleave_ranges_remove(&buffer->kept, run);
        }
    }
}

// A recall holds `moving`.
static void await_recalls(cleave_buffer *buffer) {
    clv_unlock(buffer->runtime);
    pthread_mutex_lock(&buffer->moving);
    pthread_mutex_unlock(&buffer->moving);
    clv_lock(buffer->runtime);
}

// `visit` may drop the lock.
static void each_resident(cleave_runtime *rt, void (*visit)(cleave_buffer *buffer)) {
    for (clv_link *link = rt->residents.next; link != &rt->residents;) {
        cleave_buffer *buffer = CLV_OWNER(link, cleave_buffer, resident);
        buffer->references++;
        visit(buffer);
        link = link->next;
        clv_buffer_unreference(buffer);
    }
}

void cleave_ledger_remove_keeper(cleave_runtime *runtime) {
    clv_lock(runtime);
    runtime->keeper_leaving = true;
    CLV_EACH_LINK (link, &runtime->lendable) {
        cleave_task *task = CLV_OWNER(link, cleave_task, lendable);
        task->references++;
        if (task->ledger.loans) {
            clv_ledger_reopen(task, task->part);
        }
        clv_task_unreference(task);
    }
    each_resident(runtime, recall_all);
    runtime->keeper = (cleave_keeper){0};
    runtime->keeper_leaving = false;
    each_resident(runtime, await_recalls); // of lost bytes, which others may have begun meanwhile
    clv_unlock(runtime);
}

bool cleave_ledger_find_kept(cleave_runtime *runtime, uint64_t buffer, cleave_range within,
                             cleave_range *found) {
    bool any = false;
    clv_lock(runtime);
    CLV_EACH_LINK (link, &runtime->residents) {
        const cleave_buffer *resident = CLV_OWNER(link, cleave_buffer, resident);
        any |= resident->id == buffer && cleave_ranges_find(&resident->kept, within, found);
    }
    clv_unlock(runtime);
    return any;
}
