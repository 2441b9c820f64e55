#include "protocol/store/replicas.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_GONE = 64 };

static uint64_t key_of(const clv_protocol *protocol, const Clv__Record *record) {
    const uint64_t name = clv_hash(protocol->store->salt, record->name, strlen(record->name));
    return clv_digest(clv_digest(name, record->counter), record->writer);
}

clv_replica *clv_replicas_find(const clv_protocol *protocol, const Clv__Record *record) {
    clv_replica *replica =
        clv_table_find(&protocol->store->replicas.table, key_of(protocol, record));
    return replica && !replica->is_gone ? replica : NULL;
}

void clv_replicas_log_change(clv_replicas *replicas, clv_replica *replica) {
    if (replica->serial) {
        TAILQ_REMOVE(&replicas->log, replica, in_log);
    }
    replica->serial = ++replicas->serial;
    TAILQ_INSERT_TAIL(&replicas->log, replica, in_log);
}

void clv_replicas_set_active(clv_replicas *replicas, clv_replica *replica, bool is_active) {
    if (is_active && !replica->is_active) {
        TAILQ_INSERT_TAIL(&replicas->active, replica, in_active);
        replicas->active_count++;
    } else if (!is_active && replica->is_active) {
        TAILQ_REMOVE(&replicas->active, replica, in_active);
        replicas->active_count--;
    }
    replica->is_active = is_active;
}

static void let_go(clv_protocol *protocol, clv_replica *replica) {
    clv_replicas_set_active(&protocol->store->replicas, replica, false);
    clv_transfer_cancel(protocol, replica->transfer);
    clv_shelf_hide(protocol, replica->manifest);
    clv_hoard_release(protocol, &replica->hoard);
}

void clv_replicas_end(clv_protocol *protocol, clv_replica *replica) {
    clv_replicas *replicas = &protocol->store->replicas;
    let_go(protocol, replica);
    *replica = (clv_replica){.entry = replica->entry,
                             .in_log = replica->in_log,
                             .serial = replica->serial,
                             .record = replica->record,
                             .is_gone = true};
    replicas->gone_count++;
    clv_replicas_log_change(replicas, replica);
}

static void free_replica(clv_protocol *protocol, clv_replica *replica) {
    clv_replicas *replicas = &protocol->store->replicas;
    let_go(protocol, replica);
    replicas->gone_count -= replica->is_gone;
    TAILQ_REMOVE(&replicas->log, replica, in_log);
    clv__record__free_unpacked(replica->record, NULL);
    clv_table_remove(&replicas->table, &replica->entry);
}

clv_replica *clv_replicas_open(clv_protocol *protocol, const Clv__Record *record) {
    clv_replicas *replicas = &protocol->store->replicas;
    clv_replica *replica = clv_table_find(&replicas->table, key_of(protocol, record));
    if (replica && !replica->is_gone) {
        return replica;
    }
    if (replica) {
        replica->is_gone = false;
        replicas->gone_count--;
    } else {
        Clv__Record *copy = clv_message_copy(&record->base);
        replica = copy ? clv_table_add(&replicas->table, key_of(protocol, record), sizeof *replica)
                       : NULL;
        if (!replica) {
            clv__record__free_unpacked(copy, NULL);
            return NULL;
        }
        replica->record = copy;
    }
    replica->ordered_at = replica->retry_at = protocol->now;
    clv_replicas_log_change(replicas, replica);
    return replica;
}

bool clv_replicas_pin(clv_protocol *protocol, clv_replica *replica) {
    const Clv__Record *record = replica->record;
    const uint8_t *digests = replica->manifest ? replica->manifest->bytes : record->content.data;
    replica->is_listed = true;
    for (size_t i = 0; replica->is_listed && i < clv_record_chunks(record); i++) {
        replica->is_listed = clv_hoard_add(protocol, &replica->hoard, digests + i * CLV_DIGEST,
                                           clv_record_chunk_size(record, i));
    }
    return replica->is_listed;
}

bool clv_protocol_restore_record(clv_protocol *protocol, const Clv__Record *record, bool published,
                                 const void *manifest, size_t size) {
    const size_t listed = clv_is_record(record) ? clv_manifest_size(record) : 0;
    if (!clv_is_record(record) || clv_replicas_find(protocol, record) ||
        (listed > CLV_DIGEST &&
         (size != listed || !clv_has_digest(manifest, size, record->content.data)))) {
        clv_tell(protocol, CLEAVE_LOG_WARNING, "a damaged record in the store is passed over");
        return true;
    }
    clv_replica *replica = clv_replicas_open(protocol, record);
    if (replica && listed > CLV_DIGEST) {
        void *bytes = malloc(size);
        if (!bytes || !(replica->manifest = clv_shelf_show(protocol, record->content.data,
                                                           memcpy(bytes, manifest, size), size))) {
            return false;
        }
    }
    if (!replica || !clv_replicas_pin(protocol, replica)) {
        return false;
    }
    replica->has_row = true;
    replica->is_whole = clv_hoard_recount(&replica->hoard);
    replica->is_published = replica->should_publish = published;
    clv_replicas_set_active(&protocol->store->replicas, replica, !published);
    return true;
}

// The coordinators may not have heard of all that goes, so a new epoch tells them everything anew.
static void purge_log(clv_protocol *protocol) {
    clv_replicas *replicas = &protocol->store->replicas;
    for (size_t i = replicas->table.count; i-- > 0;) {
        clv_replica *replica = clv_table_at(&replicas->table, i);
        if (replica->is_gone) {
            free_replica(protocol, replica);
        }
    }
    replicas->epoch++;
}

void clv_replicas_tick(clv_protocol *protocol) {
    const clv_replicas *replicas = &protocol->store->replicas;
    if (replicas->gone_count > replicas->table.count / 2 + FEWEST_GONE) {
        purge_log(protocol);
    }
}

void clv_replicas_clear(clv_protocol *protocol) {
    clv_table *table = &protocol->store->replicas.table;
    while (table->count > 0) {
        free_replica(protocol, clv_table_at(table, table->count - 1));
    }
    clv_table_clear(table);
}
