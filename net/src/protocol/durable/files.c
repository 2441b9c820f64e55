// A task's files are PREFIX ID/DIGEST/LEAF. The leaf of results lists their blocks, as in "0-1f,",
// so that a list of names says what is finished, and whoever writes a name writes the same results.
#include "protocol/durable/state.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "\1task/1/" // with the version of the format
enum { HEX_ID = 16, DELETIONS_AT_ONCE = 16 };

_Static_assert(CLV_RESERVED == '\1', "the prefix is reserved");
_Static_assert(sizeof PREFIX + sizeof "0123456789abcdef" * 2 +
                       CLV_NAMED_RANGES * sizeof "ffff-10000," <=
                   CLV_TASK_NAME,
               "any parcel has a name");

void clv_name_file(char name[CLV_TASK_NAME], clv_task_key key, const char *leaf) {
    snprintf(name, CLV_TASK_NAME, PREFIX "%016" PRIx64 "/%016" PRIx64 "/%.900s", key.id, key.digest,
             leaf);
}

void clv_name_results(char leaf[CLV_TASK_NAME], const Clv__Job *job, const cleave_ranges *indices) {
    int length = 0;
    CLV_EACH_RUN (run, indices, CLEAVE_ALL) {
        length +=
            snprintf(leaf + length, CLV_TASK_NAME - (size_t)length, "%" PRIx64 "-%" PRIx64 ",",
                     run.begin / job->block, howmany(run.end, job->block));
    }
}

// Reads a number and the `ending` after it. Null if they are not there, or `text` is null.
static const char *scan(const char *text, char ending, uint64_t *number) {
    const size_t digits = text ? strspn(text, "0123456789abcdef") : 0;
    if (digits == 0 || digits > HEX_ID || text[digits] != ending) {
        return NULL;
    }
    *number = strtoull(text, NULL, 16);
    return text + digits + 1;
}

const char *clv_parse_name(const char *name, clv_task_key *key) {
    const char *rest = strncmp(name, PREFIX, strlen(PREFIX)) == 0 ? name + strlen(PREFIX) : NULL;
    return scan(scan(rest, '/', &key->id), '/', &key->digest);
}

void clv_parse_results(const char *name, const Clv__Job *job, cleave_ranges *indices) {
    const char *rest = clv_parse_name(name, &(clv_task_key){0});
    for (uint64_t begin = 0, end = 0; (rest = scan(scan(rest, '-', &begin), ',', &end)) &&
                                      begin < end && end <= howmany(job->count, job->block);) {
        cleave_ranges_add(indices, (cleave_range){(size_t)(begin * job->block),
                                                  (size_t)MIN(end * job->block, job->count)});
    }
}

// Putting and getting

cleave_status clv_read_memory(void *source, cleave_range bytes, void *into) {
    memcpy(into, (const char *)source + bytes.begin, clv_span(bytes));
    return CLEAVE_OK;
}

static bool set_out(const clv_paper *paper, clv_carriage *carriage, const char *leaf,
                    clv_call_desc desc) {
    if (!carriage->call) {
        char name[CLV_TASK_NAME];
        clv_name_file(name, paper->key, leaf);
        desc.name = name;
        carriage->call = clv_call_start(paper->protocol, &desc);
    }
    return carriage->call;
}

// One chunk a tick, so that heartbeats go on.
static cleave_status add_chunk(clv_protocol *protocol, clv_carriage *out, clv_cargo cargo) {
    const cleave_range bytes = {out->moved,
                                out->moved + MIN(cargo.size - out->moved, CLV_STORE_CHUNK)};
    void *chunk = malloc(clv_span(bytes));
    const cleave_status status = chunk ? cargo.read(cargo.source, bytes, chunk) : CLEAVE_NO_MEMORY;
    if (status) {
        free(chunk);
        return status;
    }
    uint8_t digest[CLV_DIGEST];
    clv_digest_chunk(chunk, clv_span(bytes), digest);
    clv_put_add(protocol, out->call, digest, chunk, clv_span(bytes));
    out->moved = bytes.end;
    return CLEAVE_BUSY;
}

