#include "link/listener.h"

#include "link/peers.h"
#include "system/clock.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define REST_SECONDS 0.1

enum { ACCEPTS_PER_TURN = 8 };

struct clv_listener {
    clv_tls *tls;
    int fd;
    struct event *readable, *rest;
    TAILQ_HEAD(, clv_stream) strangers; // oldest first
    unsigned stranger_count;
};

static void take_out(clv_listener *listener, clv_stream *stream) {
    TAILQ_REMOVE(&listener->strangers, stream, sibling);
    listener->stranger_count--;
}

// A member shows the key in its first message, so those that have not are the first to go.
static void evict_stranger(clv_listener *listener) {
    clv_stream *stream = TAILQ_FIRST(&listener->strangers);
    while (stream && clv_stream_seems_keyed(stream)) {
        stream = TAILQ_NEXT(stream, sibling);
    }
    stream = stream ? stream : TAILQ_FIRST(&listener->strangers);
    take_out(listener, stream);
    clv_stream_destroy(stream);
}

static void on_greeted(void *self, clv_stream *stream, const Clv__Greeting *greeting) {
    (void)greeting;
    clv_listener *listener = self;
    take_out(listener, stream);
    clv_tls_peers_adopt(listener->tls, stream);
}

static void on_ended(void *self, clv_stream *stream) {
    clv_listener *listener = self;
    if (stream->fault.cause >= CLV_CAUSE_CONDUCT) {
        char address[CLV_MAX_ADDRESS + 1];
        clv_endpoint_format(&stream->remote, address);
        clv_tls_warn(listener->tls, "refused a connection from %s: %s", address, stream->fault.why);
    }
    take_out(listener, stream);
    clv_stream_destroy(stream);
}

static void admit(clv_listener *listener, int fd, const clv_endpoint *from) {
    if (listener->stranger_count >= listener->tls->limits.strangers) {
        evict_stranger(listener);
    }
    const clv_endpoint remote = clv_endpoint_from(&from->any);
    const clv_stream_owner owner = {on_greeted, on_ended, listener};
    clv_stream *stream = clv_stream_create(listener->tls, fd, &remote, false, owner);
    if (stream) {
        TAILQ_INSERT_TAIL(&listener->strangers, stream, sibling);
        listener->stranger_count++;
    }
}

// The connection stays in the backlog, where it would keep the loop spinning.
static void make_room(clv_listener *listener, int error) {
    const clv_stream *oldest = TAILQ_FIRST(&listener->strangers);
    if (oldest && clv_uptime() > oldest->began_at + REST_SECONDS) {
        evict_stranger(listener);
        return;
    }
    clv_tls_warn(listener->tls, "cannot accept a connection: %s", strerror(error));
    event_del(listener->readable);
    clv_fire_in(listener->rest, REST_SECONDS);
}

static void on_readable(int fd, short what, void *self) {
    (void)what;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        clv_endpoint from = {0};
        socklen_t size = sizeof from;
        const int accepted = accept4(fd, &from.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (accepted < 0) {
            // Without a free descriptor accept4() fails, even if no more connections wait.
            if (i == 0 && errno != EAGAIN && errno != ECONNABORTED) {
                make_room(self, errno);
            }
            return;
        }
        admit(self, accepted, &from);
    }
}

static void on_rested(int fd, short what, void *self) {
    (void)fd, (void)what;
    const clv_listener *listener = self;
    if (event_add(listener->readable, NULL) != 0) {
        clv_fire_in(listener->rest, REST_SECONDS);
    }
}

clv_listener *clv_listener_create(clv_tls *tls, clv_endpoint *endpoint) {
    const int fd = clv_socket_bind(endpoint, SOCK_STREAM);
    if (fd < 0) {
        return NULL;
    }
    clv_listener *listener = malloc(sizeof *listener);
    if (!listener) {
        close(fd);
        return NULL;
    }
    *listener = (clv_listener){
        .tls = tls,
        .fd = fd,
        .readable = event_new(tls->host.base, fd, EV_READ | EV_PERSIST, on_readable, listener),
        .rest = evtimer_new(tls->host.base, on_rested, listener),
    };
    TAILQ_INIT(&listener->strangers);
    if (!listener->readable || !listener->rest || event_add(listener->readable, NULL) != 0) {
        clv_listener_destroy(listener);
        errno = ENOMEM;
        return NULL;
    }
    return listener;
}

void clv_listener_destroy(clv_listener *listener) {
    if (!listener) {
        return;
    }
    while (listener->stranger_count) {
        evict_stranger(listener);
    }
    clv_event_free(listener->readable);
    clv_event_free(listener->rest);
    close(listener->fd);
    free(listener);
}
