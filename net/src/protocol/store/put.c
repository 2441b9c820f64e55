// A put shows its chunks, a few at a time, to the nodes that the root has named. It then has them
// stage its record, and waits for the root to see that published. A deletion is a put of a
// tombstone.
#include "protocol/check.h"
#include "protocol/store/caller.h"
#include "protocol/store/shelf.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW = 6, DEFAULT_COPIES = 2, MOST_SHUNNED = 32 };

typedef struct target {
    clv_id node;
    size_t offered, kept, gathered; // chunks
    double heard_at, due;
    bool is_late; // it was not offered the first chunks
} target;

typedef struct put {
    clv_call call;
    Clv__Record record; // once it is sealed
    uint8_t content[CLV_DIGEST];
    unsigned copies;
    uint64_t size, counter;
    bool is_closed, is_sealed;

    target targets[CLEAVE_MAX_COPIES];
    unsigned target_count;
    clv_id doubted[MOST_SHUNNED], excluded[MOST_SHUNNED + CLEAVE_MAX_COPIES];
    unsigned doubts, refusals;
    char refusal[2 * CLV_REASON];

    uint8_t *digests;
    size_t count, released; // chunks; those in between are in the window
    clv_chunk *window[WINDOW];
    clv_chunk *manifest;
} put;

bool clv_put_has_room(const clv_call *call) {
    const put *self = (const put *)call;
    return self->count - self->released < WINDOW;
}

void clv_put_add(clv_protocol *protocol, clv_call *call, const uint8_t *digest, void *bytes,
                 size_t size) {
    put *self = (put *)call;
    clv_chunk *chunk = clv_shelf_show(protocol, digest, bytes, size);
    uint8_t *digests = self->digests;
    if (chunk && powerof2(self->count)) {
        digests = realloc(digests, MAX(2 * self->count, 1) * CLV_DIGEST);
        self->digests = digests ? digests : self->digests;
    }
    if (self->count == CLV_MOST_CHUNKS) {
        clv_call_fail(call, CLEAVE_INVALID, "a file may have %" PRIu64 " bytes", self->size);
    }
    if (!chunk || !digests || call->state.is_over) {
        clv_shelf_hide(protocol, chunk);
        clv_call_fail(call, CLEAVE_NO_MEMORY, "out of memory");
        return;
    }
    memcpy(digests + self->count * CLV_DIGEST, digest, CLV_DIGEST);
    self->window[self->count++ % WINDOW] = chunk;
    self->size += size;
    clv_wake_by(protocol, protocol->now);
}

void clv_put_close(clv_protocol *protocol, clv_call *call) {
    ((put *)call)->is_closed = true;
    clv_wake_by(protocol, protocol->now);
}

static void ask_for_places(clv_protocol *protocol, put *self) {
    Clv__Query *query = &self->call.query;
    for (unsigned i = 0; i < self->target_count; i++) {
        self->excluded[self->refusals + i] = self->targets[i].node;
    }
    query->excluded = self->excluded;
    query->n_excluded = self->refusals + self->target_count;
    query->doubted = self->doubted;
    query->n_doubted = MIN(self->doubts, MOST_SHUNNED);
    self->call.subject.copies = self->copies - self->target_count;
    self->call.subject.size = MAX(self->call.desc.size, self->size);
    self->call.obstacle = NULL;
    clv_call_ask(protocol, &self->call, CLV__QUERY__KIND__PLACE);
}

static void send_keep(clv_protocol *protocol, const put *self, target *to, bool ends) {
    Clv__Piece pieces[WINDOW];
    Clv__Piece *pointers[WINDOW];
    Clv__Keep keep = CLV__KEEP__INIT;
    keep.call = self->call.entry.key;
    keep.first = self->released;
    keep.pieces = pointers;
    keep.ends = ends;
    for (size_t i = self->released; i < self->count && !ends; i++, keep.n_pieces++) {
        clv_chunk *chunk = self->window[i % WINDOW];
        pointers[keep.n_pieces] = &pieces[keep.n_pieces];
        pieces[keep.n_pieces] = (Clv__Piece){PROTOBUF_C_MESSAGE_INIT(&clv__piece__descriptor),
                                             {CLV_DIGEST, chunk->digest},
                                             (uint32_t)chunk->size};
    }
    to->offered = self->count;
    CLV_SEND_STORE(protocol, to->node, KEEP, keep, &keep);
}

