#include "protocol/store/shelf.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_READS = 256, TROUBLED_TIMEOUTS = 24, CACHED_SECONDS = 24 * 3600 };

bool clv_chore_start(clv_protocol *protocol, const clv_chore *chore) {
    clv_store *store = protocol->store;
    clv_chore *started = store->disk.start ? malloc(sizeof *started) : NULL;
    if (started) {
        *started = *chore;
        if (chore->chunk) {
            started->deed.digest = chore->chunk->digest;
            started->deed.size = chore->chunk->size;
        }
        LIST_INSERT_HEAD(&store->shelf.chores, started, link);
        store->disk.start(store->disk.self, &started->deed);
    }
    return started;
}

static void free_chore(clv_chore *chore) {
    LIST_REMOVE(chore, link);
    if (chore->chunk) {
        free(chore->deed.bytes);
    }
    free(chore);
}

static uint64_t key_of(const clv_protocol *protocol, const uint8_t *digest) {
    return clv_hash(protocol->store->salt, digest, CLV_DIGEST);
}

clv_chunk *clv_shelf_find(const clv_protocol *protocol, const uint8_t *digest) {
    clv_chunk *chunk = clv_table_find(&protocol->store->shelf.chunks, key_of(protocol, digest));
    return chunk && memcmp(chunk->digest, digest, CLV_DIGEST) == 0 ? chunk : NULL;
}

static void take_in_use(clv_shelf *shelf, clv_chunk *chunk) {
    if (chunk->is_loose) {
        TAILQ_REMOVE(&shelf->loose, chunk, link);
        chunk->is_loose = false;
    }
}

// The size of an unused chunk is only that of its file, which may have been cut short.
static clv_chunk *enter(clv_protocol *protocol, const uint8_t *digest, size_t size) {
    clv_shelf *shelf = &protocol->store->shelf;
    clv_chunk *chunk = clv_shelf_find(protocol, digest);
    if (!chunk &&
        (chunk = clv_table_add(&shelf->chunks, key_of(protocol, digest), sizeof *chunk))) {
        memcpy(chunk->digest, digest, CLV_DIGEST);
        chunk->size = size;
        chunk->retry_at = chunk->read_at = chunk->shown_at = -INFINITY;
    }
    if (chunk && chunk->size != size && chunk->is_loose && !chunk->shows) {
        take_in_use(shelf, chunk);
        chunk->size = size;
        chunk->state = CLV_ABSENT;
    }
    return chunk && chunk->size == size ? chunk : NULL;
}

static void set_on_disk(clv_shelf *shelf, clv_chunk *chunk, size_t size) {
    shelf->stored = shelf->stored - chunk->on_disk + size;
    chunk->on_disk = size;
}

// Does what follows from a change to the chunk, which may free it.
static void settle(clv_protocol *protocol, clv_chunk *chunk) {
    clv_shelf *shelf = &protocol->store->shelf;
    if (chunk->pins || chunk->reads || chunk->is_loose || chunk->state == CLV_WRITING ||
        chunk->state == CLV_GOING) {
        return;
    }
    if (chunk->state == CLV_PRESENT && chunk->is_cached) {
        chunk->is_loose = true;
        chunk->used_at = protocol->now;
        TAILQ_INSERT_TAIL(&shelf->loose, chunk, link);
        return;
    }
    clv_transfer_cancel(protocol, chunk->transfer);
    chunk->transfer = NULL;
    const clv_chore removal = {.deed = {.kind = CLV_REMOVE_CHUNK}, .chunk = chunk};
    chunk->state = chunk->on_disk && clv_chore_start(protocol, &removal) ? CLV_GOING : CLV_ABSENT;
    set_on_disk(shelf, chunk, 0);
    if (chunk->state == CLV_ABSENT && !chunk->shows) {
        clv_table_remove(&shelf->chunks, &chunk->entry);
    }
}

static void evict_oldest(clv_protocol *protocol) {
    clv_chunk *chunk = TAILQ_FIRST(&protocol->store->shelf.loose);
    take_in_use(&protocol->store->shelf, chunk);
    chunk->is_cached = false;
    settle(protocol, chunk);
}

static bool is_troubled(const clv_protocol *protocol) {
    return protocol->now < protocol->store->shelf.troubled_until;
}

static uint64_t quota_of(const clv_protocol *protocol) {
    const clv_store *store = protocol->store;
    return MIN(store->disk.quota, is_troubled(protocol) ? store->shelf.troubled_quota : UINT64_MAX);
}

