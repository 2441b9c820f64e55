// What a node knows of others: how to reach them, and which life they are in.
#ifndef CLV_PEERS_H
#define CLV_PEERS_H

#include "protocol/core.h"
#include "protocol/table.h"

typedef struct clv_peer {
    clv_entry entry;
    Clv__Contact contact; // its strings lie in the block at `addresses`
    clv_id introducer;    // the last other node that named it
    uint64_t incarnation; // if `met`
    double used, heard_directly;
    double departed; // when it said goodbye, unless it has spoken since
    bool met;
    bool wanted;               // since it was last unreachable, a frame was worth a lookup
    struct clv_detour *detour; // once the direct way has failed
} clv_peer;

enum { CLV_RECENT_LOOKUPS = 16 };

typedef struct clv_peers {
    clv_table table;
    Clv__Contact self;
    Clv__Contact stranger; // stands in for a peer that is not in the table
    double pruned;

    // The relay's.
    uint64_t recent_lookups[CLV_RECENT_LOOKUPS];
    unsigned lookup_count;
    double lookups_paid; // each lookup moves this on, and it may not get far ahead of the clock
    size_t held_bytes;
} clv_peers;

bool clv_peers_create(clv_protocol *protocol, const Clv__Contact *own);
void clv_peers_destroy(clv_protocol *protocol);

// Forgets those that have long been unused. It needs no tick of its own.
void clv_peers_tick(clv_protocol *protocol);

clv_peer *clv_peers_find(const clv_protocol *protocol, clv_id id);

// Finds or adds it, and keeps it from being forgotten. Null for this node, or if there is no room.
clv_peer *clv_peers_use(clv_protocol *protocol, clv_id id);

// Whether it said goodbye so lately that whoever still names it is out of date.
bool clv_peers_has_left(const clv_protocol *protocol, clv_id id);

// As clv_peers_learn(), for addresses that are known to work.
bool clv_peers_confirm(clv_protocol *protocol, const Clv__Contact *contact);

// For messages to the user.
const char *clv_peers_name(clv_protocol *protocol, clv_id id);

#endif
