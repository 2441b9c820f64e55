// The ledger as an outside taker sees it. A taker computes into memory of its own, so a lent range
// may be raced; only while its bytes are copied in or out is it claimed like a worker's.
#include "chores.h"
#include "coherence.h"
#include "cost.h"
#include "errors.h"
#include "keeper.h"
#include "reduce.h"
#include "schedulers/queue.h"
#include <cleave/ledger.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_lendable(const cleave_task *task) {
    return task->stage == CLV_READY && !task->status && !task->uncut && !task->is_bundle &&
           !clv_is_hold(task);
}

static size_t lent_count(const cleave_task *task) {
    return task->ledger.loans ? cleave_ranges_measure(&task->ledger.loans->lent, task->part) : 0;
}

cleave_status cleave_ledger_watch(cleave_runtime *runtime, int *fd) {
    clv_lock(runtime);
    const int error = clv_flag_open(&runtime->ledger_flag) ? 0 : errno;
    if (runtime->unreported > 0) {
        clv_flag_set(&runtime->ledger_flag, true);
    }
    *fd = runtime->ledger_flag.fd;
    clv_unlock(runtime);
    return error ? cleave_fail(runtime, CLEAVE_SYSTEM, "cannot open a descriptor: %s",
                               strerror(error))
                 : CLEAVE_OK;
}

size_t cleave_ledger_tasks(cleave_runtime *runtime, cleave_task **tasks, size_t capacity) {
    size_t count = 0;
    clv_lock(runtime);
    clv_flag_set(&runtime->ledger_flag, false);
    for (clv_link *link = runtime->lendable.next; link != &runtime->lendable && count < capacity;
         link = link->next) {
        cleave_task *task = CLV_OWNER(link, cleave_task, lendable);
        if (is_lendable(task) && (task->ledger.open_count > 0 || lent_count(task) > 0)) {
            task->references++;
            tasks[count++] = task;
        }
    }
    clv_unlock(runtime);
    return count;
}

void cleave_ledger_describe(cleave_task *task, cleave_ledger_info *info) {
    clv_lock(task->runtime);
    *info = (cleave_ledger_info){
        .id = task->id,
        .durable = task->durable,
        .count = task->count,
        .grain = task->grain,
        .block = task->block,
        .open = task->ledger.open_count,
        .lent = lent_count(task),
        .committed = task->ledger.committed,
        .last_open =
            task->ledger.open_count ? cleave_ranges_last(&task->ledger.open) : (cleave_range){0},
        .step_count = task->step_count,
        .arg_count = task->arg_count,
        .priority = task->priority,
        .reproducible = task->reproducible,
        .lend_only = task->lend_only,
        .closed = task->status || task->stage > CLV_READY,
        .seconds_per_index = clv_cost_on_all_devices(task),
    };
    clv_unlock(task->runtime);
}

static cleave_arg as_submitted(const clv_arg *arg) {
    const clv_shape *shape = &arg->shape;
    if (!arg->buffer) {
        return cleave_arg_of_size(shape->kind, arg->data, shape->length);
    }
    if (arg->reducer) {
        return cleave_reduce(arg->buffer, arg->reducer);
    }
    if (shape->kind == CLEAVE_ARG_WHOLE) {
        return cleave_arg_of(CLEAVE_ARG_WHOLE, shape->mode, arg->buffer);
    }
    const cleave_slice slice = {shape->offset, shape->stride, shape->length,
                                shape->indices_per_row};
    return cleave_halo(cleave_sliced(arg->buffer, shape->mode, slice), shape->halo,
                       shape->wraps ? CLEAVE_WRAP : CLEAVE_CLAMP);
}

cleave_status cleave_ledger_step(cleave_task *task, unsigned position, cleave_step *step) {
    if (position >= task->step_count) {
        return cleave_fail(task->runtime, CLEAVE_OUT_OF_BOUNDS, "position: the task has %u steps",
                           task->step_count);
    }
    const clv_step *kept = &task->steps[position];
    *step = (cleave_step){.kernel = &kept->kernel->def};
    if (kept->work) {
        step->work = *kept->work;
    }
    for (unsigned i = 0; i < kept->arg_count; i++) {
        step->args[i] = as_submitted(&kept->args[i]);
    }
    return CLEAVE_OK;
}

