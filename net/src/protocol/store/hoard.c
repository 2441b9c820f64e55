#include "protocol/store/hoard.h"

#include <stdlib.h>

enum { AHEAD = 8 };

bool clv_hoard_add(clv_protocol *protocol, clv_hoard *hoard, const uint8_t *digest, size_t size) {
    if (hoard->count == hoard->capacity) {
        const size_t capacity = MAX(2 * hoard->capacity, 1);
        clv_chunk **chunks = realloc(hoard->chunks, capacity * sizeof(clv_chunk *));
        if (!chunks) {
            return false;
        }
        hoard->chunks = chunks;
        hoard->capacity = capacity;
    }
    clv_chunk *chunk = hoard->chunks[hoard->count] = clv_shelf_pin(protocol, digest, size);
    hoard->count += chunk != NULL;
    return chunk;
}

static bool count_on(clv_hoard *hoard) {
    while (hoard->gathered < hoard->count && hoard->chunks[hoard->gathered]->state == CLV_PRESENT) {
        hoard->gathered++;
    }
    return hoard->gathered == hoard->count;
}

bool clv_hoard_gather(clv_protocol *protocol, clv_hoard *hoard, const clv_sources *sources) {
    const bool is_complete = count_on(hoard);
    for (size_t i = hoard->gathered; i < MIN(hoard->gathered + AHEAD, hoard->count); i++) {
        clv_shelf_fetch(protocol, hoard->chunks[i], sources);
    }
    return is_complete;
}

bool clv_hoard_recount(clv_hoard *hoard) {
    hoard->gathered = 0;
    return count_on(hoard);
}

void clv_hoard_release(clv_protocol *protocol, clv_hoard *hoard) {
    for (size_t i = 0; i < hoard->count; i++) {
        clv_shelf_unpin(protocol, hoard->chunks[i]);
    }
    free(hoard->chunks);
    *hoard = (clv_hoard){0};
}

void clv_send_kept(clv_protocol *protocol, clv_id writer, Clv__Kept kept, char *why) {
    kept.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&clv__kept__descriptor);
    kept.is_refused = why != NULL;
    kept.reason = why;
    if (kept.call) {
        CLV_SEND_STORE(protocol, writer, KEPT, kept, &kept);
    }
}
