// A leader's side of the heartbeat: its followers, and what it tells them.
#include "protocol/tree/place.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { SMALL_TREE = 64 }; // in nodes; a larger one's size spreads only with the regular beats

#define NEWS_SECONDS 0.01 // changes that come faster share a beat
#define LEAST_ROUND_TRIP 1e-5

void clv_revise_roster(clv_tree *tree) {
    tree->serial++;
    tree->has_news = true;
}

clv_follower *clv_find_follower(const clv_tree *tree, clv_id id) {
    for (unsigned i = 0; i < tree->follower_count; i++) {
        if (tree->followers[i].id == id) {
            return &tree->followers[i];
        }
    }
    return NULL;
}

static bool make_room(clv_tree *tree) {
    const size_t count = tree->follower_count + 1;
    clv_follower *followers = realloc(tree->followers, count * sizeof *followers);
    if (!followers) {
        return false;
    }
    tree->followers = followers;
    clv_neighbour *neighbours = realloc(tree->neighbours, (count + 1) * sizeof *neighbours);
    if (neighbours) {
        tree->neighbours = neighbours;
    }
    return neighbours;
}

// After the deputies the members go by id, so the lowest moves up when a deputy is lost.
static unsigned place_in_succession(const clv_protocol *protocol, clv_id id) {
    const clv_tree *tree = protocol->tree;
    unsigned position = MIN(tree->member_count, protocol->node.coordinators - 1);
    while (position < tree->member_count && tree->followers[position].id < id) {
        position++;
    }
    return position;
}

clv_follower *clv_add_follower(clv_protocol *protocol, const Clv__Contact *contact,
                               Clv__Cell **child) {
    clv_tree *tree = protocol->tree;
    const clv_id id = contact->id;
    clv_peers_learn(protocol, contact);
    if (!clv_peers_find(protocol, id) || clv_find_follower(tree, id) || !make_room(tree)) {
        return NULL;
    }
    const unsigned position = child ? tree->follower_count : place_in_succession(protocol, id);
    clv_follower *follower = &tree->followers[position];
    memmove(follower + 1, follower, (tree->follower_count++ - position) * sizeof *follower);
    *follower =
        (clv_follower){.id = id, .heard = protocol->now, .size = 1, .cost = CLV_UNKNOWN_COST};
    if (child) {
        follower->cell = *child;
        *child = NULL;
    } else {
        tree->member_count++;
    }
    clv_revise_roster(tree);
    clv_list_neighbours(protocol);
    return follower;
}

void clv_remove_follower(clv_protocol *protocol, clv_follower *follower) {
    clv_tree *tree = protocol->tree;
    const size_t after = (size_t)(tree->followers + --tree->follower_count - follower);
    tree->member_count -= !follower->cell;
    clv__cell__free_unpacked(follower->cell, NULL);
    memmove(follower, follower + 1, after * sizeof *follower);
    clv_revise_roster(tree);
    clv_list_neighbours(protocol);
}

void clv_give_up_follower(clv_protocol *protocol, clv_follower *follower) {
    clv_add_stray(protocol, clv_peers_contact(protocol, follower->id), CLV_RETRY_SECONDS / 8);
    for (size_t i = 1; follower->cell && i < follower->cell->n_members; i++) {
        clv_add_stray(protocol, follower->cell->members[i], CLV_RETRY_SECONDS);
    }
    clv_remove_follower(protocol, follower);
}

static void dismiss(clv_protocol *protocol, clv_follower *follower) {
    clv_send_parting(protocol, follower->id);
    clv_give_up_follower(protocol, follower);
}

void clv_shed_followers(clv_protocol *protocol, unsigned members, unsigned children) {
    clv_tree *tree = protocol->tree;
    while (tree->member_count > members) {
        dismiss(protocol, &tree->followers[tree->member_count - 1]);
    }
    while (tree->follower_count - tree->member_count > children) {
        dismiss(protocol, &tree->followers[tree->follower_count - 1]);
    }
}

static unsigned tree_size(const clv_tree *tree) {
    return tree->superior.outside + clv_subtree_size(tree);
}

