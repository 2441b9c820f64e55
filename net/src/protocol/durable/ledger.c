// The ledger that work sharing lends a durable task from. At an origin it stands in front of the
// engine's, where every index stays lent until it commits. So the node's own results pass through
// here like any helper's, and are stored.
#include "protocol/durable/state.h"
#include "protocol/work/pace.h"
#include <string.h>

#define FIRST_BLOCK_SECONDS 0.01 // until one has been timed

static cleave_range all_of(const clv_paper *paper) {
    return (cleave_range){0, (size_t)paper->job->count};
}

void clv_paper_reckon(clv_paper *paper) {
    cleave_ranges awaited = {0};
    clv_set_unite(&awaited, &paper->stored);
    clv_set_subtract(&awaited, &paper->lost);
    cleave_ranges_clear(&paper->open);
    cleave_ranges_add(&paper->open, all_of(paper));
    clv_set_subtract(&paper->open, &awaited);
    clv_set_subtract(&paper->open, &paper->lent);
    clv_set_subtract(&paper->open, &paper->done);
    if (paper->own) {
        clv_own_take_back_all(paper->protocol, paper->own, &awaited);
    }
    cleave_ranges_clear(&awaited);
}

bool clv_paper_is_complete(const clv_paper *paper) {
    bool is_complete = true;
    CLV_EACH_GAP (gap, &paper->done, all_of(paper)) {
        is_complete &= clv_set_covers(&paper->stored, gap);
    }
    return is_complete;
}

// The paper closes the ledger itself, since it may have more to do.
static void describe(void *self, void *task, cleave_ledger_info *info) {
    (void)self;
    const clv_paper *paper = task;
    clv_protocol *protocol = paper->protocol;
    *info = (cleave_ledger_info){.count = all_of(paper).end, .block = (size_t)paper->job->block};
    if (paper->task) {
        protocol->engine.describe(protocol->engine.self, paper->task, info);
    }
    const clv_borrowed *here = clv_borrower_find(protocol, protocol->id, paper->job->id);
    info->open = clv_set_size(&paper->open);
    info->lent = clv_set_size(&paper->lent);
    info->committed = info->count - MIN(info->open + info->lent, info->count);
    info->last_open = info->open ? cleave_ranges_last(&paper->open) : (cleave_range){0};
    info->closed = false;
    info->seconds_per_index =
        here && here->is_measured ? here->pace : FIRST_BLOCK_SECONDS / (double)paper->job->block;
}

static cleave_status claim(void *self, void *task, cleave_range within, size_t wanted,
                           cleave_range *indices) {
    (void)self;
    clv_paper *paper = task;
    *indices = clv_set_last_in(&paper->open, within);
    if (clv_span(*indices) == 0 || (!paper->is_origin && clv_journal_is_full(paper))) {
        return CLEAVE_BUSY;
    }
    const size_t begin = indices->end - MIN(MAX(wanted, 1), clv_span(*indices));
    indices->begin = begin - begin % (size_t)paper->job->block;
    if (!cleave_ranges_add(&paper->lent, *indices)) {
        return CLEAVE_NO_MEMORY;
    }
    cleave_ranges_remove(&paper->open, *indices);
    return CLEAVE_OK;
}

static cleave_status read_input(void *self, void *task, unsigned arg, cleave_range indices,
                                cleave_range bytes, void *into) {
    (void)self;
    const clv_paper *paper = task;
    const clv_engine *engine = &paper->protocol->engine;
    if (!clv_set_covers(&paper->lent, indices)) {
        return CLEAVE_STALE;
    }
    return paper->is_origin
               ? engine->read(engine->self, paper->task, arg, indices, bytes, into)
               : clv_read_memory(paper->inputs[paper->job->args[arg]->buffer], bytes, into);
}

// A steward has only the windows of its inputs.
static cleave_status peek(void *self, void *task, unsigned arg, cleave_range bytes, void *into) {
    (void)self;
    const clv_paper *paper = task;
    const clv_engine *engine = &paper->protocol->engine;
    return paper->is_origin && engine->peek
               ? engine->peek(engine->self, paper->task, arg, bytes, into)
               : CLEAVE_STALE;
}

static void mark_done(clv_paper *paper, cleave_range indices) {
    cleave_ranges_add(&paper->done, indices);
    cleave_ranges_remove(&paper->lent, indices);
    cleave_ranges_remove(&paper->open, indices);
}

