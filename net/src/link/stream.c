#include "link/stream.h"

#include "system/clock.h"
#include <endian.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    RECORD = SSL3_RT_MAX_PLAIN_LENGTH,
    RECORD_OVERHEAD = 32,
    HEADER = sizeof(clv_frame_header),
    MAX_GREETING = 4096,
    UNSENT_IN_KERNEL = 64 << 10, // any more would hide from the protocol, and delay heartbeats

    // What one connection may deliver before the others, and the protocol's tick, get their turn.
    TURN_BYTES = 256 << 10,
    TURN_FRAMES = 64,
};

bool clv_blame(clv_fault *fault, clv_cause cause, const char *format, ...) {
    if (!fault->cause) {
        fault->cause = cause;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(fault->why, sizeof fault->why, format, arguments);
        va_end(arguments);
    }
    return false;
}

static bool blame_system(clv_stream *stream, int error) {
    return clv_blame(&stream->fault, CLV_CAUSE_NETWORK, "%s",
                     error ? strerror(error) : "it closed the connection");
}

static bool blame_tls(clv_stream *stream, int error) {
    const unsigned long code = ERR_peek_error();
    const int reason = ERR_GET_REASON(code);
    const char *words = ERR_reason_error_string(code);
    ERR_clear_error();
    if (!code || reason == SSL_R_UNEXPECTED_EOF_WHILE_READING) {
        return blame_system(stream, code ? 0 : error);
    }
    // Which of the two alerts answers a wrong key depends on the version of OpenSSL.
    if (!stream->secure &&
        (reason == SSL_R_BINDER_DOES_NOT_VERIFY || reason == SSL_R_TLSV1_ALERT_DECRYPT_ERROR ||
         reason == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER)) {
        return clv_blame(&stream->fault, CLV_CAUSE_KEY, "it has the key of another group");
    }
    return clv_blame(&stream->fault, CLV_CAUSE_CONDUCT, "%s (TLS: %s)",
                     stream->secure ? "it sent a damaged record" : "it is not a Cleave node",
                     words ? words : "failed");
}

static double deadline(const clv_stream *stream) {
    const clv_tls_limits *limits = &stream->tls->limits;
    if (stream->fault.cause) {
        return 0;
    }
    if (!stream->open) {
        return stream->began_at + limits->handshake_seconds;
    }
    const double waits_since = fmin(stream->got ? stream->read_at : INFINITY,
                                    stream->blocked ? stream->written_at : INFINITY);
    if (isfinite(waits_since)) {
        return waits_since + limits->stall_seconds;
    }
    return fmax(stream->read_at, stream->written_at) +
           (stream->closing ? limits->stall_seconds : limits->idle_seconds);
}

// The timer is only ever brought forward, so a busy stream seldom touches it.
static void wake_by(clv_stream *stream, double when) {
    if (when < stream->timer_at) {
        stream->timer_at = when;
        if (!clv_fire_in(stream->timer, when - clv_uptime())) {
            blame_system(stream, ENOMEM);
        }
    }
}

static void flush(clv_stream *stream) {
    if (evbuffer_get_length(stream->output) && !stream->blocked) {
        const int written = evbuffer_write(stream->output, stream->fd);
        if (written < 0 && errno != EAGAIN) {
            blame_system(stream, errno);
        }
        stream->written_at = clv_uptime();
        stream->blocked = evbuffer_get_length(stream->output) > 0;
        if (stream->blocked && event_add(stream->writable, NULL) != 0) {
            blame_system(stream, ENOMEM);
        }
    }
    if (stream->deaf && !stream->blocked && !stream->hung_up) {
        stream->hung_up = true;
        shutdown(stream->fd, SHUT_WR);
    }
    wake_by(stream, deadline(stream));
}

static void unlist(clv_stream *stream) {
    if (stream->listed) {
        stream->listed = false;
        LIST_REMOVE(stream, unflushed);
    }
}

void clv_streams_flush(clv_tls *tls) {
    for (clv_stream *stream; (stream = LIST_FIRST(&tls->unflushed));) {
        unlist(stream);
        flush(stream);
    }
}

