// Puts, gets, lists and deletions, for the thread that drives the protocol and for the protocol's
// own parts. Nothing calls back: the caller acts just after a tick, which has set the clock, and
// ticks again after any change.
#ifndef CLV_CALL_H
#define CLV_CALL_H

#include "protocol/protocol.h"
#include "protocol/store/record.h"

typedef struct clv_call clv_call;

typedef enum clv_call_kind { CLV_PUT, CLV_GET, CLV_FIND, CLV_LIST, CLV_DELETE } clv_call_kind;

typedef struct clv_call_desc {
    clv_call_kind kind;
    const char *name; // passes clv_is_prefix(); for a list, what the names start with
    unsigned copies;  // default 2, or for a deletion as many as the file has
    uint64_t size;    // of a put, as far as it is known
    size_t chunk;     // default CLV_STORE_CHUNK
    bool elsewhere;   // this node is to get no copy, if that can be helped
} clv_call_desc;

typedef struct clv_call_state {
    bool is_over;
    cleave_status status;
    char why[3 * CLV_REASON];

    // The files of a list, by name. Otherwise the one file: for a get, from when it is found; for a
    // put, as it stood at the end, unless it was deleted at once.
    Clv__Listing **files;
    size_t count;
} clv_call_state;

// Null if memory runs out.
clv_call *clv_call_start(clv_protocol *protocol, const clv_call_desc *desc);

// Frees it, over or not. Null is ignored.
void clv_call_end(clv_protocol *protocol, clv_call *call);

const clv_call_state *clv_call_look(const clv_call *call);

// A put takes the file a chunk at a time. Only the last may be short, and none empty. `bytes` are
// from malloc, and become the call's.
bool clv_put_has_room(const clv_call *call);
void clv_put_add(clv_protocol *protocol, clv_call *call, const uint8_t *digest, void *bytes,
                 size_t size);
void clv_put_close(clv_protocol *protocol, clv_call *call);

// The next chunk of a get, for free(), or null. The call is over once the last has been taken.
void *clv_get_take(clv_protocol *protocol, clv_call *call, size_t *size);

#endif
