// Tells each coordinator above this node what it holds: a page at a time, and then the changes.
#include "protocol/store/replicas.h"

typedef struct overseer {
    clv_entry entry; // the node
    uint64_t epoch, sent;
    uint64_t last; // the key of the replica at `sent`, from which to go on
    double due;
    bool awaits;
    bool is_current; // one of the coordinators still
} overseer;

static void refresh(clv_protocol *protocol) {
    clv_table *overseers = &protocol->store->overseers;
    clv_id ids[CLV_MAX_OVERSEERS];
    for (unsigned i = 0, count = clv_tree_overseers(protocol, ids); i < count; i++) {
        overseer *above = clv_table_find(overseers, ids[i]);
        if (above || (above = clv_table_add(overseers, ids[i], sizeof *above))) {
            above->is_current = true;
        } else {
            protocol->store->overseers_serial++; // to try again
        }
    }
    for (size_t i = overseers->count; i-- > 0;) {
        overseer *above = clv_table_at(overseers, i);
        if (above->is_current) {
            above->is_current = false;
        } else {
            clv_table_remove(overseers, &above->entry);
        }
    }
}

static const clv_replica *first_unsent(const clv_replicas *replicas, const overseer *above) {
    const clv_replica *last = clv_table_find(&replicas->table, above->last);
    if (last && last->serial == above->sent) {
        return TAILQ_NEXT(last, in_log);
    }
    const clv_replica *first = NULL;
    for (const clv_replica *replica = TAILQ_LAST(&replicas->log, clv_replica_log);
         replica && replica->serial > above->sent;
         replica = TAILQ_PREV(replica, clv_replica_log, in_log)) {
        first = replica;
    }
    return first;
}

static Clv__Inventory heading(clv_protocol *protocol, const overseer *above) {
    Clv__Inventory inventory = CLV__INVENTORY__INIT;
    inventory.holder = clv_peers_contact(protocol, protocol->id);
    inventory.disk = protocol->store->disk.id;
    inventory.epoch = above->epoch;
    inventory.from = inventory.to = above->sent;
    inventory.room = clv_shelf_room(protocol);
    inventory.is_tight = clv_shelf_is_tight(protocol, 0);
    return inventory;
}

// While a page is unanswered, the next inventory only asks whether it arrived.
static void tell(clv_protocol *protocol, overseer *above) {
    const clv_replicas *replicas = &protocol->store->replicas;
    Clv__Copy copies[CLV_PAGE_ENTRIES];
    Clv__Copy *pointers[CLV_PAGE_ENTRIES];
    Clv__Inventory inventory = heading(protocol, above);
    inventory.copies = pointers;
    const clv_replica *replica = above->awaits ? NULL : first_unsent(replicas, above);
    for (size_t size = 0; replica && size < CLV_PAGE && inventory.n_copies < CLV_PAGE_ENTRIES;
         replica = TAILQ_NEXT(replica, in_log)) {
        Clv__Copy *copy = pointers[inventory.n_copies] = &copies[inventory.n_copies];
        *copy = (Clv__Copy){PROTOBUF_C_MESSAGE_INIT(&clv__copy__descriptor), replica->record,
                            replica->is_whole, replica->is_published, replica->is_gone};
        inventory.n_copies++;
        size += clv__copy__get_packed_size(copy);
        above->sent = replica->serial;
        above->last = replica->entry.key;
    }
    if (!above->awaits && !replica) {
        above->sent = replicas->serial;
    }
    inventory.to = above->sent;
    inventory.is_last = above->sent == replicas->serial;
    inventory.awaits = above->awaits |= inventory.n_copies > 0;
    above->due = protocol->now + clv_store_period(protocol);
    CLV_SEND_STORE(protocol, above->entry.key, INVENTORY, inventory, &inventory);
}

void clv_inventory_tick(clv_protocol *protocol) {
    clv_store *store = protocol->store;
    const uint64_t serial = clv_tree_overseers_serial(protocol);
    if (serial != store->overseers_serial) {
        store->overseers_serial = serial;
        refresh(protocol);
    }
    // Room that is freed is news, and so is a disk that turns out to be full.
    const uint64_t room = clv_shelf_room(protocol);
    const bool has_news = room > store->last_room || room < store->last_room / 2;
    store->last_room = room;
    for (size_t i = 0; i < store->overseers.count; i++) {
        overseer *above = clv_table_at(&store->overseers, i);
        if (above->epoch != store->replicas.epoch) {
            *above = (overseer){above->entry, store->replicas.epoch, .due = protocol->now};
        }
        if (has_news || protocol->now >= above->due ||
            (!above->awaits && above->sent < store->replicas.serial)) {
            tell(protocol, above);
        }
        clv_wake_by(protocol, above->due);
    }
}

void clv_inventory_noted(clv_protocol *protocol, clv_id from, const Clv__Noted *noted) {
    overseer *above = clv_table_find(&protocol->store->overseers, from);
    // An answer to an earlier inventory says nothing of the page that is under way.
    if (above && above->epoch == noted->epoch && noted->to == above->sent) {
        above->sent = MIN(noted->serial, protocol->store->replicas.serial);
        above->awaits = false;
    }
}

void clv_inventory_lose(clv_protocol *protocol, clv_id peer) {
    overseer *above = clv_table_find(&protocol->store->overseers, peer);
    if (above) {
        above->due = fmin(above->due, protocol->now + clv_patience(protocol));
    }
}

void clv_inventory_leave(clv_protocol *protocol) {
    for (size_t i = 0; i < protocol->store->overseers.count; i++) {
        const overseer *above = clv_table_at(&protocol->store->overseers, i);
        Clv__Inventory inventory = heading(protocol, above);
        inventory.leaves = true;
        CLV_SEND_STORE(protocol, above->entry.key, INVENTORY, inventory, &inventory);
    }
}
