#include "buffer.h"

#include "coherence.h"
#include "errors.h"
#include "opencl/mapping.h"
#include "opencl/memory.h"
#include "order.h"
#include "spoil.h"
#include "submit.h"
#include "wait.h"
#include <stdlib.h>

static cleave_status make_buffer(cleave_runtime *rt, void *wrapped, size_t size,
                                 cleave_buffer **made) {
    if (!rt || !made) {
        return cleave_fail(rt, CLEAVE_INVALID, "buffer: the pointer is null");
    }
    *made = NULL;
    cleave_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer || !(buffer->memory = wrapped ? wrapped : clv_pages_allocate(size))) {
        free(buffer);
        return cleave_fail(rt, CLEAVE_NO_MEMORY, "out of memory for a buffer of %zu bytes", size);
    }
    buffer->runtime = rt;
    buffer->size = size;
    buffer->wrapped = wrapped != NULL;
    buffer->references = 1;
    pthread_mutex_init(&buffer->moving, NULL);
    clv_lock(rt);
    buffer->id = ++rt->last_buffer_id;
    clv_list_append(&rt->buffers, &buffer->link);
    clv_unlock(rt);
    *made = buffer;
    return CLEAVE_OK;
}

cleave_status cleave_buffer_create(cleave_runtime *runtime, size_t size, cleave_buffer **buffer) {
    return make_buffer(runtime, NULL, size, buffer);
}

cleave_status cleave_buffer_wrap(cleave_runtime *runtime, void *memory, size_t size,
                                 cleave_buffer **buffer) {
    if (!memory && size > 0) {
        return cleave_fail(runtime, CLEAVE_INVALID, "memory: the pointer is null");
    }
    return make_buffer(runtime, memory, size, buffer);
}

void cleave_buffer_make_live(cleave_buffer *buffer) {
    buffer->live = true;
}

size_t cleave_buffer_size(const cleave_buffer *buffer) {
    return buffer->size;
}

void clv_buffer_unreference(cleave_buffer *buffer) {
    if (--buffer->references > 0) {
        return;
    }
    cleave_runtime *rt = buffer->runtime;
    clv_list_remove(&buffer->link);
    if (buffer->resident.next) {
        clv_list_remove(&buffer->resident);
    }
    clv_replicas_detach(buffer);
    buffer->next_garbage = rt->garbage;
    rt->garbage = buffer;
}

void clv_buffers_free(cleave_buffer *garbage) {
    while (garbage) {
        cleave_buffer *buffer = garbage;
        garbage = buffer->next_garbage;
        clv_replicas_free(buffer->replicas);
        if (!buffer->wrapped) {
            clv_pages_free(buffer->memory, buffer->size);
        }
        cleave_ranges_clear(&buffer->stale);
        cleave_ranges_clear(&buffer->kept);
        cleave_ranges_clear(&buffer->spoiled);
        pthread_mutex_destroy(&buffer->moving);
        free(buffer->spoiled_by);
        free(buffer);
    }
}

// Waits until no earlier task is in the way of `mode` on `bytes`, and keeps later ones out.
static cleave_status take_hold(cleave_buffer *buffer, cleave_range bytes, cleave_mode mode,
                               cleave_task **taken, char **why) {
    cleave_runtime *rt = buffer->runtime;
    cleave_task *hold = clv_task_allocate(rt, 0, 1, sizeof(clv_use));
    if (!hold) {
        return CLEAVE_NO_MEMORY;
    }
    hold->count = hold->part.end = 1;
    hold->references = 1;
    hold->reporting = true;
    hold->holder = pthread_self();
    *hold->args = (clv_arg){
        .shape = {bytes.begin, 0, clv_length(bytes), 1, 0, CLEAVE_ARG_WHOLE, (uint8_t)mode, false},
        .buffer = buffer,
    };
    cleave_status status = clv_order_link(hold) ? CLEAVE_OK : CLEAVE_NO_MEMORY;
    if (!status && hold->blockers > 0 && (status = clv_check_may_wait_for(rt, hold, why))) {
        clv_order_withdraw(hold);
    }
    if (status) {
        clv_task_free(hold);
        return status;
    }
    clv_order_enter(hold);
    if (hold->blockers > 0) {
        clv_wait_until_over(hold);
    }
    hold->stage = CLV_READY;
    clv_list_append(&rt->holds, &hold->chore);
    clv_use *entry = clv_task_tail(hold);
    *entry = (clv_use){{bytes.begin, bytes.end + 1}, .task = hold};
    clv_uses_insert(&buffer->holds, entry);
    *taken = hold;
    return CLEAVE_OK;
}

