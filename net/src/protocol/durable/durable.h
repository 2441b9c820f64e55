// Durable tasks, as the rest of the protocol and its driver see them.
#ifndef CLV_DURABLE_H
#define CLV_DURABLE_H

#include "durable.pb-c.h"
#include "protocol/core.h"

bool clv_durable_create(clv_protocol *protocol);

// Comes before the store and work sharing are destroyed.
void clv_durable_destroy(clv_protocol *protocol);

// Follows the store's.
void clv_durable_tick(clv_protocol *protocol);

void clv_durable_receive(clv_protocol *protocol, clv_id from, const Clv__Durable *message);

// `peer` has left, or its connection broke.
void clv_durable_lose(clv_protocol *protocol, clv_id peer);

// As clv_protocol_offer(), for a task that starts with all its indices lent.
void clv_durable_offer(clv_protocol *protocol, void *task, const Clv__Job *job, uint64_t id);

// Starts to delete all that is stored under `id`. False if memory runs out.
bool clv_durable_forget(clv_protocol *protocol, uint64_t id);
bool clv_durable_is_forgetting(const clv_protocol *protocol, uint64_t id);

#endif
