// Accepts connections, and keeps them as strangers until they have greeted.
#ifndef CLV_LISTENER_H
#define CLV_LISTENER_H

#include "link/tls.h"

typedef struct clv_listener clv_listener;

// Fills in the port that was picked. Null and errno on failure.
clv_listener *clv_listener_create(clv_tls *tls, clv_endpoint *endpoint);

// Null is ignored.
void clv_listener_destroy(clv_listener *listener);

#endif
