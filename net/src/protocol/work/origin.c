#include "protocol/work/origin.h"

#include "protocol/work/affinity.h"
#include "protocol/work/digests.h"
#include "protocol/work/resident.h"
#include <stdlib.h>

enum { MOST_HELPERS = 65536, AUDITS_PER_TIMEOUT = 6, FORSAKEN_TIMEOUTS = 12 };
#define SECONDS_PER_BATCH 200e-6 // of the origin's time that it sets aside for each
#define SHORTEST_LOOK 2e-3       // between looks at a ledger
#define FIRST_LOOK 5e-3
#define LONGEST_LOOK 0.1
#define BOUNDLESS_BANDWIDTH 1e11F

clv_own *clv_own_find(const clv_protocol *protocol, uint64_t job) {
    clv_own *own = TAILQ_FIRST(&protocol->work->own);
    while (own && own->job->id != job) {
        own = TAILQ_NEXT(own, link);
    }
    return own;
}

clv_helper *clv_own_helper(clv_protocol *protocol, clv_own *own, clv_id id) {
    clv_helper *helper = clv_table_find(&own->helpers, id);
    if (!helper && own->helpers.count < MOST_HELPERS &&
        (helper = clv_table_add(&own->helpers, id, sizeof *helper))) {
        helper->heard_at = protocol->now;
    }
    return helper;
}

double clv_own_interval(const clv_protocol *protocol, const clv_own *own) {
    const double interval = (double)own->helpers.count * SECONDS_PER_BATCH;
    return fmin(interval * protocol->engine.slowdown, 2 * protocol->timeout);
}

clv_team *clv_own_team(const clv_protocol *protocol, const clv_own *own) {
    return own->is_foreign ? own->inherited_team : own->is_for_team ? clv_team_own(protocol) : NULL;
}

bool clv_own_admits(const clv_protocol *protocol, const clv_own *own, clv_id asker) {
    const clv_team *team = clv_own_team(protocol, own);
    return asker == protocol->id ? !own->ledger.lend_only && !own->is_idle
                                 : (!team || clv_team_has(team, asker)) &&
                                       clv_balance_admits(protocol, own->job, asker);
}

// Until a piece has ended, all that is known is how long the first ones have taken so far.
double clv_own_pace(const clv_protocol *protocol, const clv_own *own) {
    const double waited = protocol->now - own->progressed_at;
    return own->ledger.seconds_per_index > 0
               ? own->ledger.seconds_per_index
               : (waited > FIRST_LOOK * protocol->engine.slowdown ? waited : 1e-9) /
                     ((double)own->job->block * protocol->engine.width);
}

bool clv_own_send_loan(clv_protocol *protocol, clv_own *own, clv_way way, cleave_range indices,
                       double seconds) {
    Clv__Loan loan = CLV__LOAN__INIT;
    way.by = clv_table_find(&own->helpers, way.to) ? 0 : way.by;
    clv_helper *helper = clv_own_helper(protocol, own, way.to);
    const bool sent = helper && clv_resident_list_sources(protocol, own->job, indices, &loan);
    if (sent) {
        loan.origin = clv_peers_contact(protocol, protocol->id);
        loan.job = (Clv__Job *)(uintptr_t)own->job; // NOLINT(performance-no-int-to-ptr): only read
        loan.begin = indices.begin;
        loan.end = indices.end;
        loan.seconds_per_index = (float)clv_own_pace(protocol, own);
        loan.is_for_team = clv_own_team(protocol, own) != NULL;
        clv_send_loan(protocol, way, &loan);
        if (helper->held.count == 0) {
            helper->heard_at = protocol->now;
            helper->next_at = protocol->now + fmin(seconds, clv_patience(protocol));
        }
        helper->done_at = fmax(helper->done_at, protocol->now + seconds);
        cleave_ranges_add(&helper->held, indices);
    }
    clv_resident_free_sources(&loan);
    return sent;
}

