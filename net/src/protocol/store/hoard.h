// A list of pinned chunks, which are brought to the disk in order. Zero is an empty one.
#ifndef CLV_HOARD_H
#define CLV_HOARD_H

#include "protocol/store/shelf.h"

typedef struct clv_hoard {
    clv_chunk **chunks;
    size_t count, capacity;
    size_t gathered; // those before this are present
} clv_hoard;

// False as clv_shelf_pin() is null.
bool clv_hoard_add(clv_protocol *protocol, clv_hoard *hoard, const uint8_t *digest, size_t size);

// Whether all are present. If not, it fetches the next few.
bool clv_hoard_gather(clv_protocol *protocol, clv_hoard *hoard, const clv_sources *sources);

// Counts again from the start, after damage. False if some are missing.
bool clv_hoard_recount(clv_hoard *hoard);

void clv_hoard_release(clv_protocol *protocol, clv_hoard *hoard);

// Tells a writer how far its hoard is or, with `why`, that it is refused.
void clv_send_kept(clv_protocol *protocol, clv_id writer, Clv__Kept kept, char *why);

#endif
