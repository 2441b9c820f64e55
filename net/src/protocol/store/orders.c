// Takes the orders of writers and of the root, and works on each replica until they are carried
// out.
#include "protocol/check.h"
#include "protocol/store/replicas.h"

enum { MOST_REPLICAS = 1 << 20, STAGED_TIMEOUTS = 60 };

static void refuse(clv_protocol *protocol, clv_replica *replica, char *why) {
    clv_send_kept(protocol, replica->writer, (Clv__Kept){.call = replica->call}, why);
    replica->should_go = true;
    if (!replica->has_row) {
        clv_replicas_end(protocol, replica);
    }
}

static void take_manifest(clv_protocol *protocol, void *owner, clv_arrival arrival) {
    clv_replica *replica = owner;
    const Clv__Record *record = replica->record;
    replica->transfer = NULL;
    replica->retry_at = protocol->now + (arrival.bytes ? 0 : CLV_RETRY_SECONDS);
    if (arrival.bytes) {
        replica->manifest = clv_shelf_show(protocol, record->content.data, arrival.bytes,
                                           clv_manifest_size(record));
    }
}

// A row that cannot be forgotten comes back at the next start, and is dropped again.
static void finish_chore(clv_protocol *protocol, const clv_chore *chore) {
    clv_replica *replica = chore->owner;
    replica->is_on_chore = false;
    if (chore->deed.kind == CLV_FORGET_RECORD) {
        clv_replicas_end(protocol, replica);
    } else if (chore->deed.status) {
        clv_shelf_note_trouble(protocol, &chore->deed);
        replica->retry_at = protocol->now + protocol->timeout;
        if (!replica->is_published) {
            refuse(protocol, replica, protocol->store->shelf.trouble);
        }
    } else {
        replica->is_whole = clv_hoard_recount(&replica->hoard);
        if (!replica->has_row) {
            clv_scrub_reused(protocol, replica);
        }
        replica->has_row = true;
        replica->is_published = chore->deed.published;
        clv_replicas_log_change(&protocol->store->replicas, replica);
    }
}

static void start_chore(clv_protocol *protocol, clv_replica *replica, clv_deed_kind kind) {
    const clv_chunk *manifest = replica->manifest;
    const clv_chore chore = {.deed = {.kind = kind,
                                      .record = replica->record,
                                      .published = replica->should_publish,
                                      .bytes = manifest ? manifest->bytes : NULL,
                                      .size = manifest ? manifest->size : 0},
                             .done = finish_chore,
                             .owner = replica};
    replica->is_on_chore = clv_chore_start(protocol, &chore);
}

// Goes on bringing its chunks here, and then saves it.
static void gather(clv_protocol *protocol, clv_replica *replica) {
    const Clv__Record *record = replica->record;
    char why[CLV_REASON] = "it is out of memory";
    if (clv_manifest_size(record) > CLV_DIGEST && !replica->manifest) {
        if (!replica->transfer) {
            replica->transfer =
                clv_transfer_start(protocol, record->content.data, clv_manifest_size(record),
                                   &replica->sources, take_manifest, replica);
        }
        return;
    }
    const bool is_pinned = replica->is_listed || clv_replicas_pin(protocol, replica);
    if (is_pinned && clv_hoard_gather(protocol, &replica->hoard, &replica->sources)) {
        start_chore(protocol, replica, CLV_SAVE_RECORD);
    } else if (!is_pinned || (!replica->has_row && clv_shelf_overflows(protocol, 0, why))) {
        refuse(protocol, replica, why);
    }
}

// Only a published copy counts toward an acknowledgement, so no other is missed if it goes.
static void advance(clv_protocol *protocol, clv_replica *replica) {
    const bool is_settled = replica->is_whole && replica->is_published == replica->should_publish;
    const double lease = replica->has_row && !replica->is_published
                             ? STAGED_TIMEOUTS * protocol->timeout
                             : clv_store_lease(protocol);
    const bool is_forsaken = clv_is_due(protocol, replica->ordered_at + lease);
    if (replica->should_go || (is_forsaken && !replica->is_published)) {
        replica->should_go = true;
        if (replica->has_row) {
            start_chore(protocol, replica, CLV_FORGET_RECORD);
        } else {
            clv_replicas_end(protocol, replica);
        }
    } else if (is_settled && replica->unchecked > 0) {
        clv_scrub_next(protocol, replica);
    } else if (replica->is_published && (is_settled || is_forsaken)) {
        clv_replicas_set_active(&protocol->store->replicas, replica, false);
    } else if (!is_settled && clv_is_due(protocol, replica->retry_at)) {
        gather(protocol, replica);
    }
}

static void hold(clv_protocol *protocol, clv_id from, const Clv__Order *order,
                 const clv_sources *sources) {
    clv_replicas *replicas = &protocol->store->replicas;
    const clv_replica *known = clv_replicas_find(protocol, order->record);
    if (!known && replicas->table.count - replicas->gone_count >= MOST_REPLICAS) {
        clv_send_kept(protocol, from, (Clv__Kept){.call = order->call},
                      (char[]){"it has as many files as a node may"});
        return;
    }
    // A writer waits, and has only so many puts under way.
    const bool has_turn = (known && known->is_active) || replicas->active_count < CLV_MOST_ACTIVE ||
                          (order->call && replicas->active_count / 2 < CLV_MOST_ACTIVE);
    clv_replica *replica = has_turn ? clv_replicas_open(protocol, order->record) : NULL;
    if (!replica) {
        return;
    }
    replica->sources = *sources;
    replica->ordered_at = protocol->now;
    replica->should_publish |= order->kind == CLV__ORDER__KIND__PUBLISH;
    clv_replicas_set_active(replicas, replica, true);
    if (order->call) {
        replica->writer = from;
        replica->call = order->call;
        clv_send_kept(
            protocol, from,
            (Clv__Kept){.call = order->call, .of_order = true, .count = replica->hoard.gathered},
            NULL);
    }
}

const char *clv_orders_take(clv_protocol *protocol, clv_id from, const Clv__Order *order) {
    clv_replicas *replicas = &protocol->store->replicas;
    clv_sources sources = {0};
    if (!clv_is_record(order->record) || (unsigned)order->kind > CLV__ORDER__KIND__CHECK ||
        !clv_sources_learn(protocol, &sources, order->sources, order->n_sources)) {
        return "an order for the store is malformed";
    }
    clv_replica *replica = clv_replicas_find(protocol, order->record);
    if (order->kind == CLV__ORDER__KIND__CHECK && replica) {
        clv_scrub_start(protocol, replica, protocol->now - clv_sane(order->seconds));
    } else if (order->kind == CLV__ORDER__KIND__DROP && replica) {
        replica->should_go = true;
        clv_replicas_set_active(replicas, replica, true);
    } else if (order->kind <= CLV__ORDER__KIND__PUBLISH && protocol->store->disk.start &&
               !clv_has_expired(protocol, order->record)) {
        if (order->call) {
            clv_sources_add(&sources, from);
        }
        hold(protocol, from, order, &sources);
    }
    return NULL;
}

void clv_orders_tick(clv_protocol *protocol) {
    const clv_replicas *replicas = &protocol->store->replicas;
    for (clv_replica *replica = TAILQ_FIRST(&replicas->active), *next; replica; replica = next) {
        next = TAILQ_NEXT(replica, in_active);
        if (!replica->is_on_chore) {
            advance(protocol, replica);
        }
    }
}
