// One TLS connection: the handshake, a greeting each way, and then frames.
//
// The side that accepted greets first. So a dialer greets only on a connection that it will use,
// and can drop any other without the peer taking that for a loss.
#ifndef CLV_STREAM_H
#define CLV_STREAM_H

#include "greeting.pb-c.h"
#include "link/tls.h"

// From the least telling to the most.
typedef enum clv_cause {
    CLV_CAUSE_NONE,
    CLV_CAUSE_NETWORK, // refused, reset or closed
    CLV_CAUSE_SILENCE,
    CLV_CAUSE_CONDUCT, // it broke a rule of TLS, of the link or of the protocol
    CLV_CAUSE_IDENTITY,
    CLV_CAUSE_KEY,
    CLV_CAUSE_VERSION,
} clv_cause;

typedef struct clv_fault {
    clv_cause cause;
    char why[128];
} clv_fault;

// Keeps the first fault. Returns false.
__attribute__((format(printf, 3, 4))) bool clv_blame(clv_fault *fault, clv_cause cause,
                                                     const char *format, ...);

typedef struct clv_stream clv_stream;
typedef uint32_t clv_frame_header; // the size of what follows, in little-endian order

// A stream calls its owner only from its own events, as the last thing that it does there.
typedef struct clv_stream_owner {
    // The greeting is another node's, of this version. The owner opens the stream or destroys it.
    void (*greeted)(void *self, clv_stream *stream, const Clv__Greeting *greeting);

    // The owner destroys the stream. Its fault has no cause if both sides agreed to close it.
    void (*ended)(void *self, clv_stream *stream);
    void *self;
} clv_stream_owner;

struct clv_stream {
    // For the owner to read.
    clv_endpoint remote;
    bool dialed;
    clv_id peer; // once it has greeted
    clv_fault fault;
    double began_at, first_frame_at; // the latter is infinite until a frame has come
    bool closing;                    // it takes no more frames
    bool hung_up;                    // all that the peer sent has been read, and all else written
    TAILQ_ENTRY(clv_stream) sibling; // for the owner's list

    clv_tls *tls;
    clv_stream_owner owner;
    int fd;
    SSL *ssl;
    struct event *readable, *writable, *timer;
    double timer_at;
    bool secure, open;
    bool deaf; // it waits only for the end of the connection

    clv_frame_header header;
    uint8_t *frame;
    size_t got; // of the header and the frame
    double read_at;

    struct evbuffer *output; // encrypted
    bool blocked;            // the socket is full
    bool listed;             // in the link's `unflushed`
    LIST_ENTRY(clv_stream) unflushed;
    unsigned records; // under the current key
    double written_at;
};

// Takes ownership of `fd`, which may still be connecting. Null if memory runs out.
clv_stream *clv_stream_create(clv_tls *tls, int fd, const clv_endpoint *remote, bool dialed,
                              clv_stream_owner owner);
void clv_stream_destroy(clv_stream *stream);

// Whether the first message of an accepted stream's handshake was made with the key.
bool clv_stream_seems_keyed(const clv_stream *stream);

// After its greeting: passes the stream to `owner`, and its frames to the host from now on.
void clv_stream_open(clv_stream *stream, clv_stream_owner owner);

void clv_stream_send(clv_stream *stream, const void *frame, size_t size);
size_t clv_stream_queued(const clv_stream *stream);

// Writes what is queued and then ends the connection, which the peer takes for a break.
void clv_stream_hang_up(clv_stream *stream);

// Writes what all the link's streams have been sent.
void clv_streams_flush(clv_tls *tls);

#endif
