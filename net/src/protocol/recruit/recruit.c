// Checks messages, and hands them to the parts of recruiting; see state.h.
#include "protocol/check.h"
#include "protocol/recruit/state.h"
#include "protocol/work/broker.h"
#include <stdlib.h>

#define LARGEST_AMOUNT 1e30

bool clv_recruit_create(clv_protocol *protocol, const clv_protocol_desc *desc) {
    clv_recruit *recruit = protocol->recruit = calloc(1, sizeof *recruit);
    if (recruit) {
        recruit->memory = desc->memory;
        recruit->timed_at = recruit->appraised_at = -INFINITY;
    }
    return recruit;
}

void clv_recruit_destroy(clv_protocol *protocol) {
    if (protocol->recruit) {
        clv_team_form(protocol, NULL, false);
        clv_table_clear(&protocol->recruit->blackboard);
        clv_table_clear(&protocol->recruit->ratings);
        clv_table_clear(&protocol->recruit->dossiers);
        free(protocol->recruit);
        protocol->recruit = NULL;
    }
}

void clv_recruit_tick(clv_protocol *protocol) {
    clv_team *team = NULL;
    LIST_FOREACH (team, &protocol->recruit->teams, link) {
        clv_team_tick(protocol, team);
    }
    if (protocol->recruit->has_interviews) {
        clv_profiles_tick(protocol);
    }
}

static bool are_amounts(const double *amounts, size_t count) {
    bool sound = count == CLEAVE_RESOURCES;
    for (size_t i = 0; i < count && sound; i++) {
        sound = amounts[i] >= 0 && amounts[i] <= LARGEST_AMOUNT;
    }
    return sound;
}

const char *clv_recruit_fault(const cleave_recruit_desc *desc) {
    return desc->helpers > CLEAVE_MAX_HELPERS              ? "`helpers` is above CLEAVE_MAX_HELPERS"
           : !cleave_policy_text(desc->policy)             ? "`policy` is not a cleave_policy"
           : !are_amounts(desc->least, CLEAVE_RESOURCES)   ? "a minimum is not from 0 to 1e30"
           : !are_amounts(desc->weights, CLEAVE_RESOURCES) ? "a weight is not from 0 to 1e30"
                                                           : NULL;
}

static bool is_way_back(const clv_protocol *protocol, const clv_id *path, size_t length) {
    return length <= CLV_MOST_HOPS && clv_is_path(path, length) &&
           clv_position_of(path, length, protocol->id) == length;
}

static bool is_enquiry(const clv_protocol *protocol, clv_id from, const Clv__Enquiry *enquiry) {
    return clv_enquiry_has_sound_wish(enquiry) && enquiry->id && enquiry->round < CLV_MOST_HOPS &&
           (unsigned)enquiry->reach <= CLV__ENQUIRY__REACH__EVERYONE && enquiry->n_path > 0 &&
           is_way_back(protocol, enquiry->path, enquiry->n_path) &&
           enquiry->path[enquiry->n_path - 1] == from &&
           enquiry->hops <= CLV_MOST_HOPS - enquiry->n_path;
}

static bool is_offer(clv_protocol *protocol, const Clv__Offer *offer) {
    return are_amounts(offer->amounts, offer->n_amounts) &&
           clv_is_text(offer->restraint, CLV_RESTRAINT_SIZE) &&
           is_way_back(protocol, offer->path, offer->n_path) &&
           clv_peers_learn(protocol, offer->node) && offer->node->id != protocol->id;
}

const char *clv_recruit_receive(clv_protocol *protocol, clv_id from, const Clv__Recruit *message) {
    switch (message->body_case) {
    case CLV__RECRUIT__BODY_ENQUIRY:
        if (!is_enquiry(protocol, from, message->enquiry)) {
            return "an enquiry is malformed";
        }
        clv_enquiry_hear(protocol, message->enquiry);
        return NULL;
    case CLV__RECRUIT__BODY_OFFER:
        if (!is_offer(protocol, message->offer)) {
            return "an offer is malformed";
        }
        clv_offer_hear(protocol, message->offer);
        return NULL;
    case CLV__RECRUIT__BODY_SUMMONS:
        if (!clv_peers_learn(protocol, message->summons->origin) ||
            message->summons->origin->id != from) {
            return "a summons is malformed";
        }
        if (message->summons->has_work) {
            clv_hunger_answer(protocol, from);
        } else {
            clv_offer_send(protocol, &from, 1, (double[CLEAVE_RESOURCES]){0}, true);
        }
        return NULL;
    case CLV__RECRUIT__BODY_INTERVIEW:
        clv_profile_send(protocol, from);
        return NULL;
    case CLV__RECRUIT__BODY_PROFILE:
        return clv_profile_hear(protocol, from, message->profile) ? NULL : "a profile is malformed";
    default:
        return "a message about recruiting is empty";
    }
}

const char *cleave_resource_text(cleave_resource resource) {
    static const char *const names[CLEAVE_RESOURCES] = {
        "speed", "memory", "storage", "bandwidth", "cores", "opencl", "gpus", "charge", "mains"};
    return (unsigned)resource < CLEAVE_RESOURCES ? names[resource] : NULL;
}

const char *cleave_policy_text(cleave_policy policy) {
    static const char *const names[] = {"auto", "fit", "mce", "mps", "random"};
    return (unsigned)policy <= CLEAVE_POLICY_RANDOM ? names[policy] : NULL;
}
