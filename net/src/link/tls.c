#include "link/tls.h"

#include "link/listener.h"
#include "link/peers.h"
#include "link/seeker.h"
#include "system/clock.h"
#include <errno.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <string.h>

#define GOODBYE_SECONDS 0.25

clv_tls_limits clv_tls_default_limits(double loss_seconds) {
    return (clv_tls_limits){
        .dial_seconds = 2,
        .handshake_seconds = 5,
        .stall_seconds = fmax(6, 2 * loss_seconds),
        .idle_seconds = 60,
        .patience_seconds = 1.5,
        .strangers = 128,
        .records_per_key = 1 << 23, // RFC 8446 allows AES-GCM 2^24.5
    };
}

void clv_tls_warn(clv_tls *tls, const char *format, ...) {
    const double now = clv_uptime();
    if (now < tls->warned_at + 1) {
        return;
    }
    tls->warned_at = now;
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tls->host.warn(tls->host.self, message);
}

static void seek(void *self) {
    const clv_tls *tls = self;
    clv_seeker_seek(tls->seeker);
}

// The small frames of a whole turn go out in one system call for each peer.
static double pump(void *self, double now) {
    (void)now;
    clv_streams_flush(self);
    return INFINITY;
}

static void on_time_up(int fd, short what, void *late) {
    (void)fd, (void)what;
    *(bool *)late = true;
}

static void close_link(void *self) {
    clv_tls *tls = self;
    clv_seeker_destroy(tls->seeker);
    clv_listener_destroy(tls->listener);
    tls->seeker = NULL;
    tls->leaving = true;
    clv_tls_peers_hang_up(tls);

    bool late = false;
    struct event *timer = evtimer_new(tls->host.base, on_time_up, &late);
    if (timer) {
        clv_fire_in(timer, GOODBYE_SECONDS);
        while (tls->peers.count && !late) {
            clv_streams_flush(tls);
            event_base_loop(tls->host.base, EVLOOP_ONCE);
        }
        event_free(timer);
    }
    clv_tls_peers_destroy(tls);
    while (tls->spare_count) {
        free(tls->spares[--tls->spare_count]);
    }
    clv_cipher_close(&tls->cipher);
    free(tls);
}

static cleave_status listen_on(clv_tls *tls, cleave_runtime *rt, const char *text) {
    clv_address address;
    const char *flaw = clv_address_parse(text, &address);
    if (flaw) {
        return cleave_fail(rt, CLEAVE_INVALID, "cannot listen on \"%s\": %s", text, flaw);
    }
    clv_endpoints places = {1, {clv_endpoint_wildcard(address.port)}};
    if (*address.host && (flaw = clv_address_resolve(&address, &places))) {
        return cleave_fail(rt, CLEAVE_SYSTEM, "cannot listen on %s: unknown host (%s)", text, flaw);
    }
    // A name may stand for an address of a family that is turned off.
    int error = EADDRNOTAVAIL;
    for (unsigned i = 0; i < places.count && (error == EADDRNOTAVAIL || error == EAFNOSUPPORT);
         i++) {
        tls->bound = places.at[i];
        tls->listener = clv_listener_create(tls, &tls->bound);
        error = tls->listener ? 0 : errno;
    }
    if (error) {
        return cleave_fail(rt, CLEAVE_SYSTEM, "cannot listen on %s: %s", text,
                           error == EADDRNOTAVAIL ? "it is not an address of this machine"
                                                  : strerror(error));
    }
    if (*address.host) {
        clv_endpoint_format(&tls->bound, tls->address);
    } else {
        snprintf(tls->address, sizeof tls->address, "0.0.0.0:%u", clv_endpoint_port(&tls->bound));
    }
    const clv_endpoints reachable = clv_endpoints_of_socket(&tls->bound);
    for (unsigned i = 0; i < reachable.count; i++) {
        tls->advertised[tls->advertised_count++] = tls->advertised_text[i];
        clv_endpoint_format(&reachable.at[i], tls->advertised_text[i]);
    }
    return CLEAVE_OK;
}

static cleave_status set_up(clv_tls *tls, cleave_runtime *rt, const cleave_node_desc *desc) {
    if (!clv_cipher_open(&tls->cipher, desc->group) ||
        RAND_bytes((unsigned char *)&tls->id, sizeof tls->id) != 1) {
        const char *reason = ERR_reason_error_string(ERR_peek_last_error());
        ERR_clear_error();
        return cleave_fail(rt, CLEAVE_SYSTEM, "cannot set up TLS: %s",
                           reason ? reason : "out of memory");
    }
    tls->id += !tls->id;
    const clv_endpoint everywhere = clv_endpoint_wildcard(0);
    tls->own = clv_endpoints_of_socket(&everywhere);
    const cleave_status status =
        desc->visitor ? CLEAVE_OK : listen_on(tls, rt, desc->listen ? desc->listen : ":0");
    return status == CLEAVE_OK ? clv_seeker_create(tls, rt, desc, &tls->seeker) : status;
}

cleave_status clv_tls_open(void *how, cleave_runtime *runtime, const cleave_node_desc *desc,
                           const clv_link_host *host, clv_link *link) {
    if (!desc->group) {
        return cleave_fail(runtime, CLEAVE_INVALID, "`group` is null");
    }
    clv_tls *tls = calloc(1, sizeof *tls);
    if (!tls) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "out of memory for a node");
    }
    tls->host = *host;
    tls->limits = *(const clv_tls_limits *)how;
    const cleave_status status = set_up(tls, runtime, desc);
    if (status != CLEAVE_OK) {
        close_link(tls);
        return status;
    }
    *link = (clv_link){
        .transport = {clv_tls_peers_send, clv_tls_peers_queued, seek, tls},
        .node = {tls->id, tls->advertised, tls->advertised_count},
        .address = tls->address,
        .founds = !desc->join && !desc->discover,
        .pump = pump,
        .close = close_link,
    };
    return CLEAVE_OK;
}
