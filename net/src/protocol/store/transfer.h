// Brings one chunk into memory from one of several nodes, and verifies it.
#ifndef CLV_TRANSFER_H
#define CLV_TRANSFER_H

#include "protocol/store/state.h"

typedef struct clv_sources {
    clv_id ids[CLEAVE_MAX_COPIES + 1]; // this node, if it is among them, is tried first
    unsigned count;
} clv_sources;

// Adds one if there is room, and it is new.
void clv_sources_add(clv_sources *sources, clv_id id);

// Adds others than this node, and learns how to reach them. False if a contact is malformed.
bool clv_sources_learn(clv_protocol *protocol, clv_sources *sources, Clv__Contact *const *contacts,
                       size_t count);

typedef struct clv_arrival {
    void *bytes;     // from malloc, and the owner's; null if no source gave them
    bool is_refused; // then: every source answered
} clv_arrival;

// It may start transfers, but cancels none.
typedef void clv_arrive_fn(clv_protocol *protocol, void *owner, clv_arrival arrival);

typedef struct clv_transfer clv_transfer;

// `arrive` ends it, unless it is cancelled first. Null if memory runs out.
clv_transfer *clv_transfer_start(clv_protocol *protocol, const uint8_t *digest, size_t size,
                                 const clv_sources *sources, clv_arrive_fn *arrive, void *owner);

// It also tries those of these that are new to it.
void clv_transfer_widen(clv_transfer *transfer, const clv_sources *sources);

// When bytes of it last arrived. Minus infinity if none have, or it is null.
double clv_transfer_moved_at(const clv_transfer *transfer);

// Null is ignored.
void clv_transfer_cancel(clv_protocol *protocol, clv_transfer *transfer);

// Whether so many more bytes may be on their way.
bool clv_transfers_have_room(const clv_protocol *protocol, size_t size);

// Before and after their owners' ticks.
void clv_transfers_deliver(clv_protocol *protocol);
void clv_transfers_request(clv_protocol *protocol);

#endif
