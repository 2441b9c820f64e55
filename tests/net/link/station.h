// The TLS link alone, under a host that keeps records. All stations run on the test's own thread,
// whenever it calls spin().
#ifndef LINK_STATION_H
#define LINK_STATION_H

#include "fixture.h"
#include "link/tls.h"
#include "system/clock.h"

typedef struct station {
    clv_link link;
    Clv__Contact contact;
    uint32_t sent;     // frames, which carry their number and bytes that follow from it
    uint32_t received; // such frames, each of which must be the next
    size_t others;     // frames that start with OTHER_FRAME instead
    size_t others_before_last_numbered;
    unsigned broken, unreachable, found, missed;
    uint64_t tree;
    const char *objection; // to the next frame
    bool inside;           // a function of the transport
    char warning[256];
} station;

#define OTHER_FRAME UINT32_MAX

// The limits that `wishes` sets replace the defaults. `desc` may be null.
station *open_station(clv_tls_limits wishes, const cleave_node_desc *desc);
void close_station(station *closing);

// Sends the next numbered frame, of at least 4 bytes.
void send_numbered(station *from, const Clv__Contact *to, size_t size);
size_t queued_for(const station *from, clv_id peer);
size_t peer_count(const station *of);

// One turn of every station, after a millisecond's sleep at most.
void spin(void);
void spin_for(double seconds);

#define spin_until(condition)                                                                      \
    for (const double end_ = clv_uptime() + PATIENCE; !(condition); spin()) {                      \
        if (clv_uptime() > end_) {                                                                 \
            cr_assert_fail("never %s", #condition);                                                \
        }                                                                                          \
    }

#endif