// A node that came late fetches the rest from the others.
static void send_order(clv_protocol *protocol, put *self, const target *to) {
    Clv__Contact *sources[CLEAVE_MAX_COPIES];
    Clv__Order order = CLV__ORDER__INIT;
    order.record = &self->record;
    order.call = self->call.entry.key;
    order.sources = sources;
    for (unsigned i = 0; i < self->target_count; i++) {
        if (self->targets[i].kept > 0) {
            sources[order.n_sources++] = clv_peers_contact(protocol, self->targets[i].node);
        }
    }
    CLV_SEND_STORE(protocol, to->node, ORDER, order, &order);
}

static void drop_target(clv_protocol *protocol, put *self, target *dropped) {
    *dropped = self->targets[--self->target_count];
    ask_for_places(protocol, self);
}

static void explain_shortage(put *self, unsigned holders) {
    clv_call *call = &self->call;
    if (holders == 0) {
        clv_call_fail(call, CLEAVE_NO_SPACE, "no node of the tree keeps files");
    } else if (holders < self->copies) {
        clv_call_fail(call, CLEAVE_NO_SPACE,
                      "that takes %u copies, and only %u %s of the tree %s files", self->copies,
                      holders, holders == 1 ? "node" : "nodes", holders == 1 ? "keeps" : "keep");
    } else if (self->refusals > 0) {
        clv_call_fail(call, CLEAVE_NO_SPACE, "%s", self->refusal);
    } else {
        clv_call_fail(call, CLEAVE_NO_SPACE,
                      "too few nodes have room for %" PRIu64 " bytes, within their quotas and "
                      "their disks (it takes %u, of %u with a store)",
                      call->subject.size, self->copies, holders);
    }
}

static void answer(clv_protocol *protocol, clv_call *call, const Clv__Reply *reply) {
    put *self = (put *)call;
    if (call->query.kind == CLV__QUERY__KIND__AWAIT) {
        clv_call_take_files(call, reply, false);
        call->state.is_over = true;
    } else if (call->query.kind == CLV__QUERY__KIND__FIND) {
        self->is_closed = clv_call_has_file(call, reply);
        self->copies = self->is_closed ? reply->files[0]->record->copies : 0;
        self->copies = call->desc.copies ? call->desc.copies : self->copies;
    } else if (self->target_count + reply->n_nodes != self->copies) {
        explain_shortage(self, reply->holders);
    } else {
        self->counter = MAX(self->counter, reply->counter);
        call->obstacle = "the nodes that should keep it are too slow, or out of reach";
        for (size_t i = 0; i < reply->n_nodes; i++) {
            self->targets[self->target_count++] = (target){.node = reply->nodes[i]->id,
                                                           .heard_at = protocol->now,
                                                           .due = protocol->now,
                                                           .is_late = self->released > 0};
        }
    }
}

// Whether the chunks that have left the window are anywhere else.
static bool can_do_without(const put *self, const target *refuser) {
    bool can = self->released == 0;
    for (const target *other = self->targets; other < self->targets + self->target_count; other++) {
        can |= other != refuser && (!other->is_late || other->gathered == self->count);
    }
    return can;
}

static void take_kept(clv_protocol *protocol, clv_call *call, clv_id from, const Clv__Kept *kept) {
    put *self = (put *)call;
    target *sender = self->targets;
    while (sender < self->targets + self->target_count && sender->node != from) {
        sender++;
    }
    if (sender == self->targets + self->target_count) {
        return;
    }
    if (kept->is_refused) {
        char reason[CLV_REASON];
        clv_copy_text(reason, sizeof reason, kept->reason);
        snprintf(self->refusal, sizeof self->refusal, "too few nodes can keep it; on %s, %s",
                 clv_peers_name(protocol, from), reason);
        if (self->refusals == MOST_SHUNNED || !can_do_without(self, sender)) {
            clv_call_fail(call, CLEAVE_NO_SPACE, "%s", self->refusal);
            return;
        }
        self->excluded[self->refusals++] = from;
        send_keep(protocol, self, sender, true);
        drop_target(protocol, self, sender);
        return;
    }
    size_t *known = kept->of_order ? &sender->gathered : &sender->kept;
    if (kept->count > *known && kept->count <= self->count) {
        // What a new target was not offered is no progress.
        call->moved_at =
            kept->of_order || kept->count > self->released ? protocol->now : call->moved_at;
        *known = (size_t)kept->count;
    }
    sender->heard_at = protocol->now;
}