static clv_window window_in(const cleave_task *task, const clv_arg *arg, cleave_range indices) {
    if (arg->reducer) {
        return (clv_window){.parts = {clv_partials_window(task, arg, indices)}, .count = 1};
    }
    return arg->buffer ? clv_window_of(&arg->shape, task->count, indices) : (clv_window){0};
}

unsigned cleave_ledger_windows(cleave_task *task, unsigned arg, cleave_range indices,
                               cleave_range windows[2]) {
    if (arg >= task->arg_count || !clv_contains(task->part, indices)) {
        return 0;
    }
    const clv_window window = window_in(task, &task->args[arg], indices);
    memcpy(windows, window.parts, sizeof window.parts);
    return window.count;
}

unsigned cleave_slice_windows(const cleave_arg *slice, size_t count, cleave_range indices,
                              cleave_range windows[2]) {
    const clv_shape shape = clv_shape_of(slice);
    const clv_window window = clv_window_of(&shape, count, indices);
    memcpy(windows, window.parts, sizeof window.parts);
    return window.count;
}

static bool has_written_twin(const cleave_task *task, const clv_arg *arg) {
    for (const clv_arg *other = task->args; other < arg; other++) {
        if (other->twin == arg->twin && clv_writes(&other->shape)) {
            return true;
        }
    }
    return false;
}

bool cleave_ledger_buffer(cleave_task *task, unsigned arg, cleave_ledger_bytes *bytes) {
    clv_lock(task->runtime);
    const clv_arg *at = arg < task->arg_count && is_lendable(task) ? &task->args[arg] : NULL;
    const cleave_buffer *buffer = at ? at->buffer : NULL;
    if (buffer) {
        *bytes = (cleave_ledger_bytes){
            .id = buffer->id,
            .version = buffer->version,
            .size = buffer->size,
            .resident = buffer->resident.next != NULL,
            .input = (at->shape.mode & CLEAVE_READ) && !at->fed,
            .twin = has_written_twin(task, at),
        };
    }
    clv_unlock(task->runtime);
    return buffer != NULL;
}

static cleave_status check_indices(cleave_task *task, cleave_range indices) {
    if (!clv_contains(task->part, indices)) {
        return cleave_fail(task->runtime, CLEAVE_OUT_OF_BOUNDS,
                           "indices: %zu to %zu is not within the task's %zu to %zu", indices.begin,
                           indices.end, task->part.begin, task->part.end);
    }
    if (!clv_is_whole_blocks(indices, task->block, task->count)) {
        return cleave_fail(task->runtime, CLEAVE_INVALID,
                           "indices: %zu to %zu is not whole blocks of %zu", indices.begin,
                           indices.end, task->block);
    }
    return CLEAVE_OK;
}

static cleave_status unlock_with(cleave_task *task, cleave_status status) {
    clv_unlock(task->runtime);
    return status ? clv_fail_with(task->runtime, status, NULL) : CLEAVE_OK;
}

static cleave_status open_loans(cleave_task *task) {
    if (task->uncut) {
        return CLEAVE_INVALID;
    }
    if (!is_lendable(task)) {
        return task->stage == CLV_BLOCKED && !task->status ? CLEAVE_BUSY : CLEAVE_STALE;
    }
    if (!task->ledger.loans) {
        task->ledger.loans = calloc(1, sizeof(clv_loans));
    }
    return task->ledger.loans ? CLEAVE_OK : CLEAVE_NO_MEMORY;
}

// Turns a claim into a loan.
static void lend(cleave_task *task, cleave_range indices) {
    if (!cleave_ranges_add(&task->ledger.loans->lent, indices)) {
        clv_task_fail(task, CLEAVE_NO_MEMORY, NULL);
    }
    clv_task_abandon(task, clv_length(indices));
}

// Turns a loan into a claim.
static bool recall(cleave_task *task, cleave_range indices) {
    if (!cleave_ranges_remove(&task->ledger.loans->lent, indices)) {
        return false;
    }
    task->ledger.claimed += clv_length(indices);
    return true;
}

