#include "coherence.h"

#include "errors.h"
#include "opencl/memory.h"

bool clv_task_is_on_devices(const cleave_task *task) {
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (arg->buffer && clv_is_on_devices(arg->buffer)) {
            return true;
        }
    }
    return false;
}

static bool has_any(const clv_ranges *set, cleave_range bytes) {
    cleave_range unused;
    return clv_ranges_find(set, bytes, &unused);
}

// Makes room in every set of the buffer, so that a change to several is all or nothing.
static bool reserve_all(cleave_buffer *buffer) {
    bool reserved = clv_ranges_reserve(&buffer->stale);
    for (clv_replica *replica = buffer->replicas; replica; replica = replica->next) {
        reserved &= clv_ranges_reserve(&replica->current);
    }
    return reserved;
}

static void outdate_others(cleave_buffer *buffer, cleave_range bytes, const clv_replica *writer) {
    for (clv_replica *replica = buffer->replicas; replica; replica = replica->next) {
        if (replica != writer) {
            clv_ranges_remove(&replica->current, bytes);
        }
    }
}

// The replica that has the first of the `stale` bytes, which it narrows to those it has.
static clv_replica *holder_of(const cleave_buffer *buffer, cleave_range *stale) {
    for (clv_replica *replica = buffer->replicas; replica; replica = replica->next) {
        cleave_range held;
        if (clv_ranges_find(&replica->current, *stale, &held) && held.begin == stale->begin) {
            *stale = held;
            return replica;
        }
    }
    return NULL;
}

// With `moving` and the runtime's lock held; drops the latter for each download.
static cleave_status download_stale(cleave_buffer *buffer, cleave_range bytes) {
    cleave_runtime *rt = buffer->runtime;
    for (cleave_range stale; clv_ranges_find(&buffer->stale, bytes, &stale);) {
        clv_replica *holder = holder_of(buffer, &stale);
        if (!holder) {
            return CLEAVE_DEVICE_LOST;
        }
        clv_unlock(rt);
        const cl_int error = clv_replica_download(holder, stale);
        if (error) {
            clv_log(&rt->desc, CLEAVE_LOG_WARNING, "%s: a download failed with %s",
                    holder->device->info->id, clv_opencl_error_name(error));
        }
        clv_lock(rt);
        if (error) {
            return error == CL_OUT_OF_HOST_MEMORY ? CLEAVE_NO_MEMORY : CLEAVE_DEVICE_LOST;
        }
        if (!clv_ranges_remove(&buffer->stale, stale)) {
            return CLEAVE_NO_MEMORY;
        }
    }
    return CLEAVE_OK;
}

// Takes the runtime's lock, and first the buffer's `moving` if any of `bytes` are stale.
static bool lock_for(cleave_buffer *buffer, cleave_range bytes) {
    clv_lock(buffer->runtime);
    if (!has_any(&buffer->stale, bytes)) {
        return false;
    }
    clv_unlock(buffer->runtime);
    pthread_mutex_lock(&buffer->moving);
    clv_lock(buffer->runtime);
    return true;
}

static void unlock_after(cleave_buffer *buffer, bool moving) {
    clv_unlock(buffer->runtime);
    if (moving) {
        pthread_mutex_unlock(&buffer->moving);
    }
}

cleave_status clv_coherence_bring_home(cleave_buffer *buffer, cleave_range bytes,
                                       cleave_mode mode) {
    const bool moving = lock_for(buffer, bytes);
    cleave_status status = mode & CLEAVE_READ ? download_stale(buffer, bytes) : CLEAVE_OK;
    if (!status && (mode & CLEAVE_WRITE)) {
        // Removing all of a set needs no memory, so giving a whole buffer back cannot fail.
        if (clv_length(bytes) == buffer->size || reserve_all(buffer)) {
            clv_ranges_remove(&buffer->stale, bytes);
            outdate_others(buffer, bytes, NULL);
        } else {
            status = CLEAVE_NO_MEMORY;
        }
    }
    unlock_after(buffer, moving);
    return status;
}

