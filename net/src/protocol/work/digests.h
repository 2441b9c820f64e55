// The origin names the chunks of its large inputs for helpers that may have them (see stash.h), and
// remembers for a while who has which.
#ifndef CLV_DIGESTS_H
#define CLV_DIGESTS_H

#include "protocol/work/origin.h"
#include <string.h>

enum { CLV_MOST_MARKS = 2048 }; // of one shelf

// Enough of a digest to guess by.
static inline uint32_t clv_mark_of(const uint8_t *digest) {
    uint32_t mark;
    memcpy(&mark, digest, sizeof mark);
    return mark;
}

// A buffer is cut like a file.
static inline cleave_range clv_chunk_at(const clv_protocol *protocol, uint64_t size,
                                        size_t position) {
    const size_t begin = position * protocol->work->chunk;
    return (cleave_range){begin, begin + MIN(protocol->work->chunk, (size_t)size - begin)};
}

// These two return null, or what is wrong with the message.
const char *clv_digests_serve(clv_protocol *protocol, clv_id from, const Clv__Fetch *fetch);
const char *clv_digests_hear(clv_protocol *protocol, clv_id from, const Clv__Shelved *shelved);

// The job's traffic, less what `helper` is thought to have on its shelf.
clv_traffic clv_digests_traffic(const clv_protocol *protocol, const Clv__Job *job, clv_id helper);

// Takes a step toward knowing that, for a helper with a shelf.
void clv_digests_canvass(clv_protocol *protocol, const clv_own *own, clv_id helper);

void clv_digests_lose(clv_protocol *protocol, clv_id helper);
void clv_digests_tick(clv_protocol *protocol);

#endif
