#include "protocol/relay.h"

#include "protocol/check.h"
#include "protocol/tree/tree.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MAX_HELD = 8, // frames for one peer
    MAX_HELD_FRAME = 8 << 10,
    MAX_HELD_BYTES = 256 << 10, // for all peers
    LOOKUPS_A_SECOND = 50,      // that a node starts or spreads
    BURST_SECONDS = 2,
    MATES_ASKED = 3,
};

enum {
    LOOKUP_SECONDS = 1,    // until one has failed
    MAX_PAUSE_SECONDS = 8, // between lookups that fail
    PROBE_SECONDS = 5,     // between tries of the direct way
};

typedef struct clv_detour {
    clv_id *route; // the relays and then the peer, or null
    size_t route_size;
    double unanswered;     // since when frames have taken the route with none coming back
    double probed, proved; // when the direct way was last tried, and when it last worked

    bool looking;
    double looked, pause; // between lookups; it grows while they fail
    ProtobufCBinaryData held[MAX_HELD];
    unsigned held_count;
} clv_detour;

static bool have_passed(const clv_protocol *protocol, double seconds, double since) {
    return protocol->now - since >= seconds;
}

static clv_detour *detour_of(clv_peer *peer) {
    if (!peer->detour && (peer->detour = malloc(sizeof *peer->detour))) {
        *peer->detour = (clv_detour){
            .unanswered = INFINITY, .probed = -INFINITY, .proved = -INFINITY, .looked = -INFINITY};
    }
    return peer->detour;
}

static void drop_route(clv_detour *detour) {
    free(detour->route);
    detour->route = NULL;
    detour->route_size = 0;
    detour->unanswered = INFINITY;
}

static void send_by_route(clv_protocol *protocol, clv_peer *peer, Clv__Envelope *envelope) {
    envelope->route = peer->detour->route;
    envelope->n_route = peer->detour->route_size;
    clv_send_as_routed(protocol, peer->entry.key, envelope);
    envelope->route = NULL;
    envelope->n_route = 0;
}

static void end_lookup(clv_protocol *protocol, clv_peer *peer, bool found) {
    clv_detour *detour = peer->detour;
    for (unsigned i = 0; i < detour->held_count; i++) {
        const ProtobufCBinaryData frame = detour->held[i];
        Clv__Envelope *envelope = found ? clv__envelope__unpack(NULL, frame.len, frame.data) : NULL;
        if (envelope) {
            send_by_route(protocol, peer, envelope);
            clv__envelope__free_unpacked(envelope, NULL);
        }
        protocol->peers->held_bytes -= frame.len;
        free(frame.data);
    }
    detour->held_count = 0;
    detour->looking = false;
    detour->pause = found ? CLV_RETRY_SECONDS
                          : MIN(2 * MAX(detour->pause, CLV_RETRY_SECONDS), MAX_PAUSE_SECONDS);
}

void clv_relay_expire(clv_protocol *protocol, clv_peer *peer) {
    clv_detour *detour = peer->detour;
    if (detour && detour->looking && have_passed(protocol, LOOKUP_SECONDS, detour->looked)) {
        end_lookup(protocol, peer, false);
        drop_route(detour);
    }
}

void clv_relay_forget(clv_protocol *protocol, clv_peer *peer) {
    if (peer->detour) {
        end_lookup(protocol, peer, false);
        drop_route(peer->detour);
        free(peer->detour);
        peer->detour = NULL;
    }
}

static void hold(clv_protocol *protocol, clv_detour *detour, const Clv__Envelope *envelope) {
    const size_t size = clv__envelope__get_packed_size(envelope);
    const bool fits = size <= MAX_HELD_FRAME && detour->held_count < MAX_HELD &&
                      protocol->peers->held_bytes + size <= MAX_HELD_BYTES;
    uint8_t *frame = fits ? malloc(size) : NULL;
    if (frame) {
        clv__envelope__pack(envelope, frame);
        detour->held[detour->held_count++] = (ProtobufCBinaryData){size, frame};
        protocol->peers->held_bytes += size;
    }
}

static Clv__Probe probe_of(bool answer) {
    Clv__Probe probe = CLV__PROBE__INIT;
    probe.answer = answer;
    return probe;
}

