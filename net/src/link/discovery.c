// Probes go to each interface's IPv4 broadcast address and IPv6 all-nodes address. Neither needs a
// membership to be kept up as interfaces come and go, and every socket on the port gets a copy.
#include "link/discovery.h"

#include "link/interfaces.h"
#include "system/clock.h"
#include <endian.h>
#include <errno.h>
#include <net/if.h>
#include <openssl/rand.h>
#include <string.h>
#include <unistd.h>

enum {
    NONCE_SIZE = 16,
    SEAL_SIZE = 16,
    REMEMBERED_PROBES = 256,
    ANSWERS_PER_SECOND = 200,
    TREES_PER_PROBE = 8,
    PACKETS_PER_TURN = 16,
};

typedef enum purpose { PROBE = 'P', ANSWER = 'A', TREE = 'T' } purpose;

// A probe has random bytes in all fields but the seal, so that it is as long as an answer.
typedef struct packet {
    uint8_t nonce[NONCE_SIZE];
    uint8_t tree[8];  // the same from all members of a tree, but only for this nonce
    uint8_t host[16]; // IPv6 or mapped IPv4; zero for wherever the answer came from
    uint8_t port[2];
    uint8_t seal[SEAL_SIZE];
} packet;

typedef struct udp_port {
    int fd;
    struct event *readable;
} udp_port;

struct clv_discovery {
    clv_tls *tls;
    udp_port answering, asking;

    // A probe comes once for each family and interface, and again if someone replays it.
    uint8_t answered[REMEMBERED_PROBES][NONCE_SIZE];
    size_t answer_count;
    double second_began_at;
    unsigned answers_this_second;

    clv_sighted *sighted;
    void *self;
    packet probe; // the latest
    uint8_t trees[TREES_PER_PROBE][sizeof(uint64_t)];
    unsigned tree_count;
};

// The first `out_size` bytes of the keyed hash of the purpose and the data.
static bool mark(const clv_discovery *discovery, purpose what, const void *data, size_t size,
                 uint8_t *out, size_t out_size) {
    uint8_t input[1 + sizeof(packet)] = {(uint8_t)what};
    uint8_t hash[CLV_KEY_SIZE] = {0};
    memcpy(input + 1, data, size);
    const bool hashed = clv_keyed_hash(discovery->tls->cipher.discovery_key, input, 1 + size, hash);
    memcpy(out, hash, out_size);
    return hashed;
}

static bool seal(const clv_discovery *discovery, purpose what, packet *message) {
    return mark(discovery, what, message, offsetof(packet, seal), message->seal, SEAL_SIZE);
}

// False unless this node is in a tree.
static bool name_tree(const clv_discovery *discovery, packet *message) {
    const clv_link_host *host = &discovery->tls->host;
    const uint64_t root = htole64(host->tree(host->self));
    uint8_t input[NONCE_SIZE + sizeof root];
    memcpy(input, message->nonce, NONCE_SIZE);
    memcpy(input + NONCE_SIZE, &root, sizeof root);
    return root && mark(discovery, TREE, input, sizeof input, message->tree, sizeof message->tree);
}

static void transmit(int fd, const packet *message, const clv_endpoint *to) {
    sendto(fd, message, sizeof *message, 0, &to->any, clv_endpoint_size(to));
}

static bool is_new(clv_discovery *discovery, const packet *probe) {
    for (size_t i = 0; i < REMEMBERED_PROBES; i++) {
        if (memcmp(discovery->answered[i], probe->nonce, NONCE_SIZE) == 0) {
            return false;
        }
    }
    memcpy(discovery->answered[discovery->answer_count++ % REMEMBERED_PROBES], probe->nonce,
           NONCE_SIZE);
    return true;
}

static bool is_within_rate(clv_discovery *discovery) {
    const double now = clv_uptime();
    if (now >= discovery->second_began_at + 1) {
        discovery->second_began_at = now;
        discovery->answers_this_second = 0;
    }
    return discovery->answers_this_second++ < ANSWERS_PER_SECOND;
}

static bool can_be_reached(const clv_endpoint *bound, const clv_endpoint *from) {
    if (clv_endpoint_is_loopback(bound)) {
        return clv_endpoint_is_loopback(from);
    }
    return bound->any.sa_family == AF_INET6 || from->any.sa_family == AF_INET;
}

static void answer(clv_discovery *discovery, const packet *probe, const clv_endpoint *from) {
    const clv_endpoint *bound = &discovery->tls->bound;
    packet reply = {0};
    memcpy(reply.nonce, probe->nonce, NONCE_SIZE);
    memcpy(reply.port, &(uint16_t){htons(clv_endpoint_port(bound))}, sizeof reply.port);
    if (bound->any.sa_family == AF_INET6) {
        memcpy(reply.host, &bound->v6.sin6_addr, sizeof reply.host);
    } else if (!clv_endpoint_is_wildcard(bound)) {
        reply.host[10] = reply.host[11] = 0xFF;
        memcpy(reply.host + 12, &bound->v4.sin_addr, sizeof bound->v4.sin_addr);
    }
    if (can_be_reached(bound, from) && name_tree(discovery, &reply) && is_new(discovery, probe) &&
        is_within_rate(discovery) && seal(discovery, ANSWER, &reply)) {
        transmit(discovery->answering.fd, &reply, from);
    }
}