void clv_own_take_back(clv_protocol *protocol, clv_own *own, cleave_range indices) {
    (void)protocol;
    const clv_engine *engine = own->engine;
    CLV_EACH_RUN (lent, &own->lent, indices) {
        engine->give_back(engine->self, own->task, lent);
        engine->describe(engine->self, own->task, &own->ledger);
        cleave_ranges_remove(&own->lent, lent);
    }
}

void clv_own_take_back_all(clv_protocol *protocol, clv_own *own, const cleave_ranges *indices) {
    CLV_EACH_RUN (run, indices, CLEAVE_ALL) {
        clv_own_take_back(protocol, own, run);
    }
}

static void forget_helper(clv_protocol *protocol, clv_own *own, clv_helper *helper) {
    clv_intake_discard(protocol, helper->batch);
    cleave_ranges_clear(&helper->held);
    cleave_ranges_clear(&helper->repeated);
    clv_table_remove(&own->helpers, &helper->entry);
}

static void lose_helper(clv_protocol *protocol, clv_own *own, clv_helper *helper) {
    own->has_lost_helper |= !helper->has_declined;
    clv_own_take_back_all(protocol, own, &helper->held);
    forget_helper(protocol, own, helper);
}

void clv_origin_lose(clv_protocol *protocol, clv_id id) {
    clv_teams_lose(protocol, id);
    clv_own *own = NULL;
    TAILQ_FOREACH (own, &protocol->work->own, link) {
        clv_helper *helper = clv_table_find(&own->helpers, id);
        if (helper) {
            lose_helper(protocol, own, helper);
        }
    }
}

// 0 if it has not helped.
static double time_per_index(const clv_protocol *protocol, const clv_helper *helper) {
    const bool has_helped = helper->delivered > 0 && helper->entry.key != protocol->id;
    return has_helped ? helper->busy_seconds / (double)helper->delivered : 0;
}

static void rate_helpers(clv_protocol *protocol, const clv_own *own) {
    double slowest = 0;
    for (size_t i = 0; i < own->helpers.count; i++) {
        slowest = fmax(slowest, time_per_index(protocol, clv_table_at(&own->helpers, i)));
    }
    for (size_t i = 0; i < own->helpers.count; i++) {
        const clv_helper *helper = clv_table_at(&own->helpers, i);
        if (time_per_index(protocol, helper) > 0) {
            clv_efficiency_note(protocol, helper->entry.key,
                                time_per_index(protocol, helper) / slowest);
        }
    }
}

void clv_own_close(clv_protocol *protocol, clv_own *own, bool tell) {
    if (tell) {
        rate_helpers(protocol, own);
        clv_balance_review(protocol, own);
    }
    // A repeat on this node has its kernels from the task, so it cannot wait to be told.
    clv_borrowed *repeat = clv_borrower_find(protocol, protocol->id, own->job->id);
    if (repeat) {
        clv_borrowed_drop(protocol, repeat);
    }
    Clv__Receipt end = CLV__RECEIPT__INIT;
    end.job = own->job->id;
    end.ended = true;
    while (own->helpers.count > 0) {
        clv_helper *helper = clv_table_at(&own->helpers, own->helpers.count - 1);
        if (tell) {
            CLV_SEND(protocol, helper->entry.key, RECEIPT, receipt, &end);
        }
        forget_helper(protocol, own, helper);
    }
    for (clv_batch *batch = TAILQ_FIRST(&own->waiting), *next; batch; batch = next) {
        next = TAILQ_NEXT(batch, link);
        clv_intake_discard(protocol, batch);
    }
    clv_table_clear(&own->helpers);
    cleave_ranges_clear(&own->lent);
    cleave_ranges_clear(&own->doubtful);
    cleave_ranges_clear(&own->repeated);
    TAILQ_REMOVE(&protocol->work->own, own, link);
    own->engine->release(own->engine->self, own->task);
    free(own);
}

