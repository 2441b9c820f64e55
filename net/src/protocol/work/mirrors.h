// This node's copies of other nodes' buffers. One that jobs only read outlives them, so that bytes
// which have not changed do not travel again.
#ifndef CLV_MIRRORS_H
#define CLV_MIRRORS_H

#include "protocol/work/state.h"

// See stash.h.
typedef struct clv_stash {
    bool is_open;     // its chunks are kept
    bool may_have;    // and looked for first
    bool is_let_down; // by another helper, so the rest comes from the origin
    clv_table portions;
    unsigned asked; // digests that are awaited
    double ask_at;
    uint64_t fetched, spared; // bytes that have come from other nodes, and from the disk
    uint64_t kept;            // that are on the shelf, or meant for it
} clv_stash;

typedef struct clv_mirror {
    TAILQ_ENTRY(clv_mirror) link;
    void *handle; // the engine's
    clv_id origin;
    uint64_t buffer, version, size;
    bool is_private;  // its job writes to it
    bool has_changed; // since an earlier job, so it is not worth keeping
    unsigned users;
    double released_at;
    cleave_ranges current;   // as at the origin
    cleave_ranges requested; // those, and the ones that are on their way
    clv_stash stash;
} clv_mirror;

// Fills `mirrors` for the job's buffers, leaving null those of reductions. If it fails, the caller
// releases those that it has.
bool clv_mirrors_open(clv_protocol *protocol, clv_id origin, const Clv__Job *job,
                      clv_mirror **mirrors);

// Null is ignored.
void clv_mirror_release(clv_protocol *protocol, clv_mirror *mirror);

void clv_mirror_outdate(clv_mirror *mirror, cleave_range bytes);

// Frees the unused ones that are old or take too much room, or all of those.
void clv_mirrors_trim(clv_protocol *protocol, bool all);

#endif
