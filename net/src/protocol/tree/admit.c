// What a node does with a request to join: send it up to the root, send it down, or admit it.
#include "protocol/tree/place.h"

// Without `to`, the joiner starts over shortly.
static void redirect(clv_protocol *protocol, clv_id joiner, Clv__Contact *to, Clv__Errand errand) {
    Clv__Redirect message = CLV__REDIRECT__INIT;
    message.to = to;
    message.errand = errand;
    CLV_SEND_TREE(protocol, joiner, REDIRECT, redirect, &message, CLV_TRY);
}

static void put_off(clv_protocol *protocol, clv_id joiner) {
    redirect(protocol, joiner, NULL, CLV__ERRAND__FIND_ROOT);
}

static void refuse(clv_protocol *protocol, clv_id joiner) {
    Clv__Redirect message = CLV__REDIRECT__INIT;
    message.refused = true;
    CLV_SEND_TREE(protocol, joiner, REDIRECT, redirect, &message, CLV_TRY);
}

static bool is_lone(const Clv__Join *join) {
    return !join->rank || join->rank->lone;
}

// The next beat tells it.
static void admit(clv_protocol *protocol, Clv__Join *join, bool as_child) {
    clv_follower *follower =
        clv_add_follower(protocol, join->cell->members[0], as_child ? &join->cell : NULL);
    if (!follower) {
        return;
    }
    follower->state = CLV_ADMITTED;
    if (as_child && is_lone(join)) {
        follower->room = clv_room_of_new_cell(protocol);
    }
    clv_tell(protocol, CLEAVE_LOG_INFO, "%s joined%s", clv_peers_name(protocol, follower->id),
             as_child ? ", leading a cell below this one" : "");
}

static void place(clv_protocol *protocol, clv_id joiner, Clv__Join *join) {
    const clv_vacancies vacancies = clv_find_vacancies(protocol);
    const bool seated = is_lone(join) && vacancies.room.seats;
    if (!seated && (!vacancies.room.slots || join->errand == CLV__ERRAND__TAKE_SEAT)) {
        put_off(protocol, joiner);
        return;
    }
    clv_follower *child = seated ? vacancies.to_seat : vacancies.to_slot;
    if (!child) {
        admit(protocol, join, !seated);
        return;
    }
    const bool has_seat = is_lone(join) && clv_reserve(protocol, child);
    redirect(protocol, joiner, clv_peers_contact(protocol, child->id),
             has_seat ? CLV__ERRAND__TAKE_SEAT : CLV__ERRAND__TAKE_SLOT);
}

// Frees the joiner's own old place, or that of the leader whom it succeeds.
static void clear_place(clv_protocol *protocol, clv_id joiner, const Clv__Succession *succession) {
    clv_tree *tree = protocol->tree;
    for (unsigned i = tree->follower_count; i-- > 0;) {
        clv_follower *follower = &tree->followers[i];
        const bool succeeded =
            succession && follower->cell && follower->cell->id == succession->formerly;
        if (follower->id == joiner || (succeeded && succession->vacated)) {
            clv_remove_follower(protocol, follower);
        } else if (succeeded && (follower->state == CLV_INHERITED ||
                                 clv_is_overdue(protocol, follower->heard))) {
            clv_give_up_follower(protocol, follower);
        }
    }
}

void clv_on_join(clv_protocol *protocol, clv_id from, Clv__Join *join) {
    clv_tree *tree = protocol->tree;
    const Clv__Roster *above = tree->superior.roster;
    const bool descends = join->errand != CLV__ERRAND__FIND_ROOT;
    tree->arrivals += descends && is_lone(join);
    clv_peers_learn(protocol, join->cell->members[0]);

    // Its own admission may be on the way.
    const bool moving = tree->attempt.target && !tree->follower_count;
    const Clv__Rank rank = clv_tree_rank(tree);
    if (!(moving && descends) && (!tree->member || !clv_ranks_before(&rank, join->rank))) {
        refuse(protocol, from);
    } else if (moving || (above && clv_is_in_line(above, from))) {
        put_off(protocol, from);
    } else if (above && !(descends && tree->leads)) {
        redirect(protocol, from, clv_root_of(above), CLV__ERRAND__FIND_ROOT);
    } else {
        clear_place(protocol, from, join->succession);
        place(protocol, from, join);
    }
}
