#include "station.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static struct event_base *base;
static station *stations[8];

static uint8_t byte_of(uint32_t number, size_t position) {
    return (uint8_t)(number + position + (position >> 8));
}

static station *called(void *self) {
    station *host = self;
    if (host->inside) {
        cr_assert_fail("the link called its host from inside the transport");
    }
    return host;
}

static const char *on_receive(void *self, clv_id from, const void *frame, size_t size) {
    (void)from;
    station *host = called(self);
    uint32_t number = 0;
    memcpy(&number, frame, sizeof number);
    if (number == OTHER_FRAME) {
        host->others++;
        return NULL;
    }
    bool intact = number == host->received;
    for (size_t i = sizeof number; i < size; i++) {
        intact &= ((const uint8_t *)frame)[i] == byte_of(number, i);
    }
    if (!intact) {
        cr_assert_fail("frame %u came as number %u, or damaged", number, host->received);
    }
    host->received++;
    host->others_before_last_numbered = host->others;
    const char *objection = host->objection;
    host->objection = NULL;
    return objection;
}

static void on_found(void *self, const clv_whereabouts *node) {
    (void)node;
    called(self)->found++;
}

static void on_unreachable(void *self, clv_id peer) {
    (void)peer;
    called(self)->unreachable++;
}

static void on_broken(void *self, clv_id peer) {
    (void)peer;
    called(self)->broken++;
}

static void on_missed(void *self, cleave_status status, const char *why) {
    (void)status, (void)why;
    called(self)->missed++;
}

static uint64_t tree_of(void *self) {
    return called(self)->tree;
}

static void on_warning(void *self, const char *message) {
    station *host = called(self);
    snprintf(host->warning, sizeof host->warning, "%s", message);
}

static clv_tls_limits resolve(clv_tls_limits wishes) {
    const clv_tls_limits usual = clv_tls_default_limits(PATIENCE);
    return (clv_tls_limits){
        .dial_seconds = wishes.dial_seconds ?: PATIENCE,
        .handshake_seconds = wishes.handshake_seconds ?: 2 * PATIENCE,
        .stall_seconds = wishes.stall_seconds ?: usual.stall_seconds,
        .idle_seconds = wishes.idle_seconds ?: 2 * PATIENCE,
        .patience_seconds = wishes.patience_seconds,
        .strangers = wishes.strangers ?: usual.strangers,
        .records_per_key = wishes.records_per_key ?: usual.records_per_key,
    };
}

station *open_station(clv_tls_limits wishes, const cleave_node_desc *desc) {
    signal(SIGPIPE, SIG_IGN);
    base = base ? base : event_base_new();
    station *made = calloc(1, sizeof *made);
    const clv_link_host host = {made,      base,      on_receive, on_found,  on_unreachable,
                                on_broken, on_missed, tree_of,    on_warning};
    const cleave_node_desc usual = {.group = &our_group, .listen = "127.0.0.1:0"};
    clv_tls_limits limits = resolve(wishes);
    cr_assert_eq(clv_tls_open(&limits, NULL, desc ? desc : &usual, &host, &made->link), CLEAVE_OK);
    clv__contact__init(&made->contact);
    made->contact.id = made->link.node.id;
    made->contact.addresses = made->link.node.addresses;
    made->contact.n_addresses = made->link.node.address_count;
    size_t slot = 0;
    while (stations[slot]) {
        slot++;
    }
    return stations[slot] = made;
}

void close_station(station *closing) {
    for (size_t i = 0; i < COUNT_OF(stations); i++) {
        stations[i] = stations[i] == closing ? NULL : stations[i];
    }
    closing->link.close(closing->link.transport.self);
    free(closing);
}

void send_numbered(station *from, const Clv__Contact *to, size_t size) {
    static uint8_t frame[CLV_MAX_FRAME];
    const uint32_t number = from->sent++;
    memcpy(frame, &number, sizeof number);
    for (size_t i = sizeof number; i < size; i++) {
        frame[i] = byte_of(number, i);
    }
    from->inside = true;
    from->link.transport.send(from->link.transport.self, to, frame, size);
    from->inside = false;
}

size_t queued_for(const station *from, clv_id peer) {
    return from->link.transport.queued(from->link.transport.self, peer);
}

size_t peer_count(const station *of) {
    return ((const clv_tls *)of->link.transport.self)->peers.count;
}

static void do_nothing(int fd, short what, void *self) {
    (void)fd, (void)what, (void)self;
}

void spin(void) {
    if (!base) {
        usleep(1000);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(stations); i++) {
        if (stations[i]) {
            stations[i]->link.pump(stations[i]->link.transport.self, clv_uptime());
        }
    }
    struct event *limit = evtimer_new(base, do_nothing, NULL);
    clv_fire_in(limit, 1e-3);
    event_base_loop(base, EVLOOP_ONCE);
    event_free(limit);
}

void spin_for(double seconds) {
    for (const double end = clv_uptime() + seconds; clv_uptime() < end;) {
        spin();
    }
}
