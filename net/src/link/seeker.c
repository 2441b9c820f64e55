#include "link/seeker.h"

#include "link/dial.h"
#include "link/discovery.h"
#include "link/lookup.h"
#include "link/peers.h"
#include "system/clock.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define FIRST_RETRY_SECONDS 0.01
#define LAST_RETRY_SECONDS 0.25
#define PROBE_SECONDS 0.25

enum { MAX_SEEDS = 64, PROBES = 4, LONGEST_SEED = 280 };

// One way to a member: an address to join, or discovery.
typedef struct way {
    clv_seeker *seeker;
    char text[LONGEST_SEED]; // empty for discovery
    clv_address address;
    struct event *timer;
    bool busy;
    unsigned probes; // sent in this attempt
    clv_lookup *lookup;
    clv_dial *dial;

    clv_fault fault; // of the latest attempt that has ended
    clv_id reached;
    clv_endpoint reached_at;
} way;

struct clv_seeker {
    clv_tls *tls;
    clv_discovery *discovery;
    double began_at;
    size_t way_count;
    way ways[];
};

static void report_if_all_failed(const clv_seeker *seeker) {
    char why[1024] = "";
    clv_cause worst = CLV_CAUSE_NONE;
    for (size_t i = 0; i < seeker->way_count; i++) {
        const way *tried = &seeker->ways[i];
        if (!tried->fault.cause) {
            return;
        }
        worst = MAX(worst, tried->fault.cause);
        const size_t used = strlen(why);
        snprintf(why + used, sizeof why - used, "%scannot join %s: %s", used ? "; " : "",
                 *tried->text ? tried->text : "by discovery", tried->fault.why);
    }
    const cleave_status status = worst == CLV_CAUSE_VERSION ? CLEAVE_WRONG_VERSION
                                 : worst == CLV_CAUSE_KEY   ? CLEAVE_WRONG_KEY
                                                            : CLEAVE_UNREACHABLE;
    seeker->tls->host.missed(seeker->tls->host.self, status, why);
}

static void fail(way *tried, const clv_fault *fault) {
    const clv_seeker *seeker = tried->seeker;
    const double waited = clv_uptime() - seeker->began_at;
    if (*tried->text && fault->cause == CLV_CAUSE_NETWORK && !tried->reached &&
        waited < seeker->tls->limits.patience_seconds) {
        clv_fire_in(tried->timer, fmin(FIRST_RETRY_SECONDS + waited / 2, LAST_RETRY_SECONDS));
        return;
    }
    tried->busy = false;
    tried->fault = *fault;
    report_if_all_failed(seeker);
}

static void on_reached(void *self, clv_stream *stream, const Clv__Greeting *greeting) {
    way *tried = self;
    clv_tls *tls = tried->seeker->tls;
    tried->dial = NULL;
    tried->busy = false;
    tried->fault.cause = CLV_CAUSE_NONE;
    tried->reached = stream->peer;
    tried->reached_at = stream->remote;
    event_del(tried->timer);
    clv_tls_peers_adopt(tls, stream);
    const clv_whereabouts node = {greeting->id, greeting->addresses,
                                  MIN(greeting->n_addresses, CLV_MAX_ADDRESSES)};
    tls->host.found(tls->host.self, &node);
}

static void on_dial_failed(void *self, const clv_fault *fault) {
    way *tried = self;
    tried->dial = NULL;
    clv_fault told = *fault;
    if (!*tried->text) {
        char address[CLV_MAX_ADDRESS + 1];
        clv_endpoint_format(&tried->reached_at, address);
        told.cause = CLV_CAUSE_NONE;
        clv_blame(&told, fault->cause, "%s answered, but: %s", address, fault->why);
    }
    fail(tried, &told);
}

static void dial(way *tried, const clv_endpoints *endpoints) {
    const clv_caller caller = {on_reached, on_dial_failed, tried};
    tried->dial = clv_dial_start(tried->seeker->tls, endpoints, 0, caller);
    if (!tried->dial) {
        fail(tried, &(clv_fault){CLV_CAUSE_NETWORK, "out of memory"});
    }
}

static void on_looked_up(void *self, const clv_endpoints *endpoints, const char *failure) {
    way *tried = self;
    tried->lookup = NULL;
    if (failure) {
        clv_fault fault = {0};
        clv_blame(&fault, CLV_CAUSE_SILENCE, "unknown host (%s)", failure);
        fail(tried, &fault);
    } else {
        dial(tried, endpoints);
    }
}

// One other tree is enough for an attempt: once the two have merged, the next finds any third.
static void on_sighted(void *self, const clv_endpoint *endpoint) {
    way *tried = self;
    if (tried->busy && !tried->dial) {
        event_del(tried->timer);
        tried->reached = 0;
        tried->reached_at = *endpoint;
        dial(tried, &(clv_endpoints){1, {*endpoint}});
    }
}

