// Who computed what, gathered from the events of the runtime and of its node.
#ifndef CLI_TALLY_H
#define CLI_TALLY_H

#include <cleave/node.h>
#include <pthread.h>
#include <stdatomic.h>

// Another node that has answered for some task.
typedef struct peer {
    uint64_t id;
    char *name;
    char *refusal; // why it first declined one, or null
    uint64_t indices[CLEAVE_MAX_DEVICES];
    uint32_t owners[CLEAVE_MAX_DEVICES]; // of the devices that have indices
} peer;

// An owner is the number of a local device, or a higher one for each device of a peer.
typedef struct tally {
    const char *const *kernels; // the names that count, ending with null
    _Atomic uint64_t own_node;  // its id, which is set before any task starts
    _Atomic uint64_t indices[CLEAVE_MAX_DEVICES];
    _Atomic uint32_t *owners; // optional: for each index, who last computed it

    pthread_mutex_t lock; // guards the rest
    peer *peers;
    size_t peer_count;
    uint32_t next_owner;
} tally;

// Records the owners of `owned_indices`, which may be 0.
void tally_start(tally *self, const char *const *kernels, size_t owned_indices);
void tally_free(tally *self);

// For the `observe` of a runtime and of a node, with a tally as `user`.
void tally_observe(void *user, const cleave_event *event);
void tally_observe_node(void *user, const cleave_node_event *event);

// Under the lock. Null if that node has not answered.
peer *tally_peer(const tally *self, uint64_t id);

// The colour that stands for an owner in a picture, as 0xRRGGBB.
uint32_t owner_color(uint32_t owner);

#endif
