// An ask that finds nothing in the tree comes to the origin, which knows what each helper holds.
// Near the end, the asker repeats the range of one that is late or slow, and the first result wins.
#include "protocol/work/broker.h"
#include "protocol/work/origin.h"

#define SECONDS_PER_LOOK 5e-6 // for each helper, between searches, which take time to match

enum { REMNANT_TRIPS = 2 };

typedef struct search {
    const Clv__Ask *ask;
    clv_bid bid;
    clv_helper *richest, *straggler;
    cleave_range to_repeat;
    double worst; // the straggler's expected wait
} search;

// The last run that is still lent and not in `repeated`.
static cleave_range last_to_repeat(const clv_own *own, const clv_helper *helper,
                                   const cleave_ranges *repeated) {
    cleave_range last = {0};
    CLV_EACH_RUN (held, &helper->held, CLEAVE_ALL) {
        CLV_EACH_RUN (lent, &own->lent, held) {
            CLV_EACH_GAP (fresh, repeated, lent) {
                last = fresh;
            }
        }
    }
    return last;
}

// Whether the asker would clearly be done first with what the helper has started. The origin itself
// has no round trips to make, so for it any lead will do.
static bool is_outpaced(const clv_protocol *protocol, const clv_helper *helper, const search *found,
                        double cost) {
    const double margin = found->ask->asker->id == protocol->id ? 1 : 2;
    return !protocol->node.eager && found->bid.is_known && helper->supply_until <= protocol->now &&
           margin * cost < clv_left(protocol, helper->done_at);
}

static void consider(clv_protocol *protocol, const clv_own *own, clv_helper *helper,
                     search *found) {
    const double cost = clv_bid_seconds(&found->bid, own->job, clv_set_size(&helper->held));
    const double slack = (helper->next_at - helper->heard_at) / 2 + clv_patience(protocol) / 2;
    // It is never worth waiting for longer than it would take to do without.
    const double late_at = helper->next_at + (protocol->node.eager ? 4 * slack : fmin(slack, cost));
    const double to_answer = 2 * clv_patience(protocol);
    const double mute_at = helper->asked_at > 0 ? helper->asked_at + to_answer : INFINITY;
    const bool has_refused = clv_ask_was_refused(found->ask, helper->entry.key);
    // One that has much to lend may only have met costly indices, which an ask will show.
    const double asked_until = has_refused ? 0 : helper->supply_until - to_answer;
    const bool is_late = clv_is_due(protocol, fmin(fmax(late_at, asked_until), mute_at));
    const bool is_slow = is_outpaced(protocol, helper, found, cost);
    if (!is_late && helper->supply_until > protocol->now && helper->asked_at == 0 && !has_refused &&
        (!found->richest || helper->supply_until > found->richest->supply_until)) {
        found->richest = helper;
    }
    const double left = clv_left(protocol, helper->done_at);
    const double wait = left + (is_late ? 2 * fmax(protocol->now - helper->next_at, 0) : 0);
    if ((is_late || is_slow) && wait >= found->worst) {
        const cleave_range run =
            last_to_repeat(own, helper, is_late ? &helper->repeated : &own->repeated);
        if (clv_span(run) > 0) {
            found->straggler = helper;
            found->to_repeat = run;
            found->worst = wait;
        }
    }
}

// What would take the origin less than a few round trips, it does not wait for, wherever that is.
static bool repeat_remnant(clv_protocol *protocol, clv_own *own, const clv_bid *bid) {
    if (protocol->node.eager || clv_bid_seconds(bid, own->job, own->ledger.lent) >
                                    bid->delay + REMNANT_TRIPS * clv_tree_round_trip(protocol)) {
        return false;
    }
    const clv_helper *self = clv_own_helper(protocol, own, protocol->id);
    bool repeated = false;
    CLV_EACH_RUN (lent, &own->lent, self ? CLEAVE_ALL : (cleave_range){0}) {
        CLV_EACH_GAP (run, &self->held, lent) {
            repeated |=
                clv_own_send_loan(protocol, own, (clv_way){.to = protocol->id}, run, bid->delay);
        }
    }
    return repeated;
}

static bool serve_from(clv_protocol *protocol, clv_own *own, Clv__Ask *ask, bool may_pass) {
    const clv_id asker = ask->asker->id;
    search found = {.ask = ask,
                    .bid = clv_bid_of(protocol, ask, own->job, clv_own_pace(protocol, own))};
    if (found.bid.declines || !clv_own_admits(protocol, own, asker)) {
        return false;
    }
    if (asker == protocol->id && repeat_remnant(protocol, own, &found.bid)) {
        return true;
    }
    own->search_at = protocol->now + (double)own->helpers.count * SECONDS_PER_LOOK;
    for (size_t i = 0; i < own->helpers.count; i++) {
        clv_helper *helper = clv_table_at(&own->helpers, i);
        if (helper->held.count > 0 && helper->entry.key != asker) {
            consider(protocol, own, helper, &found);
        }
    }
    const double spare = found.richest ? clv_left(protocol, found.richest->supply_until) : 0;
    if (may_pass && found.richest && spare > found.worst) {
        found.richest->asked_at = protocol->now;
        ask->approved_for = own->is_for_team || own->inherited_team ? own->job->id : 0;
        clv_ask_forward(protocol, found.richest->entry.key, ask);
        return true;
    }
    // Where cost is uneven some helper is always late, and a repeat would race it all the way.
    if (!found.straggler || spare > found.worst + clv_patience(protocol)) {
        return false;
    }
    cleave_ranges_add(&found.straggler->repeated, found.to_repeat);
    cleave_ranges_add(&own->repeated, found.to_repeat);
    return clv_own_send_loan(protocol, own, (clv_way){.to = asker}, found.to_repeat,
                             clv_bid_seconds(&found.bid, own->job, clv_span(found.to_repeat)));
}

void clv_stragglers_hear(clv_protocol *protocol, clv_id from) {
    const clv_own *own = NULL;
    TAILQ_FOREACH (own, &protocol->work->own, link) {
        clv_helper *helper = clv_table_find(&own->helpers, from);
        if (helper) {
            helper->asked_at = 0;
        }
    }
}

// A range with resident inputs is never repeated, since those are with the straggler.
bool clv_stragglers_serve(clv_protocol *protocol, Clv__Ask *ask, bool may_pass) {
    clv_own *own = NULL;
    TAILQ_FOREACH (own, &protocol->work->own, link) {
        const bool is_small = own->helpers.count < CLEAVE_MAX_CELL_SIZE;
        if (own->lent.count > 0 && !own->is_placed &&
            (is_small || clv_is_due(protocol, own->search_at)) &&
            serve_from(protocol, own, ask, may_pass)) {
            return true;
        }
    }
    return false;
}
