// The versions of files that this node has, or has been told to get.
//
// A replica is saved once all its chunks are on the disk, and only then reported as whole. It is
// *staged* until the root, which has seen enough such copies, has it published.
#ifndef CLV_REPLICAS_H
#define CLV_REPLICAS_H

#include "protocol/store/hoard.h"

enum { CLV_MOST_ACTIVE = 256 };

typedef struct clv_replica {
    clv_entry entry;
    TAILQ_ENTRY(clv_replica) in_log, in_active;
    uint64_t serial; // of the last change to these four, which inventories carry
    Clv__Record *record;
    bool is_whole, is_published, is_gone;

    clv_chunk *manifest; // shown, if it has several chunks
    clv_transfer *transfer;
    clv_hoard hoard;
    clv_sources sources;
    clv_id writer;
    uint64_t call;
    double ordered_at, retry_at;

    size_t unchecked;   // chunks
    double checks_from; // those that have been read since need no check

    bool is_active, is_listed, has_row, is_on_chore;
    bool should_publish, should_go;
} clv_replica;

// Null if there is none.
clv_replica *clv_replicas_find(const clv_protocol *protocol, const Clv__Record *record);

// Finds or adds it. Null if memory runs out.
clv_replica *clv_replicas_open(clv_protocol *protocol, const Clv__Record *record);

// Its record stays in the log, so that the coordinators hear of it.
void clv_replicas_end(clv_protocol *protocol, clv_replica *replica);

// Pins its chunks, given the manifest if they are several. False if memory runs out.
bool clv_replicas_pin(clv_protocol *protocol, clv_replica *replica);

void clv_replicas_log_change(clv_replicas *replicas, clv_replica *replica);

// Only an active one is looked at in each tick.
void clv_replicas_set_active(clv_replicas *replicas, clv_replica *replica, bool is_active);

void clv_replicas_tick(clv_protocol *protocol);
void clv_replicas_clear(clv_protocol *protocol);

// orders.c
const char *clv_orders_take(clv_protocol *protocol, clv_id from, const Clv__Order *order);
void clv_orders_tick(clv_protocol *protocol);

// scrub.c

// Has those of its chunks read that have not been `since` then, unless the node is busy.
void clv_scrub_start(clv_protocol *protocol, clv_replica *replica, double since);

// Likewise for those that were on the disk before it came.
void clv_scrub_reused(clv_protocol *protocol, clv_replica *replica);

void clv_scrub_next(clv_protocol *protocol, clv_replica *replica);
void clv_scrub_tick(clv_protocol *protocol);

#endif
