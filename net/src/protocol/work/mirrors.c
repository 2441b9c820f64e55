#include "protocol/work/mirrors.h"

#include "protocol/work/stash.h"
#include <stdlib.h>

enum { MOST_UNUSED = 16, MOST_UNUSED_BYTES = 256 << 20 };
#define UNUSED_SECONDS 10

static void free_mirror(clv_protocol *protocol, clv_mirror *mirror) {
    TAILQ_REMOVE(&protocol->work->mirrors, mirror, link);
    clv_stash_close(protocol, mirror);
    protocol->engine.discard(protocol->engine.self, mirror->handle);
    cleave_ranges_clear(&mirror->current);
    cleave_ranges_clear(&mirror->requested);
    free(mirror);
}

// Frees the copies of other versions on the way.
static clv_mirror *find_shared(clv_protocol *protocol, clv_mirror *wanted) {
    for (clv_mirror *mirror = TAILQ_FIRST(&protocol->work->mirrors), *next; mirror; mirror = next) {
        next = TAILQ_NEXT(mirror, link);
        if (mirror->is_private || mirror->origin != wanted->origin ||
            mirror->buffer != wanted->buffer) {
            continue;
        }
        if (mirror->version == wanted->version && mirror->size == wanted->size) {
            return wanted->is_private ? NULL : mirror;
        }
        wanted->has_changed = true;
        if (mirror->users == 0) {
            free_mirror(protocol, mirror);
        }
    }
    return NULL;
}

static clv_mirror *open_mirror(clv_protocol *protocol, clv_mirror wanted) {
    clv_mirror *mirror = find_shared(protocol, &wanted);
    if (!mirror) {
        if (!(mirror = malloc(sizeof *mirror)) ||
            !(wanted.handle =
                  protocol->engine.mirror(protocol->engine.self, (size_t)wanted.size))) {
            free(mirror);
            return NULL;
        }
        *mirror = wanted;
        TAILQ_INSERT_TAIL(&protocol->work->mirrors, mirror, link);
        clv_stash_open(protocol, mirror);
    }
    mirror->users++;
    return mirror;
}

bool clv_mirrors_open(clv_protocol *protocol, clv_id origin, const Clv__Job *job,
                      clv_mirror **mirrors) {
    for (size_t position = 0; position < job->n_buffers; position++) {
        unsigned modes = 0;
        for (size_t i = 0; i < job->n_args; i++) {
            const Clv__Arg *arg = job->args[i];
            const bool is_memory = arg->kind == CLEAVE_ARG_WHOLE || arg->kind == CLEAVE_ARG_SLICE;
            modes |= is_memory && arg->buffer == position ? arg->mode : 0;
        }
        const Clv__Buffer *buffer = job->buffers[position];
        const clv_mirror wanted = {.origin = origin,
                                   .buffer = buffer->id,
                                   .version = buffer->version,
                                   .size = buffer->size,
                                   .is_private = modes & CLEAVE_WRITE};
        if (modes && !(mirrors[position] = open_mirror(protocol, wanted))) {
            return false;
        }
    }
    return true;
}

void clv_mirror_release(clv_protocol *protocol, clv_mirror *mirror) {
    if (!mirror || --mirror->users > 0) {
        return;
    }
    if (mirror->is_private || mirror->current.count == 0) {
        free_mirror(protocol, mirror);
        return;
    }
    mirror->released_at = protocol->now;
    TAILQ_REMOVE(&protocol->work->mirrors, mirror, link);
    TAILQ_INSERT_TAIL(&protocol->work->mirrors, mirror, link);
}

// Without memory to split a range, more counts as outdated than is, and never less.
void clv_mirror_outdate(clv_mirror *mirror, cleave_range bytes) {
    if (!cleave_ranges_remove(&mirror->current, bytes) ||
        !cleave_ranges_remove(&mirror->requested, bytes)) {
        bytes.end = SIZE_MAX;
        cleave_ranges_remove(&mirror->current, bytes);
        cleave_ranges_remove(&mirror->requested, bytes);
    }
}

void clv_mirrors_trim(clv_protocol *protocol, bool all) {
    size_t count = 0;
    uint64_t bytes = 0;
    clv_mirror *mirror = NULL;
    TAILQ_FOREACH (mirror, &protocol->work->mirrors, link) {
        count += mirror->users == 0;
        bytes += mirror->users == 0 ? clv_set_size(&mirror->current) : 0;
    }
    clv_mirror *next = NULL;
    for (mirror = TAILQ_FIRST(&protocol->work->mirrors); mirror && count > 0; mirror = next) {
        next = TAILQ_NEXT(mirror, link);
        if (mirror->users == 0 && (all || count > MOST_UNUSED || bytes > MOST_UNUSED_BYTES ||
                                   clv_is_due(protocol, mirror->released_at + UNUSED_SECONDS))) {
            count--;
            bytes -= clv_set_size(&mirror->current);
            free_mirror(protocol, mirror);
        }
    }
}