// The last open run of whole blocks; empty if there is none.
static cleave_range last_open_within(const cleave_task *task, cleave_range within) {
    const size_t count = task->part.end;
    within.begin = clv_round_up(clv_min(within.begin, count), task->block);
    within.end = within.end < count ? within.end / task->block * task->block : count;
    cleave_range last = {0};
    for (cleave_range run;
         within.begin < within.end && cleave_ranges_find(&task->ledger.open, within, &run);
         within.begin = run.end) {
        last = run;
    }
    return last;
}

cleave_status cleave_ledger_claim_within(cleave_task *task, cleave_range within, size_t wanted,
                                         cleave_range *indices) {
    *indices = (cleave_range){0};
    clv_lock(task->runtime);
    cleave_status status = open_loans(task);
    const cleave_range run = status ? *indices : last_open_within(task, within);
    if (!status && (clv_length(run) == 0 || task->runtime->paused)) {
        status = CLEAVE_BUSY;
    }
    const cleave_range taken = clv_task_cut(task, run, wanted, true);
    if (!status &&
        !(cleave_ranges_reserve(&task->ledger.loans->lent) && clv_task_claim_range(task, taken))) {
        status = CLEAVE_NO_MEMORY;
    }
    if (!status) {
        lend(task, *indices = taken);
    }
    return unlock_with(task, status);
}

cleave_status cleave_ledger_claim(cleave_task *task, size_t wanted, cleave_range *indices) {
    return cleave_ledger_claim_within(task, CLEAVE_ALL, wanted, indices);
}

void cleave_ledger_withhold(cleave_runtime *runtime, bool withholds) {
    clv_lock(runtime);
    runtime->withholds = withholds;
    clv_unlock(runtime);
}

static bool is_being_fetched(const cleave_task *task, cleave_range indices) {
    return cleave_ranges_measure(&task->ledger.loans->fetching, indices) > 0;
}

// Hands claimed indices to a host worker, who lends them again once their bytes are on the host.
static cleave_status fetch_later(cleave_task *task, cleave_range indices) {
    clv_loans *loans = task->ledger.loans;
    if (!cleave_ranges_reserve(&loans->fetching) || !cleave_ranges_add(&loans->to_fetch, indices)) {
        lend(task, indices);
        return CLEAVE_NO_MEMORY;
    }
    cleave_ranges_add(&loans->fetching, indices);
    clv_chores_add(task);
    return CLEAVE_BUSY;
}

static cleave_status check_bytes(cleave_task *task, unsigned arg, cleave_range indices,
                                 cleave_range bytes) {
    cleave_range windows[2];
    const unsigned count = cleave_ledger_windows(task, arg, indices, windows);
    for (unsigned i = 0; i < count && !task->args[arg].reducer; i++) {
        if (clv_contains(windows[i], bytes)) {
            return CLEAVE_OK;
        }
    }
    return cleave_fail(task->runtime, CLEAVE_OUT_OF_BOUNDS,
                       "bytes: %zu to %zu is not in a window of argument %u", bytes.begin,
                       bytes.end, arg);
}

cleave_status cleave_ledger_read(cleave_task *task, unsigned arg, cleave_range indices,
                                 cleave_range bytes, void *into) {
    cleave_status status = check_indices(task, indices);
    if (status || (status = check_bytes(task, arg, indices, bytes))) {
        return status;
    }
    clv_lock(task->runtime);
    if ((status = open_loans(task))) {
        return unlock_with(task, status);
    }
    if (cleave_ranges_measure(&task->ledger.loans->lent, indices) < clv_length(indices)) {
        return unlock_with(task, is_being_fetched(task, indices) ? CLEAVE_BUSY : CLEAVE_STALE);
    }
    if (!recall(task, indices)) {
        return unlock_with(task, CLEAVE_NO_MEMORY);
    }
    if (!clv_coherence_piece_is_home(task, indices)) {
        return unlock_with(task, fetch_later(task, indices));
    }
    const cleave_buffer *buffer = task->args[arg].buffer;
    const bool away = cleave_ranges_measure(&buffer->stale, bytes) > 0;
    if (!away) {
        clv_unlock(task->runtime);
        memcpy(into, buffer->memory + bytes.begin, clv_length(bytes));
        clv_lock(task->runtime);
    }
    lend(task, indices);
    return unlock_with(task, away ? CLEAVE_STALE : CLEAVE_OK);
}

