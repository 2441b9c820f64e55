// The store, as the rest of the protocol sees it. call.h has what its users see.
#ifndef CLV_STORE_H
#define CLV_STORE_H

#include "protocol/core.h"

bool clv_store_create(clv_protocol *protocol, const clv_protocol_desc *desc);
void clv_store_destroy(clv_protocol *protocol);

void clv_store_tick(clv_protocol *protocol);

// Returns null, or what is wrong with the message.
const char *clv_store_receive(clv_protocol *protocol, clv_id from, const Clv__Store *message);

// The connection to `peer` broke.
void clv_store_lose(clv_protocol *protocol, clv_id peer);

void clv_store_leave(clv_protocol *protocol);
void clv_store_done(clv_protocol *protocol, clv_deed *deed);

#endif
