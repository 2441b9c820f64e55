#include "protocol/store/transfer.h"

#include "protocol/check.h"
#include "protocol/work/channel.h"
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MOVING = 8 * CLV_STORE_CHUNK, MOST_STARTED = 64 };

// All of a chunk comes from one source, so a wrong digest says who is at fault.
struct clv_transfer {
    TAILQ_ENTRY(clv_transfer) link;
    uint8_t digest[CLV_DIGEST];
    size_t size;
    clv_sources sources;
    unsigned tried; // the first so many of them
    clv_arrive_fn *arrive;
    void *owner;

    char *bytes;   // once it has started
    clv_id source; // 0 between two
    size_t asked, arrived, hashed;
    EVP_MD_CTX *hash;
    double moved_at;
    bool has_failed;   // at this source
    bool is_cut_off;   // from it
    bool is_uncertain; // some source may have the chunk after all
};

void clv_sources_add(clv_sources *sources, clv_id id) {
    if (sources->count < sizeof sources->ids / sizeof id &&
        clv_position_of(sources->ids, sources->count, id) == sources->count) {
        sources->ids[sources->count++] = id;
    }
}

bool clv_sources_learn(clv_protocol *protocol, clv_sources *sources, Clv__Contact *const *contacts,
                       size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!clv_peers_learn(protocol, contacts[i])) {
            return false;
        }
        if (contacts[i]->id != protocol->id) {
            clv_sources_add(sources, contacts[i]->id);
        }
    }
    return true;
}

clv_transfer *clv_transfer_start(clv_protocol *protocol, const uint8_t *digest, size_t size,
                                 const clv_sources *sources, clv_arrive_fn *arrive, void *owner) {
    clv_transfer *transfer = malloc(sizeof *transfer);
    if (transfer) {
        *transfer =
            (clv_transfer){.size = size, .sources = *sources, .arrive = arrive, .owner = owner};
        transfer->moved_at = -INFINITY;
        memcpy(transfer->digest, digest, CLV_DIGEST);
        TAILQ_INSERT_TAIL(&protocol->store->in.transfers, transfer, link);
    }
    return transfer;
}

void clv_transfer_widen(clv_transfer *transfer, const clv_sources *sources) {
    for (unsigned i = 0; i < sources->count; i++) {
        clv_sources_add(&transfer->sources, sources->ids[i]);
    }
}

double clv_transfer_moved_at(const clv_transfer *transfer) {
    return transfer ? transfer->moved_at : -INFINITY;
}

// Returns its bytes.
static void *end(clv_protocol *protocol, clv_transfer *transfer) {
    clv_traffic_in *in = &protocol->store->in;
    void *bytes = transfer->bytes;
    if (transfer->asked > transfer->arrived) {
        clv_channels_disown(protocol, transfer, NULL);
    }
    in->moving -= bytes ? transfer->size : 0;
    TAILQ_REMOVE(&in->transfers, transfer, link);
    EVP_MD_CTX_free(transfer->hash);
    free(transfer);
    return bytes;
}

void clv_transfer_cancel(clv_protocol *protocol, clv_transfer *transfer) {
    if (transfer) {
        free(end(protocol, transfer));
    }
}

bool clv_transfers_have_room(const clv_protocol *protocol, size_t size) {
    return protocol->store->in.moving + size <= MOST_MOVING;
}

// Bytes are hashed as they come, so that the source is never left without requests meanwhile.
static bool hash_up_to(clv_transfer *transfer, size_t end) {
    const size_t begin = transfer->hashed;
    const bool is_hashed = (begin > 0 || EVP_DigestInit_ex(transfer->hash, EVP_sha256(), NULL)) &&
                           EVP_DigestUpdate(transfer->hash, transfer->bytes + begin, end - begin);
    transfer->hashed = is_hashed ? end : 0;
    return is_hashed;
}

static bool is_genuine(clv_transfer *transfer) {
    uint8_t digest[CLV_DIGEST];
    return hash_up_to(transfer, transfer->size) &&
           EVP_DigestFinal_ex(transfer->hash, digest, NULL) &&
           memcmp(digest, transfer->digest, CLV_DIGEST) == 0;
}

static const char *take_bytes(clv_protocol *protocol, const clv_request *request,
                              const Clv__Fetched *answer) {
    clv_transfer *transfer = request->owner;
    const bool was_sent = answer->outcome == CLV__FETCHED__OUTCOME__SENT;
    if (!was_sent || !clv_payload_unpack(protocol, answer->payload,
                                         transfer->bytes + request->bytes.begin, request->size)) {
        transfer->has_failed = true;
        transfer->is_uncertain |= answer->outcome != CLV__FETCHED__OUTCOME__GONE;
        return was_sent ? "bytes of a chunk are of the wrong size" : NULL;
    }
    if (request->compressed) {
        clv_squeeze_learn(&protocol->store->in.squeeze, answer->payload);
    }
    if (request->bytes.begin == transfer->hashed) {
        hash_up_to(transfer, request->bytes.end);
    }
    transfer->arrived += request->size;
    transfer->moved_at = protocol->now;
    return NULL;
}

static void cut_off(const clv_request *request) {
    clv_transfer *transfer = request->owner;
    transfer->has_failed = transfer->is_cut_off = transfer->is_uncertain = true;
}

