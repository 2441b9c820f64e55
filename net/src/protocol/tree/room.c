// Where a subtree has seats for nodes and slots for cells, less those that joiners are on their way
// to. Counting too few of these costs a joiner a second try; too many would found a needless cell.
#include "protocol/tree/place.h"

#include <sys/param.h>

enum { RESERVED_SECONDS = 1 };

static uint32_t reservations(const clv_protocol *protocol, const clv_follower *child) {
    const uint32_t count = child->sent - child->arrivals;
    const double expiry = child->last_sent + RESERVED_SECONDS;
    return count <= CLV_MAX_COUNT && protocol->now < expiry ? count : 0;
}

bool clv_reserve(const clv_protocol *protocol, clv_follower *child) {
    const uint32_t ahead = reservations(protocol, child);
    child->sent = child->arrivals + ahead + 1;
    child->last_sent = protocol->now;
    return ahead < child->room.all_seats;
}

// What is left once the joiners have filled the seats, and then founded cells and filled those.
static Clv__Room room_after(Clv__Room room, uint32_t joiners, uint32_t cell_size) {
    if (joiners > room.all_seats) {
        joiners -= room.all_seats;
        const uint32_t cells = MIN(room.slots, howmany(joiners, cell_size));
        room.slots -= cells;
        room.seats = room.all_seats = MAX(cells * cell_size, joiners) - joiners;
        room.seat_depth = room.slot_depth;
    } else if (joiners >= room.seats) {
        room.seats = room.all_seats -= joiners;
        room.seat_depth++;
    } else {
        room.seats -= joiners;
        room.all_seats -= joiners;
    }
    return room;
}

static Clv__Room room_of_cell(const clv_protocol *protocol, unsigned depth, unsigned members,
                              unsigned children) {
    Clv__Room room = CLV__ROOM__INIT;
    room.seats = room.all_seats = protocol->node.cell_size - members;
    room.slots = depth < CLV_MAX_DEPTH ? protocol->node.children - children : 0;
    room.slot_depth = room.slots > 0;
    return room;
}

Clv__Room clv_room_of_new_cell(const clv_protocol *protocol) {
    return room_of_cell(protocol, clv_tree_depth(protocol->tree) + 1, 1, 0);
}

// Ties go to the eldest child, so that one cell fills before the next.
static void add_child(clv_vacancies *vacancies, clv_follower *child, const Clv__Room *below) {
    Clv__Room *room = &vacancies->room;
    const uint32_t seat_depth = MIN(below->seat_depth + 1, CLV_MAX_DEPTH);
    if (below->seats && (!room->seats || seat_depth < room->seat_depth)) {
        room->seat_depth = seat_depth;
        room->seats = 0;
        vacancies->to_seat = child;
    }
    if (seat_depth == room->seat_depth) {
        room->seats = MIN(room->seats + below->seats, CLV_MAX_COUNT);
    }
    room->all_seats = MIN(room->all_seats + below->all_seats, CLV_MAX_COUNT);

    const uint32_t slot_depth = below->slot_depth + 1;
    if (!below->slot_depth || slot_depth > CLV_MAX_DEPTH) {
        return;
    }
    if (!room->slot_depth || slot_depth < room->slot_depth) {
        room->slot_depth = slot_depth;
        room->slots = 0;
    }
    if (slot_depth == room->slot_depth) {
        vacancies->to_slot = room->slots ? vacancies->to_slot : child;
        room->slots = MIN(room->slots + below->slots, CLV_MAX_COUNT);
    }
}

clv_vacancies clv_find_vacancies(const clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    clv_vacancies vacancies = {
        .room = room_of_cell(protocol, clv_tree_depth(tree), tree->member_count + 1,
                             tree->follower_count - tree->member_count),
    };
    for (unsigned i = tree->member_count; i < tree->follower_count; i++) {
        clv_follower *child = &tree->followers[i];
        if (!clv_is_overdue(protocol, child->heard)) {
            const Clv__Room below =
                room_after(child->room, reservations(protocol, child), protocol->node.cell_size);
            add_child(&vacancies, child, &below);
        }
    }
    return vacancies;
}
