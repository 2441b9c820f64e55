// A node's place in the tree, which the files of this folder share.
//
// A node either leads a cell or is a plain member of one. Its superior is its leader or, if it
// leads, the parent cell's leader; it is that node's follower. A leader without a superior is a
// root.
#ifndef CLV_PLACE_H
#define CLV_PLACE_H

#include "protocol/check.h"
#include "protocol/tree/tree.h"
#include "protocol/wire.h"
#include <math.h>

enum { CLV_NAMED_COORDINATORS = 2 }; // of a cell further up; every cell of two or more has so many

// What a node would cost its cell as a coordinator, in seconds: at best, and as a rule.
typedef struct clv_cost {
    float least, usual;
} clv_cost;

// Neither displaces another nor is displaced.
#define CLV_UNKNOWN_COST ((clv_cost){0, INFINITY})

typedef struct clv_follower {
    clv_id id;
    enum { CLV_INHERITED, CLV_ADMITTED, CLV_ECHOING } state;
    double heard;      // when it last answered a beat
    double round_trip; // 0 until then
    uint64_t serial;   // of the roster that it has
    unsigned size;     // of its subtree

    // If it is a member.
    bool drains;
    clv_cost cost;

    // If it leads a child.
    bool would_hand_over;
    Clv__Cell *cell;
    Clv__Room room;
    uint32_t sent, arrivals; // the joiners in between hold reservations
    double last_sent;
} clv_follower;

typedef struct clv_superior {
    clv_id id;
    Clv__Roster *roster; // of the cell that it leads
    double heard, nudged, round_trip;
    bool left; // at `heard`
    unsigned outside;
    uint64_t told;   // a digest of the last echo
    clv_id knows_as; // whom it takes for this cell's leader, just after a handover
} clv_superior;

// A root's attempt to enter another tree.
typedef struct clv_attempt {
    clv_id target; // 0 if there is no attempt
    clv_id entry;  // where it starts over
    Clv__Errand errand;
    double due, sent;
    unsigned tries, hops, waits;
} clv_attempt;

// A node that may be in another tree.
typedef struct clv_stray {
    clv_id id;
    double since, due, pause;
} clv_stray;

enum { CLV_PINGS = 7 }; // to each of a panel

// A node's own measurements.
typedef struct clv_sounding {
    uint64_t id;
    clv_id panel[CLV_MAX_PANEL];
    float trips[CLV_MAX_PANEL][CLV_PINGS]; // each from the shortest
    unsigned char answers[CLV_MAX_PANEL];
    unsigned count, pings;
    uint64_t traffic;       // the node's, in bytes, when it began
    double least;           // the mean of the shortest round trips, when it last finished one
    clv_cost cost, earlier; // the first takes in the second, which it is to confirm
} clv_sounding;

// A leader's choice of coordinators.
typedef struct clv_office {
    enum { CLV_RESTING, CLV_SOUNDING, CLV_DOUBTING, CLV_YIELDING } stage;
    double due, review_at;
    uint64_t circumstances, content_with; // digests: now, and when it last saw nothing to change
    Clv__Sounding call;
    clv_id panel[CLV_MAX_PANEL];
    clv_id heir;
    double stays_until;  // since a child's leader may be handing over
    double hushed_until; // it sends no Parting to those that have yet to hear of its heir
    uint64_t appointments, handovers;
} clv_office;

typedef struct clv_tree {
    bool member, leads;
    bool keeps_coordinators;
    double due; // of its next tick
    clv_superior superior;
    double drains_until; // its battery, as far as the choice of coordinators goes
    clv_sounding sounding;

    // While it leads.
    uint64_t cell, serial;
    Clv__Succession succession;
    clv_follower *followers; // the members in order of succession, and then the children's leaders
    unsigned follower_count, member_count;
    double beaten; // when it last sent beats
    bool has_news;
    unsigned told_nodes;
    uint32_t arrivals;
    uint64_t evictions;
    clv_office office;

    // While it is a root.
    unsigned broke_off_at; // the depth in its rank
    clv_attempt attempt;
    double seek_due, seek_pause;
    clv_id entry; // the first node that was found

    clv_stray *strays;
    unsigned stray_count;

    clv_neighbour *neighbours; // with room for the followers and one more
    unsigned neighbour_count;
    uint64_t neighbour_serial;
    double round_trip;
} clv_tree;

// Sends one message, as in CLV_SEND_TREE(protocol, to, BEAT, beat, &message, CLV_INSIST).
#define CLV_SEND_TREE(protocol, to, KIND, field, message, effort)                                  \
    clv_send_tree(protocol, to,                                                                    \
                  &(Clv__Tree){.base = PROTOBUF_C_MESSAGE_INIT(&clv__tree__descriptor),            \
                               .body_case = CLV__TREE__BODY_##KIND,                                \
                               .field = (message)},                                                \
                  effort)

// Whether a node that was last heard then is more likely lost than late.
static inline bool clv_is_overdue(const clv_protocol *protocol, double heard) {
    return protocol->now - heard > protocol->timeout / 2;
}

// The functions named clv_..._tick return when they are next due.

// tree.c
void clv_send_tree(clv_protocol *protocol, clv_id to, Clv__Tree *message, clv_effort effort);
void clv_send_parting(clv_protocol *protocol, clv_id to);
void clv_adopt_limits(clv_protocol *protocol, const Clv__Limits *limits);
void clv_list_neighbours(clv_protocol *protocol);
unsigned clv_tree_depth(const clv_tree *tree);
unsigned clv_subtree_size(const clv_tree *tree);
double clv_jitter(clv_protocol *protocol, double seconds); // within a quarter either way

