#include "link/address.h"

#include "link/interfaces.h"
#include <errno.h>
#include <event2/util.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"

static const char *parse_port(const char *text, uint16_t *port) {
    const unsigned long number = strtoul(text, NULL, 10);
    if (!*text || text[strspn(text, DIGITS)] || number > UINT16_MAX) {
        return "its port is not a number up to 65535";
    }
    *port = (uint16_t)number;
    return NULL;
}

const char *clv_address_parse(const char *text, clv_address *address) {
    *address = (clv_address){.port = CLEAVE_DEFAULT_PORT};
    if (!text[strspn(text, DIGITS)]) {
        return *text ? "a port needs a host and a colon before it" : "it is empty";
    }
    const bool bracketed = *text == '[';
    const char *host = text + bracketed;
    const bool bare_v6 = !bracketed && strchr(text, ':') != strrchr(text, ':');
    const size_t length = strcspn(host, bracketed || bare_v6 ? "]" : ":");
    if (bracketed && !host[length]) {
        return "its bracket is not closed";
    }
    if (length >= sizeof address->host) {
        return "its host is too long";
    }
    memcpy(address->host, host, length);
    const char *rest = host + length + bracketed;
    if (strpbrk(text, " \t\r\n/@,") || (*rest && *rest != ':')) {
        return "it is neither HOST, HOST:PORT nor [IPV6]:PORT";
    }
    clv_endpoint endpoint;
    if ((bracketed || bare_v6) && !clv_address_numeric(address, &endpoint)) {
        return "its host is not an IPv6 address";
    }
    if ((bracketed || bare_v6) && IN6_IS_ADDR_LINKLOCAL(&endpoint.v6.sin6_addr) &&
        !endpoint.v6.sin6_scope_id) {
        return "a link-local address needs its interface, as in [fe80::1%eth0]";
    }
    return *rest ? parse_port(rest + 1, &address->port) : NULL;
}

static int look_up(const clv_address *address, int flags, clv_endpoints *endpoints) {
    const struct addrinfo hints = {.ai_flags = flags, .ai_socktype = SOCK_STREAM};
    struct addrinfo *list = NULL;
    *endpoints = (clv_endpoints){0};
    const int error = getaddrinfo(address->host, NULL, &hints, &list);
    if (error) {
        return error;
    }
    for (const struct addrinfo *item = list; item; item = item->ai_next) {
        clv_endpoint endpoint = clv_endpoint_from(item->ai_addr);
        clv_endpoint_set_port(&endpoint, address->port);
        clv_endpoints_add(endpoints, &endpoint);
    }
    freeaddrinfo(list);
    return 0;
}

bool clv_address_numeric(const clv_address *address, clv_endpoint *endpoint) {
    clv_endpoints found;
    const int error = look_up(address, AI_NUMERICHOST, &found);
    *endpoint = found.at[0];
    return !error;
}

const char *clv_address_resolve(const clv_address *address, clv_endpoints *endpoints) {
    const int error = look_up(address, 0, endpoints);
    return error ? gai_strerror(error) : NULL;
}

static bool is_v4(const clv_endpoint *endpoint) {
    return endpoint->any.sa_family == AF_INET;
}

void clv_endpoint_format(const clv_endpoint *endpoint, char text[CLV_MAX_ADDRESS + 1]) {
    char host[CLV_MAX_ADDRESS + 1 - sizeof "[]:65535" + 1] = "";
    getnameinfo(&endpoint->any, clv_endpoint_size(endpoint), host, sizeof host, NULL, 0,
                NI_NUMERICHOST);
    snprintf(text, CLV_MAX_ADDRESS + 1, is_v4(endpoint) ? "%s:%u" : "[%s]:%u", host,
             clv_endpoint_port(endpoint));
}

socklen_t clv_endpoint_size(const clv_endpoint *endpoint) {
    return is_v4(endpoint) ? sizeof endpoint->v4 : sizeof endpoint->v6;
}

uint16_t clv_endpoint_port(const clv_endpoint *endpoint) {
    return ntohs(is_v4(endpoint) ? endpoint->v4.sin_port : endpoint->v6.sin6_port);
}

void clv_endpoint_set_port(clv_endpoint *endpoint, uint16_t port) {
    *(is_v4(endpoint) ? &endpoint->v4.sin_port : &endpoint->v6.sin6_port) = htons(port);
}

