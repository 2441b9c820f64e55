// Bulk bytes travel in chunks, compressed where that pays.
#ifndef CLV_PAYLOAD_H
#define CLV_PAYLOAD_H

#include "protocol/work/state.h"

enum { CLV_CHUNK = 64 << 10 };

// How well the chunks of one stream have shrunk.
typedef struct clv_squeeze {
    double saving; // the share of their bytes, lately
    unsigned skipped;
} clv_squeeze;

// Whether to compress the stream's next chunk for a link of `bandwidth`.
bool clv_squeeze_pays(const clv_protocol *protocol, clv_squeeze *squeeze, double bandwidth);

// Learns from a chunk that was to be compressed.
void clv_squeeze_learn(clv_squeeze *squeeze, const Clv__Payload *payload);

// The payload points into `data` or `room`, which has `size` bytes too.
Clv__Payload clv_payload_pack(clv_protocol *protocol, void *data, size_t size, void *room,
                              bool compress);

// False unless the payload is exactly `size` bytes.
bool clv_payload_unpack(clv_protocol *protocol, const Clv__Payload *payload, void *into,
                        size_t size);

void clv_payloads_free(clv_work *work);

#endif
