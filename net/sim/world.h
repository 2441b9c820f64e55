// What the parts of the simulator share.
#ifndef CLV_SIM_WORLD_H
#define CLV_SIM_WORLD_H

#include "protocol/table.h"
#include "sim/clock.h"
#include "sim/dice.h"
#include "sim/sim.h"
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

// Something that carries one segment at a time.
typedef struct clv_sim_port {
    double bandwidth, free_at;
} clv_sim_port;

struct clv_sim {
    clv_sim_desc desc;
    clv_sim_clock clock;
    clv_dice dice;
    clv_sim_totals totals;
    clv_sim_port air;

    clv_sim_node **nodes;
    unsigned node_count;
    TAILQ_HEAD(, clv_sim_task) tasks;
    unsigned task_count;
    cleave_ranges forbidden;
    LIST_HEAD(, clv_sim_call) calls;
    clv_table files;        // that those have written
    unsigned disk_losses;   // damaged chunks and wiped disks, ever
    bool disks_have_shrunk; // since the files were last checked

    unsigned cell_size, children; // the highest of any node
    unsigned coordinators;        // the lowest
    double loss_seconds;          // the highest
    bool is_uneven;               // some node has had a place or a battery of its own

    unsigned lasting_faults; // cuts, bars, freezes and throttles that are in force
    double disturbed_at;     // when a fault last began or ended
    clv_sim_timer patrol;

    char failure[512], remark[256];
};

// An input of the protocol's, other than a frame.
typedef struct clv_sim_news {
    void (*tell)(clv_sim_node *node, const struct clv_sim_news *news);
    void *subject;
    clv_id peer;
    TAILQ_ENTRY(clv_sim_news) link;
} clv_sim_news;

struct clv_sim_node {
    clv_sim *sim;
    clv_sim_node_desc desc;
    char name[8], *address;
    Clv__Contact contact;
    uint64_t lives;
    double epoch; // how far its clock is ahead of the world's

    // Its thread
    clv_protocol *protocol;
    bool unplugged, frozen, leaving;
    clv_sim_timer turn, founding;
    double deadline, busy_until;
    unsigned unticked; // inputs since the last tick
    unsigned spins;    // ticks in a row that asked for another at once
    TAILQ_HEAD(, clv_sim_news) news;

    // Its link
    clv_table ends, barriers; // by the peer's id
    TAILQ_HEAD(, clv_sim_end) readable;
    clv_sim_port up, down;
    clv_sim_timer seeking;

    // Its engine
    struct clv_sim_worker *workers;
    cleave_lending lending;
    double debt; // CPU time that the thread has taken from the workers
    TAILQ_HEAD(, clv_sim_order) orders;
    TAILQ_HEAD(, clv_sim_round) rounds; // that are open
    TAILQ_HEAD(, clv_sim_recall) recalls;
    unsigned runs, mirrors, offers; // that the protocol holds

    // Its store
    struct clv_sim_disk *disk;
    LIST_HEAD(, clv_sim_call) calls; // that are not over

    // For the checks
    uint64_t evictions, appointments, handovers;
    size_t taken, told; // indices that other nodes have committed, and that `observe` has heard of
    double idle_since, froze_at, woke_at;
    bool slept_in_quiet;
};

static inline void *clv_sim_need(void *memory) {
    if (!memory) {
        abort();
    }
    return memory;
}

static inline void *clv_sim_zeros(size_t size) {
    return clv_sim_need(calloc(1, MAX(size, 1)));
}

static inline size_t clv_sim_length(cleave_range range) {
    return range.end - range.begin;
}

// How long a connection may make no progress, as on the TLS link.
static inline double clv_sim_stall_seconds(const clv_sim *sim) {
    return fmax(6, 2 * sim->loss_seconds);
}

// How the timeline shows the id of a job or a cell.
static inline unsigned clv_sim_short_id(uint64_t id) {
    return (unsigned)(id >> 48 ^ id) & 0xFFFF;
}

// world.c

// Adds a line to the timeline.
__attribute__((format(printf, 2, 3))) void clv_sim_trace(const clv_sim_node *node,
                                                         const char *format, ...);

// Formats the world's `remark`.
__attribute__((format(printf, 2, 3))) const char *clv_sim_remark(clv_sim *sim, const char *format,
                                                                 ...);

// Notes a fault: one that begins to last (+1), ends (-1) or is over at once (0).
void clv_sim_disturb(clv_sim *sim, int lasting);

// Whether the protocol has had time to get over every fault by `when`, and none has come since.
bool clv_sim_is_quiet_since(const clv_sim *sim, double when);

void clv_sim_digest(clv_sim *sim, const void *bytes, size_t size);

// node.c

static inline double clv_sim_time_at(const clv_sim_node *node) {
    return node->sim->clock.now + node->epoch;
}

void clv_sim_post(clv_sim_node *node, clv_sim_news news);
void clv_sim_retract(clv_sim_node *node, const void *subject);

// Gives the node's thread a turn as soon as it is free.
void clv_sim_rouse(clv_sim_node *node);

// Charges its CPU for a frame.
void clv_sim_charge(clv_sim_node *node, size_t size);

// link.c

typedef enum clv_sim_parting { CLV_SIM_SILENT, CLV_SIM_ABRUPT, CLV_SIM_FLUSHED } clv_sim_parting;

clv_transport clv_sim_link_open(clv_sim_node *node);
void clv_sim_link_close(clv_sim_node *node, clv_sim_parting parting);

// Hands the protocol one frame from the first of the node's `readable` connections.
void clv_sim_link_read(clv_sim_node *node);

// barriers.c

bool clv_sim_passes(const clv_sim_node *from, const clv_sim_node *to);
bool clv_sim_can_dial(const clv_sim_node *from, const clv_sim_node *to);

// frames.c

// Of one value in a message.
size_t clv_sim_field_size(ProtobufCType type);

void clv_sim_frame_text(const clv_sim *sim, const void *frame, size_t size, char *line,
                        size_t capacity);

// checks.c

void clv_sim_check_node(clv_sim_node *node);
void clv_sim_patrol(void *world);

#endif
