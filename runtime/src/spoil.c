#include "spoil.h"

#include "buffer.h"
#include "errors.h"
#include <stdlib.h>
#include <string.h>

static bool copy_within(cleave_ranges *to, const cleave_ranges *from, cleave_range within) {
    bool copied = true;
    for (cleave_range part; copied && cleave_ranges_find(from, within, &part);
         within.begin = part.end) {
        copied = cleave_ranges_add(to, part);
    }
    return copied;
}

// The padding of one slice may be the rows of another, so it keeps its state. The set is made anew
// from front to back, since inserting each row would move all the rest.
static bool set_rows(cleave_ranges *set, const clv_shape *shape, cleave_range extent,
                     bool spoiled) {
    cleave_ranges next = {0};
    bool made = copy_within(&next, set, (cleave_range){0, extent.begin});
    for (size_t at = extent.begin; made; at += shape->stride) {
        const size_t end = at + shape->length;
        const bool last = end == extent.end;
        made = (!spoiled || cleave_ranges_add(&next, (cleave_range){at, end})) &&
               copy_within(&next, set, (cleave_range){end, last ? SIZE_MAX : at + shape->stride});
        if (last) {
            break;
        }
    }
    cleave_ranges_clear(made ? set : &next);
    *set = made ? next : *set;
    return made;
}

// Where memory runs out, more counts as spoiled than is, and never less.
void clv_spoil_or_mend(const cleave_task *task, const clv_arg *arg) {
    cleave_buffer *buffer = arg->buffer;
    // Only its taker knows what a cancelled part has touched, since it may have waived the rest.
    const bool is_withdrawn = task->borrowed && task->status == CLEAVE_CANCELLED;
    const bool spoils = task->status && !is_withdrawn && !clv_is_hold(task) &&
                        buffer->salvaged_at <= task->salvages_seen;
    if (!spoils && (task->status || !buffer->spoiled.count)) {
        return;
    }
    const cleave_range extent = clv_task_extent(task, arg);
    const bool by_rows = clv_is_padded(&arg->shape) && clv_length(extent) > arg->shape.length;
    const bool done = by_rows && set_rows(&buffer->spoiled, &arg->shape, extent, spoils);
    if (!spoils) {
        cleave_ranges_remove(&buffer->spoiled, by_rows ? (cleave_range){0} : extent);
        return;
    }
    clv_ranges_add_at_least(&buffer->spoiled, done ? (cleave_range){0} : extent);
    free(buffer->spoiled_by);
    buffer->spoiled_by = task->status == CLEAVE_DEPENDENCY_FAILED
                             ? clv_format("%s", clv_task_message(task))
                             : clv_format("an earlier task, %s, did not write these bytes: %s",
                                          clv_task_name(task), clv_task_message(task));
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
        cleave_range rest = clv_task_extent(task, arg);
        for (cleave_range bad; cleave_ranges_find(&buffer->spoiled, rest, &bad);
             rest.begin = bad.end) {
            if (touches_rows(&arg->shape, bad)) {
                *why = buffer->spoiled_by ? strdup(buffer->spoiled_by) : NULL;
                return true;
            }
        }
    }
    return false;
}

// A task that was cancelled while it waited has ended for the app, but has yet to spoil anything.
void cleave_buffer_salvage(cleave_buffer *buffer) {
    clv_lock(buffer->runtime);
    cleave_ranges_clear(&buffer->spoiled);
    buffer->salvaged_at = ++buffer->runtime->salvages;
    clv_unlock(buffer->runtime);
}
