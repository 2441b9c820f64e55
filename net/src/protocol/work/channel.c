#include "protocol/work/channel.h"

#include "protocol/work/payload.h"
#include <stdlib.h>

// A crowd of helpers may start at once on one slow link, so the first window is small.
enum { SMALLEST_WINDOW = 16 << 10, FIRST_WINDOW = 32 << 10, RESTED_WINDOW = 2 * CLV_CHUNK };
enum { SMALLEST_SAMPLE = SMALLEST_WINDOW / 2 };
enum { LARGEST_WINDOW = 12 * CLV_CHUNK }; // less than a relay holds
#define QUEUE_SECONDS 0.02                // that bulk data may wait on its way
#define IDLE_SECONDS 0.1

// So little that the eight holders of a file may share a link of 80 kB/s.
enum { CAUTIOUS_WINDOW = 4 << 10 };
#define LONGEST_QUEUE_SECONDS 0.1

#define KEPT_SECONDS 30 // what was learned of a peer

double cleave_assumed_bandwidth(double round_trip) {
    return CLV_CHUNK / fmax(round_trip, 100e-6);
}

clv_channel *clv_channel_to(clv_protocol *protocol, clv_id peer) {
    clv_table *channels = &protocol->work->channels;
    clv_channel *channel = clv_table_find(channels, peer);
    if (!channel && (channel = clv_table_add(channels, peer, sizeof *channel))) {
        TAILQ_INIT(&channel->requests);
        channel->round_trip = peer == protocol->id ? 0 : clv_tree_round_trip(protocol);
        channel->bandwidth = cleave_assumed_bandwidth(channel->round_trip);
        channel->window = FIRST_WINDOW;
        channel->quickest = INFINITY;
        channel->used_at = protocol->now;
    }
    // The path may have changed meanwhile.
    if (channel && channel->unanswered == 0 && protocol->now > channel->used_at + IDLE_SECONDS) {
        const bool is_stale = protocol->now > channel->used_at + protocol->timeout;
        channel->window = MIN(channel->window, is_stale ? SMALLEST_WINDOW : RESTED_WINDOW);
        if (is_stale) {
            channel->proven = 0;
            channel->quickest = INFINITY;
        }
    }
    return channel;
}

bool clv_channel_has_room(const clv_channel *channel) {
    return channel->unanswered < channel->window;
}

size_t clv_channel_chunk(const clv_channel *channel) {
    return MIN(channel->window / 2, CLV_CHUNK);
}

size_t clv_channel_cautious_chunk(const clv_channel *channel) {
    const size_t window = MIN(channel->window, MAX(channel->proven, CAUTIOUS_WINDOW));
    const size_t chunk = MIN(window / 2, CLV_CHUNK);
    return channel->unanswered + chunk <= window ? chunk : 0;
}

clv_request *clv_channel_request(clv_protocol *protocol, clv_channel *channel,
                                 const clv_fetcher *fetcher, size_t size, void *owner) {
    clv_request *request = malloc(sizeof *request);
    if (request) {
        *request = (clv_request){.serial = protocol->work->serial =
                                     protocol->work->serial % UINT32_MAX + 1,
                                 .fetcher = fetcher,
                                 .size = size,
                                 .ahead = channel->unanswered,
                                 .sent_at = protocol->now,
                                 .owner = owner};
        TAILQ_INSERT_TAIL(&channel->requests, request, link);
        channel->unanswered += size;
        channel->used_at = protocol->now;
        clv_wake_by(protocol, protocol->now + protocol->timeout);
    }
    return request;
}

void clv_send_fetch(clv_protocol *protocol, clv_id peer, const clv_request *request,
                    Clv__Fetch fetch) {
    fetch.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&clv__fetch__descriptor);
    fetch.serial = request->serial;
    fetch.begin = request->bytes.begin;
    fetch.end = request->bytes.end;
    fetch.compress = request->compressed;
    CLV_SEND(protocol, peer, FETCH, fetch, &fetch);
}

uint32_t clv_channel_report(clv_protocol *protocol, clv_channel *channel, size_t size,
                            bool needs_receipt) {
    channel->unasked += size;
    if (!needs_receipt && channel->unasked < channel->window / 4 &&
        protocol->now < channel->asked_at + protocol->timeout / 3) {
        return 0;
    }
    const clv_request *request =
        clv_channel_request(protocol, channel, NULL, channel->unasked, NULL);
    channel->unasked = 0;
    channel->asked_at = protocol->now;
    return request ? request->serial : 0;
}