// Only the first record's worth of a frame is copied, to put the header before it.
static bool encrypt_frame(clv_stream *stream, const uint8_t *frame, size_t size) {
    if (stream->records >= stream->tls->limits.records_per_key) {
        stream->records = 0;
        SSL_key_update(stream->ssl, SSL_KEY_UPDATE_NOT_REQUESTED);
    }
    const size_t records = howmany(HEADER + size, RECORD);
    stream->records += (unsigned)records;

    uint8_t first[RECORD];
    const size_t head = MIN(size, RECORD - HEADER);
    memcpy(first, &(clv_frame_header){htole32((uint32_t)size)}, HEADER);
    memcpy(first + HEADER, frame, head);
    return evbuffer_expand(stream->output, size + records * RECORD_OVERHEAD) == 0 &&
           SSL_write(stream->ssl, first, (int)(HEADER + head)) > 0 &&
           (head == size || SSL_write(stream->ssl, frame + head, (int)(size - head)) > 0);
}

size_t clv_stream_queued(const clv_stream *stream) {
    return evbuffer_get_length(stream->output);
}

void clv_stream_send(clv_stream *stream, const void *frame, size_t size) {
    if (stream->fault.cause) {
        return;
    }
    if (clv_stream_queued(stream) + size > CLV_MAX_QUEUE) {
        clv_blame(&stream->fault, CLV_CAUSE_SILENCE, "it left %d MiB unread", CLV_MAX_QUEUE >> 20);
    } else if (!encrypt_frame(stream, frame, size)) {
        ERR_clear_error();
        blame_system(stream, ENOMEM);
    }
    if (stream->fault.cause || clv_stream_queued(stream) >= RECORD) {
        flush(stream);
    } else if (!stream->listed) {
        stream->listed = true;
        LIST_INSERT_HEAD(&stream->tls->unflushed, stream, unflushed);
    }
}

static void greet(clv_stream *stream) {
    Clv__Greeting greeting = CLV__GREETING__INIT;
    greeting.version = CLV_WIRE_VERSION;
    greeting.id = stream->tls->id;
    greeting.addresses = stream->tls->advertised;
    greeting.n_addresses = stream->tls->advertised_count;
    uint8_t packed[MAX_GREETING];
    clv_stream_send(stream, packed, clv__greeting__pack(&greeting, packed));
}

// Sends close_notify. The peer answers with its own, after the last of its frames.
static void start_closing(clv_stream *stream) {
    if (!stream->closing) {
        stream->closing = true;
        SSL_shutdown(stream->ssl);
        ERR_clear_error();
    }
}

void clv_stream_hang_up(clv_stream *stream) {
    stream->closing = stream->deaf = true;
    flush(stream);
}

// Deals with a call of OpenSSL that made no progress. Returns false.
static bool halt(clv_stream *stream, int result) {
    const int error = errno;
    const int kind = SSL_get_error(stream->ssl, result);
    if (kind == SSL_ERROR_ZERO_RETURN && stream->open && !stream->got) {
        start_closing(stream);
        stream->deaf = true;
    } else if (kind != SSL_ERROR_WANT_READ) {
        blame_tls(stream, kind == SSL_ERROR_SYSCALL ? error : 0);
    }
    return false;
}

static bool shake_hands(clv_stream *stream) {
    ERR_clear_error();
    const int result = SSL_do_handshake(stream->ssl);
    if (result != 1) {
        return halt(stream, result);
    }
    if (!SSL_session_reused(stream->ssl)) {
        return clv_blame(&stream->fault, CLV_CAUSE_CONDUCT, "it is not a Cleave node (no key)");
    }
    stream->secure = true;
    if (!stream->dialed) {
        greet(stream);
    }
    return true;
}

// Reads into `to`, which holds the bytes from `begin` to `end` of the header and the frame.
static bool fill(clv_stream *stream, uint8_t *to, size_t begin, size_t end, double now) {
    while (stream->got < end) {
        ERR_clear_error(); // or SSL_get_error() would blame this stream for what others have left
        const int got = SSL_read(stream->ssl, to + (stream->got - begin), (int)(end - stream->got));
        if (got <= 0) {
            return halt(stream, got);
        }
        stream->got += (size_t)got;
        stream->read_at = now;
    }
    return true;
}

