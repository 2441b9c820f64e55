#include "order.h"

#include "buffer.h"
#include "spoil.h"
#include <stdlib.h>

enum { SEVERAL_DEVICES = UINT8_MAX };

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
        arg->use.bytes = arg->buffer ? clv_task_extent(task, arg) : (cleave_range){0};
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

static void insert_use(clv_use *use) {
    if (clv_length(use->bytes) > 0) {
        clv_uses_insert(use->tree, use);
    }
}

// Whoever comes next for these bytes waits for `writer`, and so for the uses before it too. Cutting
// the bytes out of those keeps the trees small and the edges few, but is not needed for the order.
static void supersede_uses(const clv_arg *writer) {
    const cleave_range written = writer->use.bytes;
    for (clv_use *use = conflicts_of(writer); use; use = use->next_found) {
        const cleave_range before = {use->bytes.begin, clv_max(written.begin, use->bytes.begin)};
        const cleave_range after = {clv_min(written.end, use->bytes.end), use->bytes.end};
        if (clv_length(before) > 0 && clv_length(after) > 0) {
            clv_use *rest = malloc(sizeof *rest);
            if (!rest) {
                continue;
            }
            *rest = (clv_use){after, use->task, use->tree, .rest = use->rest};
            use->rest = rest;
            insert_use(rest);
        }
        clv_uses_remove(use->tree, use);
        use->bytes = clv_length(before) > 0 ? before : after;
        insert_use(use);
    }
}

static void remove_uses(clv_arg *arg) {
    for (clv_use *use = &arg->use, *rest = NULL; use; use = rest) {
        if (clv_length(use->bytes) > 0) {
            clv_uses_remove(use->tree, use);
        }
        rest = use->rest;
        if (use != &arg->use) {
            free(use);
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
        arg->use.tree = clv_writes(&arg->shape) ? &arg->buffer->writers : &arg->buffer->readers;
        arg->use.rest = NULL;
        insert_use(&arg->use);
    }
}

void clv_order_leave(cleave_task *task) {
    clv_order_set_flying(task, 0);
    for (clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (!arg->buffer) {
            continue;
        }
        remove_uses(arg);
        if (clv_writes(&arg->shape)) {
            arg->buffer->version++;
            clv_spoil_or_mend(task, arg);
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
