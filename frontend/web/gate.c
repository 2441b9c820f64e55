#include "gate.h"

#include "base/console.h"
#include "options/command.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/in.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/utsname.h>
#include <unistd.h>

#define BACKLOG 128

static bool is_port(const char *text) {
    return *text && !text[strspn(text, "0123456789")] && strtoul(text, NULL, 10) <= UINT16_MAX;
}

// Returns the port, or null if `address` is none.
static const char *split_address(const char *address, char *host, size_t size) {
    const char *colon = strrchr(address, ':');
    if (!colon) {
        return NULL;
    }
    const char *port = colon + 1;
    const bool has_brackets = address[0] == '[' && colon[-1] == ']';
    const int length = (int)(colon - address) - (has_brackets ? 2 : 0);
    const bool fits = (size_t)snprintf(host, size, "%.*s", length, address + has_brackets) < size;
    return fits && is_port(port) && (has_brackets || !strchr(host, ':')) ? port : NULL;
}

static bool start_listening(gate *self, const struct addrinfo *at) {
    self->socket = socket(at->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return self->socket >= 0 && evutil_make_listen_socket_reuseable(self->socket) == 0 &&
           bind(self->socket, at->ai_addr, at->ai_addrlen) == 0 &&
           listen(self->socket, BACKLOG) == 0;
}

// No browser can open "every address", so there the machine's name stands in.
static void note_address(gate *self) {
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char number[64] = "";
    getsockname(self->socket, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, number, sizeof number, self->port,
                sizeof self->port, NI_NUMERICHOST | NI_NUMERICSERV);
    self->is_loopback = strncmp(number, "127.", 4) == 0 || strcmp(number, "::1") == 0;
    self->is_everywhere = strcmp(number, "0.0.0.0") == 0 || strcmp(number, "::") == 0;
    struct utsname system = {0};
    uname(&system);
    snprintf(self->host, sizeof self->host,
             !self->is_everywhere && bound.ss_family == AF_INET6 ? "[%s]" : "%s",
             self->is_everywhere ? system.nodename : number);
}

static bool draw_token(gate *self) {
    uint64_t token[2];
    if (RAND_bytes((unsigned char *)token, sizeof token) != 1) {
        complain("OpenSSL has no random bytes");
        return false;
    }
    snprintf(self->root, sizeof self->root, "/%016" PRIx64 "%016" PRIx64 "/", token[0], token[1]);
    return true;
}

int gate_open(gate *self, const char *address) {
    *self = (gate){.socket = -1, .root = "/"};
    char host[256];
    const char *port = split_address(address, host, sizeof host);
    if (!port) {
        complain("--http: '%s' is not ADDR:PORT, such as 127.0.0.1:8080 or [::1]:8080", address);
        return EXIT_USAGE;
    }
    struct addrinfo *found = NULL;
    const int error = getaddrinfo(*host ? host : "0.0.0.0", port,
                                  &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error) {
        complain("cannot serve on %s: %s", address, gai_strerror(error));
        return EXIT_FAILURE;
    }
    const bool listens = start_listening(self, found);
    if (listens) {
        note_address(self);
    } else {
        complain("cannot serve on %s: %s%s", address, strerror(errno),
                 errno == EADDRINUSE ? "; give --http another port, or port 0 for any" : "");
    }
    freeaddrinfo(found);
    return listens && (self->is_loopback || draw_token(self)) ? EXIT_SUCCESS : EXIT_FAILURE;
}

void gate_close(gate *self) {
    close(self->socket);
}

// Another site can point a name of its own at loopback. The port is free, for tunnels.
// evhttp_request_get_host() would not do: it takes "localhost" from the path "//localhost/".
static bool is_own_host(const gate *self, const char *host) {
    const char *const names[] = {"localhost", "127.0.0.1", "[::1]", self->host};
    bool is_own = false;
    for (size_t i = 0; host && i < sizeof names / sizeof *names; i++) {
        const size_t length = strlen(names[i]);
        is_own |= strncasecmp(host, names[i], length) == 0 &&
                  (!host[length] || (host[length] == ':' && is_port(host + length + 1)));
    }
    return is_own;
}

static bool is_origin_of(const char *origin, const char *host) {
    static const char scheme[] = "http://";
    return host && strncmp(origin, scheme, strlen(scheme)) == 0 &&
           strcasecmp(origin + strlen(scheme), host) == 0;
}

const char *gate_admit(const gate *self, struct evhttp_request *request, const char **why) {
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    const char *host = evhttp_find_header(headers, "Host");
    const char *origin = evhttp_find_header(headers, "Origin");
    const char *site = evhttp_find_header(headers, "Sec-Fetch-Site");
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const size_t length = strlen(self->root);
    if (self->is_loopback && !is_own_host(self, host)) {
        *why = "The Host header must name this machine's loopback address.";
    } else if (origin && !is_origin_of(origin, host)) {
        *why = "The Origin header names another site.";
    } else if (!path || strlen(path) < length || CRYPTO_memcmp(path, self->root, length) != 0) {
        *why = "Use the whole address that 'cleave serve' printed, with its token.";
    } else if (site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0 &&
               path[length]) {
        *why = "Another site may only link to the page."; // its <img> would send no Origin
    } else {
        return path + length;
    }
    return NULL;
}