// A hold that ends with a failure has not written anything. A release does not say which of several
// readers it is for, so a mapping lasts as long as any hold. Drops the lock while that ends.
static void end_hold(cleave_task *hold, cleave_status status) {
    cleave_buffer *buffer = hold->args->buffer;
    clv_list_remove(&hold->chore);
    clv_uses_remove(&buffer->holds, clv_task_tail(hold));
    if (buffer->mapped && !buffer->holds) {
        clv_mapping_close(buffer);
    }
    hold->status = status;
    clv_task_end(hold);
}

// Drops the lock while bytes move.
static cleave_status bring_home(cleave_buffer *buffer, cleave_range bytes, cleave_mode mode) {
    if (!clv_is_on_devices(buffer)) {
        return CLEAVE_OK;
    }
    clv_unlock(buffer->runtime);
    const cleave_status status = clv_coherence_bring_home(buffer, bytes, mode);
    clv_lock(buffer->runtime);
    return status;
}

static cleave_range resolve_all(const cleave_buffer *buffer, cleave_range bytes) {
    return (cleave_range){bytes.begin, bytes.end == CLEAVE_ALL.end ? buffer->size : bytes.end};
}

static cleave_status acquire_bytes(cleave_buffer *buffer, cleave_range bytes, cleave_mode mode,
                                   bool may_map, void **data) {
    cleave_runtime *rt = buffer ? buffer->runtime : NULL;
    if (!buffer || !data || mode < CLEAVE_READ || mode > CLEAVE_READ_WRITE) {
        return cleave_fail(rt, CLEAVE_INVALID, data ? "mode: unknown" : "data: null");
    }
    *data = NULL;
    bytes = resolve_all(buffer, bytes);
    if (!clv_contains((cleave_range){0, buffer->size}, bytes)) {
        return cleave_fail(rt, CLEAVE_OUT_OF_BOUNDS,
                           "bytes: %zu to %zu is not within a buffer of %zu", bytes.begin,
                           bytes.end, buffer->size);
    }
    cleave_task *hold = NULL;
    char *why = NULL;
    clv_lock(rt);
    cleave_status status = take_hold(buffer, bytes, mode, &hold, &why);
    if (!status && clv_reads_spoiled_bytes(hold, &why)) {
        status = CLEAVE_DEPENDENCY_FAILED;
    }
    if (!status && may_map && clv_length(bytes) == buffer->size) {
        *data = clv_mapping_open(buffer, mode);
    }
    if (!status && !*data && !(status = bring_home(buffer, bytes, mode))) {
        *data = buffer->memory + bytes.begin;
    }
    if (status && hold) {
        end_hold(hold, status);
    }
    clv_unlock(rt);
    return status ? clv_fail_with(rt, status, why) : CLEAVE_OK;
}

cleave_status cleave_buffer_acquire(cleave_buffer *buffer, cleave_range bytes, cleave_mode mode,
                                    void **data) {
    return acquire_bytes(buffer, bytes, mode, true, data);
}

// A hold on exactly `bytes`; this thread's own if it has one.
static cleave_task *find_hold(const cleave_buffer *buffer, cleave_range bytes) {
    cleave_task *found = NULL;
    const cleave_range start = {bytes.begin, bytes.begin + 1};
    for (clv_use *use = clv_uses_find(buffer->holds, start, NULL); use; use = use->next_found) {
        if (use->bytes.begin == bytes.begin && use->bytes.end == bytes.end + 1 &&
            (!found || pthread_equal(use->task->holder, pthread_self()))) {
            found = use->task;
        }
    }
    return found;
}

