// A world of nodes that run the real protocol in virtual time, on the caller's thread. The same
// calls give the same run. Zero selects the default of every field.
//
//     clv_sim *sim = clv_sim_create(&(clv_sim_desc){.seed = 1});
//     clv_sim_node *first = clv_sim_add(sim, &(clv_sim_node_desc){0});
//     clv_sim_add(sim, &(clv_sim_node_desc){.join = {first}});
//     clv_sim_run_until(sim, clv_sim_is_one_tree, sim, 10);
//     clv_sim_task *task = clv_sim_submit(first, &(clv_sim_task_desc){.seconds = 5});
//     clv_sim_run_until(sim, clv_sim_has_ended, task, 10);
//     clv_sim_stop(sim);
//     const char *failure = clv_sim_failure(sim);
//
// It is a test rig: it aborts if memory runs out.
#ifndef CLV_SIM_H
#define CLV_SIM_H

#include "protocol/protocol.h"

typedef struct clv_sim clv_sim;
typedef struct clv_sim_node clv_sim_node;
typedef struct clv_sim_task clv_sim_task;

// The world

// What is checked as the world runs. The first breach stops it.
typedef enum clv_sim_rule {
    CLV_SIM_RESULTS = 1 << 0,     // each index commits once with the right bytes; tasks end rightly
    CLV_SIM_CONTRACT = 1 << 1,    // the engine and the link are used as their headers say
    CLV_SIM_LIMITS = 1 << 2,      // on a cell's members and children
    CLV_SIM_QUEUES = 1 << 3,      // little waits for one peer, and less in front of a heartbeat
    CLV_SIM_FRAMES = 1 << 4,      // no node refuses what another has sent
    CLV_SIM_IDLENESS = 1 << 5,    // once all is quiet, no node idles beside plenty of work
    CLV_SIM_EVICTIONS = 1 << 6,   // none in a quiet tree, or by a node that has just woken
    CLV_SIM_LEAKS = 1 << 7,       // runs, mirrors and tasks are given back
    CLV_SIM_PROGRESS = 1 << 8,    // for the caller's own deadlines
    CLV_SIM_STORE = 1 << 9,       // what is acknowledged is durable, and is what is read
    CLV_SIM_STEADINESS = 1 << 10, // a quiet tree of like nodes keeps its coordinators
} clv_sim_rule;

typedef struct clv_sim_desc {
    uint64_t seed;
    double delay;            // one way; default 1 ms
    double jitter;           // up to so much more
    double shared_bandwidth; // bytes a second for all nodes together, as on Wi-Fi; default no limit
    double frame_seconds;    // of CPU for each frame that is sent or received
    double byte_seconds;     // and for each of its bytes
    double busy_chance;      // that a ledger answers CLEAVE_BUSY
    size_t input_chunk;      // of the inputs that disks keep; default: that of a real node
    unsigned waived;         // rules that are not checked
    bool keeps_coordinators; // cells do not choose better ones

    void (*trace)(void *user, const char *line); // the timeline
    void (*tap)(void *user, clv_sim_node *from, clv_sim_node *to, const void *frame, size_t size);
    void *user;
} clv_sim_desc;

typedef struct clv_sim_totals {
    uint64_t frames, bytes;           // that were delivered
    uint64_t digest;                  // of those, their times and all commits
    uint64_t appointments, handovers; // as in clv_standing, of all nodes
} clv_sim_totals;

clv_sim *clv_sim_create(const clv_sim_desc *desc);
void clv_sim_destroy(clv_sim *sim);

double clv_sim_now(const clv_sim *sim);
clv_sim_totals clv_sim_total(const clv_sim *sim);

// False if a rule is broken.
bool clv_sim_run(clv_sim *sim, double seconds);

// Asks `holds` every 10 ms. False if `seconds` pass first, or a rule is broken.
bool clv_sim_run_until(clv_sim *sim, bool (*holds)(void *subject), void *subject, double seconds);

// Takes every node down, which checks for leaks.
void clv_sim_stop(clv_sim *sim);

