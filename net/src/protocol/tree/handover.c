// A leader and its first deputy change seats. The cell keeps its id and its place in the tree.
#include "protocol/tree/place.h"

bool clv_would_hand_over(const clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    const clv_office *office = &tree->office;
    bool would = office->stage == CLV_YIELDING && protocol->now >= office->due &&
                 protocol->now >= office->stays_until && !tree->attempt.target &&
                 tree->member_count && tree->followers[0].id == office->heir;
    for (unsigned i = 0; would && i < tree->follower_count; i++) {
        const clv_follower *follower = &tree->followers[i];
        would = follower->state == CLV_ECHOING && follower->serial == tree->serial &&
                !clv_is_overdue(protocol, follower->heard);
    }
    return would;
}

static void send_handover(clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    uint32_t sizes[CLEAVE_MAX_CHILDREN];
    Clv__Handover handover = CLV__HANDOVER__INIT;
    handover.serial = tree->serial;
    handover.above = tree->superior.roster;
    handover.outside = tree->superior.outside;
    handover.sizes = sizes;
    for (unsigned i = tree->member_count; i < tree->follower_count; i++) {
        sizes[handover.n_sizes++] = tree->followers[i].size;
    }
    CLV_SEND_TREE(protocol, tree->office.heir, HANDOVER, handover, &handover, CLV_INSIST);
}

static void swap_first_two(Clv__Roster *roster) {
    Clv__Contact *first = roster->members[0];
    roster->members[0] = roster->members[1];
    roster->members[1] = first;
}

// It follows the heir from now on, and so is the first to take over if that stays silent.
bool clv_hand_over(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    clv_roster_draft draft;
    Clv__Roster *roster = clv_would_hand_over(protocol)
                              ? clv_message_copy(&clv_draft_roster(protocol, &draft)->base)
                              : NULL;
    if (!roster) {
        return false;
    }
    clv_tell(protocol, CLEAVE_LOG_INFO, "handing the cell over to %s",
             clv_peers_name(protocol, tree->office.heir));
    send_handover(protocol);
    swap_first_two(roster);
    roster->serial = 0;
    clv__roster__free_unpacked(tree->superior.roster, NULL);
    tree->superior = (clv_superior){.id = tree->office.heir,
                                    .roster = roster,
                                    .heard = protocol->now,
                                    .nudged = protocol->now,
                                    .round_trip = tree->followers[0].round_trip,
                                    .outside = tree->superior.outside + clv_subtree_size(tree) - 1};
    tree->leads = false;
    while (tree->follower_count) {
        clv_remove_follower(protocol, &tree->followers[tree->follower_count - 1]);
    }
    tree->office.stage = CLV_RESTING;
    tree->office.circumstances = 0;
    tree->office.hushed_until = protocol->now + protocol->timeout;
    tree->office.handovers++;
    return true;
}

static bool is_heir(const clv_protocol *protocol, clv_id from, const Clv__Handover *handover) {
    const clv_tree *tree = protocol->tree;
    const Clv__Roster *roster = tree->superior.roster;
    return from == tree->superior.id && !tree->superior.left && !tree->leads &&
           clv_seat_of(roster, protocol->id) == 1 && handover->serial == roster->serial &&
           handover->n_sizes == roster->n_children &&
           !(handover->above && clv_is_in_line(handover->above, protocol->id));
}

void clv_on_handover(clv_protocol *protocol, clv_id from, Clv__Handover *handover) {
    if (!is_heir(protocol, from, handover)) {
        return;
    }
    clv_tree *tree = protocol->tree;
    Clv__Roster *roster = tree->superior.roster;
    clv_tell(protocol, CLEAVE_LOG_INFO, "leading the cell in place of %s",
             clv_peers_name(protocol, from));
    tree->superior = (clv_superior){0};
    if (handover->above) {
        clv_peers_learn(protocol, handover->above->members[0]);
        tree->superior = (clv_superior){.id = handover->above->members[0]->id,
                                        .roster = handover->above,
                                        .heard = protocol->now,
                                        .nudged = protocol->now,
                                        .outside = handover->outside,
                                        .knows_as = from};
        handover->above = NULL;
    }
    tree->leads = true;
    tree->cell = tree->succession.formerly = roster->cell;
    tree->succession.vacated = true;
    tree->broke_off_at = roster->rank->depth;
    tree->arrivals = 0;
    swap_first_two(roster);
    clv_inherit(protocol, roster, handover->sizes);
    clv_list_neighbours(protocol);
    clv__roster__free_unpacked(roster, NULL);
}

clv_follower *clv_accept_heir(clv_protocol *protocol, const Clv__Echo *echo) {
    clv_follower *child = clv_find_follower(protocol->tree, echo->succeeds);
    if (!child || !child->cell || !echo->cell || child->cell->id != echo->cell->id) {
        return NULL;
    }
    clv_peers_learn(protocol, echo->cell->members[0]);
    *child = (clv_follower){.id = echo->cell->members[0]->id,
                            .state = CLV_ADMITTED,
                            .heard = protocol->now,
                            .cell = child->cell};
    clv_revise_roster(protocol->tree);
    clv_list_neighbours(protocol);
    return child;
}