static const clv_fetcher chunk_fetcher = {take_bytes, cut_off};

static void leave_source(clv_protocol *protocol, clv_transfer *transfer) {
    if (transfer->is_cut_off) {
        protocol->store->in.laggard = transfer->source;
        protocol->store->in.laggard_until = protocol->now + clv_store_lease(protocol);
    }
    clv_channels_disown(protocol, transfer, NULL);
    transfer->source = 0;
    transfer->asked = transfer->arrived = transfer->hashed = 0;
    transfer->has_failed = transfer->is_cut_off = false;
}

void clv_transfers_deliver(clv_protocol *protocol) {
    for (clv_transfer *transfer = TAILQ_FIRST(&protocol->store->in.transfers), *next;
         transfer && transfer->bytes; transfer = next) {
        next = TAILQ_NEXT(transfer, link);
        const bool is_complete = transfer->arrived == transfer->size;
        const bool is_good = is_complete && is_genuine(transfer);
        if (is_complete && !is_good) {
            clv_tell(protocol, CLEAVE_LOG_WARNING, "%s sent a chunk that is not what was stored",
                     clv_peers_name(protocol, transfer->source));
        }
        if (!is_good && (is_complete || transfer->has_failed)) {
            leave_source(protocol, transfer);
        }
        if (is_good || (!transfer->source && transfer->tried == transfer->sources.count)) {
            const clv_transfer ended = *transfer;
            void *bytes = end(protocol, transfer);
            if (!is_good) {
                free(bytes);
            }
            ended.arrive(protocol, ended.owner,
                         (clv_arrival){is_good ? bytes : NULL, !ended.is_uncertain});
        }
    }
}

// A quick source ends its transfers sooner, and so gets more.
static int burden_of(const clv_protocol *protocol, clv_id source) {
    const clv_traffic_in *in = &protocol->store->in;
    int burden = source == in->laggard && protocol->now < in->laggard_until ? MOST_STARTED : 0;
    for (const clv_transfer *other = TAILQ_FIRST(&in->transfers); other && other->bytes;
         other = TAILQ_NEXT(other, link)) {
        burden += other->source == source;
    }
    return source == protocol->id ? -1 : burden;
}

static void choose_source(const clv_protocol *protocol, clv_transfer *transfer) {
    clv_id *untried = transfer->sources.ids + transfer->tried;
    const unsigned count = transfer->sources.count - transfer->tried++;
    unsigned best = transfer->digest[0] % count;
    for (unsigned i = 0; i < count; i++) {
        if (burden_of(protocol, untried[i]) < burden_of(protocol, untried[best])) {
            best = i;
        }
    }
    transfer->source = untried[best];
    untried[best] = untried[0];
    untried[0] = transfer->source;
}

// False if there is no room.
static bool request_more(clv_protocol *protocol, clv_transfer *transfer) {
    clv_channel *channel = clv_channel_to(protocol, transfer->source);
    const size_t most = channel ? clv_channel_cautious_chunk(channel) : 0;
    if (most == 0) {
        return false;
    }
    // Up to a boundary of the segments that a holder decrypts.
    const size_t end = MIN((transfer->asked / CLV_CHUNK + 1) * CLV_CHUNK, transfer->size);
    const size_t size = MIN(end - transfer->asked, most);
    clv_request *request = clv_channel_request(protocol, channel, &chunk_fetcher, size, transfer);
    if (!request) {
        return false;
    }
    request->bytes = (cleave_range){transfer->asked, transfer->asked + size};
    request->compressed =
        transfer->source != protocol->id &&
        clv_squeeze_pays(protocol, &protocol->store->in.squeeze, channel->bandwidth);
    transfer->asked += size;
    Clv__Want want = CLV__WANT__INIT;
    want.serial = request->serial;
    want.digest = (ProtobufCBinaryData){CLV_DIGEST, transfer->digest};
    want.begin = (uint32_t)request->bytes.begin;
    want.end = (uint32_t)request->bytes.end;
    want.compress = request->compressed;
    CLV_SEND_STORE(protocol, transfer->source, WANT, want, &want);
    return true;
}

static bool begin(clv_protocol *protocol, clv_transfer *transfer) {
    if (!clv_transfers_have_room(protocol, transfer->size)) {
        return false;
    }
    transfer->hash = transfer->hash ? transfer->hash : EVP_MD_CTX_new();
    if (!transfer->hash || !(transfer->bytes = malloc(transfer->size))) {
        clv_wake_by(protocol, protocol->now + CLV_RETRY_SECONDS);
        return false;
    }
    protocol->store->in.moving += transfer->size;
    return true;
}

void clv_transfers_request(clv_protocol *protocol) {
    clv_transfer *transfer = TAILQ_FIRST(&protocol->store->in.transfers);
    for (unsigned started = 0;
         transfer && started < MOST_STARTED && (transfer->bytes || begin(protocol, transfer));
         started++, transfer = TAILQ_NEXT(transfer, link)) {
        if (!transfer->source && transfer->tried == transfer->sources.count) {
            clv_wake_by(protocol, protocol->now); // to say so
        } else if (!transfer->source) {
            choose_source(protocol, transfer);
        }
        while (transfer->source && transfer->asked < transfer->size &&
               request_more(protocol, transfer)) {
        }
    }
}