uint64_t clv_shelf_room(const clv_protocol *protocol) {
    const uint64_t quota = quota_of(protocol);
    return quota - MIN(protocol->store->shelf.pinned, quota);
}

bool clv_shelf_is_tight(const clv_protocol *protocol, uint64_t more) {
    return protocol->store->shelf.pinned + more > quota_of(protocol) / 4 * 3;
}

bool clv_shelf_overflows(const clv_protocol *protocol, uint64_t more, char why[CLV_REASON]) {
    const clv_store *store = protocol->store;
    if (store->shelf.pinned + more <= quota_of(protocol)) {
        return false;
    }
    if (is_troubled(protocol)) {
        memcpy(why, store->shelf.trouble, CLV_REASON);
    } else {
        snprintf(why, CLV_REASON, "it would pass its quota of %" PRIu64 " bytes",
                 store->disk.quota);
    }
    return true;
}

void clv_shelf_note_trouble(clv_protocol *protocol, const clv_deed *deed) {
    clv_shelf *shelf = &protocol->store->shelf;
    if (!is_troubled(protocol)) {
        clv_tell(protocol, CLEAVE_LOG_WARNING, "%s", deed->why);
        shelf->troubled_quota = UINT64_MAX;
    }
    const uint64_t fits = deed->status == CLEAVE_NO_SPACE ? shelf->stored : 0;
    shelf->troubled_quota = MIN(shelf->troubled_quota, fits);
    shelf->troubled_until = protocol->now + TROUBLED_TIMEOUTS * protocol->timeout;
    memcpy(shelf->trouble, deed->why, CLV_REASON);
    while (!TAILQ_EMPTY(&shelf->loose)) {
        evict_oldest(protocol);
    }
}

clv_chunk *clv_shelf_pin(clv_protocol *protocol, const uint8_t *digest, size_t size) {
    clv_shelf *shelf = &protocol->store->shelf;
    clv_chunk *chunk = enter(protocol, digest, size);
    if (chunk && chunk->pins++ == 0) {
        take_in_use(shelf, chunk);
        chunk->is_cached = false;
        shelf->pinned += size;
    }
    return chunk;
}

void clv_shelf_unpin(clv_protocol *protocol, clv_chunk *chunk) {
    protocol->store->shelf.pinned -= --chunk->pins == 0 ? chunk->size : 0;
    settle(protocol, chunk);
}

clv_chunk *clv_shelf_show(clv_protocol *protocol, const uint8_t *digest, void *bytes, size_t size) {
    clv_chunk *chunk = enter(protocol, digest, size);
    if (chunk && chunk->shows++ == 0) {
        chunk->bytes = bytes;
    } else {
        free(bytes);
    }
    return chunk;
}

void clv_shelf_hide(clv_protocol *protocol, clv_chunk *chunk) {
    if (chunk && --chunk->shows == 0) {
        free(chunk->bytes);
        chunk->bytes = NULL;
        settle(protocol, chunk);
    }
}

// Cached chunks make way, but for those that are being read or written. Pinned ones always fit.
static bool make_room(clv_protocol *protocol, const clv_chunk *chunk) {
    const clv_shelf *shelf = &protocol->store->shelf;
    const uint64_t limit = MAX(quota_of(protocol), shelf->pinned) + chunk->on_disk;
    while (shelf->stored + shelf->writing + chunk->size > limit) {
        if (TAILQ_EMPTY(&shelf->loose)) {
            return false;
        }
        evict_oldest(protocol);
    }
    return true;
}

static void write_chunk(clv_protocol *protocol, clv_chunk *chunk, void *bytes) {
    clv_store *store = protocol->store;
    const clv_chore chore = {.deed = {.kind = CLV_WRITE_CHUNK, .bytes = bytes}, .chunk = chunk};
    if (bytes && make_room(protocol, chunk) && clv_chore_start(protocol, &chore)) {
        store->shelf.writing += chunk->size;
        chunk->state = CLV_WRITING;
        store->in.moving += chunk->size;
    } else {
        free(bytes);
        chunk->state = CLV_ABSENT;
        chunk->retry_at = protocol->now + CLV_RETRY_SECONDS;
    }
}

static void arrive(clv_protocol *protocol, void *owner, clv_arrival arrival) {
    clv_chunk *chunk = owner;
    chunk->transfer = NULL;
    write_chunk(protocol, chunk, arrival.bytes);
}

