// Hands messages and ticks to the parts of the store; see state.h.
#include "protocol/store/catalog.h"
#include "protocol/store/replicas.h"
#include <stdlib.h>

bool clv_store_create(clv_protocol *protocol, const clv_protocol_desc *desc) {
    clv_store *store = protocol->store = calloc(1, sizeof *store);
    if (!store) {
        return false;
    }
    store->disk = desc->disk;
    store->epoch = desc->epoch;
    store->salt = clv_digest(protocol->random, 1);
    store->replicas.epoch = clv_digest(protocol->random, 2);
    store->replicas.scrubbed_at = protocol->now;
    store->catalog.settled_at = store->catalog.unsettled_at = -INFINITY;
    TAILQ_INIT(&store->shelf.loose);
    TAILQ_INIT(&store->in.transfers);
    TAILQ_INIT(&store->replicas.log);
    TAILQ_INIT(&store->replicas.active);
    TAILQ_INIT(&store->catalog.all);
    TAILQ_INIT(&store->catalog.dirty);
    TAILQ_INIT(&store->catalog.waiting);
    TAILQ_INIT(&store->catalog.stuck);
    return true;
}

void clv_store_destroy(clv_protocol *protocol) {
    clv_store *store = protocol->store;
    if (!store) {
        return;
    }
    store->is_stopping = true;
    clv_shelf_stop(protocol);
    clv_calls_clear(protocol);
    clv_uploads_clear(protocol);
    clv_replicas_clear(protocol);
    while (!TAILQ_EMPTY(&store->in.transfers)) {
        clv_transfer_cancel(protocol, TAILQ_FIRST(&store->in.transfers));
    }
    clv_catalog_clear(protocol);
    clv_table_clear(&store->shelf.chunks);
    clv_table_clear(&store->overseers);
    free(store);
    protocol->store = NULL;
}

const char *clv_store_receive(clv_protocol *protocol, clv_id from, const Clv__Store *message) {
    switch (message->body_case) {
    case CLV__STORE__BODY_INVENTORY:
        return clv_catalog_receive(protocol, from, message->inventory);
    case CLV__STORE__BODY_NOTED:
        clv_inventory_noted(protocol, from, message->noted);
        return NULL;
    case CLV__STORE__BODY_QUERY:
        return clv_queries_answer(protocol, from, message->query);
    case CLV__STORE__BODY_REPLY:
        return clv_calls_reply(protocol, from, message->reply);
    case CLV__STORE__BODY_KEEP:
        return clv_uploads_keep(protocol, from, message->keep);
    case CLV__STORE__BODY_ORDER:
        return clv_orders_take(protocol, from, message->order);
    case CLV__STORE__BODY_KEPT:
        clv_calls_kept(protocol, from, message->kept);
        return NULL;
    case CLV__STORE__BODY_WANT:
        return clv_serve(protocol, from, message->want);
    default:
        return "a message for the store is empty";
    }
}

void clv_store_lose(clv_protocol *protocol, clv_id peer) {
    clv_catalog_lose(protocol, peer);
    clv_inventory_lose(protocol, peer);
}

void clv_store_leave(clv_protocol *protocol) {
    clv_inventory_leave(protocol);
}

void clv_store_tick(clv_protocol *protocol) {
    clv_catalog_tick(protocol);
    clv_tend_tick(protocol);
    clv_transfers_deliver(protocol);
    if (protocol->store->disk.start) {
        clv_uploads_tick(protocol);
        clv_scrub_tick(protocol);
        clv_orders_tick(protocol);
        clv_replicas_tick(protocol);
        clv_shelf_tick(protocol);
        clv_inventory_tick(protocol);
    }
    clv_calls_tick(protocol);
    clv_transfers_request(protocol);
}
