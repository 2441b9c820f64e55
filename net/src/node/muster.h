// The calls about offers and profiles that wait for the node's thread, under the board's lock.
#ifndef CLV_MUSTER_H
#define CLV_MUSTER_H

#include "protocol/protocol.h"
#include <sys/queue.h>

typedef SLIST_HEAD(, clv_muster) clv_musters;

// Returns whether it has done anything, after which the protocol needs a tick.
bool clv_musters_serve(clv_musters *musters, clv_protocol *protocol);

#endif