cleave_status clv_carry_out(clv_paper *paper, clv_cargo cargo) {
    clv_protocol *protocol = paper->protocol;
    clv_carriage *out = &paper->out;
    if (out->call && clv_call_look(out->call)->status == CLEAVE_NO_SPACE && !out->is_single) {
        clv_carriage_clear(protocol, out);
        out->is_single = true;
    }
    const clv_call_desc put = {.kind = CLV_PUT,
                               .copies = out->is_single,
                               .size = cargo.size + cargo.spare,
                               .elsewhere = paper->is_origin};
    if (!set_out(paper, out, cargo.leaf, put)) {
        return CLEAVE_NO_MEMORY;
    }
    if (clv_call_look(out->call)->is_over) {
        return clv_call_look(out->call)->status;
    }
    if (out->moved < cargo.size) {
        return clv_put_has_room(out->call) ? add_chunk(protocol, out, cargo) : CLEAVE_BUSY;
    }
    if (!out->is_closed) {
        clv_put_close(protocol, out->call);
        out->is_closed = true;
    }
    return CLEAVE_BUSY;
}

cleave_status clv_carry_in(clv_paper *paper, const char *leaf) {
    clv_carriage *in = &paper->in;
    if (!set_out(paper, in, leaf, (clv_call_desc){.kind = CLV_GET, .elsewhere = true})) {
        return CLEAVE_NO_MEMORY;
    }
    const clv_call_state *state = clv_call_look(in->call);
    size_t size = 0;
    for (void *chunk; (chunk = clv_get_take(paper->protocol, in->call, &size)); in->moved += size) {
        const uint64_t total = state->files[0]->record->size;
        if (!in->bytes && (total > PTRDIFF_MAX || !(in->bytes = malloc((size_t)total)))) {
            free(chunk);
            return CLEAVE_NO_MEMORY;
        }
        memcpy(in->bytes + in->moved, chunk, size);
        free(chunk);
    }
    return state->is_over ? state->status : CLEAVE_BUSY;
}

const char *clv_carriage_trouble(const clv_carriage *carriage) {
    const clv_call_state *state = carriage->call ? clv_call_look(carriage->call) : NULL;
    return state && state->status ? state->why : "out of memory";
}

void clv_carriage_clear(clv_protocol *protocol, clv_carriage *carriage) {
    clv_call_end(protocol, carriage->call);
    free(carriage->bytes);
    *carriage = (clv_carriage){0};
}

// Deleting

typedef struct clv_sweep {
    LIST_ENTRY(clv_sweep) link;
    clv_task_key key;
    clv_sweep_kind kind;
    double list_at;
    clv_call *list, *deletions[DELETIONS_AT_ONCE];
    size_t taken; // of the list's files, from the end, so that a task's description goes first
} clv_sweep;

bool clv_sweep_start(clv_protocol *protocol, clv_task_key key, clv_sweep_kind kind) {
    clv_sweep *sweep = malloc(sizeof *sweep);
    if (sweep) {
        const double delay = kind == CLV_SWEEP_ORPHANS ? 2 * protocol->timeout : 0;
        *sweep = (clv_sweep){.key = key, .kind = kind, .list_at = protocol->now + delay};
        LIST_INSERT_HEAD(&protocol->durable->sweeps, sweep, link);
        clv_wake_by(protocol, sweep->list_at);
    }
    return sweep;
}

bool clv_durable_is_forgetting(const clv_protocol *protocol, uint64_t id) {
    const clv_sweep *sweep = LIST_FIRST(&protocol->durable->sweeps);
    while (sweep && (sweep->kind != CLV_SWEEP_ID || sweep->key.id != id)) {
        sweep = LIST_NEXT(sweep, link);
    }
    return sweep;
}

