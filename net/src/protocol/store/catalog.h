// What a coordinator knows of the files in its subtree. All of it comes from inventories.
#ifndef CLV_CATALOG_H
#define CLV_CATALOG_H

#include "protocol/store/state.h"

typedef enum clv_presence {
    CLV_AWAY,
    CLV_MISSED, // it may be back in a moment, so its copies are not yet made again
    CLV_HERE,
} clv_presence;

// A holder, by its disk, so that a node that restarts is not counted twice.
typedef struct clv_depot {
    clv_entry entry;
    clv_id node;
    clv_presence presence;
    double heard_at, missed_at;
    uint64_t epoch, serial;
    bool is_swept; // of the copies that this epoch has not named
    uint64_t room;
    bool is_tight;
    LIST_HEAD(, clv_copy) copies;

    unsigned orders;         // that it has yet to carry out
    clv_file_queue deferred; // until those are fewer
} clv_depot;

typedef struct clv_copy {
    LIST_ENTRY(clv_copy) in_depot, in_version;
    clv_depot *depot;
    struct clv_version *version;
    uint64_t epoch;
    bool is_whole, is_published;
    double since, ordered_at;
} clv_copy;

typedef struct clv_version {
    LIST_ENTRY(clv_version) link;
    struct clv_file *file;
    Clv__Record *record;
    LIST_HEAD(, clv_copy) copies;
    bool is_published; // once, it had all its copies
    double placed_at;  // when more were last ordered
} clv_version;

typedef struct clv_file {
    clv_entry entry;
    TAILQ_ENTRY(clv_file) in_all, in_queue;
    clv_file_queue *queue;
    LIST_HEAD(, clv_version) versions; // newest first; never empty

    // A writer that awaits a version.
    struct {
        clv_id node;
        uint64_t query, counter, writer;
    } waiter;
} clv_file;

clv_file *clv_catalog_find(const clv_protocol *protocol, const char *name);

// Moves the file to a queue, or out of any.
void clv_file_queue_at(clv_file *file, clv_file_queue *queue);

// Whether this node is the root, and has had time to hear from all that it should.
bool clv_catalog_is_ready(clv_protocol *protocol);

const char *clv_catalog_receive(clv_protocol *protocol, clv_id from,
                                const Clv__Inventory *inventory);
void clv_catalog_lose(clv_protocol *protocol, clv_id node);
void clv_catalog_tick(clv_protocol *protocol);
void clv_catalog_clear(clv_protocol *protocol);

static inline bool clv_copy_is_here(const clv_copy *copy) {
    return copy->depot->presence == CLV_HERE && copy->epoch == copy->depot->epoch;
}

// tend.c

// The newest version that is published; null if there is none.
clv_version *clv_file_current(const clv_file *file);

// Whether as many copies as it should have are here, whole and published.
bool clv_version_is_safe(const clv_version *version);

// Null if `depot` has none.
clv_copy *clv_version_copy_on(const clv_version *version, const clv_depot *depot);

// The same everywhere. A name goes to the depots that rank highest for it.
uint64_t clv_depot_rank(const clv_depot *depot, const char *name);

// Lists the nodes here that have some of the version, those with all of it first.
void clv_version_describe(clv_protocol *protocol, const clv_version *version, Clv__Listing *listing,
                          Clv__Contact *holders[CLEAVE_MAX_COPIES]);

void clv_tend_tick(clv_protocol *protocol);

// queries.c
const char *clv_queries_answer(clv_protocol *protocol, clv_id from, const Clv__Query *query);

// Answers the file's waiter, if `current` is what it waits for.
void clv_queries_wake(clv_protocol *protocol, const clv_version *current);

#endif