// Several files may want the chunk, and only one know of a node that has it.
void clv_shelf_fetch(clv_protocol *protocol, clv_chunk *chunk, const clv_sources *sources) {
    if (chunk->transfer) {
        clv_transfer_widen(chunk->transfer, sources);
    } else if (chunk->state == CLV_ABSENT && sources->count > 0 &&
               clv_is_due(protocol, chunk->retry_at) &&
               (chunk->transfer = clv_transfer_start(protocol, chunk->digest, chunk->size, sources,
                                                     arrive, chunk))) {
        chunk->state = CLV_COMING;
    }
}

void clv_shelf_cache(clv_protocol *protocol, const uint8_t *digest, void *bytes, size_t size) {
    const clv_chunk *old = clv_shelf_find(protocol, digest);
    const bool is_new = !old || (old->is_loose && old->size != size); // or was cut short
    const bool is_wanted =
        size <= clv_shelf_room(protocol) && is_new && clv_transfers_have_room(protocol, size);
    clv_chunk *chunk = is_wanted ? enter(protocol, digest, size) : NULL;
    if (!chunk) {
        free(bytes);
        return;
    }
    chunk->is_cached = true;
    write_chunk(protocol, chunk, bytes);
    settle(protocol, chunk);
}

bool clv_shelf_read(clv_protocol *protocol, const clv_chore *chore) {
    clv_shelf *shelf = &protocol->store->shelf;
    clv_chore read = *chore;
    read.deed.kind = CLV_READ_CHUNK;
    const size_t size = read.deed.range.end - read.deed.range.begin;
    if (shelf->reads == MOST_READS || !(read.deed.bytes = malloc(size)) ||
        !clv_chore_start(protocol, &read)) {
        free(read.deed.bytes);
        return false;
    }
    take_in_use(shelf, chore->chunk);
    chore->chunk->reads++;
    chore->chunk->read_at = protocol->now;
    shelf->reads++;
    return true;
}

static void update_chunk(clv_protocol *protocol, clv_chunk *chunk, const clv_deed *deed) {
    clv_store *store = protocol->store;
    if (deed->kind == CLV_READ_CHUNK) {
        chunk->reads--;
        store->shelf.reads--;
        if (deed->status == CLEAVE_BAD_FILE && chunk->state == CLV_PRESENT) {
            clv_tell(protocol, CLEAVE_LOG_WARNING, "%s", deed->why);
            chunk->state = CLV_ABSENT;
            store->shelf.has_damage = true;
        }
        return;
    }
    chunk->state = CLV_ABSENT;
    if (deed->kind == CLV_WRITE_CHUNK) {
        store->in.moving -= chunk->size;
        store->shelf.writing -= chunk->size;
        if (deed->status) {
            chunk->retry_at = protocol->now + protocol->timeout;
            clv_shelf_note_trouble(protocol, deed);
        } else {
            chunk->state = CLV_PRESENT;
            chunk->is_fresh = !chunk->is_cached;
            set_on_disk(&store->shelf, chunk, chunk->size);
        }
    }
}

void clv_store_done(clv_protocol *protocol, clv_deed *deed) {
    clv_chore *chore = (clv_chore *)deed;
    if (chore->chunk) {
        update_chunk(protocol, chore->chunk, deed);
        settle(protocol, chore->chunk);
    }
    if (chore->done) {
        chore->done(protocol, chore);
    }
    free_chore(chore);
}

// Until a record pins it, it may as well be an input of some task.
bool clv_protocol_restore_chunk(clv_protocol *protocol, const uint8_t *digest, size_t size) {
    clv_chunk *chunk = enter(protocol, digest, size);
    if (chunk) {
        chunk->state = CLV_PRESENT;
        chunk->is_cached = true;
        set_on_disk(&protocol->store->shelf, chunk, MAX(size, 1));
        settle(protocol, chunk);
    }
    return chunk;
}

void clv_shelf_tick(clv_protocol *protocol) {
    const clv_shelf *shelf = &protocol->store->shelf;
    while (!TAILQ_EMPTY(&shelf->loose) &&
           (protocol->now > TAILQ_FIRST(&shelf->loose)->used_at + CACHED_SECONDS ||
            shelf->stored > quota_of(protocol))) {
        evict_oldest(protocol);
    }
}

void clv_shelf_stop(clv_protocol *protocol) {
    protocol->store->disk.start = NULL;
    for (clv_chore *chore = LIST_FIRST(&protocol->store->shelf.chores), *next; chore;
         chore = next) {
        next = LIST_NEXT(chore, link);
        free_chore(chore);
    }
}
