// When this node asks for work, and whom.
#include "protocol/work/affinity.h"
#include "protocol/work/broker.h"
#include "protocol/work/origin.h"
#include "protocol/work/pace.h"
#include "protocol/work/stash.h"
#include "protocol/work/supply.h"

#define LONGEST_WAIT 0.5 // between asks; shorter than their lease

// A speed that has gone unconfirmed is forgotten, so that one bad sample does not keep a node out.
#define SPEED_SECONDS 5
#define DECLINED_SECONDS 60

typedef struct own_ask {
    Clv__Ask ask;
    Clv__Pace paces[CLV_MOST_PACES], *pointers[CLV_MOST_PACES];
    uint64_t familiar[2 * CLV_MOST_PLACES];
} own_ask;

static void add_pace(own_ask *draft, uint64_t signature, uint64_t job, double seconds_per_index) {
    Clv__Pace *pace = draft->pointers[draft->ask.n_paces] = &draft->paces[draft->ask.n_paces];
    draft->ask.n_paces++;
    clv__pace__init(pace);
    pace->signature = signature;
    pace->job = job;
    pace->seconds_per_index = (float)seconds_per_index;
}

static Clv__Ask *draft_ask(clv_protocol *protocol, double backlog, own_ask *draft) {
    Clv__Ask *ask = &draft->ask;
    clv__ask__init(ask);
    ask->asker = clv_peers_contact(protocol, protocol->id);
    const clv_borrowed *latest = clv_borrower_latest(protocol);
    ask->backlog = (float)fmax(backlog, latest ? clv_sending_seconds(protocol, latest) : 0);
    ask->round_trip = (float)clv_tree_round_trip(protocol);
    ask->bandwidth = (float)protocol->work->bandwidth;
    ask->width = protocol->engine.width;
    ask->has_shelf = clv_stash_has_any(protocol);
    clv_affinity_tell(protocol, ask, draft->familiar);
    ask->paces = draft->pointers;
    const clv_own *own = NULL;
    TAILQ_FOREACH (own, &protocol->work->own, link) {
        if (own->lent.count > 0 && ask->n_paces < CLV_PACES) {
            add_pace(draft, own->job->signature, own->job->id, clv_own_pace(protocol, own));
        }
    }
    const clv_speed *speeds = protocol->work->speeds;
    for (const clv_speed *speed = speeds; speed < speeds + CLV_PACES; speed++) {
        const double age = protocol->now - speed->noted_at;
        if (speed->declined ? age < DECLINED_SECONDS : speed->indices > 0 && age < SPEED_SECONDS) {
            add_pace(draft, speed->signature, speed->job,
                     speed->declined ? -1 : clv_speed_pace(speed));
        }
    }
    return ask;
}

static bool knows_of_work(const clv_protocol *protocol) {
    const clv_work *work = protocol->work;
    bool knows = false;
    for (size_t i = 0; i < work->suppliers.count && !work->is_quiet; i++) {
        knows |= clv_supplier_backlog(protocol, clv_table_at(&work->suppliers, i)) > 0;
    }
    const clv_own *own = NULL;
    TAILQ_FOREACH (own, &work->own, link) {
        knows |= own->lent.count > 0;
    }
    return knows;
}

// The tree comes first. When it has nothing, or does not answer, the latest origin may know more.
static void ask_for_work(clv_protocol *protocol, Clv__Ask *ask, const clv_borrowed *latest) {
    clv_hunger *hunger = &protocol->work->hunger;
    hunger->is_out = clv_broker_place(protocol, protocol->id, ask);
    const double interval = latest ? latest->interval : 0;
    const double patience = clv_patience(protocol);
    const double wait = fmin(ldexp(patience, (int)hunger->attempts), fmax(LONGEST_WAIT, patience));
    const bool has_waited = hunger->attempts > 0 || (!hunger->is_out && interval < patience);
    if (latest && has_waited && protocol->now >= hunger->origin_at) {
        CLV_SEND(protocol, latest->origin, ASK, ask, ask);
        hunger->origin_at = protocol->now + fmax(2 * interval, patience / 2);
    }
    hunger->attempts = MIN(hunger->attempts + 1, 16);
    hunger->ask_at = protocol->now + wait;
    clv_wake_by(protocol, hunger->ask_at);
}

// How long before it runs dry a node asks.
static double lead_of(const clv_protocol *protocol) {
    return 3 * clv_tree_round_trip(protocol) + 2e-3;
}

void clv_hunger_answer(clv_protocol *protocol, clv_id origin) {
    double running = 0;
    const double backlog = clv_origin_backlog(protocol, &running) + clv_borrower_backlog(protocol);
    if (backlog <= lead_of(protocol)) {
        own_ask draft;
        CLV_SEND(protocol, origin, ASK, ask, draft_ask(protocol, backlog + running, &draft));
    }
}

void clv_hunger_tick(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    const clv_borrowed *latest = clv_borrower_latest(protocol);
    if (!latest && !knows_of_work(protocol)) {
        work->hunger = (clv_hunger){0};
        return;
    }
    double running = 0;
    const double borrowed = clv_borrower_backlog(protocol);
    const double backlog = clv_origin_backlog(protocol, &running) + borrowed;
    const double lead = lead_of(protocol);
    if (backlog > lead) {
        work->hunger = (clv_hunger){.origin_at = work->hunger.origin_at};
        clv_broker_withdraw(protocol, protocol->id);
        if (borrowed > lead && isfinite(backlog)) {
            clv_wake_by(protocol, protocol->now + backlog - lead / 2);
        }
        return;
    }
    own_ask draft;
    if (clv_is_due(protocol, work->hunger.ask_at)) {
        ask_for_work(protocol, draft_ask(protocol, backlog + running, &draft), latest);
    } else if (work->hunger.is_out && !TAILQ_EMPTY(&work->own)) {
        // An origin need not wait for the answer to repeat what it has lent.
        clv_stragglers_serve(protocol, draft_ask(protocol, backlog + running, &draft), false);
    }
}
