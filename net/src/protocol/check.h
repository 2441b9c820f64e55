// Whether what was decoded is within bounds. A message that passes needs no further checks of form.
#ifndef CLV_NET_CHECK_H
#define CLV_NET_CHECK_H

#include "protocol/protocol.h"
#include "wire.pb-c.h"

enum {
    // With these three, any roster fits in a frame.
    CLV_MAX_DEPTH = 48,        // of a cell
    CLV_MAX_NAMED = 3,         // members in a Cell
    CLV_MAX_NAMED_AT_ROOT = 8, // any of which can bring a shattered tree together again

    CLV_MAX_PANEL = 16, // nodes that a sounding times
    CLV_MAX_ROUTE = 2 * CLV_MAX_DEPTH + 8,
    CLV_MAX_COUNT = 1 << 24, // of nodes, seats or slots; sums over a cell cannot overflow
};

// Bounds of `loss_seconds`.
#define CLV_MIN_LOSS 0.01
#define CLV_MAX_LOSS 86400.0

// UTF-8 of at most `max_size` bytes, without control characters.
bool clv_is_text(const char *text, size_t max_size);

// False for null.
bool clv_is_contact(const Clv__Contact *contact);

// Whether `ids` could be the nodes that a frame passes: none is 0, and none comes twice.
bool clv_is_path(const clv_id *ids, size_t count);

// Null, or what is wrong with the body. Work sharing and the store check their own.
const char *clv_check_body(const Clv__Envelope *envelope);

// Where `id` is among `ids`, or `count`.
size_t clv_position_of(const clv_id *ids, size_t count, clv_id id);

#endif
