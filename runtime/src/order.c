#include "order.h"

#include "buffer.h"
#include "errors.h"
#include <stdlib.h>
#include <string.h>

enum { SEVERAL_DEVICES = UINT8_MAX };

static cleave_range extent_in(const cleave_task *task, const clv_arg *arg) {
    if (arg->shape.kind == CLEAVE_ARG_REDUCTION) {
        return (cleave_range){0, arg->buffer->size};
    }
    return clv_extent_of(&arg->shape, task->count, task->part);
}

static clv_use **tree_for(const clv_arg *arg) {
    return clv_writes(&arg->shape) ? &arg->buffer->writers : &arg->buffer->readers;
}

// The uses by earlier tasks that `arg` must wait for.
static clv_use *conflicts_of(const clv_arg *arg) {
    if (clv_length(arg->use.bytes) == 0) {
        return NULL;
    }
    clv_use *found = clv_uses_find(arg->buffer->writers, arg->use.bytes, NULL);
    return clv_writes(&arg->shape) ? clv_uses_find(arg->buffer->readers, arg->use.bytes, found)
                                   : found;
}

static void count_flying_blocker(cleave_task *task, uint8_t device) {
    const bool same = task->flying_blockers++ == 0 || task->follows_on == device;
    task->follows_on = same ? device : SEVERAL_DEVICES;
}

static bool is_last_successor(const cleave_task *earlier, const cleave_task *later) {
    return earlier->successor_count && earlier->successors[earlier->successor_count - 1] == later;
}

static bool add_edge(cleave_task *earlier, cleave_task *later) {
    if (is_last_successor(earlier, later)) {
        return true;
    }
    if (earlier->successor_count == earlier->successor_capacity) {
        const bool inline_still = earlier->successors == &earlier->first_successor;
        const uint32_t capacity = earlier->successor_capacity * 2 + 2;
        cleave_task **grown =
            realloc(inline_still ? NULL : earlier->successors, capacity * sizeof(cleave_task *));
        if (!grown) {
            return false;
        }
        grown[0] = earlier->first_successor;
        earlier->successors = grown;
        earlier->successor_capacity = capacity;
    }
    if (earlier->successor_count == 0) {
        earlier->first_successor = later;
    }
    earlier->successors[earlier->successor_count++] = later;
    later->blockers++;
    if (earlier->flying_on) {
        count_flying_blocker(later, earlier->flying_on);
    }
    return true;
}

bool clv_order_link(cleave_task *task) {
    for (clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        arg->use.task = task;
        arg->use.bytes = arg->buffer ? extent_in(task, arg) : (cleave_range){0};
    }
    for (clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        for (clv_use *use = conflicts_of(arg); use; use = use->next_found) {
            if (!add_edge(use->task, task)) {
                clv_order_withdraw(task);
                return false;
            }
        }
    }
    return true;
}

void clv_order_withdraw(cleave_task *task) {
    for (clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        for (clv_use *use = conflicts_of(arg); use; use = use->next_found) {
            use->task->successor_count -= is_last_successor(use->task, task);
        }
    }
}

// Whoever comes next for these bytes waits for `writer`, and so for the uses before it too.
// Dropping those keeps the trees small.
static void supersede_uses(const clv_arg *writer) {
    const cleave_range written = writer->use.bytes;
    for (clv_use *use = conflicts_of(writer); use; use = use->next_found) {
        cleave_range rest = use->bytes;
        if (written.begin <= rest.begin) {
            rest.begin = clv_min(written.end, rest.end);
        } else if (written.end >= rest.end) {
            rest.end = written.begin;
        } else {
            continue;
        }
        clv_use **tree = tree_for(CLV_OWNER(use, clv_arg, use));
        clv_uses_remove(tree, use);
        use->bytes = rest;
        if (clv_length(rest) > 0) {
            clv_uses_insert(tree, use);
        }
    }
}

void clv_order_enter(cleave_task *task) {
    for (clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (!arg->buffer) {
            continue;
        }
        arg->buffer->references++;
        if (clv_writes(&arg->shape) && task->blockers > 0) {
            supersede_uses(arg);
        }
        if (clv_length(arg->use.bytes) > 0) {
            clv_uses_insert(tree_for(arg), &arg->use);
        }
    }
}

// Row by row, since the padding of one slice may be the rows of another.
static void spoil_rows(const cleave_task *task, const clv_arg *arg) {
    cleave_buffer *buffer = arg->buffer;
    const cleave_range extent = extent_in(task, arg);
    const bool padded = clv_is_padded(&arg->shape);
    const size_t length = padded ? arg->shape.length : clv_length(extent);
    for (size_t at = extent.begin; at < extent.end; at += padded ? arg->shape.stride : length) {
        clv_ranges_add_at_least(&buffer->spoiled, (cleave_range){at, at + length});
    }
    free(buffer->spoiled_by);
    buffer->spoiled_by = task->status == CLEAVE_DEPENDENCY_FAILED
                             ? clv_format("%s", clv_task_message(task))
                             : clv_format("an earlier task, %s, did not write these bytes: %s",
                                          clv_task_name(task), clv_task_message(task));
}

