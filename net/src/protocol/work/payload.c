#include "protocol/work/payload.h"

#include "protocol/work/costs.h"
#include <cleave/forecast.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { LEVEL = 1, SMALLEST_TO_COMPRESS = 256, SKIPS_BETWEEN_TRIES = 32 };

// A stream that has not shrunk is tried again now and then.
bool clv_squeeze_pays(const clv_protocol *protocol, clv_squeeze *squeeze, double bandwidth) {
    const double saving = squeeze->skipped++ % SKIPS_BETWEEN_TRIES == 0 ? 0.5 : 0;
    return clv_is_worth_squeezing(fmax(saving, squeeze->saving), bandwidth,
                                  protocol->engine.slowdown);
}

void clv_squeeze_learn(clv_squeeze *squeeze, const Clv__Payload *payload) {
    const double saving = payload->size ? 1 - (double)payload->data.len / payload->size : 0;
    squeeze->saving = (squeeze->saving + saving) / 2;
}

Clv__Payload clv_payload_pack(clv_protocol *protocol, void *data, size_t size, void *room,
                              bool compress) {
    clv_work *work = protocol->work;
    Clv__Payload payload = CLV__PAYLOAD__INIT;
    payload.data = (ProtobufCBinaryData){size, data};
    if (!compress || size < SMALLEST_TO_COMPRESS ||
        !(work->packer = work->packer ? work->packer : ZSTD_createCCtx())) {
        return payload;
    }
    const size_t packed = ZSTD_compressCCtx(work->packer, room, size - 1, data, size, LEVEL);
    if (!ZSTD_isError(packed)) {
        payload.data = (ProtobufCBinaryData){packed, room};
        payload.size = (uint32_t)size;
    }
    return payload;
}

bool clv_payload_unpack(clv_protocol *protocol, const Clv__Payload *payload, void *into,
                        size_t size) {
    clv_work *work = protocol->work;
    if (!payload || (payload->size ? payload->size : payload->data.len) != size) {
        return false;
    }
    if (payload->size == 0) {
        return size == 0 || memcpy(into, payload->data.data, size);
    }
    work->unpacker = work->unpacker ? work->unpacker : ZSTD_createDCtx();
    return work->unpacker && ZSTD_decompressDCtx(work->unpacker, into, size, payload->data.data,
                                                 payload->data.len) == size;
}

void clv_payloads_free(clv_work *work) {
    ZSTD_freeCCtx(work->packer);
    ZSTD_freeDCtx(work->unpacker);
}

double cleave_compression_saving(const void *bytes, size_t size) {
    void *room = malloc(CLV_CHUNK);
    size_t saved = 0;
    for (size_t at = 0; room && at + SMALLEST_TO_COMPRESS <= size; at += CLV_CHUNK) {
        const size_t chunk = MIN(size - at, CLV_CHUNK);
        const size_t packed =
            ZSTD_compress(room, chunk - 1, (const char *)bytes + at, chunk, LEVEL);
        saved += ZSTD_isError(packed) ? 0 : chunk - packed;
    }
    free(room);
    return saved ? (double)saved / (double)size : 0;
}
