// What the parts of work sharing have in common.
//
// As an origin, a node lends ranges of its own tasks (origin.c), takes in their results (intake.c)
// and has late ones repeated (stragglers.c). As a helper it holds borrowed ranges (borrower.c),
// computes them a bite at a time (bites.c) on fetched inputs (fetch.c), times that (pace.c) and
// reports (report.c), as far as heat and charge allow (restraint.c). Between the two, it says where
// there is work (supply.c), asks for some (hunger.c), and holds the asks of others (broker.c) until
// it can serve or pass them (route.c).
#ifndef CLV_WORK_STATE_H
#define CLV_WORK_STATE_H

#include "protocol/governor.h"
#include "protocol/table.h"
#include "protocol/work/sets.h"
#include "protocol/work/work.h"
#include <math.h>
#include <sys/param.h>
#include <sys/queue.h>

enum { CLV_PACES = 8, CLV_MOST_PACES = 2 * CLV_PACES }; // of borrowed jobs; with its own, in an ask

// How fast this node has been on one kind of job.
typedef struct clv_speed {
    uint64_t signature, job;
    double seconds, indices; // sums that decay
    double transfer;         // seconds per index
    double noted_at;
    bool declined;
} clv_speed;

typedef struct clv_hunger {
    double ask_at;
    double origin_at; // when an origin may next be asked
    unsigned attempts;
    bool is_out; // an ask is with a neighbour
} clv_hunger;

// The whole chunks that this node has of its latest large sliced input; see affinity.h.
typedef struct clv_affinity {
    uint64_t buffer, size;
    cleave_ranges familiar; // from this buffer, or from earlier ones of its size
    cleave_ranges lasting;  // those that will count for the next
} clv_affinity;

typedef struct clv_work {
    TAILQ_HEAD(, clv_own) own;           // oldest first
    TAILQ_HEAD(, clv_borrowed) borrowed; // likewise
    TAILQ_HEAD(, clv_mirror) mirrors;    // least recently used first
    TAILQ_HEAD(, clv_parked) parked;
    SLIST_HEAD(, clv_holding) holdings;
    LIST_HEAD(, clv_pull) pulls;
    clv_table channels, suppliers, stores, laggards;
    double leave_at; // by when this node goes unless its kept bytes are asked for; 0 while it stays

    size_t chunk;                   // of a large input; see stash.h and digests.h
    STAILQ_HEAD(, clv_copy) copies; // whole ones that wait for the disk
    size_t copied;                  // bytes of those, and of the ones that are being filled
    clv_table sheets, shelves;
    unsigned hashed; // chunks, since the last tick
    clv_affinity affinity;

    size_t staged; // bytes of results that are not committed yet
    unsigned parked_count, borrowed_count;
    uint64_t neighbours_serial;
    bool is_quiet; // no neighbour has told or been told of any work
    bool stirred;

    cleave_lending lending;
    char restraint[CLV_RESTRAINT_SIZE]; // why that is not full

    clv_hunger hunger;
    clv_speed speeds[CLV_PACES];
    double freed_at;  // when the latest bite ended
    double bandwidth; // of the latest channel to be measured

    uint32_t serial;
    struct ZSTD_CCtx_s *packer;
    struct ZSTD_DCtx_s *unpacker;
} clv_work;

// Sends one of the bodies of a Work, as in CLV_SEND(protocol, to, ASK, ask, &message).
#define CLV_SEND(protocol, to, KIND, field, message)                                               \
    clv_send_work((protocol), (to),                                                                \
                  &(Clv__Work){.base = PROTOBUF_C_MESSAGE_INIT(&clv__work__descriptor),            \
                               .body_case = CLV__WORK__BODY_##KIND,                                \
                               .field = (message)})

// A time or a rate from another node. Nonsense counts as 0.
static inline double clv_sane(float number) {
    return number > 0 && number < 1e12F ? number : 0;
}

static inline double clv_left(const clv_protocol *protocol, double until) {
    return fmax(until - protocol->now, 0);
}

// How long an answer from nearby may take before it is tried elsewhere.
static inline double clv_patience(const clv_protocol *protocol) {
    return 4 * clv_tree_round_trip(protocol) + 0.02;
}

#endif