// Null, or the first breach: "RULE at TIME: what happened".
const char *clv_sim_failure(const clv_sim *sim);

__attribute__((format(printf, 3, 4))) void clv_sim_fail(clv_sim *sim, clv_sim_rule rule,
                                                        const char *format, ...);

// Null, or why the live nodes are not one sound tree. The text lasts until the next call.
const char *clv_sim_tree_flaw(clv_sim *sim);

// Null, or a run, mirror or task that the protocol still holds on a live node.
const char *clv_sim_leftover(clv_sim *sim);

// Conditions for clv_sim_run_until().
bool clv_sim_is_one_tree(void *sim);
bool clv_sim_is_quiet(void *sim); // every fault is so long past that the protocol must be over it
bool clv_sim_has_ended(void *task);

// Nodes, which are named n0, n1 and so on

enum { CLV_SIM_MAX_NODES = 1 << 16, CLV_SIM_MAX_JOIN = 3 };

typedef struct clv_sim_node_desc {
    cleave_node_desc node;                // limits, modes and callbacks, without its strings
    clv_sim_node *join[CLV_SIM_MAX_JOIN]; // with none and no `node.discover`, it founds a tree
    unsigned width;                       // workers; default 1
    double speed;                         // of each; default 1
    double bandwidth;                     // bytes a second each way; default 100 Mbit/s
    size_t memory;                        // for one mirror or run; default no limit
    double free_memory;                   // that it offers as a helper
    unsigned kernel_version;              // it declines the tasks of nodes with another
    bool trusts;                          // the signer of shipped kernels

    // A frame takes the world's delay, the `access` of both ends, and the distance between them.
    double access, x, y; // seconds
    bool on_battery;

    // With a `node.quota` it has a disk; see store.h.
    double disk_seconds;   // that a deed takes, roughly; default 1 ms
    clv_sim_node *heir_of; // a node that is down, whose disk it takes
    double skew;           // seconds by which its date is ahead
} clv_sim_node_desc;

clv_sim_node *clv_sim_add(clv_sim *sim, const clv_sim_node_desc *desc);

unsigned clv_sim_node_count(const clv_sim *sim);
clv_sim_node *clv_sim_node_at(const clv_sim *sim, unsigned position);
clv_sim_node *clv_sim_find(const clv_sim *sim, clv_id id); // or null

clv_id clv_sim_id(const clv_sim_node *node);
bool clv_sim_is_up(const clv_sim_node *node);
bool clv_sim_is_on_battery(const clv_sim_node *node);
clv_standing clv_sim_standing(const clv_sim_node *node); // zeros while it is down

// One way, without jitter.
double clv_sim_delay(const clv_sim_node *from, const clv_sim_node *to);

// Neither of these is a fault.
void clv_sim_supply(clv_sim_node *node, bool on_battery);
void clv_sim_move(clv_sim_node *node, double access);

// For calls of your own, with `*now` (optional) from the node's clock. A tick follows when the
// world runs on. Null while the node is down.
clv_protocol *clv_sim_protocol(clv_sim_node *node, double *now);

// Hands `to` a frame at once, and returns what clv_protocol_receive() does.
const char *clv_sim_inject(clv_sim_node *to, clv_id from, const void *frame, size_t size);

// Faults. Each does nothing where it does not apply, as for a node that is down already.

void clv_sim_leave(clv_sim_node *node);   // at once, or when it has handed over what it keeps
void clv_sim_crash(clv_sim_node *node);   // its connections break, and dials are refused
void clv_sim_unplug(clv_sim_node *node);  // it falls silent
void clv_sim_restart(clv_sim_node *node); // with its old id and a higher incarnation
void clv_sim_freeze(clv_sim_node *node);
void clv_sim_thaw(clv_sim_node *node);

// Heat or a low battery holds it back, until it restarts.
void clv_sim_restrain(clv_sim_node *node, cleave_lending lending);

// It takes in only so many bytes a second; 0 for its full bandwidth.
void clv_sim_throttle(clv_sim_node *node, double bandwidth);

