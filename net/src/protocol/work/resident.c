#include "protocol/work/resident.h"

#include <stdlib.h>

enum { MOST_SOURCES = 128 }; // in a loan

static bool is_silent(clv_protocol *protocol, const clv_holding *holding) {
    return clv_is_due(protocol, holding->heard_at + protocol->timeout);
}

const clv_holding *clv_resident_keeper(clv_protocol *protocol, uint64_t buffer,
                                       cleave_range *bytes) {
    const clv_holding *holding = NULL;
    SLIST_FOREACH (holding, &protocol->work->holdings, link) {
        cleave_range held;
        if (holding->buffer == buffer && cleave_ranges_find(&holding->bytes, *bytes, &held) &&
            held.begin == bytes->begin) {
            *bytes = held;
            return is_silent(protocol, holding) ? NULL : holding;
        }
    }
    return NULL;
}

// Where memory runs out, bytes have no keeper and so count as lost. They never have a wrong one.
static void note_bytes(clv_protocol *protocol, clv_holding wanted, cleave_range bytes) {
    clv_holding *found = NULL;
    clv_holding *holding = NULL;
    SLIST_FOREACH (holding, &protocol->work->holdings, link) {
        if (holding->buffer != wanted.buffer) {
            continue;
        }
        if (!cleave_ranges_remove(&holding->bytes, bytes)) {
            cleave_ranges_clear(&holding->bytes);
        }
        found = holding->job == wanted.job && holding->keeper == wanted.keeper ? holding : found;
    }
    if (!found && (found = malloc(sizeof *found))) {
        *found = wanted;
        SLIST_INSERT_HEAD(&protocol->work->holdings, found, link);
    }
    if (found) {
        found->heard_at = protocol->now;
        cleave_ranges_add(&found->bytes, bytes);
    }
}

void clv_resident_note(clv_protocol *protocol, const Clv__Job *job, clv_id keeper,
                       cleave_range indices) {
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        if (arg->kept) {
            const clv_holding holding = {
                .buffer = job->buffers[arg->buffer]->id, .job = job->id, .keeper = keeper};
            note_bytes(protocol, holding, clv_job_output(job, arg, indices));
        }
    }
}

bool clv_resident_take_over(clv_protocol *protocol, const clv_holding *from, cleave_range bytes,
                            const char *data) {
    const clv_holding *holding = SLIST_FIRST(&protocol->work->holdings);
    while (holding && (holding->buffer != from->buffer || holding->job != from->job ||
                       holding->keeper != from->keeper)) {
        holding = SLIST_NEXT(holding, link);
    }
    if (!holding) {
        return true;
    }
    if (!clv_keeper_add(protocol, protocol->id, from->job, from->buffer, bytes, data)) {
        return false;
    }
    const clv_holding own = {.buffer = from->buffer, .job = from->job, .keeper = protocol->id};
    CLV_EACH_RUN (run, &holding->bytes, bytes) {
        note_bytes(protocol, own, run);
    }
    return true;
}

// Takes out what has since been written at the origin.
static void refresh(clv_protocol *protocol, clv_holding *holding) {
    const clv_engine *engine = &protocol->engine;
    cleave_ranges kept = {0};
    CLV_EACH_RUN (rest, &holding->bytes, CLEAVE_ALL) {
        for (cleave_range run; engine->find_kept(engine->self, holding->buffer, rest, &run);
             rest.begin = run.end) {
            cleave_ranges_add(&kept, run);
        }
    }
    cleave_ranges_clear(&holding->bytes);
    holding->bytes = kept;
}

static bool is_needed(const clv_protocol *protocol, clv_id keeper, uint64_t job) {
    const clv_holding *holding = SLIST_FIRST(&protocol->work->holdings);
    while (holding && (holding->keeper != keeper || holding->job != job)) {
        holding = SLIST_NEXT(holding, link);
    }
    return holding || clv_own_find(protocol, job);
}

// Forgets the holdings that are empty, or all of them.
static void forget(clv_protocol *protocol, bool all, bool tell) {
    for (clv_holding **link = &SLIST_FIRST(&protocol->work->holdings); *link;) {
        clv_holding *holding = *link;
        refresh(protocol, holding);
        if (!all && holding->bytes.count > 0) {
            link = &SLIST_NEXT(holding, link);
            continue;
        }
        *link = SLIST_NEXT(holding, link);
        if (tell && !is_needed(protocol, holding->keeper, holding->job)) {
            Clv__Release release = CLV__RELEASE__INIT;
            release.jobs = &holding->job;
            release.n_jobs = 1;
            CLV_SEND(protocol, holding->keeper, RELEASE, release, &release);
        }
        cleave_ranges_clear(&holding->bytes);
        free(holding);
    }
}

void clv_resident_prune(clv_protocol *protocol) {
    forget(protocol, false, true);
}

void clv_resident_close(clv_protocol *protocol, bool tell) {
    forget(protocol, true, tell);
}

