#include "protocol/wire.h"

#include "protocol/check.h"
#include "protocol/durable/durable.h"
#include "protocol/notes.h"
#include "protocol/recruit/recruit.h"
#include "protocol/relay.h"
#include "protocol/store/store.h"
#include "protocol/tree/tree.h"
#include "protocol/work/work.h"
#include <math.h>
#include <stdlib.h>

enum { SMALL_FRAME = 1024, MAX_RELAYED = 4 * CLV_MAX_FRAME, VERSION_TAG = 1 << 3 };

static const char wrong_version[] = "another version of the protocol";

static void transmit(clv_protocol *protocol, clv_id to, const void *frame, size_t size) {
    protocol->bytes_sent += size;
    protocol->transport.send(protocol->transport.self, clv_peers_contact(protocol, to), frame,
                             size);
}

void clv_send_as_routed(clv_protocol *protocol, clv_id to, Clv__Envelope *envelope) {
    envelope->version = CLV_WIRE_VERSION;
    envelope->from = protocol->id;
    envelope->incarnation = protocol->incarnation;
    const size_t size = clv__envelope__get_packed_size(envelope);
    uint8_t small[SMALL_FRAME];
    uint8_t *frame = size <= sizeof small ? small : size <= CLV_MAX_FRAME ? malloc(size) : NULL;
    if (frame) {
        clv__envelope__pack(envelope, frame);
        transmit(protocol, envelope->n_route ? envelope->route[0] : to, frame, size);
    }
    if (frame != small) {
        free(frame);
    }
}

void clv_send(clv_protocol *protocol, clv_id to, Clv__Envelope *envelope, clv_effort effort) {
    clv_peer *peer = clv_peers_use(protocol, to);
    if (!peer) {
        return;
    }
    peer->wanted |= effort == CLV_INSIST;
    if (peer->detour) {
        clv_relay_send(protocol, peer, envelope);
    } else {
        clv_send_as_routed(protocol, to, envelope);
    }
}

void clv_send_work(clv_protocol *protocol, clv_id to, Clv__Work *work) {
    clv_send_or_note(protocol, to, CLV_ENVELOPE(WORK, work, work));
}

const char *clv_wire_dispatch(clv_protocol *protocol, clv_id from, Clv__Envelope *envelope) {
    switch (envelope->body_case) {
    case CLV__ENVELOPE__BODY_WORK:
        return clv_work_receive(protocol, from, envelope->work);
    case CLV__ENVELOPE__BODY_STORE:
        return clv_store_receive(protocol, from, envelope->store);
    case CLV__ENVELOPE__BODY_RECRUIT:
        return clv_recruit_receive(protocol, from, envelope->recruit);
    case CLV__ENVELOPE__BODY_DURABLE:
        clv_durable_receive(protocol, from, envelope->durable);
        return NULL;
    case CLV__ENVELOPE__BODY_TREE:
        clv_tree_receive(protocol, from, envelope->tree);
        return NULL;
    case CLV__ENVELOPE__BODY_LOOKUP:
        clv_relay_on_lookup(protocol, envelope);
        return NULL;
    default:
        return NULL;
    }
}

static const char *deliver(clv_protocol *protocol, Clv__Envelope *envelope) {
    const clv_id from = envelope->from;
    const char *fault = clv_check_body(envelope);
    clv_peer *peer = fault ? NULL : clv_peers_use(protocol, from);
    if (!peer || (peer->met && envelope->incarnation < peer->incarnation)) {
        return fault;
    }
    const bool reborn = peer->met && envelope->incarnation > peer->incarnation;
    const bool departs = envelope->body_case == CLV__ENVELOPE__BODY_GOODBYE;
    peer->met = true;
    peer->incarnation = envelope->incarnation;
    peer->departed = departs ? protocol->now : -INFINITY;
    if (reborn || departs) {
        clv_tree_lose(protocol, from);
        clv_work_lose(protocol, from);
        clv_durable_lose(protocol, from);
    }
    clv_relay_hear(protocol, peer, envelope);

    protocol->sender = from;
    fault = clv_wire_dispatch(protocol, from, envelope);
    protocol->sender = 0;
    return fault;
}

// Small frames get more room, so that heartbeats pass where bulk data does not.
static void forward(clv_protocol *protocol, clv_id to, const uint8_t *frame, size_t size) {
    const size_t bound = size <= SMALL_FRAME ? MAX_RELAYED : MAX_RELAYED - CLV_MAX_FRAME / 4;
    clv_peer *next = clv_peers_find(protocol, to);
    if (next && protocol->transport.queued(protocol->transport.self, to) + size <= bound) {
        transmit(protocol, to, frame, size);
    }
}

static const char *route(clv_protocol *protocol, clv_id from, Clv__Envelope *envelope,
                         const uint8_t *frame, size_t size) {
    const size_t count = envelope->n_route;
    if (!count) {
        return envelope->from == from ? deliver(protocol, envelope) : "a frame in another's name";
    }
    const clv_id *hops = envelope->route;
    const size_t here = clv_position_of(hops, count, protocol->id);
    if (count < 2 || here == count || !clv_is_path(hops, count) || !envelope->from ||
        clv_position_of(hops, count, envelope->from) < count ||
        from != (here ? hops[here - 1] : envelope->from)) {
        return "a malformed route";
    }
    if (here + 1 < count) {
        forward(protocol, hops[here + 1], frame, size);
    } else {
        deliver(protocol, envelope); // its faults are not the relay's
    }
    return NULL;
}

const char *clv_wire_receive(clv_protocol *protocol, clv_id from, const uint8_t *frame,
                             size_t size) {
    if (size > CLV_MAX_FRAME) {
        return "an oversized frame";
    }
    // The rest of another version's frame need not decode.
    if (size >= 2 && frame[0] == VERSION_TAG && frame[1] != CLV_WIRE_VERSION) {
        return wrong_version;
    }
    Clv__Envelope *envelope = size ? clv__envelope__unpack(NULL, size, frame) : NULL;
    if (!envelope) {
        return "a frame that cannot be decoded";
    }
    protocol->bytes_received += size;
    clv_peer *peer = clv_peers_use(protocol, from);
    if (peer) {
        peer->heard_directly = protocol->now;
    }
    const char *fault = envelope->version == CLV_WIRE_VERSION
                            ? route(protocol, from, envelope, frame, size)
                            : wrong_version;
    clv__envelope__free_unpacked(envelope, NULL);
    return fault;
}
