// How trees find each other: by hailing strays, and whomever the link finds.
#include "protocol/tree/place.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    MAX_STRAYS = 64,
    STRAY_SECONDS = 3600,
    HAILED_AT_ONCE = 4,
    HAIL_SECONDS = 6, // the longest pauses, before jitter
    ROOT_SEEK_SECONDS = 3,
    NEWCOMER_SEEK_SECONDS = 1,
};

static clv_stray *find_stray(const clv_tree *tree, clv_id id) {
    for (unsigned i = 0; i < tree->stray_count; i++) {
        if (tree->strays[i].id == id) {
            return &tree->strays[i];
        }
    }
    return NULL;
}

void clv_forget_stray(clv_tree *tree, clv_id id) {
    clv_stray *stray = find_stray(tree, id);
    if (stray) {
        *stray = tree->strays[--tree->stray_count];
    }
}

// A full list gives up its oldest, unless all of it is as new as this one.
static clv_stray *new_stray(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    if (tree->stray_count == MAX_STRAYS) {
        clv_stray *oldest = tree->strays;
        for (unsigned i = 1; i < MAX_STRAYS; i++) {
            oldest = tree->strays[i].since < oldest->since ? &tree->strays[i] : oldest;
        }
        return oldest->since < protocol->now ? oldest : NULL;
    }
    clv_stray *strays = realloc(tree->strays, (tree->stray_count + 1) * sizeof *strays);
    if (!strays) {
        return NULL;
    }
    tree->strays = strays;
    return &strays[tree->stray_count++];
}

void clv_add_stray(clv_protocol *protocol, const Clv__Contact *contact, double delay) {
    const clv_id id = contact->id;
    clv_peers_learn(protocol, contact);
    if (!clv_peers_find(protocol, id) || clv_peers_has_left(protocol, id)) {
        return;
    }
    clv_stray *stray = find_stray(protocol->tree, id);
    const double due = MIN(stray ? stray->due : INFINITY, protocol->now + delay);
    if (stray || (stray = new_stray(protocol))) {
        *stray = (clv_stray){id, protocol->now, due, CLV_RETRY_SECONDS};
    }
}

// A few at a time, since the first to reply usually makes the rest needless.
void clv_add_strays(clv_protocol *protocol, const Clv__Roster *roster, double delay) {
    const Clv__Contact *named;
    for (size_t i = 0; (named = clv_named_in(roster, i)); i++) {
        const size_t round = i / HAILED_AT_ONCE;
        clv_add_stray(protocol, named, delay + (double)round * CLV_RETRY_SECONDS / 2);
    }
}

// Whether the node can tell which tree it is in.
static bool is_settled(const clv_protocol *protocol) {
    return !clv_superior_is_suspect(protocol) && !clv_is_unproven(protocol->tree);
}

static void send_hail(clv_protocol *protocol, clv_id to, Clv__Hail__Turn turn) {
    Clv__Rank rank = clv_tree_rank(protocol->tree);
    Clv__Hail hail = CLV__HAIL__INIT;
    hail.turn = turn;
    hail.hailer = clv_peers_contact(protocol, protocol->id);
    hail.rank = protocol->tree->member ? &rank : NULL;
    CLV_SEND_TREE(protocol, to, HAIL, hail, &hail, CLV_TRY);
}

void clv_tree_found(clv_protocol *protocol, clv_id peer) {
    clv_tree *tree = protocol->tree;
    if (protocol->node.visitor) {
        tree->entry = tree->entry ? tree->entry : peer;
    } else if (is_settled(protocol) && !clv_tree_is_neighbour(protocol, peer)) {
        send_hail(protocol, peer, CLV__HAIL__TURN__OPENING);
    }
}

// The hailer's tree ranks before this one, whose root must move.
static void move_toward(clv_protocol *protocol, const Clv__Hail *hail) {
    const Clv__Roster *above = protocol->tree->superior.roster;
    if (!above) {
        clv_start_joining(protocol, hail->hailer, CLV__ERRAND__FIND_ROOT);
    } else if (hail->turn != CLV__HAIL__TURN__PASSED) {
        Clv__Hail passed = *hail;
        passed.turn = CLV__HAIL__TURN__PASSED;
        clv_peers_learn(protocol, clv_root_of(above));
        CLV_SEND_TREE(protocol, clv_root_of(above)->id, HAIL, hail, &passed, CLV_INSIST);
    }
    // Only the side that moves remembers, so a short-lived joiner leaves nothing behind.
    if (hail->turn != CLV__HAIL__TURN__PASSED && !find_stray(protocol->tree, hail->hailer->id)) {
        clv_add_stray(protocol, hail->hailer, 2 * CLV_RETRY_SECONDS);
    }
}

void clv_on_hail(clv_protocol *protocol, clv_id from, const Clv__Hail *hail) {
    clv_tree *tree = protocol->tree;
    if (protocol->node.visitor || !is_settled(protocol)) {
        return;
    }
    clv_peers_learn(protocol, hail->hailer);
    if (tree->member && hail->turn == CLV__HAIL__TURN__OPENING) {
        send_hail(protocol, from, CLV__HAIL__TURN__REPLY);
    }
    const Clv__Rank rank = clv_tree_rank(tree);
    if (hail->rank && hail->rank->root == rank.root) {
        clv_forget_stray(tree, hail->hailer->id);
    } else if (clv_ranks_before(hail->rank, tree->member ? &rank : NULL)) {
        move_toward(protocol, hail);
    }
}

static double hail_strays(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    double due = INFINITY;
    for (unsigned i = tree->stray_count; i-- > 0;) {
        clv_stray *stray = &tree->strays[i];
        if (protocol->now > stray->since + STRAY_SECONDS) {
            clv_forget_stray(tree, stray->id);
            continue;
        }
        if (protocol->now >= stray->due) {
            if (!clv_is_joining(tree) && !clv_tree_is_neighbour(protocol, stray->id)) {
                send_hail(protocol, stray->id, CLV__HAIL__TURN__OPENING);
            }
            stray->due = protocol->now + clv_jitter(protocol, stray->pause);
            stray->pause = MIN(2 * stray->pause, HAIL_SECONDS);
        }
        due = MIN(due, stray->due);
    }
    return due;
}

static double seek(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    if (tree->superior.id || tree->entry || (tree->attempt.target && !tree->member)) {
        return INFINITY;
    }
    if (protocol->now >= tree->seek_due) {
        tree->seek_pause = tree->member ? ROOT_SEEK_SECONDS
                                        : MIN(MAX(2 * tree->seek_pause, CLV_RETRY_SECONDS / 4),
                                              NEWCOMER_SEEK_SECONDS);
        tree->seek_due = protocol->now + clv_jitter(protocol, tree->seek_pause);
        protocol->transport.seek(protocol->transport.self);
    }
    return tree->seek_due;
}

double clv_hail_tick(clv_protocol *protocol) {
    return is_settled(protocol) ? fmin(hail_strays(protocol), seek(protocol)) : INFINITY;
}
