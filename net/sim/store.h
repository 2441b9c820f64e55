// Disks, and calls on the store. A node has a disk if its desc has a `node.quota`.
//
//     const clv_sim_call_desc get = {.call = {.kind = CLV_GET, .name = "a"}};
//     const clv_sim_call_info *got = clv_sim_perform(node, &get);
#ifndef CLV_SIM_STORE_H
#define CLV_SIM_STORE_H

#include "protocol/store/call.h"
#include "sim/sim.h"

// Calls

enum { CLV_SIM_CHUNK = 64 };

typedef struct clv_sim_call clv_sim_call;

typedef struct clv_sim_call_desc {
    clv_call_desc call; // its `chunk` defaults to CLV_SIM_CHUNK
    const void *data;   // `call.size` bytes, for a put
    double pause;       // of the caller, after each chunk
} clv_sim_call_desc;

typedef struct clv_sim_call_info {
    clv_call_state state; // once it is over; CLEAVE_CANCELLED if its node went down
    uint8_t *bytes;       // that a put gives, or a get has taken
    size_t size;
    double started_at, ended_at;
} clv_sim_call_info;

// Copies `desc`. The call lasts as long as the world. Null if `node` is down or frozen.
clv_sim_call *clv_sim_start_call(clv_sim_node *node, const clv_sim_call_desc *desc);
void clv_sim_cancel_call(clv_sim_call *call);
const clv_sim_call_info *clv_sim_describe_call(const clv_sim_call *call);

// Starts a call, and runs the world until that is over or a rule is broken.
const clv_sim_call_info *clv_sim_perform(clv_sim_node *node, const clv_sim_call_desc *desc);

// A condition for clv_sim_run_until().
bool clv_sim_have_calls_ended(void *sim);

// Null, or a file that could have more sound copies on the live nodes, and should.
const char *clv_sim_shortage(clv_sim *sim);

// Null, or something on a live node that no file needs: an old or staged version, a chunk, a pin.
const char *clv_sim_garbage(clv_sim *sim);

// Disks. These take any node, whether it is up and has a disk or not.

typedef struct clv_sim_disk_info {
    size_t records, chunks;
    uint64_t bytes;         // of the chunks
    uint64_t reads, writes; // of chunks, ever
} clv_sim_disk_info;

clv_sim_disk_info clv_sim_describe_disk(const clv_sim_node *node);

// Whether some published version of the file is there, with all its chunks sound.
bool clv_sim_holds(const clv_sim_node *node, const char *name);

// Spoils one chunk, chosen by `choice`. False if there is none.
bool clv_sim_damage(clv_sim_node *node, uint64_t choice);

// Something else takes all but `spare` bytes of the free space, until clv_sim_heal().
void clv_sim_fill_disk(clv_sim_node *node, uint64_t spare);

// The node crashes, and has a new, empty disk when it restarts.
void clv_sim_wipe(clv_sim_node *node);

#endif
