// A leader's choice of coordinators: when to sound the cell, and whom to promote.
#include "protocol/tree/place.h"

#include <sys/param.h>

enum { // in heartbeats
    SETTLING = 20,
    SOUNDING = CLV_PINGS + 1,
    BEFORE_CONFIRMING = 8,
    APPRENTICESHIP = 6, // for the heir to get the store's catalog
    REVIEW = 600,
};

#define MARGIN 0.8
#define NEGLIGIBLE_SECONDS 0.001

// Jitter and queues only lengthen a round trip, so on equal links no median comes below a minimum.
static bool displaces(clv_cost rival, clv_cost holder) {
    return rival.usual + NEGLIGIBLE_SECONDS < MARGIN * holder.least;
}

static double after_beats(const clv_protocol *protocol, unsigned beats) {
    return protocol->now + (beats - 0.5) * clv_interval(protocol); // clear of rounding
}

static unsigned count_deputies(const clv_protocol *protocol) {
    return MIN(protocol->tree->member_count, protocol->node.coordinators - 1);
}

// Of all that a choice depends on, but for the links. The order of succession has no part in it.
static uint64_t circumstances(const clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    uint64_t digest = clv_digest(tree->cell, clv_drains(protocol));
    digest += tree->superior.id ? clv_digest(tree->superior.roster->cell, 0) : 0;
    for (unsigned i = 0; i < tree->follower_count; i++) {
        const clv_follower *follower = &tree->followers[i];
        digest += follower->cell ? clv_digest(follower->cell->id, 0)
                                 : clv_digest(follower->id, follower->drains);
    }
    return digest;
}

// The heartbeats alone can show that no member would gain enough.
static bool is_worth_sounding(const clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    bool coordinator_drains = clv_drains(protocol), has_mains = false;
    double longest = tree->superior.round_trip;
    for (unsigned i = 0; i < tree->follower_count; i++) {
        const clv_follower *follower = &tree->followers[i];
        coordinator_drains |= follower->drains && i < count_deputies(protocol);
        has_mains |= !follower->drains && !follower->cell;
        longest = MAX(longest, follower->round_trip);
    }
    const bool may_be_closer = tree->neighbour_count > 1 && longest > NEGLIGIBLE_SECONDS;
    return tree->member_count && !tree->keeps_coordinators &&
           (may_be_closer || (coordinator_drains && has_mains));
}

// The panel is the leader and its neighbours, or an even sample of them.
static void call_sounding(clv_protocol *protocol, uint64_t confirms) {
    clv_tree *tree = protocol->tree;
    clv_office *office = &tree->office;
    const size_t all = tree->neighbour_count + 1, count = MIN(all, CLV_MAX_PANEL);
    office->panel[0] = protocol->id;
    for (size_t i = 1; i < count; i++) {
        office->panel[i] = tree->neighbours[i * all / count - 1].id;
    }
    for (unsigned i = 0; i < tree->member_count; i++) {
        tree->followers[i].cost = CLV_UNKNOWN_COST;
    }
    office->call = (Clv__Sounding)CLV__SOUNDING__INIT;
    office->call.id = clv_random(protocol) | 1;
    office->call.confirms = confirms;
    office->call.panel = office->panel;
    office->call.n_panel = count;
    office->stage = CLV_SOUNDING;
    office->due = after_beats(protocol, SOUNDING);
}

// Among the members from that seat on; null if there are none.
static clv_follower *cheapest_from(const clv_tree *tree, unsigned first) {
    clv_follower *cheapest = NULL;
    for (unsigned i = first; i < tree->member_count; i++) {
        clv_follower *member = &tree->followers[i];
        cheapest = !cheapest || member->cost.usual < cheapest->cost.usual ? member : cheapest;
    }
    return cheapest;
}

static clv_follower *dearest_deputy(const clv_protocol *protocol) {
    clv_follower *dearest = protocol->tree->followers;
    for (unsigned i = 1; i < count_deputies(protocol); i++) {
        clv_follower *deputy = &protocol->tree->followers[i];
        dearest = deputy->cost.least > dearest->cost.least ? deputy : dearest;
    }
    return dearest;
}