bool clv_endpoint_is_loopback(const clv_endpoint *endpoint) {
    return is_v4(endpoint) ? ntohl(endpoint->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                           : IN6_IS_ADDR_LOOPBACK(&endpoint->v6.sin6_addr);
}

bool clv_endpoint_is_wildcard(const clv_endpoint *endpoint) {
    return is_v4(endpoint) ? endpoint->v4.sin_addr.s_addr == INADDR_ANY
                           : IN6_IS_ADDR_UNSPECIFIED(&endpoint->v6.sin6_addr);
}

clv_endpoint clv_endpoint_from(const struct sockaddr *address) {
    clv_endpoint endpoint = {0};
    memcpy(&endpoint, address,
           address->sa_family == AF_INET ? sizeof endpoint.v4 : sizeof endpoint.v6);
    if (is_v4(&endpoint) || !IN6_IS_ADDR_V4MAPPED(&endpoint.v6.sin6_addr)) {
        return endpoint;
    }
    clv_endpoint plain = {0};
    plain.v4.sin_family = AF_INET;
    plain.v4.sin_port = endpoint.v6.sin6_port;
    plain.v4.sin_addr.s_addr = endpoint.v6.sin6_addr.s6_addr32[3];
    return plain;
}

static bool has(const clv_endpoints *endpoints, const clv_endpoint *endpoint, bool with_port) {
    for (unsigned i = 0; i < endpoints->count; i++) {
        if (evutil_sockaddr_cmp(&endpoints->at[i].any, &endpoint->any, with_port) == 0) {
            return true;
        }
    }
    return false;
}

void clv_endpoints_add(clv_endpoints *endpoints, const clv_endpoint *endpoint) {
    if (endpoints->count < CLV_MAX_ADDRESSES && !has(endpoints, endpoint, true)) {
        endpoints->at[endpoints->count++] = *endpoint;
    }
}

// A link-local IPv6 address is of no use without the interface that the other host would need.
static void add_interface(void *self, const clv_interface *interface) {
    clv_endpoints *endpoints = self;
    const clv_endpoint *endpoint = &interface->address;
    if (endpoints->count < CLV_MAX_ADDRESSES - 1 && !clv_endpoint_is_loopback(endpoint) &&
        (is_v4(endpoint) || !IN6_IS_ADDR_LINKLOCAL(&endpoint->v6.sin6_addr))) {
        clv_endpoints_add(endpoints, endpoint);
    }
}

clv_endpoints clv_endpoints_of_socket(const clv_endpoint *bound) {
    if (!clv_endpoint_is_wildcard(bound)) {
        return (clv_endpoints){1, {*bound}};
    }
    clv_endpoints endpoints = {0};
    clv_interfaces_visit(AF_INET, add_interface, &endpoints);
    if (!is_v4(bound)) {
        clv_interfaces_visit(AF_INET6, add_interface, &endpoints);
    }
    const clv_endpoint loopback = {
        .v4 = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}};
    clv_endpoints_add(&endpoints, &loopback);
    for (unsigned i = 0; i < endpoints.count; i++) {
        clv_endpoint_set_port(&endpoints.at[i], clv_endpoint_port(bound));
    }
    return endpoints;
}

void clv_endpoints_add_contact(clv_endpoints *endpoints, const Clv__Contact *contact,
                               const clv_endpoints *own) {
    clv_endpoints loopback = {0};
    clv_endpoints outer = {0};
    bool may_be_here = false;
    for (size_t i = 0; i < contact->n_addresses && i < CLV_MAX_ADDRESSES; i++) {
        clv_address address;
        clv_endpoint endpoint;
        if (clv_address_parse(contact->addresses[i], &address) ||
            !clv_address_numeric(&address, &endpoint)) {
            continue;
        }
        const bool inner = clv_endpoint_is_loopback(&endpoint);
        clv_endpoints_add(inner ? &loopback : &outer, &endpoint);
        may_be_here |= !inner && has(own, &endpoint, false);
    }
    for (unsigned i = 0; i < loopback.count && (may_be_here || !outer.count); i++) {
        clv_endpoints_add(endpoints, &loopback.at[i]);
    }
    for (unsigned i = 0; i < outer.count; i++) {
        clv_endpoints_add(endpoints, &outer.at[i]);
    }
}

int clv_socket_open(const clv_endpoint *endpoint, int type) {
    return socket(endpoint->any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

clv_endpoint clv_endpoint_wildcard(uint16_t port) {
    clv_endpoint endpoint = {.v6.sin6_family = AF_INET6};
    const int fd = clv_socket_open(&endpoint, SOCK_DGRAM);
    if (fd >= 0) {
        close(fd);
    } else {
        endpoint.any.sa_family = AF_INET;
    }
    clv_endpoint_set_port(&endpoint, port);
    return endpoint;
}

int clv_socket_bind(clv_endpoint *endpoint, int type) {
    const int fd = clv_socket_open(endpoint, type);
    if (fd < 0) {
        return -1;
    }
    // With no port asked for, this would let two UDP sockets be given the same one.
    clv_socket_set(fd, SOL_SOCKET, SO_REUSEADDR,
                   type == SOCK_STREAM || clv_endpoint_port(endpoint) != 0);
    if (!is_v4(endpoint)) {
        clv_socket_set(fd, IPPROTO_IPV6, IPV6_V6ONLY, false);
    }
    socklen_t size = clv_endpoint_size(endpoint);
    if (bind(fd, &endpoint->any, size) == 0 && getsockname(fd, &endpoint->any, &size) == 0 &&
        (type != SOCK_STREAM || listen(fd, SOMAXCONN) == 0)) {
        return fd;
    }
    const int error = errno;
    close(fd);
    errno = error;
    return -1;
}
