// A node dials only a peer to which it has no connection, so there are at most two: when both dial
// at once. Each side then reads both and keeps writing to the same one, which keeps frames in
// order.
#include "link/peers.h"

#include "link/dial.h"
#include "link/seeker.h"
#include <inttypes.h>

typedef struct tls_peer {
    clv_entry entry;
    clv_tls *tls;
    clv_stream *dialed, *accepted;
    clv_stream *writer; // one of those, for as long as it lasts
    clv_dial *dial;

    // Frames, each after its size, that wait for a connection: a first one, or the next once the
    // writer has closed and all of its frames have thus arrived.
    struct evbuffer *waiting;
    clv_endpoints endpoints; // from the contact of the first of them
    bool overflowed;
} tls_peer;

static void proceed(tls_peer *peer);

static tls_peer *find_or_add(clv_tls *tls, clv_id id) {
    tls_peer *peer = clv_table_find(&tls->peers, id);
    if (!peer && (peer = clv_table_add(&tls->peers, id, sizeof *peer))) {
        peer->tls = tls;
    }
    return peer;
}

static void drop_stream(tls_peer *peer, clv_stream **slot) {
    if (peer->writer == *slot) {
        peer->writer = NULL;
    }
    clv_stream_destroy(*slot);
    *slot = NULL;
}

static void drop_waiting(tls_peer *peer) {
    if (peer->waiting) {
        evbuffer_free(peer->waiting);
    }
    peer->waiting = NULL;
    peer->overflowed = false;
}

static void forget(tls_peer *peer) {
    drop_stream(peer, &peer->dialed);
    drop_stream(peer, &peer->accepted);
    drop_waiting(peer);
    clv_dial_cancel(peer->dial);
    clv_table_remove(&peer->tls->peers, &peer->entry);
}

static void give_up(tls_peer *peer, void (*report)(void *self, clv_id peer)) {
    const clv_id id = peer->entry.key;
    void *host = peer->tls->host.self;
    forget(peer);
    report(host, id);
}

// A fault on either connection may have lost frames, so both go, and both sides learn of it.
static void on_ended(void *self, clv_stream *stream) {
    tls_peer *peer = self;
    if (!stream->fault.cause) {
        drop_stream(peer, stream->dialed ? &peer->dialed : &peer->accepted);
        proceed(peer);
        return;
    }
    if (stream->fault.cause != CLV_CAUSE_NETWORK) {
        char address[CLV_MAX_ADDRESS + 1];
        clv_endpoint_format(&stream->remote, address);
        clv_tls_warn(peer->tls, "cut the connection to node %016" PRIx64 " at %s: %s", stream->peer,
                     address, stream->fault.why);
    }
    give_up(peer, peer->tls->host.broken);
}

static void on_reached(void *self, clv_stream *stream, const Clv__Greeting *greeting) {
    (void)greeting;
    tls_peer *peer = self;
    peer->dial = NULL;
    clv_tls_peers_adopt(peer->tls, stream);
}

static void on_dial_failed(void *self, const clv_fault *fault) {
    (void)fault;
    tls_peer *peer = self;
    peer->dial = NULL;
    give_up(peer, peer->tls->host.unreachable);
}

// False if there is nothing left to wait for.
static bool dial_if_needed(tls_peer *peer) {
    if (peer->dialed || peer->accepted || peer->dial) {
        return true;
    }
    if (peer->waiting) {
        const clv_caller caller = {on_reached, on_dial_failed, peer};
        peer->dial = clv_dial_start(peer->tls, &peer->endpoints, peer->entry.key, caller);
    }
    return peer->dial != NULL;
}

static bool can_write(const tls_peer *peer) {
    return peer->writer && !peer->writer->closing;
}

static bool send_waiting(tls_peer *peer) {
    size_t size = 0;
    while (evbuffer_remove(peer->waiting, &size, sizeof size) > 0) {
        const void *frame = evbuffer_pullup(peer->waiting, (ssize_t)size);
        if (!frame) {
            return false;
        }
        clv_stream_send(peer->writer, frame, size);
        evbuffer_drain(peer->waiting, size);
    }
    drop_waiting(peer);
    return true;
}

