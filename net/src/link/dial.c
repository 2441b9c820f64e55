#include "link/dial.h"

#include "system/clock.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define STAGGER_SECONDS 0.12

struct clv_dial {
    clv_tls *tls;
    clv_caller caller;
    clv_id expected;
    clv_endpoints endpoints;
    unsigned tried;
    TAILQ_HEAD(, clv_stream) streams;
    struct event *timer;
    double deadline;
    clv_fault fault; // the most telling so far
};

void clv_dial_cancel(clv_dial *dial) {
    if (!dial) {
        return;
    }
    for (clv_stream *stream; (stream = TAILQ_FIRST(&dial->streams));) {
        TAILQ_REMOVE(&dial->streams, stream, sibling);
        clv_stream_destroy(stream);
    }
    clv_event_free(dial->timer);
    free(dial);
}

static void note(clv_dial *dial, const clv_fault *fault) {
    if (fault->cause > dial->fault.cause) {
        dial->fault = *fault;
    }
}

static void on_ended(void *self, clv_stream *stream) {
    clv_dial *dial = self;
    note(dial, &stream->fault);
    TAILQ_REMOVE(&dial->streams, stream, sibling);
    clv_stream_destroy(stream);
    clv_fire_in(dial->timer, 0);
}

static void on_greeted(void *self, clv_stream *stream, const Clv__Greeting *greeting) {
    clv_dial *dial = self;
    if (dial->expected && stream->peer != dial->expected) {
        clv_blame(&stream->fault, CLV_CAUSE_IDENTITY, "another node is there");
        on_ended(dial, stream);
        return;
    }
    const clv_caller caller = dial->caller;
    TAILQ_REMOVE(&dial->streams, stream, sibling);
    clv_dial_cancel(dial);
    caller.reached(caller.self, stream, greeting);
}

// Returns 0 or an error number.
static int try_endpoint(clv_dial *dial, const clv_endpoint *endpoint) {
    const int fd = clv_socket_open(endpoint, SOCK_STREAM);
    if (fd < 0) {
        return errno;
    }
    if (connect(fd, &endpoint->any, clv_endpoint_size(endpoint)) != 0 && errno != EINPROGRESS) {
        const int error = errno;
        close(fd);
        return error;
    }
    const clv_stream_owner owner = {on_greeted, on_ended, dial};
    clv_stream *stream = clv_stream_create(dial->tls, fd, endpoint, true, owner);
    if (!stream) {
        return ENOMEM;
    }
    TAILQ_INSERT_TAIL(&dial->streams, stream, sibling);
    return 0;
}

static void try_next(clv_dial *dial) {
    while (dial->tried < dial->endpoints.count) {
        const int error = try_endpoint(dial, &dial->endpoints.at[dial->tried++]);
        if (!error) {
            return;
        }
        clv_blame(&dial->fault, CLV_CAUSE_NETWORK, "%s", strerror(error));
    }
}

static void on_timer(int fd, short what, void *self) {
    (void)fd, (void)what;
    clv_dial *dial = self;
    const double now = clv_uptime();
    if (dial->tried == 0) {
        dial->deadline = now + dial->tls->limits.dial_seconds;
    }
    try_next(dial);
    if (!TAILQ_EMPTY(&dial->streams) && now < dial->deadline) {
        const bool more = dial->tried < dial->endpoints.count;
        clv_fire_in(dial->timer, more ? STAGGER_SECONDS : dial->deadline - now);
        return;
    }
    if (!TAILQ_EMPTY(&dial->streams)) {
        note(dial, &(clv_fault){CLV_CAUSE_SILENCE, "no answer came"});
    }
    clv_blame(&dial->fault, CLV_CAUSE_NETWORK, "it has no address");
    const clv_caller caller = dial->caller;
    const clv_fault fault = dial->fault;
    clv_dial_cancel(dial);
    caller.failed(caller.self, &fault);
}

clv_dial *clv_dial_start(clv_tls *tls, const clv_endpoints *endpoints, clv_id expected,
                         clv_caller caller) {
    clv_dial *dial = malloc(sizeof *dial);
    if (!dial) {
        return NULL;
    }
    *dial = (clv_dial){.tls = tls, .caller = caller, .expected = expected, .endpoints = *endpoints};
    TAILQ_INIT(&dial->streams);
    dial->timer = evtimer_new(tls->host.base, on_timer, dial);
    if (!dial->timer) {
        free(dial);
        return NULL;
    }
    clv_fire_in(dial->timer, 0);
    return dial;
}
