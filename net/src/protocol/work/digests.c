#include "protocol/work/digests.h"

#include "protocol/store/record.h"
#include "protocol/work/channel.h"
#include "protocol/work/payload.h"
#include <stdlib.h>

enum { HASHED_PER_TICK = 4, SAMPLES = 4, MOST_SHEETS = 64, MOST_SHELVES = 1024 };
#define KEPT_SECONDS 10

typedef struct chunk_name {
    bool is_known;
    uint8_t digest[CLV_DIGEST];
} chunk_name;

// The digests of one version of a buffer.
typedef struct sheet {
    clv_entry entry; // the buffer
    uint64_t version;
    double used_at;
    size_t count;
    chunk_name names[];
} sheet;

// What a helper has said of its shelf.
typedef struct summary {
    clv_entry entry; // the helper
    double used_at;
    size_t count;
    uint32_t marks[]; // in order
} summary;

static int compare_marks(const void *one, const void *other) {
    const uint32_t a = *(const uint32_t *)one;
    const uint32_t b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

static bool has_chunk(const summary *shelf, const chunk_name *name) {
    const uint32_t mark = clv_mark_of(name->digest);
    return bsearch(&mark, shelf->marks, shelf->count, sizeof mark, compare_marks);
}

void clv_digests_lose(clv_protocol *protocol, clv_id helper) {
    summary *shelf = clv_table_find(&protocol->work->shelves, helper);
    if (shelf) {
        clv_table_remove(&protocol->work->shelves, &shelf->entry);
    }
}

// Null if there is no room.
static summary *replace_summary(clv_protocol *protocol, clv_id helper, size_t count) {
    clv_table *shelves = &protocol->work->shelves;
    clv_digests_lose(protocol, helper);
    summary *shelf = shelves->count < MOST_SHELVES
                         ? clv_table_add(shelves, helper, sizeof *shelf + count * sizeof(uint32_t))
                         : NULL;
    if (shelf) {
        shelf->used_at = protocol->now;
        shelf->count = count;
    }
    return shelf;
}

const char *clv_digests_hear(clv_protocol *protocol, clv_id from, const Clv__Shelved *shelved) {
    if (shelved->n_marks > CLV_MOST_MARKS) {
        return "the summary of a shelf is too long";
    }
    summary *shelf = replace_summary(protocol, from, shelved->n_marks);
    if (shelf && shelf->count > 0) {
        memcpy(shelf->marks, shelved->marks, shelf->count * sizeof(uint32_t));
        qsort(shelf->marks, shelf->count, sizeof(uint32_t), compare_marks);
    }
    return NULL;
}

static size_t count_chunks(const clv_protocol *protocol, const Clv__Buffer *buffer) {
    return howmany((size_t)buffer->size, protocol->work->chunk);
}

static sheet *find_sheet(const clv_protocol *protocol, const Clv__Buffer *buffer) {
    sheet *found = clv_table_find(&protocol->work->sheets, buffer->id);
    return found && found->version == buffer->version ? found : NULL;
}

// Null if memory runs out.
static sheet *open_sheet(clv_protocol *protocol, const Clv__Buffer *buffer) {
    clv_table *sheets = &protocol->work->sheets;
    sheet *found = find_sheet(protocol, buffer);
    if (!found) {
        sheet *outdated = clv_table_find(sheets, buffer->id);
        if (outdated) {
            clv_table_remove(sheets, &outdated->entry);
        }
        const size_t count = count_chunks(protocol, buffer);
        if (!(found =
                  clv_table_add(sheets, buffer->id, sizeof *found + count * sizeof(chunk_name)))) {
            return NULL;
        }
        found->version = buffer->version;
        found->count = count;
    }
    found->used_at = protocol->now;
    return found;
}

// Only so much is hashed between two ticks, which send the heartbeats. CLEAVE_BUSY: try again.
static cleave_status name_chunk(clv_protocol *protocol, const clv_own *own, unsigned arg,
                                size_t position, const chunk_name **named) {
    const Clv__Buffer *buffer = own->job->buffers[own->job->args[arg]->buffer];
    sheet *digests = open_sheet(protocol, buffer);
    if (!digests) {
        return CLEAVE_NO_MEMORY;
    }
    chunk_name *name = &digests->names[position];
    *named = name;
    if (name->is_known || protocol->work->hashed == HASHED_PER_TICK) {
        return name->is_known ? CLEAVE_OK : CLEAVE_BUSY;
    }
    const cleave_range bytes = clv_chunk_at(protocol, buffer->size, position);
    void *data = malloc(clv_span(bytes));
    const cleave_status status = data ? clv_own_peek(own, arg, bytes, data) : CLEAVE_NO_MEMORY;
    if (!status) {
        clv_digest_chunk(data, clv_span(bytes), name->digest);
        name->is_known = true;
        protocol->work->hashed++;
    }
    free(data);
    return status;
}

// Any of them, so that the load spreads.
static Clv__Contact *find_holder(clv_protocol *protocol, const chunk_name *name, clv_id asker) {
    const clv_table *shelves = &protocol->work->shelves;
    const uint64_t first = clv_digest(clv_mark_of(name->digest), asker) >> 1;
    for (size_t i = 0; i < shelves->count; i++) {
        summary *shelf = clv_table_at(shelves, (size_t)((first + i) % shelves->count));
        if (shelf->entry.key != asker && has_chunk(shelf, name)) {
            shelf->used_at = protocol->now;
            return clv_peers_contact(protocol, shelf->entry.key);
        }
    }
    return NULL;
}

static bool is_chunk(const clv_protocol *protocol, const Clv__Job *job, const Clv__Fetch *fetch) {
    const uint64_t size = job->buffers[job->args[fetch->arg]->buffer]->size;
    if (fetch->begin >= size) {
        return false;
    }
    const cleave_range chunk =
        clv_chunk_at(protocol, size, (size_t)fetch->begin / protocol->work->chunk);
    return chunk.begin == fetch->begin && chunk.end == fetch->end;
}

const char *clv_digests_serve(clv_protocol *protocol, clv_id from, const Clv__Fetch *fetch) {
    const clv_own *own = clv_own_find(protocol, fetch->job);
    if (own && (fetch->arg >= own->job->n_args || !own->job->args[fetch->arg]->input ||
                !is_chunk(protocol, own->job, fetch))) {
        return "a fetch is for the digest of no chunk";
    }
    const chunk_name *name = NULL;
    const cleave_status status =
        own ? name_chunk(protocol, own, fetch->arg, (size_t)fetch->begin / protocol->work->chunk,
                         &name)
            : CLEAVE_STALE;
    Clv__Fetched answer = clv_fetched(fetch->serial, status);
    uint8_t digest[CLV_DIGEST];
    Clv__Payload payload = clv_payload_pack(protocol, digest, CLV_DIGEST, NULL, false);
    if (!status) {
        memcpy(digest, name->digest, CLV_DIGEST);
        answer.payload = &payload;
        answer.holder = find_holder(protocol, name, from);
    }
    CLV_SEND(protocol, from, FETCHED, fetched, &answer);
    return NULL;
}

// The chunks that have been named stand for all.
static double share_on(const summary *shelf, const sheet *digests) {
    size_t named = 0;
    size_t there = 0;
    for (size_t i = 0; digests && i < digests->count; i++) {
        named += digests->names[i].is_known;
        there += digests->names[i].is_known && has_chunk(shelf, &digests->names[i]);
    }
    return (double)there / (double)MAX(named, 1);
}

clv_traffic clv_digests_traffic(const clv_protocol *protocol, const Clv__Job *job, clv_id helper) {
    clv_traffic traffic = clv_job_traffic(job);
    const summary *shelf = clv_table_find(&protocol->work->shelves, helper);
    for (size_t i = 0; shelf && i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        if (!arg->input) {
            continue;
        }
        const Clv__Buffer *buffer = job->buffers[arg->buffer];
        const double share = share_on(shelf, find_sheet(protocol, buffer));
        if (arg->kind == CLEAVE_ARG_SLICE) {
            traffic.input -= share * (double)arg->stride / arg->indices_per_row;
        } else {
            traffic.whole -= share * (double)buffer->size;
        }
    }
    return traffic;
}

// An empty summary stands in until the answer comes, so that the helper is asked once.
void clv_digests_canvass(clv_protocol *protocol, const clv_own *own, clv_id helper) {
    const Clv__Job *job = own->job;
    const summary *shelf = clv_table_find(&protocol->work->shelves, helper);
    for (unsigned arg = 0; arg < job->n_args; arg++) {
        const Clv__Arg *input = job->args[arg];
        if (!input->input || job->buffers[input->buffer]->size < protocol->work->chunk) {
            continue;
        }
        if (!shelf && (shelf = replace_summary(protocol, helper, 0))) {
            CLV_SEND(protocol, helper, CANVASS, canvass, &(Clv__Canvass)CLV__CANVASS__INIT);
        }
        const size_t count = count_chunks(protocol, job->buffers[input->buffer]);
        for (size_t i = 0; shelf && shelf->count > 0 && i < SAMPLES; i++) {
            name_chunk(protocol, own, arg, count - 1 - i * count / SAMPLES,
                       &(const chunk_name *){NULL});
        }
    }
}

void clv_digests_tick(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    work->hashed = 0;
    // What a task that is under way may yet need stays, however long that takes.
    if (!TAILQ_EMPTY(&work->own) && work->sheets.count <= MOST_SHEETS) {
        return;
    }
    for (size_t i = work->sheets.count; i-- > 0;) {
        sheet *digests = clv_table_at(&work->sheets, i);
        if (protocol->now > digests->used_at + KEPT_SECONDS) {
            clv_table_remove(&work->sheets, &digests->entry);
        }
    }
    for (size_t i = work->shelves.count; i-- > 0;) {
        summary *shelf = clv_table_at(&work->shelves, i);
        if (protocol->now > shelf->used_at + KEPT_SECONDS) {
            clv_table_remove(&work->shelves, &shelf->entry);
        }
    }
}
