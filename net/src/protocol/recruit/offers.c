// This node's offer, the blackboard of those that it has seen, and how the policies order them.
#include "protocol/recruit/state.h"
#include "protocol/store/shelf.h"
#include "protocol/work/channel.h"
#include <stdlib.h>
#include <string.h>

#define APPRAISAL_SECONDS 5
#define TIMING_SECONDS 60 // a device that warms up lowers its clock

void clv_recruit_note_power(clv_protocol *protocol, const cleave_power *power) {
    protocol->recruit->power = *power;
}

cleave_resource clv_shortfall(const double *amounts, const double *least, cleave_resource first) {
    while (first < CLEAVE_RESOURCES && amounts[first] >= least[first]) {
        first++;
    }
    return first;
}

// All but the speed. OpenCL is opened only for an enquiry that is about it.
static void take_stock(clv_protocol *protocol, const double *least) {
    clv_recruit *recruit = protocol->recruit;
    double *amounts = recruit->amounts;
    const bool seeks = !recruit->has_sought_devices &&
                       least[CLEAVE_RESOURCE_OPENCL] + least[CLEAVE_RESOURCE_GPUS] > 0;
    if (seeks || protocol->now > recruit->appraised_at + APPRAISAL_SECONDS) {
        protocol->engine.appraise(protocol->engine.self, seeks, amounts);
        recruit->has_sought_devices |= seeks;
        recruit->appraised_at = protocol->now;
    }
    const double measured = protocol->work->bandwidth;
    const bool drains = recruit->power.supply == CLEAVE_SUPPLY_BATTERY;
    amounts[CLEAVE_RESOURCE_STORAGE] = (double)clv_shelf_room(protocol);
    amounts[CLEAVE_RESOURCE_BANDWIDTH] =
        measured > 0 ? measured : cleave_assumed_bandwidth(clv_tree_round_trip(protocol));
    amounts[CLEAVE_RESOURCE_CORES] = protocol->engine.width;
    amounts[CLEAVE_RESOURCE_CHARGE] = drains ? fmax(recruit->power.charge, 0) : 100;
    amounts[CLEAVE_RESOURCE_MAINS] = !drains;
}

double clv_speed_for_others(clv_protocol *protocol) {
    clv_recruit *recruit = protocol->recruit;
    const cleave_lending lending = protocol->work->lending;
    if (lending >= CLEAVE_LENDING_STOPPED) {
        return 0;
    }
    if (protocol->now > recruit->timed_at + TIMING_SECONDS) {
        recruit->speed = protocol->engine.time_speed(protocol->engine.self);
        recruit->timed_at = protocol->now;
    }
    return recruit->speed / protocol->engine.slowdown / (lending == CLEAVE_LENDING_SLOWED ? 2 : 1);
}

static void send_back(clv_protocol *protocol, Clv__Offer offer, const clv_id *path, size_t length) {
    if (path[length - 1] == protocol->id) { // a steward is a candidate for its own team
        clv_teams_hear(protocol, &offer);
        return;
    }
    clv_id rest[CLV_MOST_HOPS];
    offer.path = memcpy(rest, path, length * sizeof *path);
    offer.n_path = length - 1;
    CLV_SEND_RECRUIT(protocol, path[length - 1], OFFER, offer, &offer, CLV_TRY);
}

void clv_offer_send(clv_protocol *protocol, const clv_id *path, size_t length, const double *least,
                    bool anyway) {
    double *amounts = protocol->recruit->amounts;
    const bool rests = protocol->work->lending >= CLEAVE_LENDING_STOPPED;
    take_stock(protocol, least);
    if (!anyway &&
        (rests || clv_shortfall(amounts, least, CLEAVE_RESOURCE_SPEED + 1) < CLEAVE_RESOURCES)) {
        return;
    }
    amounts[CLEAVE_RESOURCE_SPEED] = clv_speed_for_others(protocol);
    if (!anyway && amounts[CLEAVE_RESOURCE_SPEED] < least[CLEAVE_RESOURCE_SPEED]) {
        return;
    }
    Clv__Offer offer = CLV__OFFER__INIT;
    offer.node = clv_peers_contact(protocol, protocol->id);
    offer.amounts = amounts;
    offer.n_amounts = CLEAVE_RESOURCES;
    offer.restraint = rests ? protocol->work->restraint : offer.restraint;
    send_back(protocol, offer, path, length);
}