static void try_directly(clv_protocol *protocol, clv_peer *peer) {
    Clv__Probe probe = probe_of(false);
    peer->detour->probed = protocol->now;
    clv_send_as_routed(protocol, peer->entry.key, CLV_ENVELOPE(PROBE, probe, &probe));
}

// False if the lookup has been here before.
static bool note_lookup(clv_peers *peers, uint64_t id) {
    if (clv_position_of(peers->recent_lookups, CLV_RECENT_LOOKUPS, id) < CLV_RECENT_LOOKUPS) {
        return false;
    }
    peers->recent_lookups[peers->lookup_count++ % CLV_RECENT_LOOKUPS] = id;
    return true;
}

static bool afford_lookup(clv_protocol *protocol) {
    double *paid = &protocol->peers->lookups_paid;
    if (*paid > protocol->now + BURST_SECONDS) {
        return false;
    }
    *paid = MAX(*paid, protocol->now) + 1.0 / LOOKUPS_A_SECOND;
    return true;
}

static void pass_lookup(clv_protocol *protocol, clv_id to, Clv__Lookup *lookup) {
    if (clv_position_of(lookup->path, lookup->n_path, to) == lookup->n_path) {
        clv_send(protocol, to, CLV_ENVELOPE(LOOKUP, lookup, lookup), CLV_TRY);
    }
}

static void flood(clv_protocol *protocol, Clv__Lookup *lookup) {
    unsigned count;
    uint64_t serial;
    const clv_neighbour *neighbours = clv_tree_neighbours(protocol, &count, &serial);
    for (unsigned i = 0; i < count; i++) {
        if (!neighbours[i].is_leaf && neighbours[i].id != lookup->target) {
            pass_lookup(protocol, neighbours[i].id, lookup);
        }
    }
}

// The broken link may be the tree's own, so the introducer and some of the cell are asked as well.
static void look_up(clv_protocol *protocol, clv_peer *peer) {
    clv_detour *detour = peer->detour;
    if (detour->looking || !have_passed(protocol, detour->pause, detour->looked) ||
        !afford_lookup(protocol)) {
        return;
    }
    detour->looking = true;
    detour->looked = protocol->now;

    Clv__Lookup lookup = CLV__LOOKUP__INIT;
    lookup.id = clv_random(protocol) | 1;
    lookup.seeker = &protocol->peers->self;
    lookup.target = peer->entry.key;
    lookup.path = &protocol->id;
    lookup.n_path = 1;
    flood(protocol, &lookup);
    pass_lookup(protocol, peer->introducer, &lookup);
    for (unsigned i = 0; i < MATES_ASKED; i++) {
        const clv_id mate = clv_tree_any_mate(protocol);
        if (mate != lookup.target) {
            pass_lookup(protocol, mate, &lookup);
        }
    }
}

void clv_relay_unreachable(clv_protocol *protocol, clv_id id) {
    clv_peer *peer = clv_peers_find(protocol, id);
    if (peer && peer->wanted && !clv_peers_has_left(protocol, id) && detour_of(peer)) {
        peer->wanted = false;
        clv_relay_expire(protocol, peer);
        peer->detour->proved = -INFINITY;
        if (!peer->detour->route) {
            look_up(protocol, peer);
        }
    }
}

void clv_relay_send(clv_protocol *protocol, clv_peer *peer, Clv__Envelope *envelope) {
    clv_detour *detour = peer->detour;
    clv_relay_expire(protocol, peer);
    if (detour->route) {
        // The old route serves until the lookup ends.
        if (have_passed(protocol, 2 * clv_interval(protocol), detour->unanswered)) {
            look_up(protocol, peer);
        }
        if (have_passed(protocol, PROBE_SECONDS, detour->probed)) {
            try_directly(protocol, peer);
        }
        detour->unanswered = MIN(detour->unanswered, protocol->now);
    } else if (detour->looking) {
        hold(protocol, detour, envelope);
        if (detour->probed < detour->looked) {
            try_directly(protocol, peer);
        }
        return;
    }
    send_by_route(protocol, peer, envelope);
}