// Frames are held in that one direction, until it mends or the connection times out.
void clv_sim_cut(clv_sim_node *from, clv_sim_node *to);

// `from` cannot dial `to`, though a connection that exists carries frames both ways.
void clv_sim_bar(clv_sim_node *from, clv_sim_node *to);

// Ends both of those.
void clv_sim_mend(clv_sim_node *from, clv_sim_node *to);

// Cuts what `side` sends to all the rest and, unless `one_way`, what they send to it.
void clv_sim_part(clv_sim_node *const *side, unsigned count, bool one_way);

// Breaks their connection, and loses the frames in it.
void clv_sim_reset(clv_sim_node *one, clv_sim_node *other);

// Mends, thaws, cools and unthrottles everything.
void clv_sim_heal(clv_sim *sim);

// Recruiting

// As cleave_node_recruit(), without the wait. Of the tasks that the node is given from then on,
// nobody but those it has chosen may commit any.
void clv_sim_recruit(clv_sim_node *node, const cleave_recruit_desc *desc);
bool clv_sim_has_recruited(void *node); // for clv_sim_run_until()
bool clv_sim_recruits(const clv_sim_node *node);

// Tasks

typedef enum clv_sim_input {
    CLV_SIM_NO_INPUT,
    CLV_SIM_SLICE,
    CLV_SIM_CLAMPED, // a slice with a halo
    CLV_SIM_WRAPPED,
    CLV_SIM_WHOLE,
} clv_sim_input;

// Whether the kernel is one that nodes list, or else how it is shipped.
typedef enum clv_sim_shipping {
    CLV_SIM_LISTED,
    CLV_SIM_SIGNED,
    CLV_SIM_UNSIGNED,
    CLV_SIM_ALTERED,
} clv_sim_shipping;

typedef struct clv_sim_task_desc {
    size_t count;      // default 1000
    size_t block;      // default 1
    double seconds;    // for a round, on one worker of speed 1; default 1
    double unevenness; // from 0 to 1: how far a block's cost strays from the mean

    clv_sim_input input;
    size_t input_row, output_row; // bytes; default 16
    size_t padding;               // between rows, and before the first
    unsigned indices_per_row;     // of the input; default 1
    unsigned halo;                // default 1
    bool in_place;                // the output is read too
    bool reduces;                 // beside the output
    bool compressible;
    uint64_t input_seed; // unless it is 0, the input starts as in other tasks with this one
    size_t altered;      // but for the byte before this one, unless that is 0

    unsigned rounds; // like jobs, one after another; default 1
    bool rewrites;   // the input changes between rounds

    // The output stays where it is written, and is read back after the last round. Unless it is
    // written in place, it is the next round's input.
    bool resident;

    // An id, for one round without resident buffers. Tasks with the same one have the same inputs.
    uint64_t durable;

    bool lend_only;

    bool fails; // the kernel does, at `failing_index`
    size_t failing_index;

    clv_sim_shipping shipping;
} clv_sim_task_desc;

typedef struct clv_sim_task_info {
    bool ended;           // also by the loss of its origin, as CLEAVE_CANCELLED
    cleave_status status; // once it has
    double seconds;       // from its submission to its end
    double work;          // seconds of all its rounds so far, on one worker of speed 1
    size_t here, away;    // indices committed by the origin's workers, and through loans
} clv_sim_task_info;

// The task lasts as long as the world. Null if `origin` is down or frozen.
clv_sim_task *clv_sim_submit(clv_sim_node *origin, const clv_sim_task_desc *desc);
void clv_sim_cancel(clv_sim_task *task);

// From now on no run may compute these indices, of whatever task. Copies them; null allows all.
void clv_sim_forbid(clv_sim *sim, const cleave_ranges *indices);

clv_sim_task_info clv_sim_describe(const clv_sim_task *task);

// Null, or the ledger of a task that has not ended.
const char *clv_sim_unfinished(clv_sim *sim);

#endif