// From the last row back, so that each removal is from the end of the set.
static void mend_rows(const cleave_task *task, const clv_arg *arg) {
    const cleave_range extent = extent_in(task, arg);
    const bool padded = clv_is_padded(&arg->shape);
    const size_t length = padded ? arg->shape.length : clv_length(extent);
    for (size_t end = extent.end; end > extent.begin;
         end -= clv_min(padded ? arg->shape.stride : length, end - extent.begin)) {
        clv_ranges_remove(&arg->buffer->spoiled, (cleave_range){end - length, end});
    }
}

void clv_order_leave(cleave_task *task) {
    clv_order_set_flying(task, 0);
    for (clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (!arg->buffer) {
            continue;
        }
        if (clv_length(arg->use.bytes) > 0) {
            clv_uses_remove(tree_for(arg), &arg->use);
        }
        if (clv_writes(&arg->shape) && task->status && !clv_is_hold(task)) {
            spoil_rows(task, arg);
        } else if (clv_writes(&arg->shape) && !task->status && arg->buffer->spoiled.count) {
            mend_rows(task, arg);
        }
        clv_buffer_unreference(arg->buffer);
    }
    for (uint32_t i = 0; i < task->successor_count; i++) {
        if (--task->successors[i]->blockers == 0) {
            clv_task_unblock(task->successors[i]);
        }
    }
    task->successor_count = 0;
}

// Whether any of `bytes` lies in a row, and not only in padding.
static bool touches_rows(const clv_shape *shape, cleave_range bytes) {
    if (!clv_is_padded(shape)) {
        return true;
    }
    const size_t column = (bytes.begin - shape->offset) % shape->stride;
    return column < shape->length || column + clv_length(bytes) > shape->stride;
}

bool clv_reads_spoiled_bytes(const cleave_task *task, char **why) {
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        const cleave_buffer *buffer = arg->buffer;
        if (!buffer || !buffer->spoiled.count || !(arg->shape.mode & CLEAVE_READ) || arg->fed) {
            continue;
        }
        cleave_range rest = extent_in(task, arg);
        for (cleave_range bad; clv_ranges_find(&buffer->spoiled, rest, &bad);
             rest.begin = bad.end) {
            if (touches_rows(&arg->shape, bad)) {
                *why = buffer->spoiled_by ? strdup(buffer->spoiled_by) : NULL;
                return true;
            }
        }
    }
    return false;
}

bool clv_is_behind_own_hold(cleave_runtime *rt, const cleave_task *task) {
    // A breadth-first search, whose queue runs through `next`.
    cleave_task *first = NULL;
    cleave_task **tail = &first;
    CLV_EACH_LINK (link, &rt->holds) {
        cleave_task *hold = CLV_OWNER(link, cleave_task, chore);
        if (pthread_equal(hold->holder, pthread_self())) {
            *tail = hold;
            tail = &hold->next;
        }
    }
    *tail = NULL;
    bool behind = false;
    for (cleave_task *at = first; at && !behind; at = at->next) {
        for (uint32_t i = 0; i < at->successor_count; i++) {
            cleave_task *later = at->successors[i];
            behind |= task ? later == task : !later->reporting;
            if (!later->visited) {
                later->visited = true;
                later->next = NULL;
                *tail = later;
                tail = &later->next;
            }
        }
    }
    for (cleave_task *at = first; at; at = at->next) {
        at->visited = false;
    }
    return behind;
}

bool clv_leads_to(const cleave_task *earlier, const cleave_task *later) {
    enum { FURTHEST = 8 };
    for (unsigned hops = 0; earlier != later && hops < FURTHEST; hops++) {
        if (earlier->successor_count == 0) {
            return false;
        }
        earlier = is_last_successor(earlier, later) ? later : earlier->first_successor;
    }
    return earlier == later;
}

void clv_order_set_flying(cleave_task *task, unsigned device) {
    if (task->flying_on == device) {
        return;
    }
    task->flying_on = (uint8_t)device;
    for (uint32_t i = 0; i < task->successor_count; i++) {
        if (device) {
            count_flying_blocker(task->successors[i], task->flying_on);
        } else {
            task->successors[i]->flying_blockers--;
        }
    }
}

bool clv_order_can_follow(const cleave_task *task, unsigned device) {
    return task->blockers == task->flying_blockers && task->follows_on == device;
}
