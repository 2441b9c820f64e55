// The cell tree, as the rest of the protocol sees it. core.h has the part that work sharing uses.
#ifndef CLV_TREE_H
#define CLV_TREE_H

#include "protocol/core.h"
#include "tree.pb-c.h"

// Also resolves the defaults of the node's limits.
bool clv_tree_create(clv_protocol *protocol, const clv_protocol_desc *desc);
void clv_tree_destroy(clv_protocol *protocol);

void clv_tree_tick(clv_protocol *protocol);

// The message has passed clv_check_body(). Parts of it may be taken, and null left in their place.
void clv_tree_receive(clv_protocol *protocol, clv_id from, Clv__Tree *message);

void clv_tree_found(clv_protocol *protocol, clv_id peer);
void clv_tree_become_member(clv_protocol *protocol);

// `peer` has said goodbye, or is in a new life.
void clv_tree_lose(clv_protocol *protocol, clv_id peer);

// Says goodbye, gives up the node's place, and looks for a new one through those that it knew.
void clv_tree_start_anew(clv_protocol *protocol);

// Brings the followers' rosters up to date, and says goodbye.
void clv_tree_leave(clv_protocol *protocol);

// Cells prefer coordinators on mains power.
void clv_tree_note_supply(clv_protocol *protocol, bool on_battery);

bool clv_tree_is_neighbour(const clv_protocol *protocol, clv_id peer);

// A random member of the cell other than its leader, with its contact learned; 0 if there is none.
clv_id clv_tree_any_mate(clv_protocol *protocol);

// Learns the contact of `peer` if the superior's roster names it.
bool clv_tree_learn_from_roster(clv_protocol *protocol, clv_id peer);

#endif
