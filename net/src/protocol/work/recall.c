// Brings kept bytes home, for a worker or an app that waits for them, or from a keeper that
// is leaving.
#include "protocol/work/resident.h"
#include <stdlib.h>

enum { LARGEST_RESCUE = 16 << 20 };

typedef struct clv_pull {
    LIST_ENTRY(clv_pull) link;
    clv_recall recall;
    cleave_ranges requested;
    size_t arrived;
    cleave_status status;
    clv_squeeze squeeze;
    clv_holding rescued; // its `keeper` is 0 unless this is a rescue, whose bytes follow
    char data[];
} clv_pull;

void clv_work_recall(clv_protocol *protocol, const clv_recall *recall) {
    clv_pull *pull = calloc(1, sizeof *pull);
    if (!pull) {
        protocol->engine.recalled(protocol->engine.self, recall->token, CLEAVE_NO_MEMORY);
        return;
    }
    pull->recall = *recall;
    LIST_INSERT_HEAD(&protocol->work->pulls, pull, link);
}

static bool is_being_rescued(const clv_protocol *protocol, clv_id keeper) {
    const clv_pull *pull = LIST_FIRST(&protocol->work->pulls);
    while (pull && pull->rescued.keeper != keeper) {
        pull = LIST_NEXT(pull, link);
    }
    return pull;
}

// One run at a time from each keeper. If that fails, the keeper's next call starts another.
void clv_recalls_rescue(clv_protocol *protocol) {
    const clv_holding *holding = NULL;
    SLIST_FOREACH (holding, &protocol->work->holdings, link) {
        if (!holding->is_leaving || holding->bytes.count == 0 ||
            is_being_rescued(protocol, holding->keeper)) {
            continue;
        }
        cleave_range bytes = cleave_ranges_first(&holding->bytes);
        bytes.end = bytes.begin + MIN(clv_span(bytes), LARGEST_RESCUE);
        clv_pull *pull = calloc(1, sizeof *pull + clv_span(bytes));
        if (pull) {
            pull->recall = (clv_recall){holding->buffer, bytes, pull->data, NULL};
            pull->rescued = (clv_holding){
                .buffer = holding->buffer, .job = holding->job, .keeper = holding->keeper};
            LIST_INSERT_HEAD(&protocol->work->pulls, pull, link);
            clv_wake_by(protocol, protocol->now);
        }
    }
}

static void end_pull(clv_protocol *protocol, clv_pull *pull) {
    clv_channels_disown(protocol, pull, NULL);
    LIST_REMOVE(pull, link);
    if (!pull->rescued.keeper) {
        protocol->engine.recalled(protocol->engine.self, pull->recall.token, pull->status);
    } else if (!pull->status &&
               clv_resident_take_over(protocol, &pull->rescued, pull->recall.bytes, pull->data)) {
        clv_recalls_rescue(protocol);
    }
    cleave_ranges_clear(&pull->requested);
    free(pull);
}

static void ask_again(const clv_request *request) {
    clv_pull *pull = request->owner;
    if (!cleave_ranges_remove(&pull->requested, request->bytes)) {
        pull->status = CLEAVE_NO_MEMORY;
    }
}

static const char *take_bytes(clv_protocol *protocol, const clv_request *request,
                              const Clv__Fetched *answer) {
    clv_pull *pull = request->owner;
    char *into = (char *)pull->recall.into + (request->bytes.begin - pull->recall.bytes.begin);
    const bool was_sent = answer->outcome == CLV__FETCHED__OUTCOME__SENT;
    if (!was_sent || !clv_payload_unpack(protocol, answer->payload, into, request->size)) {
        pull->status = CLEAVE_NODE_LOST;
        return was_sent ? "resident bytes are of the wrong size" : NULL;
    }
    if (request->compressed) {
        clv_squeeze_learn(&pull->squeeze, answer->payload);
    }
    pull->arrived += request->size;
    return NULL;
}

static const clv_fetcher recaller = {take_bytes, ask_again};

// Requests the first of `*bytes`, and narrows them to those. False if their keeper has no room.
static bool request_chunk(clv_protocol *protocol, clv_pull *pull, cleave_range *bytes) {
    const clv_holding *holding = clv_resident_keeper(protocol, pull->recall.buffer, bytes);
    clv_channel *channel = holding ? clv_channel_to(protocol, holding->keeper) : NULL;
    if (channel && !clv_channel_has_room(channel)) {
        return false;
    }
    bytes->end =
        bytes->begin + MIN(clv_span(*bytes), channel ? clv_channel_chunk(channel) : CLV_CHUNK);
    clv_request *request =
        channel && cleave_ranges_add(&pull->requested, *bytes)
            ? clv_channel_request(protocol, channel, &recaller, clv_span(*bytes), pull)
            : NULL;
    if (!request) {
        pull->status = holding ? CLEAVE_NO_MEMORY : CLEAVE_NODE_LOST;
        return false;
    }
    request->bytes = *bytes;
    request->compressed = clv_squeeze_pays(protocol, &pull->squeeze, channel->bandwidth);
    clv_send_fetch(protocol, holding->keeper, request,
                   (Clv__Fetch){.job = holding->job, .buffer = holding->buffer});
    return true;
}

static void advance(clv_protocol *protocol, clv_pull *pull) {
    cleave_range rest = pull->recall.bytes;
    for (cleave_range gap; !pull->status && cleave_ranges_find_gap(&pull->requested, rest, &gap);
         rest.begin = gap.end) {
        request_chunk(protocol, pull, &gap);
    }
    // A keeper may fall silent with requests under way.
    for (rest = pull->recall.bytes; !pull->status && rest.begin < pull->recall.bytes.end;
         rest = (cleave_range){rest.end, pull->recall.bytes.end}) {
        if (!clv_resident_keeper(protocol, pull->recall.buffer, &rest)) {
            pull->status = CLEAVE_NODE_LOST;
        }
    }
}

void clv_recalls_tick(clv_protocol *protocol) {
    for (clv_pull *pull = LIST_FIRST(&protocol->work->pulls), *next; pull; pull = next) {
        next = LIST_NEXT(pull, link);
        if (pull->arrived < clv_span(pull->recall.bytes)) {
            advance(protocol, pull);
        }
        if (pull->status || pull->arrived == clv_span(pull->recall.bytes)) {
            end_pull(protocol, pull);
        }
    }
}

void clv_recalls_close(clv_protocol *protocol) {
    for (clv_pull *pull = LIST_FIRST(&protocol->work->pulls), *next; pull; pull = next) {
        next = LIST_NEXT(pull, link);
        pull->status = CLEAVE_NODE_LOST;
        end_pull(protocol, pull);
    }
}