// Any answer shows that the path carries at least so much. Only one that had to queue shows that it
// carries no more.
static void learn(clv_channel *channel, double bytes, double seconds) {
    const double longest = channel->is_measured ? channel->round_trip * 1.05 + 1e-5 : INFINITY;
    channel->round_trip = fmin(seconds, bytes < SMALLEST_SAMPLE ? longest : channel->round_trip);
    channel->is_measured = true;
    const double queued = seconds - channel->round_trip;
    if (bytes >= SMALLEST_SAMPLE && queued > channel->round_trip / 2 + 0.002) {
        channel->bandwidth = sqrt(channel->bandwidth * bytes / queued);
    }
    channel->bandwidth = fmax(channel->bandwidth, bytes / fmax(seconds, 1e-5));
}

// A wait that even the least traffic meets is the path's own. Since others may be about to share
// the link, what is proven grows only fourfold in a round trip.
static void prove(clv_channel *channel, const clv_request *answered, double seconds) {
    const double bytes = (double)(answered->ahead + answered->size);
    const size_t before = MAX(channel->proven, CAUTIOUS_WINDOW);
    channel->quickest = bytes <= CAUTIOUS_WINDOW / 2.0 ? seconds : fmin(channel->quickest, seconds);
    const double passes = bytes / fmax(seconds, 1e-5) * (channel->quickest + LONGEST_QUEUE_SECONDS);
    channel->proven =
        (size_t)fmin(passes, (double)MIN(before + 3 * answered->size, LARGEST_WINDOW));
}

// It at most doubles in a round trip, and only while it is in use.
static void resize_window(clv_channel *channel, const clv_request *answered) {
    const bool was_full = 2 * (answered->ahead + answered->size) >= channel->window;
    const size_t grown = MIN(channel->window + (was_full ? answered->size : 0), LARGEST_WINDOW);
    const double fitting = channel->bandwidth * (1.5 * channel->round_trip + QUEUE_SECONDS);
    channel->window = (size_t)fmax(fmin(fitting, (double)grown), SMALLEST_WINDOW);
}

bool clv_channel_answer(clv_protocol *protocol, clv_id peer, uint32_t serial, bool is_fetch,
                        size_t size, clv_request *request) {
    clv_channel *channel = clv_table_find(&protocol->work->channels, peer);
    clv_request *found = channel ? TAILQ_FIRST(&channel->requests) : NULL;
    while (found && (found->serial != serial || (found->fetcher != NULL) != is_fetch)) {
        found = TAILQ_NEXT(found, link);
    }
    if (!found) {
        return false;
    }
    TAILQ_REMOVE(&channel->requests, found, link);
    *request = *found;
    free(found);
    channel->unanswered -= request->size;
    channel->used_at = protocol->now;
    // What was ahead of a fetch is taken to have shrunk as much as it has.
    const double shrinkage = is_fetch ? fmin((double)size / (double)request->size, 1) : 1;
    learn(channel, (double)(request->ahead + request->size) * shrinkage,
          protocol->now - request->sent_at);
    if (!is_fetch || size > 0) { // "not yet" says nothing of what the path carries
        resize_window(channel, request);
        prove(channel, request, protocol->now - request->sent_at);
    }
    if (peer != protocol->id) {
        protocol->work->bandwidth = channel->bandwidth;
    }
    return true;
}

void clv_channels_disown(clv_protocol *protocol, const void *owner,
                         void (*visit)(const clv_request *request)) {
    const clv_table *channels = &protocol->work->channels;
    for (size_t i = 0; i < channels->count; i++) {
        const clv_channel *channel = clv_table_at(channels, i);
        clv_request *request = NULL;
        TAILQ_FOREACH (request, &channel->requests, link) {
            if (request->owner == owner && visit) {
                visit(request);
            }
            request->owner = request->owner == owner ? NULL : request->owner;
        }
    }
}

void clv_channel_close(clv_protocol *protocol, clv_id peer) {
    clv_channel *channel = clv_table_find(&protocol->work->channels, peer);
    if (!channel) {
        return;
    }
    for (clv_request *request = TAILQ_FIRST(&channel->requests), *next; request; request = next) {
        next = TAILQ_NEXT(request, link);
        if (request->owner) {
            request->fetcher->abandon(request);
        }
        free(request);
    }
    clv_table_remove(&protocol->work->channels, &channel->entry);
}

void clv_channels_tick(clv_protocol *protocol) {
    const clv_table *channels = &protocol->work->channels;
    for (size_t i = channels->count; i-- > 0;) {
        const clv_channel *channel = clv_table_at(channels, i);
        const clv_request *oldest = TAILQ_FIRST(&channel->requests);
        if (oldest && clv_is_due(protocol, oldest->sent_at + protocol->timeout)) {
            clv_work_lose(protocol, channel->entry.key);
        } else if (!oldest && protocol->now > channel->used_at + KEPT_SECONDS) {
            clv_channel_close(protocol, channel->entry.key);
        }
    }
}