static void hang_up(tls_peer *peer) {
    if (peer->dialed) {
        clv_stream_hang_up(peer->dialed);
    }
    if (peer->accepted) {
        clv_stream_hang_up(peer->accepted);
    }
}

// Follows each change in the peer's connections.
static void proceed(tls_peer *peer) {
    if (!peer->writer) {
        peer->writer = peer->dialed ? peer->dialed : peer->accepted;
    }
    if (peer->overflowed || (peer->waiting && can_write(peer) && !send_waiting(peer))) {
        give_up(peer, peer->tls->host.broken);
    } else if (!dial_if_needed(peer)) {
        forget(peer);
    } else if (peer->tls->leaving && !peer->waiting) {
        hang_up(peer);
    }
}

// The peer dialed `fresh`, so it had no connection then. Returns whether frames may have been lost
// with one that it had given up.
static bool drop_stale(tls_peer *peer, const clv_stream *fresh) {
    bool lost = peer->accepted && !peer->accepted->hung_up;
    drop_stream(peer, &peer->accepted);
    if (peer->dialed && (peer->dialed->hung_up || peer->dialed->first_frame_at < fresh->began_at)) {
        lost |= !peer->dialed->hung_up;
        drop_stream(peer, &peer->dialed);
    }
    return lost;
}

void clv_tls_peers_adopt(clv_tls *tls, clv_stream *stream) {
    const clv_id id = stream->peer;
    tls_peer *peer = find_or_add(tls, id);
    if (!peer || (stream->dialed && (peer->dialed || peer->accepted))) {
        clv_stream_destroy(stream);
        return;
    }
    const bool lost = !stream->dialed && drop_stale(peer, stream);
    clv_dial_cancel(peer->dial);
    peer->dial = NULL;
    *(stream->dialed ? &peer->dialed : &peer->accepted) = stream;
    clv_stream_open(stream, (clv_stream_owner){.ended = on_ended, .self = peer});
    proceed(peer);
    if (lost) {
        tls->host.broken(tls->host.self, id);
    }
}

static void hold(tls_peer *peer, const Clv__Contact *to, const void *frame, size_t size) {
    if (!peer->waiting) {
        peer->waiting = evbuffer_new();
        peer->endpoints = clv_seeker_recall(peer->tls->seeker, to->id);
        clv_endpoints_add_contact(&peer->endpoints, to, &peer->tls->own);
    }
    peer->overflowed = peer->overflowed || !peer->waiting ||
                       evbuffer_get_length(peer->waiting) + size > CLV_MAX_QUEUE ||
                       evbuffer_add(peer->waiting, &size, sizeof size) != 0 ||
                       evbuffer_add(peer->waiting, frame, size) != 0;
}

void clv_tls_peers_send(void *self, const Clv__Contact *to, const void *frame, size_t size) {
    tls_peer *peer = find_or_add(self, to->id);
    if (!peer) {
        return;
    }
    if (can_write(peer)) {
        clv_stream_send(peer->writer, frame, size);
        return;
    }
    hold(peer, to, frame, size);
    if (!dial_if_needed(peer)) {
        forget(peer);
    }
}

size_t clv_tls_peers_queued(void *self, clv_id id) {
    const clv_tls *tls = self;
    const tls_peer *peer = clv_table_find(&tls->peers, id);
    if (!peer) {
        return 0;
    }
    return (peer->waiting ? evbuffer_get_length(peer->waiting) : 0) +
           (peer->writer ? clv_stream_queued(peer->writer) : 0);
}

void clv_tls_peers_hang_up(clv_tls *tls) {
    for (size_t i = tls->peers.count; i-- > 0;) {
        proceed(clv_table_at(&tls->peers, i));
    }
}

void clv_tls_peers_destroy(clv_tls *tls) {
    while (tls->peers.count) {
        forget(clv_table_at(&tls->peers, tls->peers.count - 1));
    }
    clv_table_clear(&tls->peers);
}
