// What the live nodes' disks should come to hold, once the store is left in peace.
#include "protocol/store/shelf.h"
#include "sim/disk.h"

// The newest version of a file that is published on a live node.
typedef struct stock {
    const clv_sim_call *write;
    const Clv__Record *record; // null if there is none
    unsigned whole;            // copies
} stock;

static const clv_sim_row *live_row(const clv_sim_node *node, const clv_sim_call *write) {
    return node->protocol ? clv_sim_row_of(node, &write->version) : NULL;
}

static stock take_stock(const clv_sim *sim, const clv_sim_file *file) {
    stock newest = {0};
    const clv_sim_call *write = NULL;
    LIST_FOREACH (write, &file->writes, in_file) {
        stock found = {.write = write};
        for (unsigned i = 0; i < sim->node_count; i++) {
            const clv_sim_row *row = live_row(sim->nodes[i], write);
            found.record = row && row->is_published ? row->record : found.record;
            found.whole += row && clv_sim_has_copy(sim->nodes[i], &write->version);
        }
        if (found.record &&
            (!newest.record || clv_record_compare(found.record, newest.record) > 0)) {
            newest = found;
        }
    }
    return newest;
}

// The root may know of a version whose holders are all away. It then leaves the others alone.
static bool may_be_outranked(const clv_sim *sim, const clv_sim_file *file, const stock *newest) {
    const clv_sim_call *write = NULL;
    LIST_FOREACH (write, &file->writes, in_file) {
        bool is_away = sim->disk_losses > 0;
        for (unsigned i = 0; i < sim->node_count; i++) {
            is_away |= !sim->nodes[i]->protocol && clv_sim_row_of(sim->nodes[i], &write->version);
        }
        if (is_away && clv_record_compare(&write->version, newest->record) > 0) {
            return true;
        }
    }
    return false;
}

static const char *find_shortage(clv_sim *sim, const clv_sim_node *node, const stock *newest) {
    const Clv__Record *record = newest->record;
    const bool has_room = clv_shelf_room(node->protocol) >= MAX(record->size, 1);
    if (!clv_sim_has_copy(node, record) && has_room &&
        (newest->whole < record->copies || live_row(node, newest->write))) {
        return clv_sim_remark(sim, "%s has %u sound copies of %u, and none on %s", record->name,
                              newest->whole, record->copies, node->name);
    }
    return NULL;
}

static const char *find_old_copy(clv_sim *sim, const clv_sim_node *node, const stock *newest) {
    for (size_t i = 0; i < node->disk->rows.count && newest->whole >= newest->record->copies; i++) {
        const Clv__Record *record =
            ((const clv_sim_row *)clv_table_at(&node->disk->rows, i))->record;
        if (strcmp(record->name, newest->record->name) == 0 &&
            clv_record_compare(record, newest->record) < 0) {
            return clv_sim_remark(sim, "%s keeps an old version of %s", node->name, record->name);
        }
    }
    return NULL;
}

static const char *search(clv_sim *sim,
                          const char *(*find)(clv_sim *, const clv_sim_node *, const stock *)) {
    const char *found = NULL;
    for (size_t i = 0; i < sim->files.count && !found; i++) {
        const clv_sim_file *file = clv_table_at(&sim->files, i);
        const stock newest = take_stock(sim, file);
        if (newest.whole == 0 || may_be_outranked(sim, file, &newest)) {
            continue;
        }
        for (unsigned k = 0; k < sim->node_count && !found; k++) {
            const clv_sim_node *node = sim->nodes[k];
            found = node->protocol && node->disk ? find(sim, node, &newest) : NULL;
        }
    }
    return found;
}

const char *clv_sim_shortage(clv_sim *sim) {
    return search(sim, find_shortage);
}

// Chunks that no record needed when the node started are cached.
static const char *find_stray_chunk(clv_sim *sim, const clv_sim_node *node) {
    const clv_sim_disk *disk = node->disk;
    clv_table needed = {0};
    uint64_t pinned = 0;
    const char *found = NULL;
    for (size_t i = 0; i < disk->rows.count; i++) {
        const clv_sim_row *row = clv_table_at(&disk->rows, i);
        for (size_t k = 0; k < clv_record_chunks(row->record); k++) {
            const uint64_t key = clv_sim_chunk_key(clv_sim_row_digest(row, k));
            if (!clv_table_find(&needed, key)) {
                clv_sim_need(clv_table_add(&needed, key, sizeof(clv_entry)));
                pinned += clv_record_chunk_size(row->record, k);
            }
        }
    }
    for (size_t i = 0; i < disk->chunks.count && !found; i++) {
        const clv_sim_chunk *chunk = clv_table_at(&disk->chunks, i);
        const clv_chunk *shelved = clv_shelf_find(node->protocol, chunk->digest);
        if (chunk->health && !clv_table_find(&needed, chunk->entry.key) &&
            !(shelved && shelved->is_loose && chunk->changed_at <= disk->opened_at)) {
            found = clv_sim_remark(sim, "%s keeps a chunk of no file", node->name);
        }
    }
    clv_table_clear(&needed);
    const clv_shelf *shelf = &node->protocol->store->shelf;
    if (!found && (shelf->pinned != pinned || shelf->stored != disk->info.bytes)) {
        found = clv_sim_remark(sim, "%s pins more than its files, or miscounts", node->name);
    }
    return found;
}

static const char *find_litter(clv_sim *sim, const clv_sim_node *node) {
    const clv_store *store = node->protocol->store;
    if (store->calls.count || store->uploads.count) {
        return clv_sim_remark(sim, "%s has %zu calls and %zu uploads", node->name,
                              store->calls.count, store->uploads.count);
    }
    if (store->in.moving || store->shelf.reads || !TAILQ_EMPTY(&store->in.transfers)) {
        return clv_sim_remark(sim, "%s still moves chunks", node->name);
    }
    for (size_t i = 0; node->disk && i < node->disk->rows.count; i++) {
        const clv_sim_row *row = clv_table_at(&node->disk->rows, i);
        if (!row->is_published) {
            return clv_sim_remark(sim, "%s keeps a staged %s", node->name, row->record->name);
        }
    }
    return node->disk ? find_stray_chunk(sim, node) : NULL;
}

// The root keeps trying to copy a file that is damaged everywhere, so its chunks stay pinned.
static bool is_beyond_repair(const clv_sim *sim) {
    bool is = false;
    for (size_t i = 0; i < sim->files.count && sim->disk_losses > 0 && !is; i++) {
        const stock newest = take_stock(sim, clv_table_at(&sim->files, i));
        is = newest.record && newest.whole == 0;
    }
    return is;
}

const char *clv_sim_garbage(clv_sim *sim) {
    const char *found = NULL;
    for (unsigned i = 0; i < sim->node_count && !found && !is_beyond_repair(sim); i++) {
        found = sim->nodes[i]->protocol ? find_litter(sim, sim->nodes[i]) : NULL;
    }
    return found ? found : search(sim, find_old_copy);
}
