// A get fetches a few chunks ahead of its caller, from all the holders at once. A node with room
// makes itself a copy instead, and reads that as it grows.
#include "protocol/store/caller.h"
#include "protocol/store/replicas.h"
#include <stdlib.h>

enum { WINDOW = 6, MOST_REFUSALS = 3 };

typedef struct slot {
    struct get *get;
    clv_transfer *transfer;
    uint8_t *bytes;
    bool has_failed; // since the holders were last named
    unsigned refusals;
} slot;

typedef struct get {
    clv_call call;
    const Clv__Record *record; // in the call's file
    clv_sources holders;
    double copy_at; // when to order its own copy again; infinite if it wants none
    slot manifest, window[WINDOW];
    size_t taken; // chunks
} get;

static void empty(clv_protocol *protocol, slot *emptied) {
    clv_transfer_cancel(protocol, emptied->transfer);
    free(emptied->bytes);
    *emptied = (slot){0};
}

static void end(clv_protocol *protocol, clv_call *call) {
    get *self = (get *)call;
    empty(protocol, &self->manifest);
    for (size_t i = 0; i < WINDOW; i++) {
        empty(protocol, &self->window[i]);
    }
}

static void send_order(clv_protocol *protocol, const get *self, clv_id to, Clv__Order__Kind kind) {
    const Clv__Listing *file = self->call.state.files[0];
    Clv__Order order = CLV__ORDER__INIT;
    order.kind = kind;
    order.record = file->record;
    order.sources = file->holders;
    order.n_sources = kind == CLV__ORDER__KIND__PUBLISH ? file->n_holders : 0;
    order.seconds = (float)(protocol->now - self->call.started_at);
    CLV_SEND_STORE(protocol, to, ORDER, order, &order);
}

// Each holder has served only some chunks, and may have damage in the others.
static void finish_if_done(clv_protocol *protocol, get *self) {
    const Clv__Listing *file = self->call.state.files[0];
    if (self->taken == clv_record_chunks(self->record)) {
        self->call.state.is_over = true;
        for (size_t i = 0; i < file->whole; i++) {
            send_order(protocol, self, file->holders[i]->id, CLV__ORDER__KIND__CHECK);
        }
    }
}

void *clv_get_take(clv_protocol *protocol, clv_call *call, size_t *size) {
    get *self = (get *)call;
    slot *next = &self->window[self->taken % WINDOW];
    void *bytes = call->state.is_over ? NULL : next->bytes;
    if (bytes) {
        *next = (slot){0};
        *size = clv_record_chunk_size(self->record, self->taken++);
        finish_if_done(protocol, self);
        clv_wake_by(protocol, protocol->now);
    }
    return bytes;
}

static void answer(clv_protocol *protocol, clv_call *call, const Clv__Reply *reply) {
    get *self = (get *)call;
    const bool is_same = self->record && reply->n_files > 0 &&
                         clv_record_compare(self->record, reply->files[0]->record) == 0;
    if (!is_same && self->taken > 0) {
        clv_call_fail(call, CLEAVE_STALE, "it was replaced or deleted while it was being read");
    }
    if (call->state.is_over || !clv_call_has_file(call, reply) ||
        !clv_call_take_files(call, reply, false)) {
        return;
    }
    const Clv__Listing *file = call->state.files[0];
    self->record = file->record;
    if (!is_same) {
        end(protocol, call);
        const bool keeps = protocol->store->disk.start && !call->desc.elsewhere &&
                           !clv_shelf_is_tight(protocol, file->record->size);
        self->copy_at = keeps ? protocol->now : INFINITY;
    }
    self->holders.count = 0;
    clv_sources_learn(protocol, &self->holders, file->holders, file->n_holders);
    self->manifest.has_failed = false;
    for (size_t i = 0; i < WINDOW; i++) {
        self->window[i].has_failed = false;
    }
    call->obstacle = "the nodes that keep it are too slow, or out of reach";
    if (file->n_holders == 0 && file->record->size > 0) {
        clv_call_fail(call, CLEAVE_NODE_LOST, "every node that keeps it has left the tree");
    }
}

static void arrive(clv_protocol *protocol, void *owner, clv_arrival arrival) {
    slot *filled = owner;
    clv_call *call = &filled->get->call;
    filled->transfer = NULL;
    filled->bytes = arrival.bytes;
    filled->has_failed = !arrival.bytes;
    if (arrival.bytes) {
        call->moved_at = protocol->now;
    } else if (arrival.is_refused && ++filled->refusals == MOST_REFUSALS) {
        clv_call_fail(call, CLEAVE_BAD_FILE, "a part of it is damaged in every copy in the tree");
    } else if (!call->is_asking) {
        clv_call_ask(protocol, call, CLV__QUERY__KIND__FIND);
        call->ask_at += CLV_RETRY_SECONDS / 2;
    }
}

// Its own copy is waited for only while that grows, so that no chunk is fetched twice.
static bool awaits_own_copy(clv_protocol *protocol, get *self, const clv_chunk *chunk) {
    const clv_replica *own = clv_replicas_find(protocol, self->record);
    if (!own || !own->is_active || self->copy_at == INFINITY) {
        return false;
    }
    const clv_transfer *transfer = chunk ? chunk->transfer : own->transfer;
    self->call.moved_at = fmax(self->call.moved_at, clv_transfer_moved_at(transfer));
    return transfer || (chunk && chunk->state == CLV_WRITING) ||
           !clv_is_due(protocol, self->call.moved_at + CLV_RETRY_SECONDS);
}

static void fill(clv_protocol *protocol, get *self, slot *into, const uint8_t *digest,
                 size_t size) {
    self->call.moved_at = fmax(self->call.moved_at, clv_transfer_moved_at(into->transfer));
    if (into->bytes || into->transfer || into->has_failed) {
        return;
    }
    const clv_chunk *chunk = clv_shelf_find(protocol, digest);
    clv_sources sources = self->holders;
    if (chunk && (chunk->bytes || chunk->state == CLV_PRESENT)) {
        clv_sources_add(&sources, protocol->id);
    } else if (awaits_own_copy(protocol, self, chunk)) {
        return;
    }
    into->get = self;
    into->transfer = clv_transfer_start(protocol, digest, size, &sources, arrive, into);
}

static void tick(clv_protocol *protocol, clv_call *call) {
    get *self = (get *)call;
    const Clv__Record *record = self->record;
    if (!record) {
        return;
    }
    if (protocol->now >= self->copy_at) {
        const bool is_refused = self->taken > 0 && !clv_replicas_find(protocol, record);
        self->copy_at = is_refused ? INFINITY : protocol->now + protocol->timeout;
        if (!is_refused) {
            send_order(protocol, self, protocol->id, CLV__ORDER__KIND__PUBLISH);
            return; // until that has been read
        }
    }
    const size_t count = clv_record_chunks(record);
    if (count > 1) {
        fill(protocol, self, &self->manifest, record->content.data, clv_manifest_size(record));
    }
    const uint8_t *digests = count > 1 ? self->manifest.bytes : record->content.data;
    for (size_t i = self->taken; digests && i < MIN(self->taken + WINDOW, count); i++) {
        fill(protocol, self, &self->window[i % WINDOW], digests + i * CLV_DIGEST,
             clv_record_chunk_size(record, i));
    }
    if (self->window[self->taken % WINDOW].bytes) {
        call->moved_at = protocol->now; // it waits for its caller
    }
    finish_if_done(protocol, self);
}

const clv_caller clv_getter = {sizeof(get), answer, tick, NULL, end};
