// Asks, on their way from a node that is about to run dry to one with work to spare.
#ifndef CLV_BROKER_H
#define CLV_BROKER_H

#include "protocol/work/state.h"

enum { CLV_MOST_REFUSALS = 16 }; // in an ask

const char *clv_broker_receive(clv_protocol *protocol, clv_id from, const Clv__Ask *ask);

// Serves the ask here, or passes it on. If neither can be done now it is parked, in place of any
// earlier one of that asker, and the result is false.
bool clv_broker_place(clv_protocol *protocol, clv_id from, const Clv__Ask *ask);

// The asker has found work, or has gone.
void clv_broker_withdraw(clv_protocol *protocol, clv_id asker);

// Tries the parked asks again.
void clv_broker_tick(clv_protocol *protocol);

void clv_broker_clear(clv_protocol *protocol);

// route.c: true once the ask is out of this node's hands.
bool clv_route(clv_protocol *protocol, clv_id from, Clv__Ask *ask);
void clv_ask_forward(clv_protocol *protocol, clv_id to, Clv__Ask *ask);
bool clv_ask_was_refused(const Clv__Ask *ask, clv_id by);

// hunger.c: asks for work when this node is about to run dry.
void clv_hunger_tick(clv_protocol *protocol);

// Asks an origin that has recruited this node, if it is about to run dry.
void clv_hunger_answer(clv_protocol *protocol, clv_id origin);

#endif