static clv_follower *better_leader(const clv_tree *tree) {
    clv_follower *rival = cheapest_from(tree, 0);
    return rival && displaces(rival->cost, tree->sounding.cost) ? rival : NULL;
}

static clv_follower *better_deputy(const clv_protocol *protocol) {
    clv_follower *rival = cheapest_from(protocol->tree, count_deputies(protocol));
    return rival && displaces(rival->cost, dearest_deputy(protocol)->cost) ? rival : NULL;
}

static void swap_seats(clv_follower *one, clv_follower *other) {
    const clv_follower kept = *one;
    *one = *other;
    *other = kept;
}

// Returns its new seat. The deputy whom it replaces goes back among the members, by id.
static clv_follower *promote(clv_protocol *protocol, clv_follower *member) {
    clv_tree *tree = protocol->tree;
    clv_follower *first = tree->followers + count_deputies(protocol);
    if (member < first) {
        return member;
    }
    clv_follower *deputy = dearest_deputy(protocol);
    clv_tell(protocol, CLEAVE_LOG_INFO, "%s becomes a coordinator",
             clv_peers_name(protocol, member->id));
    swap_seats(deputy, member);
    for (; member > first && member[-1].id > member->id; member--) {
        swap_seats(member - 1, member);
    }
    for (; member + 1 < tree->followers + tree->member_count && member[1].id < member->id;
         member++) {
        swap_seats(member, member + 1);
    }
    return deputy;
}

static void rest(clv_protocol *protocol) {
    clv_office *office = &protocol->tree->office;
    office->stage = CLV_RESTING;
    office->content_with = office->circumstances;
    office->due = office->review_at =
        protocol->now + clv_jitter(protocol, REVIEW * clv_interval(protocol));
}

static void appoint(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    clv_office *office = &tree->office;
    rest(protocol);
    for (unsigned i = 0; i < count_deputies(protocol) && better_deputy(protocol); i++) {
        promote(protocol, better_deputy(protocol));
    }
    clv_follower *heir = better_leader(tree);
    if (heir) {
        swap_seats(tree->followers, promote(protocol, heir));
        office->stage = CLV_YIELDING;
        office->content_with = 0;
        office->heir = tree->followers[0].id;
        office->due = after_beats(protocol, APPRENTICESHIP);
    }
    office->appointments++;
    clv_revise_roster(tree);
    clv_list_neighbours(protocol);
}

// A change needs two soundings that agree.
static void judge(clv_protocol *protocol) {
    clv_office *office = &protocol->tree->office;
    if (!better_leader(protocol->tree) && !better_deputy(protocol)) {
        rest(protocol);
    } else if (office->call.confirms) {
        appoint(protocol);
    } else {
        office->stage = CLV_DOUBTING;
        office->due = after_beats(protocol, BEFORE_CONFIRMING);
    }
}

static void go_on(clv_protocol *protocol) {
    clv_office *office = &protocol->tree->office;
    if (office->stage == CLV_SOUNDING) {
        judge(protocol);
    } else if (office->stage == CLV_DOUBTING) {
        call_sounding(protocol, office->call.id);
    } else if (office->stage == CLV_YIELDING) {
        // The handover waits for a calm moment, but not on figures that have grown old.
        office->stage = protocol->now < office->review_at ? CLV_YIELDING : CLV_RESTING;
    } else if (is_worth_sounding(protocol)) {
        call_sounding(protocol, 0);
    } else {
        rest(protocol);
    }
}

void clv_office_beat(clv_protocol *protocol) {
    clv_office *office = &protocol->tree->office;
    const uint64_t digest = circumstances(protocol);
    if (digest != office->circumstances) {
        // A member that came and went calls for nothing new.
        const double review_at = digest == office->content_with ? office->review_at : -INFINITY;
        office->circumstances = digest;
        office->stage = CLV_RESTING;
        office->due = MAX(review_at, after_beats(protocol, SETTLING));
    }
    if (protocol->now >= office->due) {
        go_on(protocol);
    }
    if (office->stage == CLV_SOUNDING) {
        clv_sound(protocol, &office->call);
    }
}
