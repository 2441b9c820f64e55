// The requests that await one peer's answer. Their bytes are held to a window of about what the
// path carries in a round trip, from end to end, so that no queue on the way grows and a heartbeat
// is never far behind.
#ifndef CLV_CHANNEL_H
#define CLV_CHANNEL_H

#include "protocol/work/state.h"
#include <cleave/forecast.h>

#define CLV_FETCH_RETRY_SECONDS 2e-3 // after "not yet"

typedef struct clv_request clv_request;

// What becomes of a request for bytes that still has an owner.
typedef struct clv_fetcher {
    // Returns null, or what is wrong with the answer.
    const char *(*answer)(clv_protocol *protocol, const clv_request *request,
                          const Clv__Fetched *answer);
    void (*abandon)(const clv_request *request); // its peer is lost
} clv_fetcher;

struct clv_request {
    TAILQ_ENTRY(clv_request) link;
    uint32_t serial;
    const clv_fetcher *fetcher; // null for a report
    size_t size, ahead;         // its own bytes, and those that were unanswered when it went
    double sent_at;
    void *owner; // null once nobody wants the answer

    // Of a fetch.
    unsigned buffer;
    cleave_range indices, bytes;
    bool compressed;
};

typedef struct clv_channel {
    clv_entry entry; // the peer
    TAILQ_HEAD(, clv_request) requests;
    size_t unanswered; // bytes
    size_t unasked;    // bytes of reports that have gone without asking for a receipt
    size_t window;
    double round_trip; // the shortest lately
    double bandwidth;  // bytes a second
    double used_at, asked_at;
    bool is_measured;

    size_t proven;   // bytes that the latest answer shows to pass without delaying much
    double quickest; // of the answers since it was last at rest
} clv_channel;

// The answer to a fetch that has ended with `status`, as yet without its bytes.
static inline Clv__Fetched clv_fetched(uint32_t serial, cleave_status status) {
    Clv__Fetched answer = CLV__FETCHED__INIT;
    answer.serial = serial;
    if (status) {
        answer.outcome =
            status == CLEAVE_BUSY ? CLV__FETCHED__OUTCOME__NOT_YET : CLV__FETCHED__OUTCOME__GONE;
    }
    return answer;
}

// Both null if memory runs out.
clv_channel *clv_channel_to(clv_protocol *protocol, clv_id peer);
clv_request *clv_channel_request(clv_protocol *protocol, clv_channel *channel,
                                 const clv_fetcher *fetcher, size_t size, void *owner);

// Asks `peer` for the request's `bytes`, of whatever `fetch` names.
void clv_send_fetch(clv_protocol *protocol, clv_id peer, const clv_request *request,
                    Clv__Fetch fetch);

// The serial for a report of `size` bytes, or 0 if it can do without a receipt, which saves both
// nodes a wake-up.
uint32_t clv_channel_report(clv_protocol *protocol, clv_channel *channel, size_t size,
                            bool needs_receipt);

bool clv_channel_has_room(const clv_channel *channel);

// How many bytes one message should carry.
size_t clv_channel_chunk(const clv_channel *channel);

// The same for one who cannot tell whether the link is fit for bulk, and so starts with little. 0
// if there is no room.
size_t clv_channel_cautious_chunk(const clv_channel *channel);

// Ends the report, or the fetch, that an answer with `size` bytes of bulk is for. False if there is
// none.
bool clv_channel_answer(clv_protocol *protocol, clv_id peer, uint32_t serial, bool is_fetch,
                        size_t size, clv_request *request);

// Nobody wants the answers to `owner`'s requests. `visit` (optional) sees each first.
void clv_channels_disown(clv_protocol *protocol, const void *owner,
                         void (*visit)(const clv_request *request));

// Gives up the peers that have left a request unanswered for the timeout.
void clv_channels_tick(clv_protocol *protocol);

// Abandons all requests to `peer`.
void clv_channel_close(clv_protocol *protocol, clv_id peer);

#endif
