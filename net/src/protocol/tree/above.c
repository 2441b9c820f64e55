// The nodes above this one.
#include "protocol/tree/place.h"
#include <sys/param.h>

_Static_assert(CLV_MAX_OVERSEERS >=
                   2 * CLEAVE_MAX_CELL_SIZE + CLV_NAMED_COORDINATORS * CLV_MAX_DEPTH,
               "its own cell, the parent, and the rest");

clv_id clv_tree_way_up(clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    if (!tree->superior.id) {
        return tree->member ? protocol->id : tree->entry;
    }
    const Clv__Contact *root = clv_root_of(tree->superior.roster);
    clv_peers_learn(protocol, root);
    return root->id;
}

void clv_tree_doubt_way_up(clv_protocol *protocol) {
    if (protocol->node.visitor) {
        protocol->tree->entry = 0;
        protocol->tree->due = protocol->now;
        clv_wake_by(protocol, protocol->now);
    }
}

static unsigned add_named(clv_protocol *protocol, Clv__Contact *const *members, size_t wanted,
                          clv_id *overseers, unsigned count) {
    for (size_t i = 0; i < wanted; i++) {
        if (clv_position_of(overseers, count, members[i]->id) == count) {
            clv_peers_learn(protocol, members[i]);
            overseers[count++] = members[i]->id;
        }
    }
    return count;
}

unsigned clv_tree_overseers(clv_protocol *protocol, clv_id overseers[CLV_MAX_OVERSEERS]) {
    const clv_tree *tree = protocol->tree;
    unsigned count = 0;
    if (tree->member && tree->leads) {
        overseers[count++] = protocol->id;
        for (; count < MIN(protocol->node.coordinators, tree->member_count + 1); count++) {
            overseers[count] = tree->followers[count - 1].id;
        }
    }
    if (!tree->superior.id) {
        return count;
    }
    const Clv__Roster *roster = tree->superior.roster;
    count = add_named(protocol, roster->members,
                      MIN(roster->n_members, roster->limits->coordinators), overseers, count);
    for (size_t i = 0; i < roster->n_ancestors; i++) {
        const Clv__Cell *cell = roster->ancestors[i];
        count = add_named(protocol, cell->members, MIN(cell->n_members, CLV_NAMED_COORDINATORS),
                          overseers, count);
    }
    return count;
}

uint64_t clv_tree_overseers_serial(const clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    const uint64_t own = clv_digest(clv_digest(tree->neighbour_serial, tree->member), tree->serial);
    return tree->superior.id ? clv_digest(own, tree->superior.roster->serial) : own;
}
