// Where the server listens, and whom it lets in.
#ifndef WEB_GATE_H
#define WEB_GATE_H

#include <event2/http.h>
#include <stdbool.h>

typedef struct gate {
    int socket;    // it listens, or is -1
    char host[96]; // as a URL has it
    char port[8];  // the one that was picked
    char root[40]; // the page's path: "/" on loopback, and elsewhere "/TOKEN/"
    bool is_loopback, is_everywhere;
} gate;

// Listens on "HOST:PORT", "[IPV6]:PORT" or ":PORT". Returns an exit status, and complains.
// gate_close() follows either way.
int gate_open(gate *self, const char *address);

void gate_close(gate *self);

// The rest of the request's path after the root. Null if it is refused, for the reason `*why`.
const char *gate_admit(const gate *self, struct evhttp_request *request, const char **why);

#endif
