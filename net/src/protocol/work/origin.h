// This node's own tasks, as far as they are lent.
#ifndef CLV_ORIGIN_H
#define CLV_ORIGIN_H

#include "protocol/recruit/recruit.h"
#include "protocol/work/share.h"

// The results of some indices, while they arrive or wait for a device to let go of their place.
typedef struct clv_batch {
    TAILQ_ENTRY(clv_batch) link;
    clv_id helper;
    unsigned device;
    cleave_range indices;
    size_t size, filled;
    char data[];
} clv_batch;

// What a helper last said, and what it has been lent from here since.
typedef struct clv_helper {
    clv_entry entry;
    cleave_ranges held;
    cleave_ranges repeated; // those of them that another has been given too
    double heard_at, next_at, done_at;
    double supply_until;
    double asked_at;     // when it was passed an ask, if it has said nothing since; otherwise 0
    double busy_seconds; // for which it has held any
    size_t delivered;    // indices
    clv_batch *batch;
    bool has_declined;
} clv_helper;

typedef struct clv_own {
    TAILQ_ENTRY(clv_own) link;
    const clv_engine *engine; // has its ledger: the node's own engine, or one that stands in
    void *task;
    const Clv__Job *job;
    cleave_ledger_info ledger; // as of this tick
    cleave_ranges lent;
    cleave_ranges doubtful; // lent, but held by nobody at the last audit
    cleave_ranges repeated;
    clv_table helpers;
    TAILQ_HEAD(, clv_batch) waiting;
    double progressed_at, audit_at, search_at, lend_at;
    double give_up_at; // of a task that only others can run, while none will; otherwise 0
    bool has_lost_helper;
    bool is_placed;           // it was lent by where its resident inputs are
    bool is_foreign;          // it is lent on behalf of an origin that is away
    bool is_idle;             // none of it can run here
    bool is_for_team;         // it was offered while this node had recruited helpers
    clv_team *inherited_team; // in place of those, if it is foreign

    // Optional. It sees each batch that has been committed, in whole or in part.
    void (*keep)(void *task, const clv_batch *batch);
} clv_own;

// Null if memory runs out. Once the ledger is closed, or by clv_own_close(), it is released.
clv_own *clv_own_open(clv_protocol *protocol, const clv_engine *engine, void *task,
                      const Clv__Job *job);

// `tell` has the helpers told.
void clv_own_close(clv_protocol *protocol, clv_own *own, bool tell);

clv_own *clv_own_find(const clv_protocol *protocol, uint64_t job);

// Null if memory runs out, or the job has too many.
clv_helper *clv_own_helper(clv_protocol *protocol, clv_own *own, clv_id id);

// How long a helper should take over a batch, for the origin to keep up with all of them.
double clv_own_interval(const clv_protocol *protocol, const clv_own *own);

// As cleave_ledger_peek(), which a ledger that stands in need not offer.
static inline cleave_status clv_own_peek(const clv_own *own, unsigned arg, cleave_range bytes,
                                         void *into) {
    const clv_engine *engine = own->engine;
    return engine->peek ? engine->peek(engine->self, own->task, arg, bytes, into) : CLEAVE_STALE;
}

// The only helpers that may have any of it, or null if all may.
clv_team *clv_own_team(const clv_protocol *protocol, const clv_own *own);
bool clv_own_admits(const clv_protocol *protocol, const clv_own *own, clv_id asker);

// Seconds per index here.
double clv_own_pace(const clv_protocol *protocol, const clv_own *own);

// Sends lent indices to a helper, who should be done in `seconds`. False if it cannot be told.
bool clv_own_send_loan(clv_protocol *protocol, clv_own *own, clv_way way, cleave_range indices,
                       double seconds);

// Opens those of `indices` that are lent.
void clv_own_take_back(clv_protocol *protocol, clv_own *own, cleave_range indices);
void clv_own_take_back_all(clv_protocol *protocol, clv_own *own, const cleave_ranges *indices);

// Reads the ledgers.
void clv_origin_look(clv_protocol *protocol);

// Also ends the jobs that are over and lends again what is lost.
void clv_origin_tick(clv_protocol *protocol);

// Seconds of this node's own work that have not started, and that have.
double clv_origin_backlog(const clv_protocol *protocol, double *running);

double clv_origin_supply(const clv_protocol *protocol);

// The oldest task for the team with work to spare, which is no part of that supply. Null if none.
const clv_own *clv_origin_for_team(const clv_protocol *protocol, const clv_team *team);

// Lends open indices, if that pays.
bool clv_origin_lend(clv_protocol *protocol, const Clv__Ask *ask, clv_way way);

void clv_origin_lose(clv_protocol *protocol, clv_id id);

// Takes back all that is lent and ends every job. `tell` has the helpers told.
void clv_origin_close(clv_protocol *protocol, bool tell);

// intake.c
const char *clv_intake_report(clv_protocol *protocol, clv_id from, const Clv__Report *report);
void clv_intake_retry(clv_protocol *protocol, clv_own *own);
void clv_intake_discard(clv_protocol *protocol, clv_batch *batch);

// stragglers.c: has the asker repeat a late helper's range or, if it `may_pass`, passes the ask to
// the helper with most to spare.
bool clv_stragglers_serve(clv_protocol *protocol, Clv__Ask *ask, bool may_pass);
void clv_stragglers_hear(clv_protocol *protocol, clv_id from);

#endif
