// Where an app's threads and the node's hand each other the chunks of calls to the store.
#ifndef CLV_DESK_H
#define CLV_DESK_H

#include "protocol/store/call.h"
#include <sys/queue.h>

typedef struct clv_tray {
    void *bytes; // from malloc; null while it is empty
    size_t size;
    uint8_t digest[CLV_DIGEST]; // for a put
} clv_tray;

// All of it is under the board's lock.
typedef struct clv_ticket {
    LIST_ENTRY(clv_ticket) link;
    clv_call_desc desc;
    clv_tray tray;

    // The app's thread writes these.
    bool closes, is_withdrawn;

    // The node's writes these.
    clv_call *call;
    uint64_t total; // the size of the file that a get has found
    bool is_over, is_off_desk;
    const clv_call_state *state; // from when it is over until it is withdrawn; null without memory
} clv_ticket;

typedef LIST_HEAD(clv_desk, clv_ticket) clv_desk;

// Follows each tick. Returns whether anything changed, for the app's threads or the protocol.
bool clv_desk_serve(clv_desk *desk, clv_protocol *protocol);

#endif