void clv_origin_close(clv_protocol *protocol, bool tell) {
    for (clv_own *own = TAILQ_FIRST(&protocol->work->own), *next; own; own = next) {
        next = TAILQ_NEXT(own, link);
        // Not just `lent`: a batch that waits for a device may hold indices that were open.
        own->engine->give_back(own->engine->self, own->task,
                               (cleave_range){0, (size_t)own->job->count});
        clv_own_close(protocol, own, tell);
    }
}

clv_own *clv_own_open(clv_protocol *protocol, const clv_engine *engine, void *task,
                      const Clv__Job *job) {
    clv_own *own = malloc(sizeof *own);
    if (own) {
        *own =
            (clv_own){.engine = engine, .task = task, .job = job, .progressed_at = protocol->now};
        own->is_for_team = clv_team_own(protocol) != NULL;
        TAILQ_INIT(&own->waiting);
        TAILQ_INSERT_TAIL(&protocol->work->own, own, link);
        engine->describe(engine->self, task, &own->ledger);
    }
    return own;
}

void clv_work_offer(clv_protocol *protocol, void *task, const Clv__Job *job) {
    const clv_engine *engine = &protocol->engine;
    const cleave_range all = {0, (size_t)job->count};
    clv_own *own = clv_own_open(protocol, engine, task, job);
    if (!own) {
        engine->give_back(engine->self, task, all);
        engine->release(engine->self, task);
        return;
    }
    if (own->ledger.lent > 0) {
        cleave_ranges_add(&own->lent, all);
        own->is_placed = true;
        clv_resident_place(protocol, own);
    }
}

// Loans pass between helpers, so for a moment a range may be in nobody's report. One that is so at
// two audits in a row is open again, whatever became of it.
static void audit(clv_protocol *protocol, clv_own *own) {
    const double longest_silence = protocol->timeout + clv_own_interval(protocol, own);
    cleave_ranges held = {0};
    for (size_t i = own->helpers.count; i-- > 0;) {
        clv_helper *helper = clv_table_at(&own->helpers, i);
        if (helper->held.count > 0 && protocol->now > helper->heard_at + longest_silence) {
            lose_helper(protocol, own, helper);
        } else {
            clv_set_unite(&held, &helper->held);
        }
    }
    const clv_batch *batch = NULL;
    TAILQ_FOREACH (batch, &own->waiting, link) {
        cleave_ranges_add(&held, batch->indices);
    }
    cleave_ranges gaps = {0};
    clv_set_unite(&gaps, &own->lent);
    clv_set_subtract(&gaps, &held);
    clv_set_intersect(&own->doubtful, &gaps);
    clv_own_take_back_all(protocol, own, &own->doubtful);
    clv_set_intersect(&gaps, &own->lent);
    cleave_ranges_clear(&own->doubtful);
    own->doubtful = gaps;
    cleave_ranges_clear(&held);
    own->audit_at = protocol->now + protocol->timeout / AUDITS_PER_TIMEOUT;
}

static size_t running_in(const cleave_ledger_info *ledger) {
    return ledger->count - ledger->open - ledger->lent - ledger->committed;
}

void clv_origin_look(clv_protocol *protocol) {
    clv_own *own = NULL;
    TAILQ_FOREACH (own, &protocol->work->own, link) {
        const size_t open = own->ledger.open;
        own->engine->describe(own->engine->self, own->task, &own->ledger);
        if (own->ledger.open != open && own->ledger.seconds_per_index > 0) {
            own->progressed_at = protocol->now;
        }
    }
}