void clv_blackboard_strike(clv_protocol *protocol, clv_id id) {
    clv_entry *entry = clv_table_find(&protocol->recruit->blackboard, id);
    if (entry) {
        clv_table_remove(&protocol->recruit->blackboard, entry);
    }
}

static clv_id oldest_on(const clv_table *blackboard) {
    const clv_notice *oldest = clv_table_at(blackboard, 0);
    for (size_t i = 1; i < blackboard->count; i++) {
        const clv_notice *notice = clv_table_at(blackboard, i);
        oldest = notice->heard_at < oldest->heard_at ? notice : oldest;
    }
    return oldest->entry.key;
}

static void post(clv_protocol *protocol, const Clv__Offer *offer) {
    clv_table *blackboard = &protocol->recruit->blackboard;
    clv_blackboard_strike(protocol, offer->node->id);
    if (*offer->restraint) {
        return;
    }
    if (blackboard->count == CLV_BLACKBOARD_SIZE) {
        clv_blackboard_strike(protocol, oldest_on(blackboard));
    }
    clv_notice *notice = clv_table_add(blackboard, offer->node->id, sizeof *notice);
    if (notice) {
        memcpy(notice->amounts, offer->amounts, sizeof notice->amounts);
        notice->heard_at = protocol->now;
    }
}

void clv_offer_hear(clv_protocol *protocol, const Clv__Offer *offer) {
    post(protocol, offer);
    if (offer->n_path > 0) {
        send_back(protocol, *offer, offer->path, offer->n_path);
    } else {
        clv_teams_hear(protocol, offer);
    }
}

static double surplus_of(const cleave_recruit_desc *wish, const double *amounts) {
    double sum = 0;
    double weights = 0;
    for (unsigned i = 0; i < CLEAVE_RESOURCES; i++) {
        if (wish->least[i] > 0) {
            const double weight = wish->weights[i] > 0 ? wish->weights[i] : 1;
            sum += weight * amounts[i] / wish->least[i];
            weights += weight;
        }
    }
    return weights > 0 ? sum / weights : 0;
}

static double score_of(clv_protocol *protocol, const cleave_recruit_desc *wish, uint64_t salt,
                       const clv_notice *notice) {
    switch (wish->policy) {
    case CLEAVE_POLICY_FIT:
        return clv_shortfall(notice->amounts, wish->least, 0) < CLEAVE_RESOURCES
                   ? INFINITY
                   : surplus_of(wish, notice->amounts);
    case CLEAVE_POLICY_MCE: {
        const double efficiency = clv_efficiency_of(protocol, notice->entry.key);
        return efficiency > 0 ? efficiency : INFINITY;
    }
    case CLEAVE_POLICY_RANDOM:
        return (double)clv_digest(clv_digest(salt, notice->entry.key), salt);
    default:
        return 0;
    }
}

static int compare_merits(const void *one, const void *other) {
    const clv_merit *first = one;
    const clv_merit *second = other;
    if (first->score != second->score) {
        return first->score < second->score ? -1 : 1;
    }
    if (first->speed != second->speed) {
        return first->speed > second->speed ? -1 : 1;
    }
    const clv_id ids[] = {first->notice->entry.key, second->notice->entry.key};
    return (ids[0] > ids[1]) - (ids[0] < ids[1]);
}

void clv_rank(clv_protocol *protocol, const cleave_recruit_desc *wish, uint64_t salt,
              clv_merit *merits, size_t count) {
    for (clv_merit *merit = merits; merit < merits + count; merit++) {
        merit->score = score_of(protocol, wish, salt, merit->notice);
        merit->speed = merit->notice->amounts[CLEAVE_RESOURCE_SPEED];
    }
    qsort(merits, count, sizeof *merits, compare_merits);
}
