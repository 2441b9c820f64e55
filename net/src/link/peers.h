// Which connection carries the frames for each node.
#ifndef CLV_TLS_PEERS_H
#define CLV_TLS_PEERS_H

#include "link/stream.h"

// The transport's functions. `self` is the clv_tls.
void clv_tls_peers_send(void *self, const Clv__Contact *to, const void *frame, size_t size);
size_t clv_tls_peers_queued(void *self, clv_id id);

// Takes ownership of a stream that has just been greeted.
void clv_tls_peers_adopt(clv_tls *tls, clv_stream *stream);

// For a link that is `leaving`. Each peer goes when its frames are out.
void clv_tls_peers_hang_up(clv_tls *tls);

void clv_tls_peers_destroy(clv_tls *tls);

#endif