// The engine does not say when its workers move on, so the looks come closer as the end does.
// With no work about to ask for, they need only notice a task that has become worth lending,
// as one does whose first indices were cheap.
static void plan_next_look(clv_protocol *protocol) {
    const clv_own *own = TAILQ_FIRST(&protocol->work->own);
    while (own && own->ledger.open == 0) {
        own = TAILQ_NEXT(own, link);
    }
    if (own && protocol->work->suppliers.count > 0) {
        const double left = (double)own->ledger.open * own->ledger.seconds_per_index;
        const double stalled = protocol->now - own->progressed_at;
        const bool may_borrow = own->helpers.count > 0 || !protocol->work->is_quiet;
        const double settled = fmin(may_borrow ? left / 2 : 2 * left, LONGEST_LOOK);
        const double wait = left > 0 ? fmax(settled, stalled / 4) : fmax(stalled, FIRST_LOOK);
        clv_wake_by(protocol, protocol->now + fmax(wait, SHORTEST_LOOK));
    }
}

// Null, or why no node will take the task. One whose willing helpers have gone may only have slept
// or been cut off, so it gives them time to come back.
static const char *why_forsaken(clv_protocol *protocol, clv_own *own) {
    const clv_standing standing = clv_protocol_standing(protocol);
    size_t declined = 0;
    for (size_t i = 0; i < own->helpers.count; i++) {
        declined += ((const clv_helper *)clv_table_at(&own->helpers, i))->has_declined;
    }
    const bool is_last = standing.member && declined + 1 >= standing.nodes && own->ledger.open > 0;
    const clv_team *team = clv_own_team(protocol, own);
    if (own->lent.count > 0 || !(is_last || (team && clv_team_is_empty(team)))) {
        own->give_up_at = 0;
        return NULL;
    }
    if (own->give_up_at == 0) {
        const bool waits = own->has_lost_helper || declined < own->helpers.count;
        own->give_up_at = protocol->now + (waits ? FORSAKEN_TIMEOUTS * protocol->timeout : 0);
    }
    if (!clv_is_due(protocol, own->give_up_at)) {
        return NULL;
    }
    if (is_last) {
        return declined ? "no device here runs the task, and every other node declined it"
                        : "no device here runs the task, and there is no other node";
    }
    return clv_team_is_forlorn(protocol, team)
               ? "no device here runs the task, and no node is left to recruit"
               : NULL;
}

void clv_origin_tick(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    clv_own *own = NULL;
    TAILQ_FOREACH (own, &work->own, link) {
        if (work->stirred) {
            clv_intake_retry(protocol, own);
        }
    }
    work->stirred = false;
    clv_origin_look(protocol);
    clv_own *next = NULL;
    for (own = TAILQ_FIRST(&work->own); own; own = next) {
        next = TAILQ_NEXT(own, link);
        const char *why =
            own->ledger.lend_only && !own->ledger.closed ? why_forsaken(protocol, own) : NULL;
        if (why) {
            own->engine->fail(own->engine->self, own->task, CLEAVE_NO_DEVICE, why);
        }
        if (own->ledger.closed) {
            clv_own_close(protocol, own, true);
            clv_resident_prune(protocol);
        } else if (own->lent.count > 0 && clv_is_due(protocol, own->audit_at)) {
            audit(protocol, own);
            clv_wake_by(protocol, own->audit_at);
        }
    }
    plan_next_look(protocol);
}

static clv_stock stock_of(const clv_protocol *protocol, const clv_own *own, double *ahead) {
    const double pace = clv_own_pace(protocol, own);
    const clv_stock stock = {.job = own->job,
                             .size = own->ledger.open,
                             .last = own->ledger.last_open,
                             .pace = pace,
                             .ahead = *ahead + (double)running_in(&own->ledger) * pace / 2,
                             .is_guess = own->ledger.seconds_per_index == 0,
                             .is_own = true,
                             .is_eager =
                                 protocol->node.eager || own->is_idle || own->ledger.lend_only};
    *ahead = stock.ahead + (double)stock.size * pace;
    return stock;
}