cleave_status clv_paper_commit(clv_paper *paper, cleave_range indices, const void *results,
                               cleave_ranges *taken) {
    const clv_engine *engine = &paper->protocol->engine;
    if (paper->is_origin) {
        const cleave_status status =
            engine->commit(engine->self, paper->task, indices, results, taken);
        CLV_EACH_RUN (run, taken, CLEAVE_ALL) {
            mark_done(paper, run);
        }
        return status;
    }
    if (clv_journal_is_full(paper)) {
        return CLEAVE_BUSY;
    }
    CLV_EACH_GAP (run, &paper->done, indices) {
        cleave_ranges_add(taken, run);
        mark_done(paper, run);
    }
    return CLEAVE_OK;
}

// A batch that brings nothing new is not stored.
static cleave_status commit(void *self, void *task, cleave_range indices, const void *results,
                            cleave_ranges *taken) {
    (void)self;
    clv_paper *paper = task;
    return clv_set_covers(&paper->done, indices) ? CLEAVE_STALE
                                                 : clv_paper_commit(paper, indices, results, taken);
}

static void give_back(void *self, void *task, cleave_range indices) {
    (void)self;
    clv_paper *paper = task;
    CLV_EACH_RUN (run, &paper->lent, indices) {
        cleave_ranges_remove(&paper->lent, run);
        CLV_EACH_GAP (wanted, &paper->stored, run) {
            cleave_ranges_add(&paper->open, wanted);
        }
        CLV_EACH_RUN (wanted, &paper->lost, run) {
            cleave_ranges_add(&paper->open, wanted);
        }
    }
}

// A steward only stops. The origin, when it is back, meets the failure for itself.
static void fail(void *self, void *task, cleave_status status, const char *why) {
    (void)self;
    clv_paper *paper = task;
    clv_protocol *protocol = paper->protocol;
    if (paper->is_origin) {
        paper->has_failed |= status == CLEAVE_NO_DEVICE;
        protocol->engine.fail(protocol->engine.self, paper->task, status, why);
    } else if (!paper->has_failed) {
        clv_tell(protocol, CLEAVE_LOG_WARNING, "a durable task has failed %s", why);
        paper->has_failed = true;
    }
}

static void release(void *self, void *task) {
    (void)self;
    ((clv_paper *)task)->own = NULL;
}

bool clv_paper_open_ledger(clv_paper *paper) {
    static const clv_engine engine = {.describe = describe,
                                      .claim = claim,
                                      .read = read_input,
                                      .peek = peek,
                                      .commit = commit,
                                      .give_back = give_back,
                                      .fail = fail,
                                      .release = release};
    clv_paper_reckon(paper);
    if ((paper->own = clv_own_open(paper->protocol, &engine, paper, paper->job))) {
        paper->own->inherited_team = paper->team;
        paper->own->is_foreign = !paper->is_origin;
        paper->own->keep = clv_journal_keep;
    }
    return paper->own;
}

// An origin that cannot borrow from itself, for want of memory say, computes in place, unstored.
static void leave_to_engine(clv_paper *paper) {
    const clv_engine *engine = &paper->protocol->engine;
    CLV_EACH_RUN (run, &paper->open, CLEAVE_ALL) {
        engine->give_back(engine->self, paper->task, run);
        mark_done(paper, run);
    }
}

void clv_paper_employ(clv_paper *paper) {
    clv_protocol *protocol = paper->protocol;
    clv_own *own = paper->own;
    own->is_idle = own->ledger.lend_only ||
                   (paper->team && !clv_team_has(paper->team, protocol->id)) ||
                   clv_speed_of(protocol, paper->job->signature)->declined ||
                   clv_lending_to(protocol, protocol->id, paper->job) >= CLEAVE_LENDING_STOPPED;
    if (own->is_idle) {
        if (paper->is_origin && !own->ledger.lend_only) {
            leave_to_engine(paper);
        }
        return;
    }
    // An eager node leaves half for those who ask.
    const clv_helper *self = clv_table_find(&own->helpers, protocol->id);
    const bool is_eager = protocol->node.eager;
    for (cleave_range loan;
         !(is_eager && self && self->held.count > 0) && cleave_ranges_reserve(&own->lent) &&
         !claim(protocol, paper, CLEAVE_ALL, is_eager ? clv_set_size(&paper->open) / 2 : SIZE_MAX,
                &loan);
         self = clv_table_find(&own->helpers, protocol->id)) {
        cleave_ranges_add(&own->lent, loan);
        describe(protocol, paper, &own->ledger);
        clv_wake_by(protocol, protocol->now);
        if (!clv_own_send_loan(protocol, own, (clv_way){.to = protocol->id}, loan,
                               (double)clv_span(loan) * own->ledger.seconds_per_index)) {
            return; // the audit opens it again
        }
    }
}