// A buffer for each frame would make the heap shrink and grow, and fault its pages in again.
static uint8_t *take_buffer(clv_tls *tls) {
    return tls->spare_count ? tls->spares[--tls->spare_count] : malloc(CLV_MAX_FRAME);
}

static void return_buffer(clv_tls *tls, uint8_t *buffer) {
    if (tls->spare_count < CLV_SPARE_BUFFERS) {
        tls->spares[tls->spare_count++] = buffer;
    } else {
        free(buffer);
    }
}

// Null until a frame is whole. The caller returns its buffer.
static uint8_t *read_frame(clv_stream *stream, double now, size_t *size) {
    if (!fill(stream, (uint8_t *)&stream->header, 0, HEADER, now)) {
        return NULL;
    }
    *size = le32toh(stream->header);
    const size_t most = stream->open ? CLV_MAX_FRAME : MAX_GREETING;
    if (*size == 0 || *size > most) {
        clv_blame(&stream->fault, CLV_CAUSE_CONDUCT,
                  "it announced a frame of %zu bytes, outside 1 to %zu", *size, most);
        return NULL;
    }
    if (!stream->frame && !(stream->frame = take_buffer(stream->tls))) {
        blame_system(stream, ENOMEM);
        return NULL;
    }
    if (!fill(stream, stream->frame, HEADER, HEADER + *size, now)) {
        return NULL;
    }
    uint8_t *frame = stream->frame;
    stream->frame = NULL;
    stream->got = 0;
    return frame;
}

// Null until a good one has come.
static Clv__Greeting *read_greeting(clv_stream *stream, double now) {
    size_t size = 0;
    uint8_t *frame = stream->secure || shake_hands(stream) ? read_frame(stream, now, &size) : NULL;
    if (!frame) {
        return NULL;
    }
    Clv__Greeting *greeting = clv__greeting__unpack(NULL, size, frame);
    return_buffer(stream->tls, frame);
    if (!greeting || !greeting->version || !greeting->id) {
        clv_blame(&stream->fault, CLV_CAUSE_CONDUCT, "it is not a Cleave node (bad greeting)");
    } else if (greeting->version != CLV_WIRE_VERSION) {
        clv_blame(&stream->fault, CLV_CAUSE_VERSION,
                  "it speaks version %u of the protocol, and this node version %d",
                  greeting->version, CLV_WIRE_VERSION);
    } else if (greeting->id == stream->tls->id) {
        clv_blame(&stream->fault, CLV_CAUSE_IDENTITY, "it is this node itself");
    } else {
        stream->peer = greeting->id;
        return greeting;
    }
    clv__greeting__free_unpacked(greeting, NULL);
    return NULL;
}

static void deliver_frames(clv_stream *stream, double now) {
    const clv_link_host *host = &stream->tls->host;
    for (size_t bytes = 0, frames = 0; bytes < TURN_BYTES && frames < TURN_FRAMES; frames++) {
        size_t size = 0;
        uint8_t *frame = read_frame(stream, now, &size);
        if (!frame) {
            return;
        }
        bytes += size;
        stream->first_frame_at = fmin(stream->first_frame_at, now);
        const char *objection = host->receive(host->self, stream->peer, frame, size);
        return_buffer(stream->tls, frame);
        if (objection) {
            clv_blame(&stream->fault, CLV_CAUSE_CONDUCT, "%s", objection);
            return;
        }
        if (!SSL_has_pending(stream->ssl)) {
            return; // the socket will tell of more
        }
    }
    wake_by(stream, 0);
}

// Whether the peer has ended the connection. Closing with input unread would reset it instead, and
// that can destroy frames which the peer has yet to read.
static bool has_ended(clv_stream *stream) {
    uint8_t ignored[RECORD];
    const ssize_t got = recv(stream->fd, ignored, sizeof ignored, 0);
    const int error = got < 0 ? errno : 0;
    if (got > 0 || error == EAGAIN) {
        return false;
    }
    if (error || !stream->hung_up) {
        blame_system(stream, error);
    }
    return true;
}