static void send_beats(clv_protocol *protocol, const clv_follower *followers, unsigned count) {
    clv_tree *tree = protocol->tree;
    const unsigned nodes = tree_size(tree);
    clv_roster_draft draft;
    Clv__Roster *roster = NULL;
    for (const clv_follower *follower = followers; follower < followers + count; follower++) {
        Clv__Beat beat = CLV__BEAT__INIT;
        beat.stamp = protocol->now;
        beat.round_trip = (float)follower->round_trip;
        beat.outside = MIN(nodes - follower->size, CLV_MAX_COUNT);
        if (follower->serial != tree->serial) {
            beat.roster = roster = roster ? roster : clv_draft_roster(protocol, &draft);
        }
        if (follower->state == CLV_INHERITED) {
            beat.succession = &tree->succession;
        }
        if (tree->office.stage == CLV_SOUNDING && !follower->cell) {
            beat.sounding = &tree->office.call;
        }
        if (follower->would_hand_over) {
            beat.may_hand_over = true;
            tree->office.stays_until = protocol->now + protocol->timeout;
        }
        CLV_SEND_TREE(protocol, follower->id, BEAT, beat, &beat, CLV_INSIST);
    }
}

double clv_trip_since(const clv_protocol *protocol, double stamp) {
    if (stamp <= protocol->resumed || stamp > protocol->now) {
        return 0;
    }
    return MIN(MAX(protocol->now - stamp, LEAST_ROUND_TRIP), protocol->timeout);
}

// Queues only ever add to a round trip, so the estimate falls at once and rises slowly.
static void time_round_trip(const clv_protocol *protocol, clv_follower *follower, double stamp) {
    const double sample = clv_trip_since(protocol, stamp);
    if (sample == 0) {
        return;
    }
    const double known = follower->round_trip;
    follower->round_trip =
        known == 0 || sample < known ? sample : known + MIN(sample - known, known) / 16;
}

static void take_report(clv_tree *tree, clv_follower *child, Clv__Echo *echo) {
    child->size = echo->size;
    child->room = *echo->room;
    child->room.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&clv__room__descriptor);
    child->arrivals = echo->arrivals;
    child->would_hand_over = echo->would_hand_over;
    if (clv_cell_digest(0, child->cell) != clv_cell_digest(0, echo->cell)) {
        Clv__Cell *old = child->cell;
        child->cell = echo->cell;
        echo->cell = old;
        clv_revise_roster(tree);
    }
}

void clv_on_echo(clv_protocol *protocol, clv_id from, Clv__Echo *echo) {
    clv_follower *follower = clv_find_follower(protocol->tree, from);
    follower = follower ? follower : clv_accept_heir(protocol, echo);
    if (!follower) {
        clv_send_parting(protocol, from);
        return;
    }
    follower->serial = echo->serial;
    follower->drains = echo->drains;
    if (echo->cost && echo->cost->sounding == protocol->tree->office.call.id) {
        follower->cost = (clv_cost){echo->cost->least, echo->cost->usual};
    }
    if (follower->cell && echo->cell) {
        take_report(protocol->tree, follower, echo);
    }
    if (!echo->prompted) {
        return; // only a round trip shows that it lives
    }
    const bool unmeasured = follower->round_trip == 0;
    follower->heard = protocol->now;
    if (follower->state != CLV_ECHOING) {
        follower->state = CLV_ECHOING;
        clv_forget_stray(protocol->tree, from);
    }
    time_round_trip(protocol, follower, echo->stamp);
    if (unmeasured && follower->round_trip > 0) {
        send_beats(protocol, follower, 1);
    }
}

static double evict_silent(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    double due = INFINITY;
    for (unsigned i = tree->follower_count; i-- > 0;) {
        clv_follower *follower = &tree->followers[i];
        const double deadline = follower->heard + protocol->timeout;
        if (protocol->now < deadline) {
            due = MIN(due, deadline);
            continue;
        }
        clv_tell(protocol, CLEAVE_LOG_WARNING, "lost %s, which fell silent",
                 clv_peers_name(protocol, follower->id));
        tree->evictions++;
        dismiss(protocol, follower);
    }
    return due;
}

static double next_beats(const clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    return tree->beaten + MIN(clv_interval(protocol), tree->has_news ? NEWS_SECONDS : INFINITY);
}

double clv_lead_tick(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    const double due = evict_silent(protocol);
    if (!tree->follower_count) {
        return INFINITY;
    }
    const unsigned nodes = tree_size(tree);
    tree->has_news |= nodes != tree->told_nodes && nodes <= SMALL_TREE;
    if (protocol->now >= next_beats(protocol)) {
        clv_office_beat(protocol);
        if (!tree->superior.id && clv_hand_over(protocol)) { // any other awaits its parent's word
            return INFINITY;
        }
        send_beats(protocol, tree->followers, tree->follower_count);
        tree->beaten = protocol->now;
        tree->has_news = false;
        tree->told_nodes = nodes;
    }
    return fmin(due, next_beats(protocol));
}