// A member only looks for a tree to merge with, which can wait for its next attempt.
static void probe(way *tried) {
    const clv_link_host *host = &tried->seeker->tls->host;
    if (tried->probes++ < (host->tree(host->self) ? 1 : PROBES)) {
        clv_discovery_probe(tried->seeker->discovery);
        clv_fire_in(tried->timer, PROBE_SECONDS);
    } else {
        fail(tried, &(clv_fault){CLV_CAUSE_SILENCE,
                                 "no member of this group answered on the local networks"});
    }
}

static void on_timer(int fd, short what, void *self) {
    (void)fd, (void)what;
    way *tried = self;
    clv_endpoints numeric = {.count = 1};
    if (!*tried->text) {
        probe(tried);
    } else if (clv_address_numeric(&tried->address, numeric.at)) {
        dial(tried, &numeric);
    } else if (!(tried->lookup = clv_lookup_start(tried->seeker->tls->host.base, &tried->address,
                                                  on_looked_up, tried))) {
        fail(tried, &(clv_fault){CLV_CAUSE_NETWORK, "the system refused a thread to look it up"});
    }
}

void clv_seeker_seek(clv_seeker *seeker) {
    for (size_t i = 0; i < seeker->way_count; i++) {
        way *next = &seeker->ways[i];
        if (!next->busy) {
            next->busy = true;
            next->probes = 0;
            clv_fire_in(next->timer, 0);
        }
    }
}

clv_endpoints clv_seeker_recall(const clv_seeker *seeker, clv_id id) {
    clv_endpoints endpoints = {0};
    for (size_t i = 0; i < seeker->way_count; i++) {
        if (seeker->ways[i].reached == id) {
            clv_endpoints_add(&endpoints, &seeker->ways[i].reached_at);
        }
    }
    return endpoints;
}

// Takes the first address off a list, and leaves `*list` null after the last.
static cleave_status read_seed(cleave_runtime *rt, const char **list, way *seed) {
    const char *text = *list + strspn(*list, " ");
    size_t length = strcspn(text, ",");
    *list = text[length] ? text + length + 1 : NULL;
    while (length && text[length - 1] == ' ') {
        length--;
    }
    memcpy(seed->text, text, MIN(length, sizeof seed->text - 1));
    const char *flaw = clv_address_parse(seed->text, &seed->address);
    if (!flaw && (!*seed->address.host || !seed->address.port)) {
        flaw = seed->address.port ? "it has no host" : "its port is 0";
    }
    return flaw ? cleave_fail(rt, CLEAVE_INVALID, "cannot join \"%s\": %s", seed->text, flaw)
                : CLEAVE_OK;
}

static cleave_status start_discovery(clv_seeker *seeker, cleave_runtime *rt,
                                     const cleave_node_desc *desc) {
    clv_tls *tls = seeker->tls;
    const bool answers =
        !desc->visitor && (desc->discover || !clv_endpoint_is_loopback(&tls->bound));
    if (!desc->discover) {
        // Nobody asked for this, so the node does without it if the port is taken.
        seeker->discovery = answers ? clv_discovery_create(tls, true, NULL, NULL) : NULL;
        return CLEAVE_OK;
    }
    seeker->discovery =
        clv_discovery_create(tls, answers, on_sighted, &seeker->ways[seeker->way_count - 1]);
    return seeker->discovery
               ? CLEAVE_OK
               : cleave_fail(rt, CLEAVE_SYSTEM, "cannot use UDP port %d for discovery: %s",
                             CLEAVE_DEFAULT_PORT, strerror(errno));
}

cleave_status clv_seeker_create(clv_tls *tls, cleave_runtime *runtime, const cleave_node_desc *desc,
                                clv_seeker **seeker) {
    size_t count = 0;
    for (const char *at = desc->join; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        count++;
    }
    if (count > MAX_SEEDS) {
        return cleave_fail(runtime, CLEAVE_INVALID, "`join` has %zu addresses, and may have %d",
                           count, MAX_SEEDS);
    }
    count += desc->discover;
    clv_seeker *made = *seeker = calloc(1, sizeof *made + count * sizeof *made->ways);
    if (!made) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "out of memory for a node");
    }
    made->tls = tls;
    made->began_at = clv_uptime();
    for (const char *list = desc->join; made->way_count < count;) {
        way *next = &made->ways[made->way_count++];
        next->seeker = made;
        next->timer = evtimer_new(tls->host.base, on_timer, next);
        if (!next->timer) {
            return cleave_fail(runtime, CLEAVE_NO_MEMORY, "out of memory for a node");
        }
        const cleave_status status = list ? read_seed(runtime, &list, next) : CLEAVE_OK;
        if (status != CLEAVE_OK) {
            return status;
        }
    }
    return start_discovery(made, runtime, desc);
}

void clv_seeker_destroy(clv_seeker *seeker) {
    if (!seeker) {
        return;
    }
    clv_discovery_destroy(seeker->discovery);
    for (size_t i = 0; i < seeker->way_count; i++) {
        clv_lookup_cancel(seeker->ways[i].lookup);
        clv_dial_cancel(seeker->ways[i].dial);
        clv_event_free(seeker->ways[i].timer);
    }
    free(seeker);
}
