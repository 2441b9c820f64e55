// The HTTP server, on a thread of its own.
#ifndef WEB_SERVER_H
#define WEB_SERVER_H

#include "gate.h"
#include "inbox.h"

typedef struct server server;

// `node` may be null. The arguments outlive the server. Complains and returns null if it cannot.
server *server_start(const gate *entrance, cleave_runtime *runtime, cleave_node *node, inbox *news);

// Closes all connections, and cancels their pictures.
void server_stop(server *self);

#endif