// `relays` are in the order that a frame from the peer passes them.
static void take_route(clv_protocol *protocol, clv_peer *peer, const clv_id *relays, size_t count) {
    clv_id *route = detour_of(peer) ? malloc((count + 1) * sizeof *route) : NULL;
    if (!route) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        route[i] = relays[count - 1 - i];
    }
    route[count] = peer->entry.key;
    drop_route(peer->detour);
    peer->detour->route = route;
    peer->detour->route_size = count + 1;
    end_lookup(protocol, peer, true);
}

static void hear_by_relays(clv_protocol *protocol, clv_peer *peer, const Clv__Envelope *envelope) {
    clv_detour *detour = peer->detour;
    if (detour && detour->route && !detour->looking) {
        detour->unanswered = INFINITY;
    } else if (!detour || have_passed(protocol, PROBE_SECONDS, detour->proved)) {
        take_route(protocol, peer, envelope->route, envelope->n_route - 1);
    }
}

// A direct frame shows only that one way works. A route is dropped once a probe has gone both ways.
void clv_relay_hear(clv_protocol *protocol, clv_peer *peer, const Clv__Envelope *envelope) {
    if (envelope->n_route) {
        hear_by_relays(protocol, peer, envelope);
        return;
    }
    const bool is_probe = envelope->body_case == CLV__ENVELOPE__BODY_PROBE;
    if (is_probe && !envelope->probe->answer) {
        Clv__Probe answer = probe_of(true);
        clv_send_as_routed(protocol, envelope->from, CLV_ENVELOPE(PROBE, probe, &answer));
    }
    clv_detour *detour = peer->detour;
    if (!detour || (!detour->route && !detour->looking)) {
        return;
    }
    if (is_probe && envelope->probe->answer) {
        drop_route(detour);
        detour->proved = protocol->now;
        end_lookup(protocol, peer, true);
    } else if (have_passed(protocol, CLV_RETRY_SECONDS, detour->probed)) {
        try_directly(protocol, peer);
    }
}

// Appends the nodes that the frame has passed, and cuts out loops. False if it gets too long.
static bool extend_path(const clv_protocol *protocol, const Clv__Envelope *envelope,
                        Clv__Lookup *lookup) {
    const clv_id *hops = envelope->n_route ? envelope->route : &protocol->id;
    for (size_t i = 0; i < MAX(envelope->n_route, 1); i++) {
        const size_t position = clv_position_of(lookup->path, lookup->n_path, hops[i]);
        if (position == CLV_MAX_ROUTE) {
            return false;
        }
        lookup->path[position] = hops[i];
        lookup->n_path = position + 1;
    }
    return true;
}

static void answer_lookup(clv_protocol *protocol, const Clv__Lookup *lookup) {
    clv_peers_learn(protocol, lookup->seeker);
    clv_peer *seeker = clv_peers_find(protocol, lookup->seeker->id);
    if (seeker && lookup->n_path > 2) {
        take_route(protocol, seeker, lookup->path + 1, lookup->n_path - 2);
        Clv__Probe answer = probe_of(true);
        if (seeker->detour && seeker->detour->route) {
            clv_relay_send(protocol, seeker, CLV_ENVELOPE(PROBE, probe, &answer));
        }
    }
}

void clv_relay_on_lookup(clv_protocol *protocol, const Clv__Envelope *envelope) {
    clv_id path[CLV_MAX_ROUTE];
    Clv__Lookup lookup = *envelope->lookup;
    lookup.path = memcpy(path, lookup.path, lookup.n_path * sizeof *path);
    if (lookup.seeker->id == protocol->id || !note_lookup(protocol->peers, lookup.id) ||
        !extend_path(protocol, envelope, &lookup)) {
        return;
    }
    if (lookup.target == protocol->id) {
        answer_lookup(protocol, &lookup);
        return;
    }
    const clv_peer *target = clv_peers_find(protocol, lookup.target);
    const bool in_touch = target && !have_passed(protocol, PROBE_SECONDS, target->heard_directly);
    const bool is_neighbour = clv_tree_is_neighbour(protocol, lookup.target);
    if (in_touch || is_neighbour || clv_tree_learn_from_roster(protocol, lookup.target)) {
        pass_lookup(protocol, lookup.target, &lookup);
    }
    if (!is_neighbour && afford_lookup(protocol)) {
        flood(protocol, &lookup);
    }
}
