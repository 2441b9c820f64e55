// The link of lasting TLS connections, and what its parts share.
#ifndef CLV_TLS_H
#define CLV_TLS_H

#include "link/address.h"
#include "link/cipher.h"
#include "link/link.h"
#include "protocol/table.h"
#include <sys/queue.h>

typedef struct clv_tls_limits {
    double dial_seconds;      // to reach a node at any of its addresses
    double handshake_seconds; // for an accepted connection to greet
    double stall_seconds;     // without progress in a frame, either way
    double idle_seconds;      // without a frame, before a connection is closed
    double patience_seconds;  // at the start, for a seed that is not up yet
    unsigned strangers;       // accepted connections that have not greeted yet
    unsigned records_per_key; // before a connection's keys are renewed
} clv_tls_limits;

enum { CLV_SPARE_BUFFERS = 8 };

typedef struct clv_tls {
    clv_link_host host;
    clv_tls_limits limits;
    clv_cipher cipher;
    clv_id id;

    clv_endpoint bound; // of no family for a visitor
    clv_endpoints own;  // this host's interfaces
    char address[CLV_MAX_ADDRESS + 1];
    char advertised_text[CLV_MAX_ADDRESSES][CLV_MAX_ADDRESS + 1];
    char *advertised[CLV_MAX_ADDRESSES];
    size_t advertised_count;

    struct clv_listener *listener;
    struct clv_seeker *seeker;
    clv_table peers;
    LIST_HEAD(, clv_stream) unflushed;
    uint8_t *spares[CLV_SPARE_BUFFERS]; // for frames that are being read
    unsigned spare_count;
    bool leaving;
    double warned_at;
} clv_tls;

clv_tls_limits clv_tls_default_limits(double loss_seconds);

// `how` is a clv_tls_limits.
clv_link_open clv_tls_open;

// Says nothing within a second of the last warning, since anyone can cause one.
__attribute__((format(printf, 2, 3))) void clv_tls_warn(clv_tls *tls, const char *format, ...);

#endif
