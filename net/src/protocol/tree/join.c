// How a root enters another tree: a new node, an orphaned cell and a parted half alike.
#include "protocol/tree/place.h"

#include <math.h>
#include <sys/param.h>

enum { MAX_TRIES = 3, MAX_HOPS = 2 * CLV_MAX_DEPTH, MAX_WAITS = 10, WAIT_DOUBLINGS = 4 };

Clv__Rank clv_tree_rank(const clv_tree *tree) {
    const Clv__Rank *above = tree->superior.id ? tree->superior.roster->rank : NULL;
    Clv__Rank rank = CLV__RANK__INIT;
    rank.lone = !above && !tree->follower_count;
    rank.depth = above ? above->depth : tree->broke_off_at;
    rank.root = above ? above->root : tree->cell;
    return rank;
}

bool clv_ranks_before(const Clv__Rank *first, const Clv__Rank *second) {
    if (!first || !second) {
        return first;
    }
    if (first->lone != second->lone) {
        return second->lone;
    }
    return first->depth != second->depth ? first->depth < second->depth
                                         : first->root < second->root;
}

bool clv_is_unproven(const clv_tree *tree) {
    bool unproven = tree->follower_count;
    for (unsigned i = 0; i < tree->follower_count; i++) {
        unproven &= tree->followers[i].state == CLV_INHERITED;
    }
    return unproven;
}

bool clv_is_joining(const clv_tree *tree) {
    return tree->attempt.target && tree->attempt.tries <= 1;
}

void clv_start_joining(clv_protocol *protocol, const Clv__Contact *entry, Clv__Errand errand) {
    clv_attempt *attempt = &protocol->tree->attempt;
    if (entry->id != protocol->id && !clv_is_joining(protocol->tree)) {
        clv_peers_learn(protocol, entry);
        *attempt = (clv_attempt){
            .target = entry->id, .entry = entry->id, .errand = errand, .due = protocol->now};
    }
}

void clv_on_redirect(clv_protocol *protocol, clv_id from, const Clv__Redirect *redirect) {
    clv_attempt *attempt = &protocol->tree->attempt;
    if (from != attempt->target || !attempt->tries) {
        return;
    }
    attempt->tries = 0;
    if (redirect->refused || attempt->hops == MAX_HOPS || attempt->waits == MAX_WAITS) {
        attempt->target = 0;
    } else if (redirect->to && redirect->to->id != protocol->id) {
        clv_peers_learn(protocol, redirect->to);
        attempt->hops++;
        attempt->target = redirect->to->id;
        attempt->errand = redirect->errand;
        attempt->due = protocol->now;
        if (redirect->errand == CLV__ERRAND__FIND_ROOT) {
            attempt->entry = attempt->target;
        }
    } else {
        const int doublings = (int)MIN(attempt->waits, WAIT_DOUBLINGS) - WAIT_DOUBLINGS;
        attempt->waits++;
        attempt->hops = 0;
        attempt->target = attempt->entry;
        attempt->errand = CLV__ERRAND__FIND_ROOT;
        attempt->due = protocol->now + clv_jitter(protocol, ldexp(CLV_RETRY_SECONDS, doublings));
    }
}

static void send_join(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    clv_attempt *attempt = &tree->attempt;
    clv_cell_draft draft;
    Clv__Rank rank = clv_tree_rank(tree);
    // A successor that is left alone has no claim to its cell's slot.
    if (rank.lone && !attempt->hops) {
        attempt->errand = CLV__ERRAND__FIND_ROOT;
    }
    Clv__Join join = CLV__JOIN__INIT;
    join.errand = attempt->errand;
    join.cell = clv_draft_cell(protocol, &draft);
    join.rank = tree->member ? &rank : NULL;
    join.succession = tree->succession.formerly ? &tree->succession : NULL;
    CLV_SEND_TREE(protocol, attempt->target, JOIN, join, &join, CLV_INSIST);
    tree->arrivals = 0;
    attempt->tries++;
    attempt->sent = protocol->now;
    attempt->due = protocol->now + 2 * CLV_RETRY_SECONDS;
}

double clv_join_tick(clv_protocol *protocol) {
    clv_attempt *attempt = &protocol->tree->attempt;
    if (!attempt->target || clv_is_unproven(protocol->tree)) {
        return INFINITY;
    }
    if (protocol->now >= attempt->due) {
        if (attempt->tries == MAX_TRIES) {
            attempt->target = 0;
            return INFINITY;
        }
        send_join(protocol);
    }
    return attempt->due;
}
