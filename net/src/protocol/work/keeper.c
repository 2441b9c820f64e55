// The results that this node keeps for origins. They never change, so a range that is computed
// twice, or a job that fails, cannot spoil them.
#include "protocol/work/resident.h"
#include <stdlib.h>
#include <string.h>

enum { CALLS_PER_TIMEOUT = 4 };
#define LEAVING_CALL_SECONDS 0.05
#define ORPHANED_SECONDS 60 // an origin may sleep for this long and still find its bytes

typedef struct kept {
    LIST_ENTRY(kept) link;
    uint64_t job, buffer;
    cleave_range bytes;
    char data[];
} kept;

typedef struct store {
    clv_entry entry; // the origin
    LIST_HEAD(, kept) all;
    double heard_at, called_at;
    bool is_lost; // its connection has broken since it was last heard
} store;

bool clv_keeper_add(clv_protocol *protocol, clv_id origin, uint64_t job, uint64_t buffer,
                    cleave_range bytes, const char *data) {
    clv_table *stores = &protocol->work->stores;
    store *of_origin = clv_table_find(stores, origin);
    if (!of_origin && (of_origin = clv_table_add(stores, origin, sizeof *of_origin))) {
        of_origin->heard_at = of_origin->called_at = protocol->now;
    }
    kept *copy = of_origin ? malloc(sizeof *copy + clv_span(bytes)) : NULL;
    if (copy) {
        *copy = (kept){.job = job, .buffer = buffer, .bytes = bytes};
        memcpy(copy->data, data, clv_span(bytes));
        LIST_INSERT_HEAD(&of_origin->all, copy, link);
    }
    return copy;
}

bool clv_keeper_store(clv_protocol *protocol, const clv_bite *bite) {
    const Clv__Job *job = bite->borrowed->job;
    const char *results = bite->results;
    bool stored = true;
    for (size_t i = 0; i < job->n_args && stored; i++) {
        const Clv__Arg *arg = job->args[i];
        if (arg->kept) {
            stored = clv_keeper_add(protocol, bite->borrowed->origin, job->id,
                                    job->buffers[arg->buffer]->id,
                                    clv_job_output(job, arg, bite->indices), results);
        }
        results += arg->output ? clv_span(clv_job_output(job, arg, bite->planned)) : 0;
    }
    return stored;
}

// Job ids are random, so the origin need not be named.
static const kept *find_kept(const clv_protocol *protocol, const Clv__Fetch *fetch, uint64_t at) {
    const clv_table *stores = &protocol->work->stores;
    for (size_t i = 0; i < stores->count; i++) {
        const store *of_origin = clv_table_at(stores, i);
        const kept *part = NULL;
        LIST_FOREACH (part, &of_origin->all, link) {
            if (part->job == fetch->job && part->buffer == fetch->buffer &&
                part->bytes.begin <= at && at < part->bytes.end) {
                return part;
            }
        }
    }
    return NULL;
}

cleave_status clv_keeper_read(const clv_protocol *protocol, const Clv__Fetch *fetch, char *into) {
    if (protocol->work->leave_at > 0) {
        protocol->work->leave_at = protocol->now + protocol->timeout;
    }
    for (uint64_t at = fetch->begin; at < fetch->end;) {
        const kept *part = find_kept(protocol, fetch, at);
        if (!part) {
            return CLEAVE_STALE;
        }
        const size_t size = (size_t)(MIN(fetch->end, part->bytes.end) - at);
        memcpy(into + (at - fetch->begin), part->data + (at - part->bytes.begin), size);
        at += size;
    }
    return CLEAVE_OK;
}

static bool lists(const uint64_t *jobs, size_t count, uint64_t job) {
    while (count > 0 && jobs[count - 1] != job) {
        count--;
    }
    return count > 0;
}

// With no `release`, all of it.
static void discard(clv_protocol *protocol, store *of_origin, const Clv__Release *release) {
    bool is_empty = true;
    for (kept *part = LIST_FIRST(&of_origin->all), *next; part; part = next) {
        next = LIST_NEXT(part, link);
        if (!release || lists(release->jobs, release->n_jobs, part->job)) {
            LIST_REMOVE(part, link);
            free(part);
        } else {
            is_empty = false;
        }
    }
    if (is_empty) {
        clv_table_remove(&protocol->work->stores, &of_origin->entry);
    }
}

void clv_keeper_release(clv_protocol *protocol, clv_id origin, const Clv__Release *release) {
    store *of_origin = clv_table_find(&protocol->work->stores, origin);
    if (of_origin) {
        of_origin->heard_at = protocol->now;
        of_origin->is_lost = false;
        discard(protocol, of_origin, release);
    }
}

static void call_origin(clv_protocol *protocol, store *of_origin) {
    uint64_t jobs[CLV_MOST_KEPT_JOBS];
    Clv__Keeping keeping = CLV__KEEPING__INIT;
    keeping.jobs = jobs;
    keeping.is_leaving = protocol->work->leave_at > 0;
    const kept *part = NULL;
    LIST_FOREACH (part, &of_origin->all, link) {
        if (keeping.n_jobs < CLV_MOST_KEPT_JOBS && !lists(jobs, keeping.n_jobs, part->job)) {
            jobs[keeping.n_jobs++] = part->job;
        }
    }
    CLV_SEND(protocol, of_origin->entry.key, KEEPING, keeping, &keeping);
    of_origin->called_at = protocol->now;
}

void clv_keeper_tick(clv_protocol *protocol) {
    const clv_table *stores = &protocol->work->stores;
    const double period =
        protocol->work->leave_at > 0 ? LEAVING_CALL_SECONDS : protocol->timeout / CALLS_PER_TIMEOUT;
    for (size_t i = stores->count; i-- > 0;) {
        store *of_origin = clv_table_at(stores, i);
        if (protocol->now > of_origin->heard_at + fmax(ORPHANED_SECONDS, 4 * protocol->timeout)) {
            discard(protocol, of_origin, NULL);
        } else if (clv_is_due(protocol, of_origin->called_at + period)) {
            call_origin(protocol, of_origin);
            clv_wake_by(protocol, protocol->now + period);
        }
    }
}

void clv_keeper_lose(clv_protocol *protocol, clv_id origin) {
    store *of_origin = clv_table_find(&protocol->work->stores, origin);
    if (of_origin) {
        of_origin->is_lost = true;
    }
}

static bool is_awaited(const clv_protocol *protocol) {
    const clv_table *stores = &protocol->work->stores;
    bool awaited = false;
    for (size_t i = 0; i < stores->count; i++) {
        const store *of_origin = clv_table_at(stores, i);
        awaited |= of_origin->entry.key != protocol->id && !of_origin->is_lost &&
                   protocol->now < of_origin->heard_at + protocol->timeout;
    }
    return awaited;
}

// The calls to the origins keep the ticks coming.
bool clv_work_hand_over(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    if (!is_awaited(protocol)) {
        return false;
    }
    if (work->leave_at == 0) {
        clv_work_restrain(protocol, CLEAVE_LENDING_WITHDRAWN, "it is leaving");
        work->leave_at = protocol->now + protocol->timeout;
    }
    return protocol->now < work->leave_at;
}

void clv_keeper_close(clv_protocol *protocol) {
    clv_table *stores = &protocol->work->stores;
    while (stores->count > 0) {
        discard(protocol, clv_table_at(stores, stores->count - 1), NULL);
    }
    clv_table_clear(stores);
}
