#include "protocol/work/broker.h"

#include "protocol/work/borrower.h"
#include "protocol/work/origin.h"
#include "protocol/work/supply.h"
#include <stdlib.h>

enum { MOST_PARKED = 128, MOST_HOPS = 64, TRIES_PER_TICK = 16 };

#define LEASE_SECONDS 1.0

typedef struct clv_parked {
    TAILQ_ENTRY(clv_parked) link;
    Clv__Ask *ask;
    clv_id from;
    double parked_at;
} clv_parked;

static void unpark(clv_work *work, clv_parked *parked) {
    TAILQ_REMOVE(&work->parked, parked, link);
    work->parked_count--;
    clv__ask__free_unpacked(parked->ask, NULL);
    free(parked);
}

void clv_broker_withdraw(clv_protocol *protocol, clv_id asker) {
    clv_parked *parked = TAILQ_FIRST(&protocol->work->parked);
    while (parked && parked->ask->asker->id != asker) {
        parked = TAILQ_NEXT(parked, link);
    }
    if (parked) {
        unpark(protocol->work, parked);
    }
}

bool clv_broker_place(clv_protocol *protocol, clv_id from, const Clv__Ask *ask) {
    clv_work *work = protocol->work;
    clv_broker_withdraw(protocol, ask->asker->id);
    clv_parked *parked = malloc(sizeof *parked);
    Clv__Ask *copy = parked ? clv_message_copy(&ask->base) : NULL;
    if (!copy) {
        free(parked);
        return false;
    }
    *parked = (clv_parked){.ask = copy, .from = from, .parked_at = protocol->now};
    TAILQ_INSERT_TAIL(&work->parked, parked, link);
    work->parked_count++;
    const bool is_gone = clv_route(protocol, from, copy);
    if (is_gone || work->parked_count > MOST_PARKED) {
        unpark(work, parked);
    }
    return is_gone;
}

const char *clv_broker_receive(clv_protocol *protocol, clv_id from, const Clv__Ask *ask) {
    if (!clv_peers_learn(protocol, ask->asker) || ask->n_paces > CLV_MOST_PACES ||
        ask->n_refused_by > CLV_MOST_REFUSALS) {
        return "an ask is malformed";
    }
    clv_supply_refresh(protocol);
    clv_origin_look(protocol);
    clv_bites_look(protocol);
    const bool is_refusal = ask->n_refused_by > 0 && ask->refused_by[ask->n_refused_by - 1] == from;
    clv_supplier *sender = clv_table_find(&protocol->work->suppliers, from);
    if (sender && !is_refusal && !(sender->place.is_leaf && ask->asker->id == from)) {
        sender->is_owed = true;
        protocol->work->is_quiet = false;
    }
    if (ask->hops < MOST_HOPS) {
        clv_broker_place(protocol, from, ask);
    }
    return NULL;
}

// A parked ask is a lease: its asker renews it for as long as it is hungry.
void clv_broker_tick(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    unsigned failures = 0;
    for (clv_parked *parked = TAILQ_FIRST(&work->parked), *next;
         parked && failures < TRIES_PER_TICK; parked = next) {
        next = TAILQ_NEXT(parked, link);
        Clv__Ask *ask = parked->ask;
        const float backlog = ask->backlog;
        ask->backlog = (float)clv_left(protocol, parked->parked_at + clv_sane(backlog));
        if (protocol->now > parked->parked_at + LEASE_SECONDS ||
            clv_route(protocol, parked->from, ask)) {
            unpark(work, parked);
        } else {
            ask->backlog = backlog;
            failures++;
        }
    }
}

void clv_broker_clear(clv_protocol *protocol) {
    for (clv_parked *parked = TAILQ_FIRST(&protocol->work->parked), *next; parked; parked = next) {
        next = TAILQ_NEXT(parked, link);
        unpark(protocol->work, parked);
    }
}