const char *clv_resident_hear(clv_protocol *protocol, clv_id from, const Clv__Keeping *keeping) {
    if (keeping->n_jobs > CLV_MOST_KEPT_JOBS) {
        return "a keeper names too many jobs";
    }
    clv_resident_prune(protocol);
    clv_holding *holding = NULL;
    SLIST_FOREACH (holding, &protocol->work->holdings, link) {
        if (holding->keeper == from) {
            holding->heard_at = protocol->now;
            holding->is_leaving = keeping->is_leaving && from != protocol->id;
        }
    }
    clv_recalls_rescue(protocol);
    uint64_t jobs[CLV_MOST_KEPT_JOBS];
    Clv__Release release = CLV__RELEASE__INIT;
    release.jobs = jobs;
    for (size_t i = 0; i < keeping->n_jobs; i++) {
        if (!is_needed(protocol, from, keeping->jobs[i])) {
            jobs[release.n_jobs++] = keeping->jobs[i];
        }
    }
    CLV_SEND(protocol, from, RELEASE, release, &release);
    return NULL;
}

static bool add_source(clv_protocol *protocol, Clv__Loan *loan, unsigned buffer,
                       const clv_holding *holding, cleave_range bytes) {
    if (!loan->sources && !(loan->sources = calloc(MOST_SOURCES, sizeof(Clv__Source *)))) {
        return false;
    }
    Clv__Source source = CLV__SOURCE__INIT;
    source.buffer = buffer;
    source.begin = bytes.begin;
    source.end = bytes.end;
    source.keeper = clv_peers_contact(protocol, holding->keeper);
    source.job = holding->job;
    Clv__Source *copy = loan->n_sources < MOST_SOURCES ? clv_message_copy(&source.base) : NULL;
    if (copy) {
        loan->sources[loan->n_sources++] = copy;
    }
    return copy;
}

bool clv_resident_list_sources(clv_protocol *protocol, const Clv__Job *job, cleave_range indices,
                               Clv__Loan *loan) {
    bool listed = true;
    clv_holding *holding = NULL;
    SLIST_FOREACH (holding, &protocol->work->holdings, link) {
        refresh(protocol, holding);
        for (size_t i = 0; i < job->n_args && !is_silent(protocol, holding); i++) {
            const Clv__Arg *arg = job->args[i];
            cleave_range windows[2];
            const bool reads = arg->input && job->buffers[arg->buffer]->id == holding->buffer;
            for (unsigned w = reads ? clv_job_windows(job, arg, indices, windows) : 0; w-- > 0;) {
                CLV_EACH_RUN (bytes, &holding->bytes, windows[w]) {
                    listed = listed && add_source(protocol, loan, arg->buffer, holding, bytes);
                }
            }
        }
    }
    return listed;
}

void clv_resident_free_sources(Clv__Loan *loan) {
    for (size_t i = 0; i < loan->n_sources; i++) {
        clv__source__free_unpacked(loan->sources[i], NULL);
    }
    free(loan->sources);
}

// The blocks whose first row starts in `bytes`.
static cleave_range blocks_in(const Clv__Job *job, const Clv__Arg *arg, cleave_range bytes) {
    size_t ends[2] = {bytes.begin, bytes.end};
    for (size_t i = 0; i < 2; i++) {
        const uint64_t row = howmany(ends[i] - MIN(ends[i], arg->offset), arg->stride);
        const uint64_t index =
            MIN(row, job->count / arg->indices_per_row + 1) * arg->indices_per_row;
        ends[i] = (size_t)MIN(howmany(index, job->block) * job->block, job->count);
    }
    return (cleave_range){ends[0], ends[1]};
}

static void place_by(clv_protocol *protocol, clv_own *own, const Clv__Arg *arg,
                     const clv_holding *holding, cleave_ranges *settled, cleave_ranges *placed) {
    CLV_EACH_RUN (bytes, &holding->bytes, CLEAVE_ALL) {
        CLV_EACH_GAP (rows, settled, blocks_in(own->job, arg, bytes)) {
            const cleave_range indices =
                clv_balance_trim(protocol, own->job, holding->keeper, rows);
            if (clv_span(indices) > 0 &&
                clv_own_send_loan(protocol, own, (clv_way){.to = holding->keeper}, indices,
                                  clv_patience(protocol))) {
                cleave_ranges_add(placed, indices);
            }
            cleave_ranges_add(settled, rows);
        }
    }
}

void clv_resident_place(clv_protocol *protocol, clv_own *own) {
    const Clv__Job *job = own->job;
    cleave_ranges settled = {0}; // by an earlier argument, whether or not they went to a keeper
    cleave_ranges placed = {0};
    clv_resident_prune(protocol);
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        const clv_holding *holding = NULL;
        SLIST_FOREACH (holding, &protocol->work->holdings, link) {
            if (arg->input && arg->kind == CLEAVE_ARG_SLICE && holding->keeper != protocol->id &&
                holding->buffer == job->buffers[arg->buffer]->id && !holding->is_leaving &&
                !is_silent(protocol, holding)) {
                place_by(protocol, own, arg, holding, &settled, &placed);
            }
        }
    }
    CLV_EACH_GAP (rest, &placed, ((cleave_range){0, (size_t)job->count})) {
        clv_own_take_back(protocol, own, rest);
    }
    cleave_ranges_clear(&settled);
    cleave_ranges_clear(&placed);
}