static bool is_at_home(const cleave_task *task, const clv_arg *arg, cleave_range bytes) {
    return !arg->reducer && clv_contains(clv_task_extent(task, arg), bytes) &&
           cleave_ranges_measure(&arg->buffer->stale, bytes) == 0;
}

static bool stands_still(const cleave_task *task, const clv_arg *arg, cleave_range bytes) {
    bool still = is_at_home(task, arg, bytes);
    for (const clv_arg *other = task->args; other < task->args + task->arg_count; other++) {
        still &= other->buffer != arg->buffer || !clv_writes(&other->shape);
    }
    return still;
}

typedef bool copy_test(const cleave_task *task, const clv_arg *arg, cleave_range bytes);

static cleave_status copy_out_if(copy_test *may_copy, cleave_task *task, unsigned arg,
                                 cleave_range bytes, void *into) {
    if (arg >= task->arg_count || !task->args[arg].buffer) {
        return cleave_fail(task->runtime, CLEAVE_OUT_OF_BOUNDS, "arg: %u has no buffer", arg);
    }
    clv_lock(task->runtime);
    if (!is_lendable(task) || !may_copy(task, &task->args[arg], bytes)) {
        return unlock_with(task, CLEAVE_STALE);
    }
    task->ledger.claimed++; // so that the task cannot end meanwhile
    clv_unlock(task->runtime);
    memcpy(into, task->args[arg].buffer->memory + bytes.begin, clv_length(bytes));
    clv_lock(task->runtime);
    clv_task_abandon(task, 1);
    return unlock_with(task, CLEAVE_OK);
}

cleave_status cleave_ledger_peek(cleave_task *task, unsigned arg, cleave_range bytes, void *into) {
    return copy_out_if(stands_still, task, arg, bytes, into);
}

cleave_status cleave_ledger_review(cleave_task *task, unsigned arg, cleave_range bytes,
                                   void *into) {
    return copy_out_if(is_at_home, task, arg, bytes, into);
}

static cleave_status check_results(cleave_task *task, cleave_range indices,
                                   const cleave_result *results) {
    if (!results) {
        cleave_fail(task->runtime, CLEAVE_INVALID, "results: null");
        return CLEAVE_INVALID;
    }
    for (unsigned i = 0; i < task->arg_count; i++) {
        const clv_arg *arg = &task->args[i];
        const size_t size =
            clv_writes(&arg->shape) ? clv_length(window_in(task, arg, indices).parts[0]) : 0;
        const bool kept = results[i].kept;
        if (kept && (size == 0 || arg->reducer || clv_is_padded(&arg->shape))) {
            return cleave_fail(task->runtime, CLEAVE_INVALID,
                               "results[%u]: only unpadded rows can be kept", i);
        }
        const size_t given = kept ? size : results[i].data ? results[i].size : 0;
        if (given != size) {
            return cleave_fail(task->runtime, CLEAVE_INVALID,
                               "results[%u]: it has %zu bytes, where these indices write %zu", i,
                               given, size);
        }
    }
    return CLEAVE_OK;
}

// Copies the `taken` part of the results for `indices` into place, leaving padding as it is.
static void copy_results(cleave_task *task, cleave_range indices, const cleave_result *results,
                         cleave_range taken) {
    for (unsigned i = 0; i < task->arg_count; i++) {
        const clv_arg *arg = &task->args[i];
        if (!clv_writes(&arg->shape) || results[i].kept) {
            continue;
        }
        const cleave_range bytes = window_in(task, arg, taken).parts[0];
        const char *from = (const char *)results[i].data +
                           (bytes.begin - window_in(task, arg, indices).parts[0].begin);
        char *to =
            arg->reducer ? clv_partials_of(task, arg, taken) : arg->buffer->memory + bytes.begin;
        const bool padded = clv_is_padded(&arg->shape);
        const size_t length = padded ? arg->shape.length : clv_length(bytes);
        for (size_t at = 0; at < clv_length(bytes); at += padded ? arg->shape.stride : length) {
            memcpy(to + at, from + at, length);
        }
    }
}