static bool lists_a_job(const clv_call_state *listed) {
    bool found = false;
    for (size_t i = 0; i < listed->count; i++) {
        const char *leaf = clv_parse_name(listed->files[i]->record->name, &(clv_task_key){0});
        found |= leaf && strcmp(leaf, CLV_JOB_FILE) == 0;
    }
    return found;
}

// Returns whether any deletion is under way.
static bool delete_listed(clv_protocol *protocol, clv_sweep *sweep, const clv_call_state *listed) {
    bool is_busy = false;
    for (clv_call **call = sweep->deletions; call < sweep->deletions + DELETIONS_AT_ONCE; call++) {
        const clv_call_state *state = *call ? clv_call_look(*call) : NULL;
        if (state && state->is_over) {
            if (state->status && state->status != CLEAVE_NOT_FOUND) {
                sweep->list_at = protocol->now + protocol->timeout;
            }
            clv_call_end(protocol, *call);
            *call = NULL;
        }
        if (!*call && !listed->status && sweep->taken < listed->count) {
            const char *name = listed->files[listed->count - ++sweep->taken]->record->name;
            *call = clv_call_start(protocol,
                                   &(clv_call_desc){.kind = CLV_DELETE, .name = name, .copies = 1});
        }
        is_busy |= *call != NULL;
    }
    return is_busy;
}

// A task that is submitted again has new files, which no earlier sweep may take.
static bool is_overtaken(const clv_protocol *protocol, const clv_sweep *sweep) {
    const clv_paper *paper = NULL;
    TAILQ_FOREACH (paper, &protocol->durable->papers, link) {
        const bool is_meant = sweep->kind == CLV_SWEEP_ID
                                  ? paper->key.id == sweep->key.id
                                  : clv_is_same_task(paper->key, sweep->key);
        if (is_meant && paper->task && !paper->is_forgotten) {
            return true;
        }
    }
    return false;
}

// Returns whether it is over.
static bool advance(clv_protocol *protocol, clv_sweep *sweep) {
    if (!sweep->list && clv_is_due(protocol, sweep->list_at)) {
        char prefix[CLV_TASK_NAME];
        clv_name_file(prefix, sweep->key, "");
        prefix[strlen(prefix) - (sweep->kind == CLV_SWEEP_ID ? HEX_ID + 1 : 0)] = '\0';
        sweep->list = clv_call_start(protocol, &(clv_call_desc){.kind = CLV_LIST, .name = prefix});
    }
    const clv_call_state *listed = sweep->list ? clv_call_look(sweep->list) : NULL;
    if (!listed || !listed->is_over) {
        return false;
    }
    if (!listed->status && sweep->taken == 0 &&
        (listed->count == 0 || (sweep->kind == CLV_SWEEP_ORPHANS && lists_a_job(listed)))) {
        return true;
    }
    if (!delete_listed(protocol, sweep, listed)) {
        clv_call_end(protocol, sweep->list);
        sweep->list = NULL;
        sweep->taken = 0;
        clv_wake_by(protocol, sweep->list_at);
    }
    return false;
}

static void free_sweep(clv_protocol *protocol, clv_sweep *sweep) {
    clv_call_end(protocol, sweep->list);
    for (size_t i = 0; i < DELETIONS_AT_ONCE; i++) {
        clv_call_end(protocol, sweep->deletions[i]);
    }
    LIST_REMOVE(sweep, link);
    free(sweep);
}

void clv_sweeps_tick(clv_protocol *protocol) {
    for (clv_sweep *sweep = LIST_FIRST(&protocol->durable->sweeps), *next; sweep; sweep = next) {
        next = LIST_NEXT(sweep, link);
        if (is_overtaken(protocol, sweep) || advance(protocol, sweep)) {
            free_sweep(protocol, sweep);
        }
    }
}

void clv_sweeps_clear(clv_protocol *protocol) {
    for (clv_sweep *sweep = LIST_FIRST(&protocol->durable->sweeps), *next; sweep; sweep = next) {
        next = LIST_NEXT(sweep, link);
        free_sweep(protocol, sweep);
    }
}
