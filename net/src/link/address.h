// Addresses as people write them, and as sockets take them.
#ifndef CLV_ADDRESS_H
#define CLV_ADDRESS_H

#include "protocol/protocol.h"
#include <netinet/in.h>

typedef struct clv_address {
    char host[256]; // a name or a number; empty for ":PORT"
    uint16_t port;
} clv_address;

typedef union clv_endpoint {
    struct sockaddr_in6 v6; // first, so that zeroing the union zeroes it all
    struct sockaddr_in v4;
    struct sockaddr any;
} clv_endpoint;

typedef struct clv_endpoints {
    unsigned count;
    clv_endpoint at[CLV_MAX_ADDRESSES];
} clv_endpoints;

// Returns null, or what is wrong with `text`.
const char *clv_address_parse(const char *text, clv_address *address);

// False unless the host is a number.
bool clv_address_numeric(const clv_address *address, clv_endpoint *endpoint);

// May take as long as a name server does. Returns null, or why the host was not found.
const char *clv_address_resolve(const clv_address *address, clv_endpoints *endpoints);

void clv_endpoint_format(const clv_endpoint *endpoint, char text[CLV_MAX_ADDRESS + 1]);
socklen_t clv_endpoint_size(const clv_endpoint *endpoint);
uint16_t clv_endpoint_port(const clv_endpoint *endpoint);
void clv_endpoint_set_port(clv_endpoint *endpoint, uint16_t port);
bool clv_endpoint_is_loopback(const clv_endpoint *endpoint);
bool clv_endpoint_is_wildcard(const clv_endpoint *endpoint);

// Of an IPv4 or IPv6 socket address. An IPv4 one that is mapped into IPv6 becomes plain again.
clv_endpoint clv_endpoint_from(const struct sockaddr *address);

// Adds nothing to a list that is full or has it.
void clv_endpoints_add(clv_endpoints *endpoints, const clv_endpoint *endpoint);

// Where others can reach a socket that is bound to `bound`, with loopback last.
clv_endpoints clv_endpoints_of_socket(const clv_endpoint *bound);

// Adds a contact's addresses in the order to try them. `own` are this host's, on any port.
void clv_endpoints_add_contact(clv_endpoints *endpoints, const Clv__Contact *contact,
                               const clv_endpoints *own);

// Every interface: of both families, unless the system has no IPv6.
clv_endpoint clv_endpoint_wildcard(uint16_t port);

// These sockets never block. -1 and errno on failure.
int clv_socket_open(const clv_endpoint *endpoint, int type);
int clv_socket_bind(clv_endpoint *endpoint, int type); // fills in the port that was picked

static inline void clv_socket_set(int fd, int level, int option, int value) {
    setsockopt(fd, level, option, &value, sizeof value);
}

#endif