// roster.c. A draft points into itself and at peers, so it is sent at once and never copied.
typedef struct clv_cell_draft {
    Clv__Cell cell;
    Clv__Contact *members[CLV_MAX_NAMED];
} clv_cell_draft;

typedef struct clv_roster_draft {
    Clv__Roster roster;
    Clv__Limits limits;
    Clv__Rank rank;
    Clv__Cell parent;
    Clv__Contact *members[CLEAVE_MAX_CELL_SIZE];
    Clv__Cell *children[CLEAVE_MAX_CHILDREN], *ancestors[CLV_MAX_DEPTH];
} clv_roster_draft;

Clv__Cell *clv_draft_cell(clv_protocol *protocol, clv_cell_draft *draft);
Clv__Roster *clv_draft_roster(clv_protocol *protocol, clv_roster_draft *draft); // of its own cell
uint64_t clv_cell_digest(uint64_t digest, const Clv__Cell *cell);
Clv__Contact *clv_root_of(const Clv__Roster *roster);      // the root's leader
size_t clv_seat_of(const Clv__Roster *roster, clv_id id);  // `n_members` if it has none
bool clv_is_in_line(const Clv__Roster *roster, clv_id id); // it leads this cell or an ancestor

// Of the cells from the roster's own to the root, which its children pass on, with up to so many
// members of each.
uint64_t clv_line_digest(const Clv__Roster *roster, size_t members);

// Those that a roster names, from the root down. Null past the last.
const Clv__Contact *clv_named_in(const Clv__Roster *roster, size_t position);

// lead.c
clv_follower *clv_find_follower(const clv_tree *tree, clv_id id);
clv_follower *clv_add_follower(clv_protocol *protocol, const Clv__Contact *contact,
                               Clv__Cell **child); // takes `*child`; null adds a member
void clv_remove_follower(clv_protocol *protocol, clv_follower *follower);
void clv_give_up_follower(clv_protocol *protocol, clv_follower *follower); // it becomes a stray
void clv_shed_followers(clv_protocol *protocol, unsigned members, unsigned children);
void clv_revise_roster(clv_tree *tree);
double clv_trip_since(const clv_protocol *protocol, double stamp); // 0 if the clock cannot tell
void clv_on_echo(clv_protocol *protocol, clv_id from, Clv__Echo *echo);
double clv_lead_tick(clv_protocol *protocol);

// follow.c
bool clv_superior_is_suspect(const clv_protocol *protocol);
void clv_on_beat(clv_protocol *protocol, clv_id from, Clv__Beat *beat);
void clv_become_root(clv_protocol *protocol); // a plain member becomes a lone one
double clv_follow_tick(clv_protocol *protocol);

// Leads the members behind it, and takes the children. `sizes` of those are optional.
void clv_inherit(clv_protocol *protocol, Clv__Roster *roster, const uint32_t *sizes);

// sound.c
bool clv_drains(const clv_protocol *protocol);
clv_cost clv_sound(clv_protocol *protocol, const Clv__Sounding *call); // at each beat of one
void clv_on_ping(clv_protocol *protocol, clv_id from, const Clv__Ping *ping);

// office.c
void clv_office_beat(clv_protocol *protocol); // before each round of beats

// handover.c
bool clv_would_hand_over(const clv_protocol *protocol);
bool clv_hand_over(clv_protocol *protocol); // if it would
void clv_on_handover(clv_protocol *protocol, clv_id from, Clv__Handover *handover);
clv_follower *clv_accept_heir(clv_protocol *protocol, const Clv__Echo *echo); // of a child; or null

// room.c
typedef struct clv_vacancies {
    Clv__Room room;
    clv_follower *to_seat, *to_slot; // the way down to the highest; null if that is here, or none
} clv_vacancies;

clv_vacancies clv_find_vacancies(const clv_protocol *protocol);
Clv__Room clv_room_of_new_cell(const clv_protocol *protocol);

// For one more joiner. False if its seat is in a cell that it or one ahead of it has yet to found.
bool clv_reserve(const clv_protocol *protocol, clv_follower *child);

// admit.c
void clv_on_join(clv_protocol *protocol, clv_id from, Clv__Join *join);

// join.c
Clv__Rank clv_tree_rank(const clv_tree *tree);
bool clv_ranks_before(const Clv__Rank *first, const Clv__Rank *second); // null is the last
bool clv_is_unproven(const clv_tree *tree); // a successor that nobody follows yet
bool clv_is_joining(const clv_tree *tree);  // with answers; other attempts give way to new ones
void clv_start_joining(clv_protocol *protocol, const Clv__Contact *entry, Clv__Errand errand);
void clv_on_redirect(clv_protocol *protocol, clv_id from, const Clv__Redirect *redirect);
double clv_join_tick(clv_protocol *protocol);

// hail.c
void clv_add_stray(clv_protocol *protocol, const Clv__Contact *contact, double delay);
void clv_add_strays(clv_protocol *protocol, const Clv__Roster *roster, double delay);
void clv_forget_stray(clv_tree *tree, clv_id id);
void clv_on_hail(clv_protocol *protocol, clv_id from, const Clv__Hail *hail);
double clv_hail_tick(clv_protocol *protocol);

#endif