double clv_origin_backlog(const clv_protocol *protocol, double *running) {
    double open = 0;
    double all = 0;
    const clv_own *own = NULL;
    TAILQ_FOREACH (own, &protocol->work->own, link) {
        if (!own->ledger.lend_only) {
            const clv_stock stock = stock_of(protocol, own, &all);
            open += stock.is_guess && stock.size ? INFINITY : (double)stock.size * stock.pace;
        }
    }
    *running = fmax(all - open, 0);
    return open;
}

double clv_origin_supply(const clv_protocol *protocol) {
    double supply = 0;
    double ahead = 0;
    const clv_own *own = NULL;
    TAILQ_FOREACH (own, &protocol->work->own, link) {
        const clv_stock stock = stock_of(protocol, own, &ahead);
        if (!clv_own_team(protocol, own)) {
            supply = fmax(supply, clv_stock_supply(protocol, &stock, own->helpers.count > 0));
        }
    }
    return supply;
}

const clv_own *clv_origin_for_team(const clv_protocol *protocol, const clv_team *team) {
    double ahead = 0;
    const clv_own *own = NULL;
    TAILQ_FOREACH (own, &protocol->work->own, link) {
        const clv_stock stock = stock_of(protocol, own, &ahead);
        const bool is_shared = own->helpers.count > 0;
        if (clv_own_team(protocol, own) == team &&
            ((own->lent.count > 0 && !own->is_placed) ||
             clv_stock_supply(protocol, &stock, is_shared) > 0)) {
            break;
        }
    }
    return own;
}

// An asker that only its link keeps out may have the inputs already.
static size_t share_for(clv_protocol *protocol, const clv_own *own, const clv_stock *stock,
                        const Clv__Ask *ask) {
    const size_t share = clv_share(protocol, stock, ask);
    Clv__Ask unhindered = *ask;
    unhindered.bandwidth = BOUNDLESS_BANDWIDTH;
    if (share > 0 || !ask->has_shelf || clv_share(protocol, stock, &unhindered) == 0) {
        return share;
    }
    clv_digests_canvass(protocol, own, ask->asker->id);
    return clv_share(protocol, stock, ask);
}

// From where the asker has the input, and failing that from the end.
static bool claim_for(clv_protocol *protocol, clv_own *own, clv_stock stock, const Clv__Ask *ask,
                      cleave_range *loan) {
    cleave_range places[CLV_MOST_PLACES + 1];
    const unsigned count = clv_affinity_places(ask, own->job, places);
    places[count] = CLEAVE_ALL;
    for (unsigned i = 0; i <= count; i++) {
        stock.last = i < count ? places[i] : own->ledger.last_open;
        const size_t share = share_for(protocol, own, &stock, ask);
        if (share == 0 || !clv_is_due(protocol, own->lend_at) ||
            !cleave_ranges_reserve(&own->lent)) {
            return false;
        }
        if (!own->engine->claim(own->engine->self, own->task, places[i], share, loan)) {
            return true;
        }
    }
    return false;
}

bool clv_origin_lend(clv_protocol *protocol, const Clv__Ask *ask, clv_way way) {
    double ahead = 0;
    clv_own *own = NULL;
    TAILQ_FOREACH (own, &protocol->work->own, link) {
        const clv_engine *engine = own->engine;
        const clv_stock stock = stock_of(protocol, own, &ahead);
        cleave_range loan;
        if (!clv_own_admits(protocol, own, ask->asker->id) ||
            !claim_for(protocol, own, stock, ask, &loan)) {
            continue;
        }
        cleave_ranges_add(&own->lent, loan);
        engine->describe(engine->self, own->task, &own->ledger);
        const clv_bid bid = clv_bid_of(protocol, ask, own->job, stock.pace);
        if (clv_own_send_loan(protocol, own, way, loan,
                              clv_bid_seconds(&bid, own->job, clv_span(loan)))) {
            return true;
        }
        clv_own_take_back(protocol, own, loan);
    }
    return false;
}
