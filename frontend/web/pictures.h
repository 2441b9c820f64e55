// Pictures that are being computed and sent. Each is one task and one reply, and lasts as long as
// its connection: that is all there is to cancelling. docs/web.md has the format.
#ifndef WEB_PICTURES_H
#define WEB_PICTURES_H

#include "inbox.h"
#include "view.h"

#include <event2/http.h>

#define MOST_PICTURES 16

typedef struct pictures pictures;

// `own` is this node.
pictures *pictures_create(struct event_base *base, cleave_runtime *runtime, inbox *news,
                          const cleave_member *own);

// After all connections have closed. Waits for the pieces that are running.
void pictures_destroy(pictures *self);

// Returns null, and then answers the request; or else why there can be no picture now.
const char *pictures_start(pictures *self, struct evhttp_request *request, const view *wanted);

bool pictures_use(const pictures *self, const struct evhttp_connection *connection);

// The connection is closing, so its picture, if it has one, is cancelled.
void pictures_forget(pictures *self, const struct evhttp_connection *connection);

#endif
