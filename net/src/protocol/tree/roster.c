// Writing and reading the descriptions of cells.
#include "protocol/tree/place.h"

#include <sys/param.h>

static void list_members(clv_protocol *protocol, Clv__Contact **contacts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const clv_id id = i ? protocol->tree->followers[i - 1].id : protocol->id;
        contacts[i] = clv_peers_contact(protocol, id);
    }
}

Clv__Cell *clv_draft_cell(clv_protocol *protocol, clv_cell_draft *draft) {
    Clv__Cell *cell = &draft->cell;
    clv__cell__init(cell);
    cell->id = protocol->tree->cell;
    cell->members = draft->members;
    cell->n_members = MIN(protocol->tree->member_count + 1, CLV_MAX_NAMED);
    list_members(protocol, cell->members, cell->n_members);
    return cell;
}

static Clv__Cell cell_of(const Clv__Roster *roster) {
    Clv__Cell cell = CLV__CELL__INIT;
    cell.id = roster->cell;
    cell.members = roster->members;
    cell.n_members =
        MIN(roster->n_members, roster->n_ancestors ? CLV_MAX_NAMED : CLV_MAX_NAMED_AT_ROOT);
    return cell;
}

Clv__Roster *clv_draft_roster(clv_protocol *protocol, clv_roster_draft *draft) {
    const clv_tree *tree = protocol->tree;
    const Clv__Roster *above = tree->superior.roster;
    if (!tree->leads) {
        return tree->superior.roster;
    }
    clv__limits__init(&draft->limits);
    draft->limits.cell_size = protocol->node.cell_size;
    draft->limits.coordinators = protocol->node.coordinators;
    draft->limits.children = protocol->node.children;
    draft->limits.loss_seconds = protocol->node.loss_seconds;
    draft->rank = clv_tree_rank(tree);

    Clv__Roster *roster = &draft->roster;
    clv__roster__init(roster);
    roster->cell = tree->cell;
    roster->serial = tree->serial;
    roster->limits = &draft->limits;
    roster->rank = &draft->rank;
    roster->members = draft->members;
    roster->n_members = tree->member_count + 1;
    list_members(protocol, roster->members, roster->n_members);
    roster->children = draft->children;
    for (unsigned i = tree->member_count; i < tree->follower_count; i++) {
        roster->children[roster->n_children++] = tree->followers[i].cell;
    }
    roster->ancestors = draft->ancestors;
    if (above) {
        draft->parent = cell_of(above);
        roster->ancestors[roster->n_ancestors++] = &draft->parent;
        for (size_t i = 0; i < above->n_ancestors; i++) {
            roster->ancestors[roster->n_ancestors++] = above->ancestors[i];
        }
    }
    return roster;
}

uint64_t clv_cell_digest(uint64_t digest, const Clv__Cell *cell) {
    digest = clv_digest(digest, cell->id);
    for (size_t i = 0; i < cell->n_members; i++) {
        digest = clv_digest(digest, cell->members[i]->id);
    }
    return digest;
}

uint64_t clv_line_digest(const Clv__Roster *roster, size_t members) {
    const Clv__Cell own = cell_of(roster);
    uint64_t digest = clv_digest(roster->rank->root, roster->rank->depth);
    for (size_t i = 0; i <= roster->n_ancestors; i++) {
        Clv__Cell cell = i ? *roster->ancestors[i - 1] : own;
        cell.n_members = MIN(cell.n_members, members);
        digest = clv_cell_digest(digest, &cell);
    }
    return digest;
}

Clv__Contact *clv_root_of(const Clv__Roster *roster) {
    return roster->n_ancestors ? roster->ancestors[roster->n_ancestors - 1]->members[0]
                               : roster->members[0];
}

size_t clv_seat_of(const Clv__Roster *roster, clv_id id) {
    size_t seat = 0;
    while (seat < roster->n_members && roster->members[seat]->id != id) {
        seat++;
    }
    return seat;
}

bool clv_is_in_line(const Clv__Roster *roster, clv_id id) {
    bool found = roster->members[0]->id == id;
    for (size_t i = 0; i < roster->n_ancestors; i++) {
        found |= roster->ancestors[i]->members[0]->id == id;
    }
    return found;
}

// Counts `*position` down past the cell's members, unless it is among them.
static const Clv__Contact *named_in_cell(const Clv__Cell *cell, size_t *position) {
    if (*position < cell->n_members) {
        return cell->members[*position];
    }
    *position -= cell->n_members;
    return NULL;
}

const Clv__Contact *clv_named_in(const Clv__Roster *roster, size_t position) {
    const Clv__Contact *named = NULL;
    for (size_t i = roster->n_ancestors; i-- > 0 && !named;) {
        named = named_in_cell(roster->ancestors[i], &position);
    }
    const Clv__Cell own = {.members = roster->members, .n_members = roster->n_members};
    named = named ? named : named_in_cell(&own, &position);
    for (size_t i = 0; i < roster->n_children && !named; i++) {
        named = named_in_cell(roster->children[i], &position);
    }
    return named;
}
