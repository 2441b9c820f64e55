// A node joins a runtime to a tree of other processes. The runtime's tasks then spread over the
// tree, and its devices run the tasks of others.
//
// A task travels if it can be cut and each of its kernels is portable, plain OpenCL, or plain C
// with a `version` above 0. Its values and buffers must then hold no pointers.
//
// Failures are explained by cleave_last_error() on the node's runtime.
#ifndef CLEAVE_NODE_H
#define CLEAVE_NODE_H

#include <cleave/power.h>
#include <cleave/runtime.h>
#include <cleave/signing.h>

#define CLEAVE_DEFAULT_PORT 7447
#define CLEAVE_MAX_NAME 63 // bytes in a node's name
#define CLEAVE_DEFAULT_CELL_SIZE 8
#define CLEAVE_MAX_CELL_SIZE 64
#define CLEAVE_MAX_CHILDREN 64

typedef struct cleave_node cleave_node;

// Whoever has the key is a member, and is trusted with the group's data and results.
typedef struct cleave_group {
    uint8_t key[32];
} cleave_group;

// Writes a new random key to a file that only its owner can read. Never overwrites.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_group_create(cleave_runtime *runtime,
                                                            const char *path);

CLEAVE_API CLEAVE_CHECKED cleave_status cleave_group_load(cleave_runtime *runtime, const char *path,
                                                          cleave_group *group);

typedef enum cleave_node_event_kind {
    CLEAVE_NODE_COMMITTED, // `node` computed `indices` on `device`, and they were taken
    CLEAVE_NODE_DECLINED,  // `node` takes no part in the task, for `reason`
    CLEAVE_NODE_ENTRUSTED, // `node`, at `address`, keeps the durable task and can carry it on
} cleave_node_event_kind;

// What a helper did for one of this runtime's tasks. The node is its own helper when it repeats a
// late range. The strings last for the call.
typedef struct cleave_node_event {
    cleave_node_event_kind kind;
    uint64_t node_id;
    const char *node;   // its name
    uint64_t task;      // cleave_task_id()
    const char *kernel; // the name of the task's first
    unsigned device;    // on that node: CLEAVE_HOST, or 1 for opencl0, and so on
    cleave_range indices;
    const char *reason;
    const char *address;
} cleave_node_event;

// Zero selects the default of every field but `group`.
typedef struct cleave_node_desc {
    const cleave_group *group;

    // Addresses are "HOST:PORT", "[IPV6]:PORT", or a host alone for CLEAVE_DEFAULT_PORT. With
    // neither `join` nor `discover` the node founds a tree.
    const char *listen; // default: every interface, on a port that the system picks
    const char *join;   // any member, or several with commas between
    bool discover;      // look for members on the local networks
    bool may_found;     // with `discover`: found a tree if none answers, rather than fail
    bool visitor;       // never join and never listen; for surveys and the store

    const char *name; // default: the host's

    // What this node runs for others; the list ends with null. The kernels must outlive the node.
    const cleave_kernel *const *kernels;

    // With `sign`, this node's tasks carry the source of their plain OpenCL kernels, but for those
    // with a `configure`. It runs such source from others only if `sign` or one of `trust` has
    // signed it, which lets that signer run any code in this process. Both are copied.
    const cleave_signing_key *sign;
    const cleave_signer *trust;
    size_t trust_count;

    // A folder for what outlasts the process; it is made if need be, and serves one node at a time.
    // With one, the node keeps copies of the group's files (see <cleave/store.h>).
    const char *state;
    uint64_t quota;      // for those, in bytes; default: half the space that is free for them
    bool keeps_no_files; // for a node that will not stay

    // A joiner adopts its tree's.
    unsigned cell_size;    // default CLEAVE_DEFAULT_CELL_SIZE
    unsigned coordinators; // in a cell; from 2 (the default) to its size
    unsigned children;     // of a cell; default 4

    double loss_seconds; // how soon a silent node is given up; default 3
    bool eager;          // lend even where that is not predicted to end a task sooner

    cleave_power_policy power;

    // Both are called on the node's thread, and must not call into the node or the runtime.
    void (*log)(void *user, cleave_log_level level, const char *message);
    void (*observe)(void *user, const cleave_node_event *event);
    void *user;
} cleave_node_desc;

// Starts the node's thread and returns once it listens; joining goes on in the background. A
// runtime has at most one node, which is destroyed first.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_node_create(cleave_runtime *runtime,
                                                           const cleave_node_desc *desc,
                                                           cleave_node **node);

// Hands back borrowed work, tells the tree, and joins the thread. The runtime's own tasks go on
// without help. It waits, also for origins to fetch the resident bytes that it keeps, so it is not
// for a kernel or a callback. Null is ignored.
CLEAVE_API void cleave_node_destroy(cleave_node *node);

// Waits until the node is a member of a tree with at least `others` other nodes. If it has never
// been one and its latest attempt failed, the status is CLEAVE_UNREACHABLE, CLEAVE_WRONG_KEY or
// CLEAVE_WRONG_VERSION, and the node goes on trying. `seconds` may be INFINITY.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_node_wait(cleave_node *node, unsigned others,
                                                         double seconds);

typedef struct cleave_node_info {
    uint64_t id;
    char name[CLEAVE_MAX_NAME + 1];
    char address[64]; // where it listens, with the port that was picked
    bool member, coordinator;
    unsigned nodes;                      // in its tree, itself included
    uint64_t bytes_sent, bytes_received; // in frames, before encryption
    cleave_power power;                  // the latest reading
    cleave_lending lending;
} cleave_node_info;

// When this returns, `observe` has also been told of all that the node has committed so far.
CLEAVE_API void cleave_node_describe(cleave_node *node, cleave_node_info *info);

// For an app that knows its device's state. From the first call on, the node reads no sysfs and
// goes by the latest report. Any thread may call; it does not wait.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_node_report_power(cleave_node *node,
                                                                 const cleave_power *power);

typedef struct cleave_member {
    uint64_t id;
    char name[CLEAVE_MAX_NAME + 1];
} cleave_member;

typedef struct cleave_cell {
    uint64_t id;
    uint64_t parent; // 0 at the root
    unsigned member_count;
    unsigned coordinator_count; // the first so many of `members`
    cleave_member members[CLEAVE_MAX_CELL_SIZE];
} cleave_cell;

// Asks the tree for its cells, and lists them with each after its parent. The caller passes
// `*cells` to free(). Fails as cleave_node_wait() does.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_node_survey(cleave_node *node, cleave_cell **cells,
                                                           size_t *count);

#endif
