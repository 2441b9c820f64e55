// The rules about the tree and about idleness. The others are checked where they could be broken.
#include "sim/disk.h"
#include "sim/engine.h"

#define PATROL_SECONDS 0.5
#define MOST_IDLE_SECONDS 4.0
#define MOST_STALLED_SECONDS 10.0
#define PLENTY_SECONDS 2.0 // of a round, with every node at work on it
#define CHOOSING_LOSSES 2  // times `loss_seconds`, that two soundings take
#define WAKING_SHARE 0.3   // of `loss_seconds`

static void check_eviction(clv_sim_node *node) {
    clv_sim *sim = node->sim;
    const double now = sim->clock.now;
    if (clv_sim_is_quiet_since(sim, now)) {
        clv_sim_fail(sim, CLV_SIM_EVICTIONS, "%s evicts a node from a quiet tree", node->name);
    } else if (node->slept_in_quiet && now - node->woke_at < WAKING_SHARE * sim->loss_seconds &&
               node->woke_at - node->froze_at > sim->loss_seconds) {
        clv_sim_fail(sim, CLV_SIM_EVICTIONS, "%s evicts a node %.3f s after it has woken",
                     node->name, now - node->woke_at);
    }
}

static void check_appointment(clv_sim_node *node) {
    clv_sim *sim = node->sim;
    const double began = sim->clock.now - CHOOSING_LOSSES * sim->loss_seconds;
    if (!sim->is_uneven && clv_sim_is_quiet_since(sim, began)) {
        clv_sim_fail(sim, CLV_SIM_STEADINESS, "%s changes coordinators among like nodes",
                     node->name);
    }
}

void clv_sim_check_node(clv_sim_node *node) {
    clv_sim *sim = node->sim;
    const clv_standing standing = clv_protocol_standing(node->protocol);
    if (standing.members > sim->cell_size || standing.children > sim->children) {
        clv_sim_fail(sim, CLV_SIM_LIMITS, "the cell of %s has %u members and %u children",
                     node->name, standing.members, standing.children);
    }
    if (node->told != node->taken) {
        clv_sim_fail(sim, CLV_SIM_RESULTS, "%s has told of %zu indices, but committed %zu",
                     node->name, node->told, node->taken);
    }
    if (standing.evictions > node->evictions) {
        node->evictions = standing.evictions;
        check_eviction(node);
    }
    if (standing.appointments > node->appointments) {
        check_appointment(node);
    }
    sim->totals.appointments += standing.appointments - node->appointments;
    sim->totals.handovers += standing.handovers - node->handovers;
    node->appointments = standing.appointments;
    node->handovers = standing.handovers;
}

// The tree

typedef struct tally {
    clv_standing standing;
    unsigned members, coordinators, children; // as counted, for a leader
} tally;

static bool belongs(const clv_sim_node *node) {
    return node && node->protocol && !node->desc.node.visitor;
}

static tally *tally_of(const clv_sim *sim, tally *tallies, clv_id id) {
    return belongs(clv_sim_find(sim, id)) ? &tallies[id % CLV_SIM_MAX_NODES] : NULL;
}

// Counts the node in its cell, and its cell in the parent. Depths that rise rule out cycles.
static const char *place(clv_sim *sim, tally *tallies, const clv_sim_node *node) {
    const clv_standing *own = &tally_of(sim, tallies, node->contact.id)->standing;
    tally *leader = tally_of(sim, tallies, own->leader);
    if (!own->member) {
        return clv_sim_remark(sim, "%s is not a member", node->name);
    }
    if (!leader || leader->standing.leader != own->leader || leader->standing.cell != own->cell) {
        return clv_sim_remark(sim, "%s follows a node that does not lead its cell", node->name);
    }
    leader->members++;
    leader->coordinators += own->coordinator;
    if (own->leader != node->contact.id || !own->superior) {
        return NULL;
    }
    tally *parent = tally_of(sim, tallies, own->superior);
    if (!parent || parent->standing.leader != own->superior ||
        parent->standing.depth + 1 != own->depth) {
        return clv_sim_remark(sim, "%s does not hang from a leader one level up", node->name);
    }
    parent->children++;
    return NULL;
}

static const char *compare(clv_sim *sim, const clv_sim_node *node, const tally *counted) {
    const clv_standing *own = &counted->standing;
    if (counted->members != own->members || counted->children != own->children) {
        return clv_sim_remark(sim, "%s lists %u members and %u children, but has %u and %u",
                              node->name, own->members, own->children, counted->members,
                              counted->children);
    }
    if (counted->coordinators < MIN(counted->members, sim->coordinators)) {
        return clv_sim_remark(sim, "the cell of %s has %u coordinators among %u members",
                              node->name, counted->coordinators, counted->members);
    }
    return NULL;
}

static const char *find_flaw(clv_sim *sim, tally *tallies) {
    unsigned live = 0;
    const char *flaw = NULL;
    for (unsigned i = 0; i < sim->node_count && !flaw; i++) {
        live += belongs(sim->nodes[i]);
        flaw = belongs(sim->nodes[i]) ? place(sim, tallies, sim->nodes[i]) : NULL;
    }
    const clv_sim_node *top = NULL;
    for (unsigned i = 0; i < sim->node_count && !flaw; i++) {
        const clv_sim_node *node = sim->nodes[i];
        if (tallies[i].members > 0 && !tallies[i].standing.superior) {
            flaw = top ? clv_sim_remark(sim, "%s and %s both lead a root", top->name, node->name)
                       : NULL;
            top = node;
        }
        flaw = flaw || tallies[i].members == 0 ? flaw : compare(sim, node, &tallies[i]);
    }
    for (unsigned i = 0; i < sim->node_count && top && !flaw; i++) {
        const clv_standing *own = &tallies[i].standing;
        if (belongs(sim->nodes[i]) &&
            (own->nodes != live || own->root != clv_sim_standing(top).root)) {
            flaw =
                clv_sim_remark(sim, "%s counts %u of %u nodes, under root #%04x",
                               sim->nodes[i]->name, own->nodes, live, clv_sim_short_id(own->root));
        }
    }
    return flaw;
}

