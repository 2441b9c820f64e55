// What the parts of the store have in common.
//
// A holder has chunks on its shelf (shelf.c), which it fetches (transfer.c) and serves (serve.c).
// Hoards pin them (hoard.c): first for a put that is under way (uploads.c), and then for a version
// of a file (replicas.c), which it is told to get or drop (orders.c) and checks for damage
// (scrub.c). It lists those to the coordinators above it (inventory.c), who each keep a catalog
// (catalog.c). The root answers queries (queries.c) and sees that each file has its copies
// (tend.c). Any node makes calls (call.c, put.c, get.c).
#ifndef CLV_STORE_STATE_H
#define CLV_STORE_STATE_H

#include "protocol/notes.h"
#include "protocol/store/record.h"
#include "protocol/store/store.h"
#include "protocol/work/payload.h"
#include <cleave/durable.h>

enum { CLV_PAGE = 16 << 10, CLV_PAGE_ENTRIES = 128 }; // of an inventory or a list

typedef struct clv_shelf {
    clv_table chunks;
    TAILQ_HEAD(, clv_chunk) loose; // cached, and pinned by nothing; least recently used first
    LIST_HEAD(, clv_chore) chores;
    uint64_t stored, writing, pinned; // bytes
    unsigned reads;
    bool has_damage; // that the replicas have yet to see

    // After a failed write the disk is taken to hold less than the quota.
    uint64_t troubled_quota;
    double troubled_until;
    char trouble[CLV_REASON];
} clv_shelf;

typedef struct clv_traffic_in {
    TAILQ_HEAD(, clv_transfer) transfers; // those that have started, and then the rest
    size_t moving;                        // bytes on their way here, or to the disk
    clv_squeeze squeeze;
    clv_id laggard; // the last source to fall silent
    double laggard_until;
} clv_traffic_in;

typedef struct clv_replicas {
    clv_table table;
    TAILQ_HEAD(clv_replica_log, clv_replica) log; // by `serial`
    TAILQ_HEAD(, clv_replica) active;
    uint64_t epoch, serial;
    size_t gone_count, active_count, scrubbed;
    double survey_at, check_at, scrubbed_at;
} clv_replicas;

typedef TAILQ_HEAD(clv_file_queue, clv_file) clv_file_queue;

typedef struct clv_catalog {
    clv_table files, depots;
    TAILQ_HEAD(, clv_file) all;
    clv_file_queue dirty, waiting, stuck; // to be tended now, soon, or when there is more room
    bool has_more_room;
    double round_at;
    clv_standing standing;
    double unsettled_at, settled_at;
} clv_catalog;

typedef struct clv_store {
    clv_disk disk;
    double epoch;
    uint64_t salt;    // of table keys, so that no name or content can be made to collide
    bool is_stopping; // so it sends nothing

    clv_shelf shelf;
    clv_traffic_in in;
    clv_table uploads;
    clv_replicas replicas;

    clv_table overseers;
    uint64_t overseers_serial, last_room;

    clv_catalog catalog;

    clv_table calls;
    clv_id root;      // where the last query was sent on to
    uint64_t counter; // of the last version written here
} clv_store;

// Sends one of the bodies of a Store, as in CLV_SEND_STORE(protocol, to, KEEP, keep, &message).
#define CLV_SEND_STORE(protocol, to, KIND, field, message)                                         \
    clv_send_or_note(                                                                              \
        (protocol), (to),                                                                          \
        CLV_ENVELOPE(STORE, store,                                                                 \
                     (&(Clv__Store){.base = PROTOBUF_C_MESSAGE_INIT(&clv__store__descriptor),      \
                                    .body_case = CLV__STORE__BODY_##KIND,                          \
                                    .field = (message)})))

// Between two inventories of an idle holder. The root hears from all, so it grows with the tree.
static inline double clv_store_period(const clv_protocol *protocol) {
    return fmax(2 * clv_interval(protocol), protocol->store->catalog.standing.nodes * 0.5e-3);
}

// How long a holder works on for a writer or a root that has stopped asking.
static inline double clv_store_lease(const clv_protocol *protocol) {
    return 4 * protocol->timeout;
}

// Microseconds since 1970.
static inline int64_t clv_store_date(const clv_protocol *protocol) {
    return (int64_t)((protocol->store->epoch + protocol->now + protocol->skipped) * 1e6);
}

// Whether it is one of Cleave's own files, or their tombstones, and too old to be kept.
static inline bool clv_has_expired(const clv_protocol *protocol, const Clv__Record *record) {
    const int64_t lifetime = INT64_C(1000000) * 24 * 3600 * CLEAVE_DURABLE_DAYS;
    return *record->name == CLV_RESERVED && record->date < clv_store_date(protocol) - lifetime;
}

// serve.c
const char *clv_serve(clv_protocol *protocol, clv_id from, const Clv__Want *want);

// uploads.c
const char *clv_uploads_keep(clv_protocol *protocol, clv_id from, const Clv__Keep *keep);
void clv_uploads_tick(clv_protocol *protocol);
void clv_uploads_clear(clv_protocol *protocol);

// inventory.c
void clv_inventory_tick(clv_protocol *protocol);
void clv_inventory_noted(clv_protocol *protocol, clv_id from, const Clv__Noted *noted);
void clv_inventory_lose(clv_protocol *protocol, clv_id peer);
void clv_inventory_leave(clv_protocol *protocol);

// call.c
const char *clv_calls_reply(clv_protocol *protocol, clv_id from, const Clv__Reply *reply);
void clv_calls_kept(clv_protocol *protocol, clv_id from, const Clv__Kept *kept);
void clv_calls_tick(clv_protocol *protocol);
void clv_calls_clear(clv_protocol *protocol);

#endif