// Its counter is above any that the root knows and, for roots that know little, follows the clock.
static void seal(clv_protocol *protocol, put *self) {
    clv_store *store = protocol->store;
    Clv__Record *record = &self->record;
    clv__record__init(record);
    record->name = self->call.subject.name;
    record->date = clv_store_date(protocol);
    store->counter = MAX(store->counter + 1, (uint64_t)MAX(record->date, 0));
    store->counter = MAX(store->counter, self->counter + 1);
    self->call.subject.counter = record->counter = store->counter;
    self->call.subject.writer = record->writer = protocol->id;
    record->copies = self->copies;
    record->deleted = self->call.desc.kind == CLV_DELETE;
    record->size = self->size;
    record->chunk = (uint32_t)self->call.desc.chunk;
    record->content = (ProtobufCBinaryData){self->count ? CLV_DIGEST : 0, self->content};
    if (self->count == 1) {
        memcpy(self->content, self->digests, CLV_DIGEST);
    } else if (self->count > 1) {
        const size_t size = self->count * CLV_DIGEST;
        clv_digest_chunk(self->digests, size, self->content);
        self->manifest = clv_shelf_show(protocol, self->content, self->digests, size);
        self->digests = NULL;
        if (!self->manifest) {
            clv_call_fail(&self->call, CLEAVE_NO_MEMORY, "out of memory");
        }
    }
    self->is_sealed = true;
    for (unsigned i = 0; i < self->target_count; i++) {
        self->targets[i].due = protocol->now;
    }
}

static void release(clv_protocol *protocol, put *self, size_t count) {
    for (; self->released < count; self->released++) {
        clv_shelf_hide(protocol, self->window[self->released % WINDOW]);
    }
}

static void serve_target(clv_protocol *protocol, put *self, target *to) {
    if (protocol->now > to->heard_at + fmax(protocol->timeout, 4 * CLV_RETRY_SECONDS)) {
        self->doubted[self->doubts++ % MOST_SHUNNED] = to->node;
        drop_target(protocol, self, to);
        return;
    }
    const bool is_due = clv_is_due(protocol, to->due);
    if (is_due || to->offered < self->count) {
        send_keep(protocol, self, to, false);
    }
    if (is_due && self->is_sealed) {
        send_order(protocol, self, to);
    }
    to->due = is_due ? protocol->now + CLV_RETRY_SECONDS : to->due;
    clv_wake_by(protocol, to->due);
}

static void tick(clv_protocol *protocol, clv_call *call) {
    put *self = (put *)call;
    if (!self->copies && call->desc.kind == CLV_PUT) {
        self->copies = call->desc.copies ? call->desc.copies : DEFAULT_COPIES;
        self->doubted[0] = protocol->id;
        self->doubts = call->desc.elsewhere;
    }
    if (self->target_count < self->copies && !call->is_asking) {
        ask_for_places(protocol, self);
    }
    if (self->copies && self->target_count == self->copies) {
        size_t kept = self->count;
        for (unsigned i = 0; i < self->target_count; i++) {
            kept = MIN(kept, self->targets[i].kept);
        }
        release(protocol, self, self->is_closed ? 0 : kept); // the last may be asked for again
        if (self->is_closed && !self->is_sealed) {
            seal(protocol, self);
        }
        if (!self->is_closed && clv_put_has_room(call)) {
            call->moved_at = protocol->now; // it waits for its caller
        }
    }
    for (size_t i = self->released; i < self->count; i++) {
        call->moved_at = fmax(call->moved_at, self->window[i % WINDOW]->shown_at);
    }
    for (unsigned i = self->target_count; i-- > 0 && !call->state.is_over;) {
        serve_target(protocol, self, &self->targets[i]);
    }
    if (self->is_sealed && !call->is_asking) {
        clv_call_ask(protocol, call, CLV__QUERY__KIND__AWAIT);
    }
}

static void end(clv_protocol *protocol, clv_call *call) {
    put *self = (put *)call;
    for (unsigned i = 0; i < self->target_count && !protocol->store->is_stopping; i++) {
        send_keep(protocol, self, &self->targets[i], true);
    }
    release(protocol, self, self->count);
    clv_shelf_hide(protocol, self->manifest);
    free(self->digests);
}

const clv_caller clv_putter = {sizeof(put), answer, tick, take_kept, end};
