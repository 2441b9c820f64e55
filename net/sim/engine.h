// The model of a runtime: the app's tasks, their ledgers, and workers for those and for runs.
#ifndef CLV_SIM_ENGINE_H
#define CLV_SIM_ENGINE_H

#include "sim/world.h"

enum { CLV_SIM_MAX_ARGS = 5 };

// The kernel's first argument.
typedef struct clv_sim_recipe {
    uint64_t salt;
    uint64_t failing_index;
    uint64_t nanoseconds; // for an index, on average
    uint32_t unevenness;  // in percent
    uint32_t compressible;
} clv_sim_recipe;

typedef struct clv_sim_buffer {
    uint64_t id, version;
    size_t size;
    uint8_t *bytes;     // as they should be; null if nothing reads them
    cleave_ranges kept; // by other nodes
    cleave_ranges away; // those of them that the origin has not recalled
} clv_sim_buffer;

// Recalls that something waits for.
typedef struct clv_sim_errand {
    void (*done)(void *owner);
    void *owner;
    unsigned pending;
    cleave_status status;
} clv_sim_errand;

// One job of a task, and its ledger.
typedef struct clv_sim_round {
    clv_sim_task *task;
    TAILQ_ENTRY(clv_sim_round) link;
    Clv__Job *job;
    Clv__Job *offered; // the protocol's copy, until it is released
    clv_sim_buffer *buffers[CLV_SIM_MAX_ARGS];
    uint8_t *bytes[CLV_SIM_MAX_ARGS];

    cleave_ranges open, lent;
    size_t open_count, lent_count, running, committed;
    double committed_at;
    bool closed;
    cleave_status status;
    double seconds_per_index;

    clv_sim_timer fetching; // while it is set, the ledger is busy
    double busy_from;       // and it is not again before this
} clv_sim_round;

struct clv_sim_task {
    TAILQ_ENTRY(clv_sim_task) link;
    clv_sim_node *origin;
    unsigned number;
    clv_sim_task_desc desc;
    clv_sim_task_info info;
    double submitted_at;
    double round_began_at;

    clv_sim_buffer input, output, sum;
    clv_sim_round *rounds;
    unsigned started; // rounds
    bool is_for_team, cancelled, reading_back;
    clv_sim_timer stepping;
    clv_sim_errand reading;
};

// kernel.c

void clv_sim_name_kernel(Clv__Step *step, unsigned version);

// Null, or why a node with that version of the kernel cannot run the job.
const char *clv_sim_objection(const Clv__Job *job, unsigned version);

// For free(); null for a listed kernel. Shipments are sealed and opened by the real code.
Clv__Shipment *clv_sim_ship(clv_sim_shipping shipping);
bool clv_sim_admits(const Clv__Step *step, bool trusts, char *why, size_t why_size);

// Seconds on one worker of speed 1.
double clv_sim_cost(const Clv__Job *job, cleave_range indices);

bool clv_sim_fails(const Clv__Job *job, cleave_range indices);

void clv_sim_fill(uint8_t *bytes, size_t size, uint64_t seed, bool compressible);

// Computes `piece` from and into `buffers`, of which those for outputs alone may be null, and into
// `results` (optional), which is laid out for `all` as in clv_outcome.
void clv_sim_compute(const Clv__Job *job, uint8_t *const *buffers, cleave_range piece,
                     cleave_range all, uint8_t *results);

// Computes `piece` likewise, and compares it with `results`, which lack the outputs that are kept.
bool clv_sim_verify(const Clv__Job *job, uint8_t *const *buffers, cleave_range piece,
                    cleave_range all, const uint8_t *results);

// The caller passes the copy to clv__job__free_unpacked().
Clv__Job *clv_sim_copy_job(const Clv__Job *job);

// job.c

// Sets the `job` and buffers of the task's next round.
void clv_sim_plan(clv_sim_task *task, clv_sim_round *round);

// ledger.c

void clv_sim_ledger_calls(clv_engine *engine);
void clv_sim_round_open(clv_sim_round *round);
void clv_sim_round_close(clv_sim_round *round, cleave_status status);

// A local worker takes open indices, and then finishes them or fails.
void clv_sim_round_take(clv_sim_round *round, cleave_range piece);
void clv_sim_round_finish(clv_sim_round *round, cleave_range piece, cleave_status status);

// resident.c

void clv_sim_resident_calls(clv_engine *engine);

// Recalls those of `bytes` that are away. The errand is done when its last recall is answered.
void clv_sim_bring_home(clv_sim_node *node, clv_sim_buffer *buffer, cleave_range bytes,
                        clv_sim_errand *errand);

void clv_sim_drop_recalls(clv_sim_node *node);

// recruit.c

void clv_sim_appraisal_calls(clv_engine *engine);
void clv_sim_check_committer(const clv_sim_node *origin, const cleave_node_event *event);

// task.c

// Lets the app see whether the task's round is over.
void clv_sim_task_notify(void *owner);

// Its origin has gone.
void clv_sim_task_abandon(clv_sim_task *task);
void clv_sim_task_free(clv_sim_task *task);

// workers.c

clv_engine clv_sim_engine_open(clv_sim_node *node);
void clv_sim_engine_close(clv_sim_node *node);

// Finds pieces for the workers that have none.
void clv_sim_employ(clv_sim_node *node);

bool clv_sim_is_idle(const clv_sim_node *node);

// Holds the workers as the node freezes (INFINITY), or lets them go on so much later.
void clv_sim_delay_workers(clv_sim_node *node, double seconds);

// runs.c

typedef struct clv_sim_order clv_sim_order;

void clv_sim_run_calls(clv_engine *engine);

// The first run with indices that have not started, which are `*rest`. Null if there is none.
clv_sim_order *clv_sim_next_run(clv_sim_node *node, const Clv__Job **job, cleave_range *rest);
double clv_sim_run_slowdown(const clv_sim_order *run);
void clv_sim_run_take(clv_sim_order *run, cleave_range piece);
void clv_sim_run_finish(clv_sim_order *run, cleave_range piece, double seconds);
void clv_sim_drop_orders(clv_sim_node *node);

// For workers.c: they finish their pieces of `run` for nothing.
void clv_sim_forsake(clv_sim_node *node, const clv_sim_order *run);

// A set that runs out of memory ends the program.
static inline void clv_sim_include(cleave_ranges *set, cleave_range range) {
    clv_sim_need(cleave_ranges_add(set, range) ? set : NULL);
}

static inline void clv_sim_exclude(cleave_ranges *set, cleave_range range) {
    clv_sim_need(cleave_ranges_remove(set, range) ? set : NULL);
}

#endif
