// Resolves a host's name on a thread of its own, so that a slow name server delays no heartbeat.
#ifndef CLV_LOOKUP_H
#define CLV_LOOKUP_H

#include "link/address.h"

struct event_base;
typedef struct clv_lookup clv_lookup;

// Called from an event, after the lookup has destroyed itself. `failure` is null on success.
typedef void clv_looked_up(void *self, const clv_endpoints *endpoints, const char *failure);

// The thread blocks the signals that the caller does. Null if the system refuses it.
clv_lookup *clv_lookup_start(struct event_base *base, const clv_address *address,
                             clv_looked_up *done, void *self);

// Waits for the resolver, which cannot be interrupted, and calls nobody. Null is ignored.
void clv_lookup_cancel(clv_lookup *lookup);

#endif