static bool is_new_tree(clv_discovery *discovery, const packet *reply) {
    for (unsigned i = 0; i < discovery->tree_count; i++) {
        if (memcmp(discovery->trees[i], reply->tree, sizeof reply->tree) == 0) {
            return false;
        }
    }
    if (discovery->tree_count == TREES_PER_PROBE) {
        return false;
    }
    memcpy(discovery->trees[discovery->tree_count++], reply->tree, sizeof reply->tree);
    return true;
}

static void take_answer(clv_discovery *discovery, const packet *reply, const clv_endpoint *from) {
    if (memcmp(reply->nonce, discovery->probe.nonce, NONCE_SIZE) != 0 ||
        !is_new_tree(discovery, reply)) {
        return;
    }
    clv_endpoint stated = {.v6.sin6_family = AF_INET6};
    memcpy(&stated.v6.sin6_addr, reply->host, sizeof reply->host);
    if (from->any.sa_family == AF_INET6) {
        stated.v6.sin6_scope_id = from->v6.sin6_scope_id;
    }
    clv_endpoint endpoint =
        clv_endpoint_is_wildcard(&stated) ? *from : clv_endpoint_from(&stated.any);
    clv_endpoint_set_port(&endpoint, (uint16_t)(reply->port[0] << 8 | reply->port[1]));
    discovery->sighted(discovery->self, &endpoint);
}

static void on_readable(int fd, short what, void *self) {
    (void)what;
    clv_discovery *discovery = self;
    const purpose expected = fd == discovery->asking.fd ? ANSWER : PROBE;
    for (int i = 0; i < PACKETS_PER_TURN; i++) {
        packet message;
        clv_endpoint source = {0};
        socklen_t size = sizeof source;
        const ssize_t got = recvfrom(fd, &message, sizeof message, MSG_TRUNC, &source.any, &size);
        if (got < 0) {
            return;
        }
        packet genuine = message;
        if (got == sizeof message && seal(discovery, expected, &genuine) &&
            CRYPTO_memcmp(genuine.seal, message.seal, SEAL_SIZE) == 0) {
            const clv_endpoint from = clv_endpoint_from(&source.any);
            (expected == PROBE ? answer : take_answer)(discovery, &message, &from);
        }
    }
}

// False for an interface that has no such address.
static bool everyone_on(const clv_interface *interface, clv_endpoint *everyone) {
    *everyone = interface->address;
    if (everyone->any.sa_family == AF_INET) {
        const uint64_t host_bits = (uint64_t)UINT32_MAX >> interface->prefix_bits;
        everyone->v4.sin_addr.s_addr |= htonl((uint32_t)host_bits);
        return interface->flags & (IFF_BROADCAST | IFF_LOOPBACK);
    }
    const bool link_local = IN6_IS_ADDR_LINKLOCAL(&everyone->v6.sin6_addr);
    everyone->v6.sin6_addr = (struct in6_addr){.s6_addr = {0xFF, 0x02, [15] = 1}};
    return link_local && interface->flags & IFF_MULTICAST;
}

static void probe_on(void *self, const clv_interface *interface) {
    const clv_discovery *discovery = self;
    clv_endpoint everyone;
    if (everyone_on(interface, &everyone)) {
        clv_endpoint_set_port(&everyone, CLEAVE_DEFAULT_PORT);
        transmit(discovery->asking.fd, &discovery->probe, &everyone);
    }
}

void clv_discovery_probe(clv_discovery *discovery) {
    packet *probe = &discovery->probe;
    if (RAND_bytes((unsigned char *)probe, sizeof *probe) != 1 || !seal(discovery, PROBE, probe)) {
        return;
    }
    discovery->tree_count = 0;
    packet own = *probe;
    if (name_tree(discovery, &own)) {
        is_new_tree(discovery, &own);
    }
    clv_interfaces_visit(AF_INET, probe_on, discovery);
    clv_interfaces_visit(AF_INET6, probe_on, discovery);
}

static bool open_port(clv_discovery *discovery, udp_port *port, uint16_t number) {
    clv_endpoint endpoint = clv_endpoint_wildcard(number);
    port->fd = clv_socket_bind(&endpoint, SOCK_DGRAM);
    if (port->fd < 0) {
        return false;
    }
    clv_socket_set(port->fd, SOL_SOCKET, SO_BROADCAST, port == &discovery->asking);
    port->readable = event_new(discovery->tls->host.base, port->fd, EV_READ | EV_PERSIST,
                               on_readable, discovery);
    return port->readable && event_add(port->readable, NULL) == 0;
}

static void close_port(const udp_port *port) {
    clv_event_free(port->readable);
    if (port->fd >= 0) {
        close(port->fd);
    }
}

clv_discovery *clv_discovery_create(clv_tls *tls, bool answers, clv_sighted *sighted, void *self) {
    clv_discovery *discovery = malloc(sizeof *discovery);
    if (!discovery) {
        return NULL;
    }
    *discovery = (clv_discovery){
        .tls = tls, .answering.fd = -1, .asking.fd = -1, .sighted = sighted, .self = self};
    if ((answers && !open_port(discovery, &discovery->answering, CLEAVE_DEFAULT_PORT)) ||
        (sighted && !open_port(discovery, &discovery->asking, 0))) {
        const int error = errno;
        clv_discovery_destroy(discovery);
        errno = error;
        return NULL;
    }
    return discovery;
}

void clv_discovery_destroy(clv_discovery *discovery) {
    if (discovery) {
        close_port(&discovery->answering);
        close_port(&discovery->asking);
        free(discovery);
    }
}
