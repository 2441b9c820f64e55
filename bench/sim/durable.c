// A durable task lives through faults, and is collected. Then, in the quiet, the origin of another
// is lost, and the helpers must finish it and compute nothing that is stored. At last all files go.
#include "scenario.h"
#include "stage.h"

#include "protocol/durable/state.h"
#include "protocol/store/state.h"
#include "sim/store.h"
#include <cleave/durable.h>
#include <string.h>

enum { DEADLINE = 120, MOST_TASK_BYTES = 16 << 10 };

typedef struct scenario {
    stage stage;
    clv_sim_task_desc desc;
    clv_sim_node *origin;
    clv_sim_task *task; // its latest submission
    unsigned keepers;   // that it has been entrusted to
    clv_sim_node *keeper;
    cleave_ranges stored;
} scenario;

static scenario *whole(stage *self) {
    return (scenario *)self;
}

static void observe(void *user, const cleave_node_event *event) {
    scenario *self = user;
    if (event->kind == CLEAVE_NODE_ENTRUSTED) {
        self->keeper = clv_sim_find(self->stage.sim, event->node_id);
        self->keepers++;
    }
}

// Of the first three, one can always keep a task and one compute it, whichever other is lost.
static void equip(stage *self, clv_sim_node_desc *desc) {
    const bool is_early = clv_sim_node_count(self->sim) < 3;
    desc->node.quota = is_early || chance(self, 0.5) ? 64 << 20 : 0;
    desc->node.observe = observe;
    desc->node.user = self;
    desc->disk_seconds = scale(self, 1e-4, 0.02);
    desc->kernel_version = !is_early && chance(self, 0.3);
    desc->memory = is_early ? 0 : desc->memory;
}

static clv_sim_node *any_able_node(stage *self) {
    return clv_sim_node_at(self->sim, pick(self, 0, 2));
}

static void draw_task(stage *self) {
    clv_sim_task_desc desc = {.block = (size_t)1 << pick(self, 0, 2)};
    desc.durable = clv_dice_roll(&self->dice) | 1;
    desc.count = (size_t)scale(self, 8, 200) * desc.block;
    desc.count -= pick(self, 0, (unsigned)desc.block - 1);
    desc.input_row = (size_t)scale(self, 1, MOST_TASK_BYTES / (double)desc.count);
    desc.output_row = (size_t)scale(self, 1, MOST_TASK_BYTES / (double)desc.count);
    desc.input = (clv_sim_input)pick(self, CLV_SIM_NO_INPUT, CLV_SIM_WHOLE);
    desc.padding = chance(self, 0.2) ? pick(self, 1, 9) : 0;
    desc.halo = pick(self, 1, 3);
    desc.in_place = chance(self, 0.25);
    desc.reduces = chance(self, 0.25);
    desc.fails = chance(self, 0.05);
    desc.failing_index = clv_dice_roll(&self->dice);
    desc.unevenness = clv_dice_between(&self->dice, 0, 1);
    desc.seconds =
        fmin(scale(self, 0.1, 4) * self->capacity, (double)desc.count / (double)desc.block / 2);
    whole(self)->desc = desc;
}

static void submit(stage *self) {
    scenario *all = whole(self);
    clv_sim_node *origin = any_able_node(self);
    all->keepers = 0;
    clv_sim_task *task = clv_sim_submit(origin, &all->desc);
    all->origin = task ? origin : all->origin;
    all->task = task ? task : all->task;
}

// Faults

static void lose_origin(stage *self) {
    take_down(self, whole(self)->origin);
}

static void lose_keeper(stage *self) {
    if (whole(self)->keeper) {
        take_down(self, whole(self)->keeper);
    }
}

// The last origin may only be asleep, and then there are two.
static void resume(stage *self) {
    lose_origin(self);
    pause_briefly(self);
    clv_sim_restart(whole(self)->origin);
    submit(self);
}

static void heat(stage *self) {
    clv_sim_node *node = any_node(self);
    clv_sim_restrain(node, (cleave_lending)pick(self, 0, CLEAVE_LENDING_WITHDRAWN));
}

static void cancel(stage *self) {
    clv_sim_cancel(whole(self)->task);
}

static void rest_a_moment(stage *self) {
    clv_sim_run(self->sim, 0.01);
}

// Checks

static void await(stage *self, bool (*holds)(void *), void *subject, const char *otherwise) {
    const double deadline = DEADLINE + 4 * whole(self)->desc.seconds / SLOWEST_SPEED;
    if (!clv_sim_run_until(self->sim, holds, subject, deadline)) {
        clv_sim_fail(self->sim, CLV_SIM_PROGRESS, "%s", otherwise);
    }
}

static bool have_tasks_ended(void *sim) {
    return !clv_sim_unfinished(sim);
}

static bool is_all_released(void *sim) {
    return !clv_sim_leftover(sim);
}

static bool is_entrusted(void *self) {
    return whole(self)->keepers > 0 || clv_sim_has_ended(whole(self)->task);
}

static void settle(stage *self) {
    clv_sim_heal(self->sim);
    restart_all(self);
    await_tree(self);
    await(self, clv_sim_is_quiet, self->sim, "the world does not come to rest");
}