cleave_status cleave_buffer_release(cleave_buffer *buffer, cleave_range bytes) {
    if (!buffer) {
        return CLEAVE_INVALID;
    }
    cleave_runtime *rt = buffer->runtime;
    bytes = resolve_all(buffer, bytes);
    clv_lock(rt);
    cleave_task *hold = find_hold(buffer, bytes);
    if (hold) {
        end_hold(hold, CLEAVE_OK);
    }
    clv_unlock(rt);
    return hold ? CLEAVE_OK
                : cleave_fail(rt, CLEAVE_INVALID, "bytes: %zu to %zu were not acquired",
                              bytes.begin, bytes.end);
}

cleave_status cleave_buffer_discard(cleave_buffer *buffer, cleave_range bytes) {
    void *data = NULL;
    const cleave_status status = acquire_bytes(buffer, bytes, CLEAVE_WRITE, false, &data);
    if (status) {
        return status;
    }
    bytes = resolve_all(buffer, bytes);
    if (!buffer->wrapped) {
        clv_pages_discard(buffer->memory, buffer->size, bytes.begin, bytes.end);
    }
    return cleave_buffer_release(buffer, bytes);
}

// Waits for the buffer's tasks, leaves the app's memory up to date and forgets all other copies.
// Once there is a hold, the only failure left is that a device has lost some of those bytes.
static cleave_status return_memory(cleave_buffer *buffer, cleave_task **hold, char **why) {
    const cleave_range all = {0, buffer->size};
    cleave_status status = take_hold(buffer, all, CLEAVE_WRITE, hold, why);
    if (!status) {
        status = bring_home(buffer, all, CLEAVE_READ);
        bring_home(buffer, all, CLEAVE_WRITE);
    }
    return status;
}

cleave_status cleave_buffer_rebind(cleave_buffer *buffer, void *memory) {
    cleave_runtime *rt = buffer ? buffer->runtime : NULL;
    if (!buffer || !buffer->wrapped || !memory) {
        return cleave_fail(rt, CLEAVE_INVALID,
                           memory ? "buffer: only a wrapped one can be rebound" : "memory: null");
    }
    cleave_task *hold = NULL;
    char *why = NULL;
    clv_lock(rt);
    const cleave_status status = return_memory(buffer, &hold, &why);
    if (hold) {
        buffer->memory = memory;
        end_hold(hold, CLEAVE_OK);
    }
    clv_unlock(rt);
    return status ? clv_fail_with(rt, status, why) : CLEAVE_OK;
}

cleave_status cleave_buffer_destroy(cleave_buffer *buffer) {
    if (!buffer) {
        return CLEAVE_OK;
    }
    cleave_runtime *rt = buffer->runtime;
    cleave_status status = CLEAVE_OK;
    cleave_task *hold = NULL;
    char *why = NULL;
    clv_lock(rt);
    if (buffer->holds) {
        status = CLEAVE_BUSY;
        why = clv_format("buffer: some of it is still acquired");
    } else if (buffer->wrapped && (buffer->references > 1 || clv_is_on_devices(buffer))) {
        status = return_memory(buffer, &hold, &why);
    }
    const bool destroyed = hold || !status;
    if (hold) {
        end_hold(hold, CLEAVE_OK);
    }
    if (destroyed) {
        clv_buffer_unreference(buffer);
    }
    clv_unlock(rt);
    return status ? clv_fail_with(rt, status, why) : CLEAVE_OK;
}

void clv_buffers_destroy_all(cleave_runtime *rt) {
    clv_lock(rt);
    while (!clv_list_empty(&rt->holds)) {
        end_hold(CLV_OWNER(rt->holds.next, cleave_task, chore), CLEAVE_OK);
    }
    CLV_EACH_LINK (link, &rt->buffers) {
        cleave_buffer *buffer = CLV_OWNER(link, cleave_buffer, link);
        if (buffer->wrapped) {
            bring_home(buffer, (cleave_range){0, buffer->size}, CLEAVE_READ);
        }
        clv_buffer_unreference(buffer);
    }
    clv_unlock(rt);
}
