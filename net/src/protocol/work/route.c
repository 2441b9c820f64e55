// Whether this node serves an ask, or which neighbour gets it.
#include "protocol/recruit/recruit.h"
#include "protocol/work/borrower.h"
#include "protocol/work/broker.h"
#include "protocol/work/origin.h"
#include "protocol/work/supply.h"

// Work in the cell comes first, unless there is this many times as much elsewhere.
enum { HOME_ADVANTAGE = 4, WORTH_WAITING = 8 };
enum { PLENTY = 8 }; // times the patience

bool clv_ask_was_refused(const Clv__Ask *ask, clv_id by) {
    bool refused = false;
    for (size_t i = 0; i < ask->n_refused_by; i++) {
        refused |= ask->refused_by[i] == by;
    }
    return refused;
}

void clv_ask_forward(clv_protocol *protocol, clv_id to, Clv__Ask *ask) {
    ask->hops++;
    CLV_SEND(protocol, to, ASK, ask, ask);
}

// A neighbour has one ask at a time, which lets its figures catch up. A member with plenty has
// more, and a member's own asks need no answer from its leader, since they have deadlines.
static void pass_to(clv_protocol *protocol, clv_supplier *supplier, Clv__Ask *ask) {
    const bool is_leader = supplier->place.in_cell && !supplier->place.is_leaf;
    if (!is_leader || ask->asker->id != protocol->id) {
        supplier->asked_at = supplier->asked_at > 0 ? supplier->asked_at : protocol->now;
        supplier->until -= clv_supplier_backlog(protocol, supplier) / 4;
    }
    clv_ask_forward(protocol, supplier->entry.key, ask);
}

// Marks this node's side as tried, so that the ask does not come back.
static bool pass_back(clv_protocol *protocol, clv_id to, const Clv__Ask *ask) {
    if (ask->n_refused_by == CLV_MOST_REFUSALS || clv_ask_was_refused(ask, protocol->id)) {
        return false;
    }
    uint64_t refused_by[CLV_MOST_REFUSALS];
    Clv__Ask marked = *ask;
    for (size_t i = 0; i < ask->n_refused_by; i++) {
        refused_by[i] = ask->refused_by[i];
    }
    refused_by[marked.n_refused_by++] = protocol->id;
    marked.refused_by = refused_by;
    clv_ask_forward(protocol, to, &marked);
    return true;
}

typedef struct choice {
    clv_supplier *free; // the best that has no ask from here
    double free_score, best_score;
} choice;

static choice choose(clv_protocol *protocol, clv_id from, const Clv__Ask *ask, double advantage) {
    const clv_table *suppliers = &protocol->work->suppliers;
    choice found = {0};
    for (size_t i = 0; i < suppliers->count; i++) {
        clv_supplier *supplier = clv_table_at(suppliers, i);
        const clv_id id = supplier->entry.key;
        const double score =
            clv_supplier_backlog(protocol, supplier) * (supplier->place.in_cell ? advantage : 1);
        if (score == 0 || id == from || id == ask->asker->id || clv_ask_was_refused(ask, id) ||
            (supplier->asked_at > 0 &&
             clv_is_due(protocol, supplier->asked_at + clv_patience(protocol)))) {
            continue;
        }
        found.best_score = fmax(found.best_score, score);
        const bool has_plenty =
            supplier->place.is_leaf &&
            clv_supplier_backlog(protocol, supplier) > PLENTY * clv_patience(protocol);
        if ((supplier->asked_at == 0 || has_plenty) && score > found.free_score) {
            found.free = supplier;
            found.free_score = score;
        }
    }
    return found;
}

static bool lend(clv_protocol *protocol, clv_id from, const Clv__Ask *ask) {
    const bool is_stranger = !clv_table_find(&protocol->work->suppliers, ask->asker->id);
    const bool is_near = ask->hops == 2 && from != ask->asker->id && from != protocol->id;
    const clv_way way = {ask->asker->id, is_stranger && is_near ? from : 0};
    return ask->asker->id != protocol->id &&
           (clv_origin_lend(protocol, ask, way) || clv_borrower_lend(protocol, ask, way));
}

bool clv_route(clv_protocol *protocol, clv_id from, Clv__Ask *ask) {
    const clv_table *suppliers = &protocol->work->suppliers;
    const clv_supplier *asker = clv_table_find(suppliers, ask->asker->id);
    const clv_supplier *sender = clv_table_find(suppliers, from);
    const bool is_own = ask->asker->id == protocol->id;
    // An origin knows its helpers better than the tree does.
    if (is_own && clv_stragglers_serve(protocol, ask, true)) {
        return true;
    }
    const bool is_local = is_own || (asker && asker->place.in_cell);
    // One that comes from outside the tree's links has tried them already.
    const bool is_direct = !sender && from != protocol->id;
    const double advantage = is_local ? HOME_ADVANTAGE : 1;
    const choice found = is_direct ? (choice){0} : choose(protocol, from, ask, advantage);
    const bool is_member = sender && sender->place.in_cell && !sender->place.is_leaf;
    const bool is_of_team = ask->approved_for || clv_teams_have(protocol, ask->asker->id);
    const bool is_best =
        is_member || is_of_team || 2 * advantage * clv_supply_here(protocol) >= found.best_score;
    if (is_best && lend(protocol, from, ask)) {
        return true;
    }
    if (found.free && found.free_score * WORTH_WAITING >= found.best_score) {
        pass_to(protocol, found.free, ask);
        return true;
    }
    if ((!is_best && lend(protocol, from, ask)) ||
        (!is_own && clv_stragglers_serve(protocol, ask, true))) {
        return true;
    }
    const bool is_dead_end =
        found.best_score == 0 && from != ask->asker->id && from != protocol->id;
    return is_dead_end && (is_direct || clv_supplier_backlog(protocol, sender) > 0 || is_member) &&
           pass_back(protocol, from, ask);
}