const char *clv_sim_tree_flaw(clv_sim *sim) {
    tally *tallies = clv_sim_zeros(sim->node_count * sizeof *tallies);
    for (unsigned i = 0; i < sim->node_count; i++) {
        tallies[i].standing = clv_sim_standing(sim->nodes[i]);
    }
    const char *flaw = find_flaw(sim, tallies);
    free(tallies);
    return flaw;
}

bool clv_sim_is_one_tree(void *sim) {
    return !clv_sim_tree_flaw(sim);
}

// Work

const char *clv_sim_unfinished(clv_sim *sim) {
    const clv_sim_task *task;
    TAILQ_FOREACH (task, &sim->tasks, link) {
        const clv_sim_round *round = &task->rounds[task->started - 1];
        if (!task->info.ended) {
            return clv_sim_remark(
                sim, "round %u of t%u on %s has %zu indices open, %zu lent and %zu running%s",
                task->started, task->number, task->origin->name, round->open_count,
                round->lent_count, round->running, task->reading_back ? ", and is read back" : "");
        }
    }
    return NULL;
}

const char *clv_sim_leftover(clv_sim *sim) {
    for (unsigned i = 0; i < sim->node_count; i++) {
        const clv_sim_node *node = sim->nodes[i];
        if (node->protocol && (node->runs || node->mirrors || node->offers)) {
            return clv_sim_remark(sim, "%s holds %u runs, %u mirrors and %u tasks", node->name,
                                  node->runs, node->mirrors, node->offers);
        }
    }
    return NULL;
}

static bool can_help(const clv_sim_node *node, const clv_sim_task *task) {
    return belongs(node) && node->desc.kernel_version == task->origin->desc.kernel_version &&
           node->desc.memory == SIZE_MAX && node->lending == CLEAVE_LENDING_FULL;
}

// Whether lending is sure to pay: a block is soon done there, and moving all bytes is cheap.
static bool would_gain(const clv_sim_node *node, const clv_sim_task *task, double capacity) {
    const clv_sim_task_desc *desc = &task->desc;
    const double block_seconds = desc->seconds * (double)desc->block / (double)desc->count;
    const double bandwidth =
        fmin(fmin(node->desc.bandwidth, task->origin->desc.bandwidth), node->sim->air.bandwidth);
    const size_t inputs = task->input.size * (desc->input == CLV_SIM_WHOLE ? node->sim->node_count
                                                                           : 1 + 2 * desc->halo);
    return block_seconds / node->desc.speed < PLENTY_SECONDS / 8 &&
           (double)(inputs + 2 * task->output.size) / bandwidth < desc->seconds / capacity / 4;
}

static void check_idleness(clv_sim *sim, const clv_sim_task *task) {
    const double since = sim->clock.now - MOST_IDLE_SECONDS;
    const clv_sim_round *round = &task->rounds[task->started - 1];
    if (round->closed || task->desc.resident || clv_sim_recruits(task->origin) ||
        task->round_began_at > since || !clv_sim_is_quiet_since(sim, since)) {
        return;
    }
    double capacity = 0;
    for (unsigned i = 0; i < sim->node_count; i++) {
        const clv_sim_node *node = sim->nodes[i];
        capacity += belongs(node) ? node->desc.speed * node->desc.width : 0;
    }
    const size_t waiting = task->desc.count - round->committed;
    const double work = task->desc.seconds * (double)waiting / (double)task->desc.count;
    for (unsigned i = 0; i < sim->node_count && work / capacity > PLENTY_SECONDS; i++) {
        const clv_sim_node *node = sim->nodes[i];
        if (can_help(node, task) && node->idle_since < since && would_gain(node, task, capacity) &&
            clv_sim_is_one_tree(sim)) {
            clv_sim_fail(sim, CLV_SIM_IDLENESS,
                         "%s has idled for %.1f s, while t%u has %.1f s of work left for all nodes",
                         node->name, sim->clock.now - node->idle_since, task->number,
                         work / capacity);
        }
    }
}

// `worked_at` is when any node last computed. Stored results are committed without that.
static void check_stall(clv_sim *sim, const clv_sim_task *task, double worked_at) {
    const double since = sim->clock.now - MOST_STALLED_SECONDS;
    const clv_sim_round *round = &task->rounds[task->started - 1];
    if (!round->closed && fmax(worked_at, task->round_began_at) < since &&
        round->committed_at < since && clv_sim_is_quiet_since(sim, since)) {
        clv_sim_fail(sim, CLV_SIM_PROGRESS, "%zu indices of t%u on %s stay lent to nobody",
                     round->lent_count, task->number, task->origin->name);
    }
}

void clv_sim_patrol(void *world) {
    clv_sim *sim = world;
    double worked_at = 0;
    for (unsigned i = 0; i < sim->node_count; i++) {
        clv_sim_node *node = sim->nodes[i];
        if (node->protocol && (!clv_sim_standing(node).member || !clv_sim_is_idle(node))) {
            node->idle_since = sim->clock.now;
        }
        worked_at = fmax(worked_at, node->idle_since);
    }
    const clv_sim_task *task;
    TAILQ_FOREACH (task, &sim->tasks, link) {
        check_idleness(sim, task);
        check_stall(sim, task, worked_at);
    }
    clv_sim_check_files(sim);
    clv_sim_set(&sim->clock, &sim->patrol, sim->clock.now + PATROL_SECONDS);
}
