// Reaches a node at whichever of its addresses answers first.
#ifndef CLV_DIAL_H
#define CLV_DIAL_H

#include "link/stream.h"

typedef struct clv_dial clv_dial;

// Exactly one of the two is called, from an event, after the dial has destroyed itself.
typedef struct clv_caller {
    void (*reached)(void *self, clv_stream *stream, const Clv__Greeting *greeting);
    void (*failed)(void *self, const clv_fault *fault);
    void *self;
} clv_caller;

// Any node will do if `expected` is 0. Null if memory runs out.
clv_dial *clv_dial_start(clv_tls *tls, const clv_endpoints *endpoints, clv_id expected,
                         clv_caller caller);

// Calls nobody. Null is ignored.
void clv_dial_cancel(clv_dial *dial);

#endif
