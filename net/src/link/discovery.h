// Finds the group's trees on the local networks, with UDP probes that only members can make or
// answer.
#ifndef CLV_DISCOVERY_H
#define CLV_DISCOVERY_H

#include "link/tls.h"

typedef struct clv_discovery clv_discovery;

// A member of a tree other than this node's listens at `endpoint`. The first of its tree to answer
// a probe is reported.
typedef void clv_sighted(void *self, const clv_endpoint *endpoint);

// Answers probes if `answers`, and can send them if it has `sighted`. Null and errno on failure.
clv_discovery *clv_discovery_create(clv_tls *tls, bool answers, clv_sighted *sighted, void *self);

// Null is ignored.
void clv_discovery_destroy(clv_discovery *discovery);

void clv_discovery_probe(clv_discovery *discovery);

#endif