// Reads come before writes, lest one argument discard the bytes that another needs.
cleave_status clv_coherence_bring_piece_home(cleave_task *task, cleave_range indices) {
    cleave_status status = CLEAVE_OK;
    for (cleave_mode mode = CLEAVE_READ; mode <= CLEAVE_WRITE; mode++) {
        for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
            const bool concerned =
                mode == CLEAVE_READ ? clv_needs_bytes(arg) : clv_writes(&arg->shape);
            if (!arg->buffer || arg->reducer || !concerned) {
                continue;
            }
            const clv_window window = clv_window_of(&arg->shape, task->count, indices);
            for (unsigned i = 0; i < window.count && !status; i++) {
                status = clv_coherence_bring_home(arg->buffer, window.parts[i], mode);
            }
        }
    }
    return status;
}

bool clv_coherence_piece_is_home(const cleave_task *task, cleave_range indices) {
    bool home = true;
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (!arg->buffer || arg->reducer) {
            continue;
        }
        const clv_window window = clv_window_of(&arg->shape, task->count, indices);
        for (unsigned i = 0; i < window.count; i++) {
            home &= !has_any(&arg->buffer->stale, window.parts[i]);
            for (const clv_replica *replica = arg->buffer->replicas;
                 replica && clv_writes(&arg->shape); replica = replica->next) {
                home &= !has_any(&replica->current, window.parts[i]);
            }
        }
    }
    return home;
}

cleave_status clv_coherence_send(clv_replica *replica, cleave_range bytes) {
    cleave_buffer *buffer = replica->buffer;
    cleave_status status = CLEAVE_OK;
    clv_lock(buffer->runtime);
    for (cleave_range gap; !status && clv_ranges_find_gap(&replica->current, bytes, &gap);) {
        clv_unlock(buffer->runtime);
        status = clv_coherence_bring_home(buffer, gap, CLEAVE_READ);
        if (!status && !clv_replica_upload(replica, gap)) {
            status = CLEAVE_NO_DEVICE;
        }
        clv_lock(buffer->runtime);
        if (!status && !clv_ranges_add(&replica->current, gap)) {
            status = CLEAVE_NO_MEMORY;
        }
    }
    clv_unlock(buffer->runtime);
    return status;
}

cleave_status clv_coherence_begin_write(clv_replica *replica, cleave_range bytes) {
    cleave_buffer *buffer = replica->buffer;
    const bool moving = lock_for(buffer, bytes);
    bool noted = true;
    // What another device alone has here is about to be overwritten, and must never come home.
    cleave_range rest = bytes;
    for (cleave_range gap; noted && clv_ranges_find_gap(&replica->current, rest, &gap);) {
        if ((noted = reserve_all(buffer))) {
            clv_ranges_remove(&buffer->stale, gap);
            outdate_others(buffer, gap, replica);
        }
        rest.begin = gap.end;
    }
    unlock_after(buffer, moving);
    return noted ? CLEAVE_OK : CLEAVE_NO_MEMORY;
}

bool clv_coherence_end_write(clv_replica *replica, cleave_range bytes, bool sent_home) {
    cleave_buffer *buffer = replica->buffer;
    if (!reserve_all(buffer)) {
        return false;
    }
    outdate_others(buffer, bytes, replica);
    clv_ranges_add(&replica->current, bytes);
    return sent_home ? clv_ranges_remove(&buffer->stale, bytes)
                     : clv_ranges_add(&buffer->stale, bytes);
}

void clv_coherence_abort_write(clv_replica *replica, cleave_range bytes) {
    // Without memory to split a range, dropping all from here on errs on the side of an error.
    if (!clv_ranges_remove(&replica->current, bytes)) {
        clv_ranges_remove(&replica->current, (cleave_range){bytes.begin, SIZE_MAX});
    }
}

// One run at a time, since a commit on another device may take bytes from the replica meanwhile.
cleave_status clv_coherence_drain(clv_replica *replica) {
    cleave_buffer *buffer = replica->buffer;
    cleave_status status = CLEAVE_OK;
    cleave_range rest = {0, buffer->size};
    clv_lock(buffer->runtime);
    for (cleave_range run; !status && clv_ranges_find(&replica->current, rest, &run);
         rest.begin = run.end) {
        if (clv_ranges_find(&buffer->stale, run, &run)) {
            status = download_stale(buffer, run);
        }
    }
    clv_unlock(buffer->runtime);
    return status;
}

size_t clv_coherence_missing(const cleave_buffer *buffer, unsigned device, cleave_range bytes) {
    if (device == CLEAVE_HOST) {
        return clv_ranges_measure(&buffer->stale, bytes);
    }
    const clv_replica *replica = clv_replica_on(buffer, device);
    return clv_length(bytes) - (replica ? clv_ranges_measure(&replica->current, bytes) : 0);
}