static void meet_deadline(clv_stream *stream, double now) {
    if (stream->fault.cause || now < deadline(stream)) {
        return;
    }
    if (!stream->open) {
        clv_blame(&stream->fault, CLV_CAUSE_SILENCE, "it did not finish the handshake");
    } else if (stream->got) {
        clv_blame(&stream->fault, CLV_CAUSE_SILENCE, "it stalled in the middle of a frame");
    } else if (stream->blocked || stream->closing) {
        clv_blame(&stream->fault, CLV_CAUSE_SILENCE, "it stopped reading");
    } else {
        start_closing(stream);
    }
}

static void on_event(int fd, short what, void *self) {
    (void)fd;
    clv_stream *stream = self;
    const double now = clv_uptime();
    Clv__Greeting *greeting = NULL;
    bool ended = false;
    if (what & EV_TIMEOUT) {
        stream->timer_at = INFINITY;
    }
    if (what & EV_WRITE) {
        stream->blocked = false;
    } else if (stream->deaf) {
        ended = has_ended(stream);
    } else if (stream->open) {
        deliver_frames(stream, now); // also after a failed write: a goodbye may be waiting
    } else if (!stream->fault.cause) {
        greeting = read_greeting(stream, now);
    }
    if (what & EV_TIMEOUT && !greeting && !ended) {
        meet_deadline(stream, now);
    }
    if (stream->listed && stream->open && !stream->closing && !(what & EV_WRITE)) {
        wake_by(stream, deadline(stream)); // answers wait for those of the tick
    } else {
        flush(stream);
    }
    if (greeting) {
        stream->owner.greeted(stream->owner.self, stream, greeting);
        clv__greeting__free_unpacked(greeting, NULL);
    } else if (ended || (stream->fault.cause && !(what & EV_WRITE))) {
        stream->owner.ended(stream->owner.self, stream);
    }
}

clv_stream *clv_stream_create(clv_tls *tls, int fd, const clv_endpoint *remote, bool dialed,
                              clv_stream_owner owner) {
    clv_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        close(fd);
        return NULL;
    }
    *stream = (clv_stream){
        .remote = *remote,
        .dialed = dialed,
        .began_at = clv_uptime(),
        .first_frame_at = INFINITY,
        .tls = tls,
        .owner = owner,
        .fd = fd,
        .readable = event_new(tls->host.base, fd, EV_READ | EV_PERSIST, on_event, stream),
        .writable = event_new(tls->host.base, fd, EV_WRITE, on_event, stream),
        .timer = evtimer_new(tls->host.base, on_event, stream),
        .timer_at = INFINITY,
        .output = evbuffer_new(),
    };
    stream->ssl = clv_cipher_session(&tls->cipher, dialed, fd, stream->output);
    if (!stream->readable || !stream->writable || !stream->timer || !stream->output ||
        !stream->ssl || event_add(stream->readable, NULL) != 0) {
        ERR_clear_error();
        clv_stream_destroy(stream);
        return NULL;
    }
    clv_socket_set(fd, IPPROTO_TCP, TCP_NODELAY, true);
    clv_socket_set(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_IN_KERNEL);
    // Else a connection outlives a partition, and then retransmits only minutes after it heals.
    clv_socket_set(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, (int)(1000 * tls->limits.stall_seconds));
    wake_by(stream, 0);
    return stream;
}

void clv_stream_destroy(clv_stream *stream) {
    if (!stream) {
        return;
    }
    unlist(stream);
    clv_event_free(stream->readable);
    clv_event_free(stream->writable);
    clv_event_free(stream->timer);
    SSL_free(stream->ssl);
    if (stream->output) {
        evbuffer_free(stream->output);
    }
    close(stream->fd);
    free(stream->frame);
    free(stream);
}

bool clv_stream_seems_keyed(const clv_stream *stream) {
    return SSL_session_reused(stream->ssl);
}

void clv_stream_open(clv_stream *stream, clv_stream_owner owner) {
    stream->owner = owner;
    stream->open = true;
    stream->read_at = clv_uptime();
    if (stream->dialed) {
        greet(stream);
    }
    wake_by(stream, 0); // frames may have come with the greeting
}
