// Ways to peers that cannot be dialled. All of it runs on sends and receipts, without timers.
#ifndef CLV_RELAY_H
#define CLV_RELAY_H

#include "protocol/wire.h"

// The link could not connect.
void clv_relay_unreachable(clv_protocol *protocol, clv_id id);

// To a peer that has a detour.
void clv_relay_send(clv_protocol *protocol, clv_peer *peer, Clv__Envelope *envelope);

// Takes note of the way that a frame from `peer` came, and answers a probe.
void clv_relay_hear(clv_protocol *protocol, clv_peer *peer, const Clv__Envelope *envelope);

void clv_relay_on_lookup(clv_protocol *protocol, const Clv__Envelope *envelope);

// Gives up a lookup that is overdue.
void clv_relay_expire(clv_protocol *protocol, clv_peer *peer);

void clv_relay_forget(clv_protocol *protocol, clv_peer *peer);

#endif
