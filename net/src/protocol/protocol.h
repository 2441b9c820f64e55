// The protocol, as a state machine that does no I/O. Frames, time and the engine's news go in;
// frames, calls on the engine and a deadline come out. The same inputs give the same outputs.
//
// One thread drives it, and no callback calls back in. After any input, or several, the driver
// calls clv_protocol_tick(). Times are seconds on a clock that goes on while the system sleeps.
#ifndef CLV_PROTOCOL_H
#define CLV_PROTOCOL_H

#include "protocol/disk.h"
#include "protocol/engine.h"
#include <cleave/node.h>

enum {
    CLV_WIRE_VERSION = 1,
    CLV_MAX_FRAME = 256 << 10,
    CLV_MAX_QUEUE = 8 << 20, // bytes that a link holds for one peer before it gives up on it
    CLV_MAX_ADDRESSES = 8,
    CLV_MAX_ADDRESS = 63, // bytes
};

// NOLINTNEXTLINE(performance-no-int-to-ptr): messages have no const, but are only read
#define CLV_UNCONST(pointer) ((void *)(uintptr_t)(pointer))

typedef uint64_t clv_id; // of a node; never 0
typedef struct clv_protocol clv_protocol;

// Carries frames to a peer whole and in order. When a connection breaks, some may be lost.
typedef struct clv_transport {
    // Connects first if it must. Both arguments last only for the call.
    void (*send)(void *self, const Clv__Contact *to, const void *frame, size_t size);

    // Bytes that have been sent to `peer` but are still here.
    size_t (*queued)(void *self, clv_id peer);

    // Tries the addresses to join and discovery, if there are any, for clv_protocol_found().
    void (*seek)(void *self);
    void *self;
} clv_transport;

enum { CLV_MOST_RATINGS = 1024 };

// A helper's completion efficiency.
typedef struct clv_rating {
    double efficiency;
    uint32_t tasks; // that it is the mean of
} clv_rating;

// Keeps those for the node's next life. `save` is optional and does not wait; `key` follows from
// `name`.
typedef struct clv_memory {
    void (*save)(void *self, uint64_t key, const char *name, clv_rating rating);
    void *self;
} clv_memory;

typedef struct clv_protocol_desc {
    const Clv__Contact *contact;  // this node's own
    uint64_t incarnation;         // above that of any earlier life with this id
    uint64_t seed;                // of all its randomness
    const cleave_node_desc *node; // for its limits, modes and callbacks; zeros are defaults
    bool founds;                  // a member from the start, of a tree of its own
    bool keeps_coordinators;      // whatever their distance and power; the simulator's baseline
    clv_transport transport;
    clv_engine engine;
    clv_disk disk;
    clv_memory memory;
    size_t input_chunk; // the same on all nodes; default: that of a stored file
    double epoch;       // seconds from 1970 to when the driver's clock read 0
} clv_protocol_desc;

// Copies `desc`. Null if memory runs out.
clv_protocol *clv_protocol_create(const clv_protocol_desc *desc, double now);

// Sends nothing. Releases all that the engine gave it, and cancels its runs.
void clv_protocol_destroy(clv_protocol *protocol);

// Does what is due, and returns when to call again if nothing else happens.
double clv_protocol_tick(clv_protocol *protocol, double now);

// A frame from the directly connected `from`. Returns null, or why that connection should be cut.
const char *clv_protocol_receive(clv_protocol *protocol, double now, clv_id from, const void *frame,
                                 size_t size);

// A `seek` has reached a node. The contact need have no name.
void clv_protocol_found(clv_protocol *protocol, double now, const Clv__Contact *contact);

// No connection to `peer` could be made, and the frames for it are lost.
void clv_protocol_unreachable(clv_protocol *protocol, double now, clv_id peer);

// The last connection to `peer` broke or was cut. Not for one that was closed for being idle.
void clv_protocol_broken(clv_protocol *protocol, double now, clv_id peer);

// A node that has found no tree becomes one.
void clv_protocol_found_tree(clv_protocol *protocol, double now);

// Has origins take the resident bytes that this node keeps for them. Call it before each tick until
// it returns false, when they have, or have stopped asking.
bool clv_protocol_hand_over(clv_protocol *protocol, double now);

// Says goodbye. Only clv_protocol_destroy() may follow.
void clv_protocol_leave(clv_protocol *protocol, double now);

// One of the engine's own tasks is ready and can travel. `job` lasts until the engine's `release`.
void clv_protocol_offer(clv_protocol *protocol, double now, void *task, const Clv__Job *job);

// How much this node is to do for others from now on and, unless that is all it can, why.
void clv_protocol_restrain(clv_protocol *protocol, double now, cleave_lending lending,
                           const char *why);

// Some ledger has changed, other than by the engine's own progress.
void clv_protocol_stir(clv_protocol *protocol);

// A `run` is over. Takes ownership of the outcome's `memory`.
void clv_protocol_ran(clv_protocol *protocol, double now, void *token, const clv_outcome *outcome);

// The engine needs resident `bytes` that other nodes keep. The answer is a call of its `recalled`.
void clv_protocol_recall(clv_protocol *protocol, double now, const clv_recall *recall);

// What the disk had when the node started: first all chunks, then the records. Both copy what they
// are given, and return false if memory runs out. A record that makes no sense is passed over.
bool clv_protocol_restore_chunk(clv_protocol *protocol, const uint8_t *digest, size_t size);
bool clv_protocol_restore_record(clv_protocol *protocol, const Clv__Record *record, bool published,
                                 const void *manifest, size_t size);

// The disk has finished a deed.
void clv_protocol_done(clv_protocol *protocol, double now, clv_deed *deed);

// A node's own view of its place.
typedef struct clv_standing {
    bool member, coordinator;
    unsigned nodes; // in the tree
    uint64_t cell, root;
    clv_id leader;              // of its cell
    clv_id superior;            // its leader or, for a leader, the parent cell's; 0 at the root
    unsigned members, children; // of its cell
    unsigned depth;             // of its cell; 0 at the root
    uint64_t evictions;         // followers that it has ever given up for their silence
    uint64_t appointments;      // times that it has chosen better coordinators
    uint64_t handovers;         // and that it has given up the lead to one
    uint64_t bytes_sent, bytes_received;
    double round_trip; // typical of the links to its neighbours
} clv_standing;

clv_standing clv_protocol_standing(const clv_protocol *protocol);

// Starts to ask the tree for its cells. A visitor starts from the first node that it finds.
void clv_protocol_survey(clv_protocol *protocol, double now);

// True once, when that is over. The caller frees `*cells`; none means that nobody answered.
bool clv_protocol_surveyed(clv_protocol *protocol, cleave_cell **cells, size_t *count);

#endif