// Claims the first run of `indices` that nobody has finished or is running here.
static cleave_status claim_gap(cleave_task *task, cleave_range indices, cleave_range *gap) {
    *gap = (cleave_range){0};
    if (cleave_ranges_find(&task->ledger.loans->lent, indices, gap)) {
        return recall(task, *gap) ? CLEAVE_OK : CLEAVE_NO_MEMORY;
    }
    if (cleave_ranges_find(&task->ledger.open, indices, gap)) {
        return clv_task_claim_range(task, *gap) ? CLEAVE_OK : CLEAVE_NO_MEMORY;
    }
    return is_being_fetched(task, indices) ? CLEAVE_BUSY : CLEAVE_OK;
}

cleave_status cleave_ledger_commit(cleave_task *task, cleave_range indices,
                                   const cleave_result *results, cleave_ranges *taken) {
    cleave_status status = check_indices(task, indices);
    if (status || (status = check_results(task, indices, results))) {
        return status;
    }
    clv_lock(task->runtime);
    status = open_loans(task);
    cleave_range gap;
    while (!status && is_lendable(task) && !(status = claim_gap(task, indices, &gap)) &&
           clv_length(gap) > 0) {
        if (!clv_coherence_piece_is_home(task, gap)) {
            return unlock_with(task, fetch_later(task, gap));
        }
        status = taken && !cleave_ranges_reserve(taken) ? CLEAVE_NO_MEMORY
                                                        : clv_keeper_place(task, gap, results);
        if (status) {
            clv_task_give_back(task, gap);
            break;
        }
        clv_unlock(task->runtime);
        copy_results(task, indices, results, gap);
        if (taken) {
            cleave_ranges_add(taken, gap);
        }
        clv_lock(task->runtime);
        clv_task_commit(task, clv_length(gap));
    }
    return unlock_with(task, status);
}

cleave_status clv_ledger_reopen(cleave_task *task, cleave_range indices) {
    for (cleave_range lent;
         is_lendable(task) && cleave_ranges_find(&task->ledger.loans->lent, indices, &lent);) {
        if (!recall(task, lent)) {
            return CLEAVE_NO_MEMORY;
        }
        clv_task_give_back(task, lent);
    }
    return CLEAVE_OK;
}

cleave_status cleave_ledger_give_back(cleave_task *task, cleave_range indices) {
    cleave_status status = check_indices(task, indices);
    if (status) {
        return status;
    }
    clv_lock(task->runtime);
    status = open_loans(task);
    // What is being fetched opens when it arrives, since it is no longer wanted.
    if (!status && !cleave_ranges_remove(&task->ledger.loans->fetching, indices)) {
        status = CLEAVE_NO_MEMORY;
    }
    return unlock_with(task, status ? status : clv_ledger_reopen(task, indices));
}

cleave_range cleave_ledger_waive(cleave_task *task, size_t end) {
    cleave_range waived = {end, end};
    clv_lock(task->runtime);
    if (task->borrowed && is_lendable(task) && task->ledger.open_count > 0) {
        cleave_range last = cleave_ranges_last(&task->ledger.open);
        last.begin = clv_max(last.begin, task->part.begin + task->block);
        if (last.end == end && last.begin < end && clv_task_claim_range(task, last)) {
            waived = last;
            clv_task_commit(task, clv_length(last));
        }
    }
    clv_unlock(task->runtime);
    return waived;
}

void cleave_ledger_fail(cleave_task *task, cleave_status status, const char *message) {
    char *copy = message ? strdup(message) : NULL;
    clv_lock(task->runtime);
    clv_task_fail(task, status ? status : CLEAVE_KERNEL_FAILED, copy);
    clv_unlock(task->runtime);
}
