// Each member's part in a sounding: it times round trips to a panel of its leader's neighbours, and
// works out what it would cost the cell as a coordinator.
#include "protocol/tree/place.h"

#include <math.h>
#include <sys/param.h>

enum {
    BUSY_BYTES = 128 << 10, // in one sounding; beyond this it may have timed its own queues
    PLUGGED_BEATS = 240,    // until mains power counts, so that a loose cable moves nothing
    BATTERY_FACTOR = 4,
};

#define BATTERY_SECONDS 0.005 // so that a battery tells on the fastest network too

void clv_tree_note_supply(clv_protocol *protocol, bool on_battery) {
    double *until = &protocol->tree->drains_until;
    *until =
        on_battery ? INFINITY : MIN(*until, protocol->now + PLUGGED_BEATS * clv_interval(protocol));
}

bool clv_drains(const clv_protocol *protocol) {
    return protocol->now < protocol->tree->drains_until;
}

static uint64_t traffic(const clv_protocol *protocol) {
    return protocol->bytes_sent + protocol->bytes_received;
}

// The mean of the round trips of that rank, from the shortest. A missing one counts as `missing`.
static double mean_trip(const clv_sounding *sounding, unsigned rank, double missing) {
    double sum = 0;
    for (unsigned i = 0; i < sounding->count; i++) {
        sum += sounding->answers[i] > rank ? sounding->trips[i][rank] : missing;
    }
    return sounding->count ? sum / sounding->count : missing;
}

static double least_trip(const clv_protocol *protocol) {
    const clv_sounding *sounding = &protocol->tree->sounding;
    const double trip = mean_trip(sounding, 0, protocol->timeout);
    const bool is_busy = traffic(protocol) - sounding->traffic > BUSY_BYTES;
    return is_busy ? MIN(trip, sounding->least) : trip;
}

static float cost_of(const clv_protocol *protocol, double trip) {
    return (float)(clv_drains(protocol) ? BATTERY_FACTOR * trip + BATTERY_SECONDS : trip);
}

static clv_cost own_cost(const clv_protocol *protocol) {
    const clv_sounding *sounding = &protocol->tree->sounding;
    const float usual = cost_of(protocol, mean_trip(sounding, CLV_PINGS / 2, INFINITY));
    return (clv_cost){MIN(cost_of(protocol, least_trip(protocol)), sounding->earlier.least),
                      MAX(usual, sounding->earlier.usual)};
}

static void learn_named(clv_protocol *protocol, clv_id id) {
    const Clv__Roster *roster = protocol->tree->superior.roster;
    const Clv__Contact *named;
    for (size_t i = 0; roster && (named = clv_named_in(roster, i)); i++) {
        if (named->id == id) {
            clv_peers_learn(protocol, named);
        }
    }
}

static void begin_sounding(clv_protocol *protocol, const Clv__Sounding *call) {
    clv_sounding *sounding = &protocol->tree->sounding;
    const clv_cost earlier = !call->confirms                  ? (clv_cost){INFINITY, 0}
                             : call->confirms == sounding->id ? sounding->cost
                                                              : CLV_UNKNOWN_COST;
    *sounding = (clv_sounding){
        .id = call->id, .traffic = traffic(protocol), .least = sounding->least, .earlier = earlier};
    for (size_t i = 0; i < call->n_panel; i++) {
        if (call->panel[i] != protocol->id) {
            learn_named(protocol, call->panel[i]);
            sounding->panel[sounding->count++] = call->panel[i];
        }
    }
}

static void send_ping(clv_protocol *protocol, clv_id to, double stamp, bool answer) {
    Clv__Ping ping = CLV__PING__INIT;
    ping.stamp = stamp;
    ping.answer = answer;
    CLV_SEND_TREE(protocol, to, PING, ping, &ping, CLV_TRY);
}

clv_cost clv_sound(clv_protocol *protocol, const Clv__Sounding *call) {
    clv_sounding *sounding = &protocol->tree->sounding;
    if (call->id != sounding->id) {
        begin_sounding(protocol, call);
    }
    for (unsigned i = 0; i < sounding->count && sounding->pings < CLV_PINGS; i++) {
        send_ping(protocol, sounding->panel[i], protocol->now, false);
    }
    if (sounding->pings++ >= CLV_PINGS) {
        sounding->least = least_trip(protocol);
    }
    return sounding->cost = own_cost(protocol);
}

void clv_on_ping(clv_protocol *protocol, clv_id from, const Clv__Ping *ping) {
    if (!ping->answer) {
        send_ping(protocol, from, ping->stamp, true);
        return;
    }
    clv_sounding *sounding = &protocol->tree->sounding;
    const size_t seat = clv_position_of(sounding->panel, sounding->count, from);
    const float trip = (float)clv_trip_since(protocol, ping->stamp);
    if (seat == sounding->count || sounding->answers[seat] == CLV_PINGS || trip == 0) {
        return;
    }
    float *trips = sounding->trips[seat];
    unsigned rank = sounding->answers[seat]++;
    for (; rank > 0 && trips[rank - 1] > trip; rank--) {
        trips[rank] = trips[rank - 1];
    }
    trips[rank] = trip;
}
