// What the parts of recruiting have in common.
//
// A node says what it has to offer, and keeps a blackboard of the offers that pass (offers.c).
// Enquiries spread by those blackboards (enquiry.c). The node that sent one chooses its team among
// the answers (team.c), perhaps by how they did on its past tasks (efficiency.c).
#ifndef CLV_RECRUIT_STATE_H
#define CLV_RECRUIT_STATE_H

#include "protocol/governor.h"
#include "protocol/recruit/recruit.h"
#include "protocol/wire.h"
#include <math.h>
#include <sys/param.h>

enum { CLV_BLACKBOARD_SIZE = 128, CLV_RECENT_ENQUIRIES = 16, CLV_MOST_HOPS = 100 };
#define CLV_OFFER_SECONDS 300 // for which one is believed

// An offer, as it is kept.
typedef struct clv_notice {
    clv_entry entry; // the node
    double amounts[CLEAVE_RESOURCES];
    double heard_at;
} clv_notice;

// A node's place in a policy's order. The lowest is first.
typedef struct clv_merit {
    double score, speed;
    clv_notice *notice;
} clv_merit;

struct clv_team {
    LIST_ENTRY(clv_team) link;
    cleave_recruit_desc wish; // with defaults resolved
    uint64_t salt;
    clv_table candidates;
    unsigned chosen;
    bool is_inherited, takes_all, floods, is_formed, has_vacancy;
    double call_at;
    uint64_t summoned_for; // the newest job that had work to spare

    uint64_t search; // 0 between searches
    unsigned round, answers;
    unsigned nodes; // in the tree when the latest began
    double due, pause;
};

typedef struct clv_recruit {
    clv_table blackboard, ratings, dossiers;
    bool has_interviews; // to send at the next tick
    clv_memory memory;
    uint64_t rating_serial;
    clv_team team;               // of the node's own tasks
    LIST_HEAD(, clv_team) teams; // that, while it exists, and those that stewards have inherited

    struct clv_sighting {
        uint64_t id;
        unsigned progress; // the most of any copy of that enquiry: by round, and then by hops left
    } recent[CLV_RECENT_ENQUIRIES];
    unsigned enquiry_count;

    double amounts[CLEAVE_RESOURCES]; // what the engine last said
    double speed, timed_at, appraised_at;
    bool has_sought_devices;
    cleave_power power;
} clv_recruit;

// Sends one message, as in CLV_SEND_RECRUIT(protocol, to, OFFER, offer, &message, CLV_TRY).
#define CLV_SEND_RECRUIT(protocol, to, KIND, field, message, effort)                               \
    clv_send(                                                                                      \
        protocol, to,                                                                              \
        CLV_ENVELOPE(RECRUIT, recruit,                                                             \
                     (&(Clv__Recruit){.base = PROTOBUF_C_MESSAGE_INIT(&clv__recruit__descriptor),  \
                                      .body_case = CLV__RECRUIT__BODY_##KIND,                      \
                                      .field = (message)})),                                       \
        effort)

// offers.c

// The first resource from `first` on that is below its minimum, or CLEAVE_RESOURCES.
cleave_resource clv_shortfall(const double *amounts, const double *least, cleave_resource first);

// Sends this node's offer back along `path`. With minimums in `least`, one that falls short is sent
// only if it is wanted `anyway`.
void clv_offer_send(clv_protocol *protocol, const clv_id *path, size_t length, const double *least,
                    bool anyway);

// This node's amount of CLEAVE_RESOURCE_SPEED.
double clv_speed_for_others(clv_protocol *protocol);

// Notes an offer, and passes it on.
void clv_offer_hear(clv_protocol *protocol, const Clv__Offer *offer);

void clv_blackboard_strike(clv_protocol *protocol, clv_id id);

// Fills in and sorts `merits`, whose notices are set. `salt` fixes the order of `random`.
void clv_rank(clv_protocol *protocol, const cleave_recruit_desc *wish, uint64_t salt,
              clv_merit *merits, size_t count);

// enquiry.c

// An enquiry with only that filled in, which points into `wish`.
Clv__Enquiry clv_enquiry_for(cleave_recruit_desc *wish);
bool clv_enquiry_has_sound_wish(const Clv__Enquiry *enquiry);

// Both take a sound enquiry, whose path ends with the sender or, at the seeker, is empty.
cleave_recruit_desc clv_enquiry_wish(const Clv__Enquiry *enquiry);
void clv_enquiry_hear(clv_protocol *protocol, const Clv__Enquiry *enquiry);

// team.c
void clv_teams_hear(clv_protocol *protocol, const Clv__Offer *offer);
void clv_team_tick(clv_protocol *protocol, clv_team *team);

// profiles.c
void clv_profiles_tick(clv_protocol *protocol);
void clv_profile_send(clv_protocol *protocol, clv_id to);
bool clv_profile_hear(clv_protocol *protocol, clv_id from, const Clv__Profile *said); // if sound

// efficiency.c: 0 if it is not known.
double clv_efficiency_of(clv_protocol *protocol, clv_id id);

#endif
