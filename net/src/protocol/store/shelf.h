// The chunks that this node has on its disk, shows from memory, or wants.
//
// A chunk stays on the disk while it is pinned or being read. After that it is removed, unless it
// is cached: then it stays until its room is needed.
#ifndef CLV_SHELF_H
#define CLV_SHELF_H

#include "protocol/store/transfer.h"

typedef struct clv_chunk {
    clv_entry entry;
    TAILQ_ENTRY(clv_chunk) link; // while it is loose
    uint8_t digest[CLV_DIGEST];
    size_t size;
    size_t on_disk; // bytes, also of a damaged one
    enum { CLV_ABSENT, CLV_COMING, CLV_WRITING, CLV_PRESENT, CLV_GOING } state;
    unsigned pins, shows, reads;
    uint8_t *bytes; // while it is shown
    clv_transfer *transfer;
    double retry_at, used_at, read_at;
    double shown_at; // when some of it was last served from memory
    bool is_cached, is_loose;
    bool is_fresh; // written for a record that has yet to be saved
} clv_chunk;

typedef struct clv_chore clv_chore;
typedef void clv_chore_fn(clv_protocol *protocol, const clv_chore *chore);

// A deed, and what follows it.
struct clv_chore {
    clv_deed deed;
    LIST_ENTRY(clv_chore) link;
    clv_chore_fn *done; // optional for a read
    void *owner;
    clv_chunk *chunk; // then the deed's bytes are the chore's own

    // Of a read for a Want.
    clv_id asker;
    uint32_t serial;
    bool compress;
};

// Copies `chore`. False if memory runs out.
bool clv_chore_start(clv_protocol *protocol, const clv_chore *chore);

clv_chunk *clv_shelf_find(const clv_protocol *protocol, const uint8_t *digest);

static inline bool clv_shelf_has(const clv_protocol *protocol, const uint8_t *digest) {
    const clv_chunk *chunk = clv_shelf_find(protocol, digest);
    return chunk && chunk->state == CLV_PRESENT;
}

// Null if memory runs out, or the size is not that of other pins.
clv_chunk *clv_shelf_pin(clv_protocol *protocol, const uint8_t *digest, size_t size);
void clv_shelf_unpin(clv_protocol *protocol, clv_chunk *chunk);

// Sees that a pinned chunk is on its way to the disk, unless that has just failed.
void clv_shelf_fetch(clv_protocol *protocol, clv_chunk *chunk, const clv_sources *sources);

// Serves a chunk from memory until it is hidden. Takes `bytes`, which are from malloc, even if it
// returns null for want of memory.
clv_chunk *clv_shelf_show(clv_protocol *protocol, const uint8_t *digest, void *bytes, size_t size);
void clv_shelf_hide(clv_protocol *protocol, clv_chunk *chunk); // null is ignored

// Keeps a chunk on the disk if there is a disk, and room. Takes `bytes` either way.
void clv_shelf_cache(clv_protocol *protocol, const uint8_t *digest, void *bytes, size_t size);

// Reads `chore->deed.range` of the present `chore->chunk`. False if it cannot start.
bool clv_shelf_read(clv_protocol *protocol, const clv_chore *chore);

// How many more bytes may be pinned.
uint64_t clv_shelf_room(const clv_protocol *protocol);

// Whether so many more would take it into the last quarter of its quota.
bool clv_shelf_is_tight(const clv_protocol *protocol, uint64_t more);

// Whether what is pinned, and so many more bytes, are too many. If so it says why.
bool clv_shelf_overflows(const clv_protocol *protocol, uint64_t more, char why[CLV_REASON]);

// A write has failed.
void clv_shelf_note_trouble(clv_protocol *protocol, const clv_deed *deed);

void clv_shelf_tick(clv_protocol *protocol);

// Once the disk has stopped, and before the chunks' users let go.
void clv_shelf_stop(clv_protocol *protocol);

#endif
