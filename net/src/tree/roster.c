// Writing and reading the descriptions of cells.
#include "tree/place.h"

#include <sys/param.h>

static size_t named_count(size_t members, unsigned coordinators) {
    return MIN(members, MIN(coordinators, CLV_MAX_NAMED));
}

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
    cell->coordinators = draft->coordinators;
    cell->n_coordinators =
        named_count(protocol->tree->member_count + 1, protocol->node.coordinators);
    list_members(protocol, cell->coordinators, cell->n_coordinators);
    return cell;
}

Clv__Cell clv_cell_of(const Clv__Roster *roster) {
    Clv__Cell cell = CLV__CELL__INIT;
    cell.id = roster->cell;
    cell.coordinators = roster->members;
    cell.n_coordinators = named_count(roster->n_members, roster->limits->coordinators);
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
        draft->parent = clv_cell_of(above);
        roster->ancestors[roster->n_ancestors++] = &draft->parent;
        for (size_t i = 0; i < above->n_ancestors; i++) {
            roster->ancestors[roster->n_ancestors++] = above->ancestors[i];
        }
    }
    return roster;
}

uint64_t clv_cell_digest(uint64_t digest, const Clv__Cell *cell) {
    digest = clv_digest(digest, cell->id);
    for (size_t i = 0; i < cell->n_coordinators; i++) {
        digest = clv_digest(digest, cell->coordinators[i]->id);
    }
    return digest;
}

uint64_t clv_line_digest(const Clv__Roster *roster) {
    const Clv__Cell cell = clv_cell_of(roster);
    uint64_t digest = clv_cell_digest(clv_digest(roster->rank->root, roster->rank->depth), &cell);
    for (size_t i = 0; i < roster->n_ancestors; i++) {
        digest = clv_cell_digest(digest, roster->ancestors[i]);
    }
    return digest;
}

Clv__Contact *clv_root_of(const Clv__Roster *roster) {
    return roster->n_ancestors ? roster->ancestors[roster->n_ancestors - 1]->coordinators[0]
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
        found |= roster->ancestors[i]->coordinators[0]->id == id;
    }
    return found;
}

// Counts `*position` down past the cells' coordinators, unless it is among them.
static const Clv__Contact *named_among(Clv__Cell *const *cells, size_t count, size_t *position) {
    for (size_t i = 0; i < count; i++) {
        if (*position < cells[i]->n_coordinators) {
            return cells[i]->coordinators[*position];
        }
        *position -= cells[i]->n_coordinators;
    }
    return NULL;
}

const Clv__Contact *clv_named_in(const Clv__Roster *roster, size_t position) {
    const Clv__Contact *named = named_among(roster->ancestors, roster->n_ancestors, &position);
    if (named) {
        return named;
    }
    if (position < roster->n_members) {
        return roster->members[position];
    }
    position -= roster->n_members;
    return named_among(roster->children, roster->n_children, &position);
}
