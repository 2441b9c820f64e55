// Answers Wants, from memory or from the disk.
#include "protocol/store/shelf.h"
#include <stdlib.h>

static void refuse(clv_protocol *protocol, clv_id to, uint32_t serial, bool for_good) {
    Clv__Fetched answer = CLV__FETCHED__INIT;
    answer.serial = serial;
    answer.outcome = for_good ? CLV__FETCHED__OUTCOME__GONE : CLV__FETCHED__OUTCOME__NOT_YET;
    CLV_SEND(protocol, to, FETCHED, fetched, &answer);
}

static void send_bytes(clv_protocol *protocol, const clv_chore *read) {
    if (read->deed.status) {
        refuse(protocol, read->asker, read->serial, read->deed.status == CLEAVE_BAD_FILE);
        return;
    }
    const size_t size = read->deed.range.end - read->deed.range.begin;
    void *room = read->compress ? malloc(size) : NULL;
    Clv__Payload payload = clv_payload_pack(protocol, read->deed.bytes, size, room, room);
    Clv__Fetched answer = CLV__FETCHED__INIT;
    answer.serial = read->serial;
    answer.payload = &payload;
    CLV_SEND(protocol, read->asker, FETCHED, fetched, &answer);
    free(room);
}

const char *clv_serve(clv_protocol *protocol, clv_id from, const Clv__Want *want) {
    if (want->digest.len != CLV_DIGEST || want->begin >= want->end ||
        want->end - want->begin > CLV_CHUNK) {
        return "a request for a chunk is malformed";
    }
    clv_chunk *chunk = clv_shelf_find(protocol, want->digest.data);
    clv_chore read = {.deed = {.range = {want->begin, want->end}},
                      .done = send_bytes,
                      .chunk = chunk,
                      .asker = from,
                      .serial = want->serial,
                      .compress = want->compress};
    if (!chunk || want->end > chunk->size) {
        refuse(protocol, from, want->serial, true);
    } else if (chunk->bytes) {
        chunk->shown_at = protocol->now;
        read.deed.bytes = chunk->bytes + want->begin;
        send_bytes(protocol, &read);
    } else if (chunk->state != CLV_PRESENT || !clv_shelf_read(protocol, &read)) {
        refuse(protocol, from, want->serial,
               chunk->state != CLV_PRESENT && chunk->state != CLV_WRITING);
    }
    return NULL;
}