// Notes which results the store has, as `node` hears it. Returns the number of the task's files.
static size_t take_stock(stage *self, clv_sim_node *node) {
    scenario *all = whole(self);
    char prefix[CLV_TASK_NAME];
    clv_name_file(prefix, (clv_task_key){.id = all->desc.durable}, "");
    prefix[strlen(prefix) - sizeof "0123456789abcdef"] = '\0';
    const clv_call_state *listed =
        &clv_sim_perform(node, &(clv_sim_call_desc){.call = {.kind = CLV_LIST, .name = prefix}})
             ->state;
    const Clv__Job job = {.count = all->desc.count, .block = all->desc.block};
    for (size_t i = 0; i < listed->count; i++) {
        if (listed->files[i]->whole > 0) {
            clv_parse_results(listed->files[i]->record->name, &job, &all->stored);
        }
    }
    return listed->status ? SIZE_MAX : listed->count;
}

static void collect(stage *self) {
    scenario *all = whole(self);
    await(self, have_tasks_ended, self->sim, "the task is never collected");
    const cleave_status status = clv_sim_describe(all->task).status;
    if (status != (all->desc.fails ? CLEAVE_KERNEL_FAILED : CLEAVE_OK)) {
        clv_sim_fail(self->sim, CLV_SIM_RESULTS, "collecting ends with \"%s\"",
                     cleave_status_text(status));
    }
}

static void forget(stage *self) {
    clv_sim_node *origin = whole(self)->origin;
    clv_durable_forget(clv_sim_protocol(origin, NULL), whole(self)->desc.durable);
    for (int second = 0; clv_sim_run(self->sim, 1) && take_stock(self, origin) > 0; second++) {
        if (second == DEADLINE) {
            clv_sim_fail(self->sim, CLV_SIM_LEAKS, "a forgotten task keeps its files");
        }
    }
}

// Phases

static void gather(stage *self) {
    while (clv_sim_node_count(self->sim) < 3) {
        add_node(self);
    }
    join(self, 1, 4);
    await_tree(self);
    draw_task(self);
}

static void suffer(stage *self) {
    static stage_fn *const faults[] = {lose_origin, lose_keeper, resume,      lose_node,
                                       bounce_node, part,        harm_pairs,  heat,
                                       cancel,      heal,        restart_all, lose_coordinators};
    strike(self, faults, sizeof faults / sizeof *faults, submit, rest_a_moment);
}

static void come_back(stage *self) {
    settle(self);
    await(self, have_tasks_ended, self->sim, "an origin that has woken does not end");
    submit(self);
    collect(self);
    forget(self);
}

static clv_sim_node *any_survivor(stage *self, const clv_sim_node *other) {
    clv_sim_node *node = NULL;
    do {
        node = any_able_node(self);
    } while (node == whole(self)->origin || node == other);
    return node;
}

static void await_helpers(stage *self, clv_sim_node *witness) {
    scenario *all = whole(self);
    const double deadline = clv_sim_now(self->sim) + DEADLINE + all->desc.seconds / SLOWEST_SPEED;
    while (clv_set_size(&all->stored) < all->desc.count && clv_sim_run(self->sim, 1)) {
        take_stock(self, witness);
        if (clv_sim_now(self->sim) > deadline) {
            clv_sim_fail(self->sim, CLV_SIM_PROGRESS, "the helpers finish only %zu of %zu indices",
                         clv_set_size(&all->stored), all->desc.count);
        }
    }
}

static void do_without_origin(stage *self) {
    scenario *all = whole(self);
    draw_task(self);
    all->desc.fails = false;
    cleave_ranges_clear(&all->stored);
    submit(self);
    await(self, is_entrusted, self, "the task is never stored");
    clv_sim_run(self->sim, all->desc.seconds / self->capacity * scale(self, 0.05, 1));
    if (clv_sim_has_ended(all->task)) {
        return;
    }
    clv_sim_node *witness = any_survivor(self, all->keeper);
    take_stock(self, witness);
    lose_origin(self);
    if (all->keepers >= 2 && chance(self, 0.4)) {
        clv_sim_crash(all->keeper);
    }
    clv_sim_run(self->sim, self->options.loss_seconds); // for the repeats that were under way
    clv_sim_forbid(self->sim, &all->stored);
    await_helpers(self, witness);
    clv_sim_forbid(self->sim, NULL);
}

// An origin that wakes goes on with what it was doing until it has seen the store.
static void return_to_collect(stage *self) {
    settle(self);
    await(self, have_tasks_ended, self->sim, "an origin that has woken does not end");
    take_stock(self, whole(self)->origin);
    clv_sim_forbid(self->sim, &whole(self)->stored);
    submit(self);
    collect(self);
    clv_sim_forbid(self->sim, NULL);
}

static bool are_disks_empty(void *sim) {
    size_t records = 0;
    for (unsigned i = 0; i < clv_sim_node_count(sim); i++) {
        records += clv_sim_describe_disk(clv_sim_node_at(sim, i)).records;
    }
    return records == 0;
}

static void grow_old(stage *self) {
    if (chance(self, 0.7)) {
        forget(self);
    }
    await(self, is_all_released, self->sim, "a run, a mirror or a task is never released");
    for (unsigned i = 0; i < clv_sim_node_count(self->sim); i++) {
        clv_sim_protocol(clv_sim_node_at(self->sim, i), NULL)->store->epoch +=
            (CLEAVE_DURABLE_DAYS + 1) * 24 * 3600;
    }
    await(self, are_disks_empty, self->sim, "files or tombstones outlast their days");
}

clv_sim *play_durable(const clv_sim_desc *base, const struct options *options) {
    (void)options;
    scenario self = {.stage = {.dice = {base->seed}, .equip = equip}};
    draw_world(&self.stage, *base);
    clv_sim *sim =
        play_phases(&self.stage, (stage_fn *const[]){gather, suffer, come_back, do_without_origin,
                                                     return_to_collect, grow_old, NULL});
    cleave_ranges_clear(&self.stored);
    return sim;
}
