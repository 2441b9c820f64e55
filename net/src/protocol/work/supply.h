// Where there is work. Each node tells each neighbour in the tree of the longest backlog on its own
// side of their link, so that an ask can follow those figures to any node.
#ifndef CLV_SUPPLY_H
#define CLV_SUPPLY_H

#include "protocol/work/state.h"

// A backlog runs down by itself, so it is kept as the time when it ends.
typedef struct clv_supplier {
    clv_entry entry;
    clv_neighbour place;
    double until, heard_at;
    double asked_at; // since when it has owed an answer, or 0
    double told_until, told_at, met_at;
    bool is_owed; // it has sent an ask, and holds back the next until it hears how things stand
    bool is_listed;
} clv_supplier;

// Follows the tree's changes.
void clv_supply_refresh(clv_protocol *protocol);

void clv_supply_receive(clv_protocol *protocol, clv_id from, const Clv__Supply *supply);

double clv_supplier_backlog(const clv_protocol *protocol, const clv_supplier *supplier);

// What this node itself could lend.
double clv_supply_here(const clv_protocol *protocol);

// Tells the neighbours whose picture is out of date.
void clv_supply_tell(clv_protocol *protocol);

#endif
