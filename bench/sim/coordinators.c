// What cells gain by choosing their coordinators. Nodes join in an order that has nothing to do
// with their places or batteries, so those who keep the office that they fell into are a random
// choice.
#include "commands.h"
#include "sim/dice.h"
#include <stdio.h>

enum { SETTLING_SECONDS = 150, SHORT_TASKS = 6, DEADLINE = 600 };

#define SHORT_SECONDS 0.5 // of work for each node
#define LONG_SECONDS 5
#define INDEX_SECONDS 0.02

typedef enum world { LAN, MIXED, SITES, WORLDS } world;
typedef enum figure { TRIP, BATTERY, SHORT, LONG, CHANGES, LATE, FIGURES } figure;

static const char *const world_names[WORLDS] = {"lan", "mixed", "sites"};
static const char *const figure_names[FIGURES] = {"trip_ms",   "on_battery", "short_task",
                                                  "long_task", "changes",    "late"};

typedef struct trial {
    clv_sim *sim;
    world world;
    clv_dice dice;
    double *sums; // of each figure
} trial;

static void add_node(trial *self) {
    clv_sim_node_desc desc = {.join = {clv_sim_node_at(self->sim, 0)}};
    if (self->world == MIXED && clv_dice_chance(&self->dice, 0.7)) { // wireless
        desc.access = clv_dice_scale(&self->dice, 0.001, 0.02);
        desc.on_battery = clv_dice_chance(&self->dice, 0.6);
    } else if (self->world == SITES) {
        desc.x = 0.015 * clv_dice_pick(&self->dice, 0, 2);
    }
    clv_sim_add(self->sim, &desc);
}

static void inspect_tree(trial *self) {
    const unsigned count = clv_sim_node_count(self->sim);
    double trips = 0, coordinators = 0, on_battery = 0;
    for (unsigned i = 0; i < count; i++) {
        const clv_sim_node *node = clv_sim_node_at(self->sim, i);
        const clv_standing standing = clv_sim_standing(node);
        const clv_sim_node *superior = clv_sim_find(self->sim, standing.superior);
        trips += superior ? 2 * clv_sim_delay(node, superior) : 0;
        coordinators += standing.coordinator;
        on_battery += standing.coordinator && clv_sim_is_on_battery(node);
    }
    self->sums[TRIP] += 1e3 * trips / fmax(count - 1, 1);
    self->sums[BATTERY] += on_battery / coordinators;
}

// From any node. Returns the efficiency.
static double time_task(trial *self, double seconds) {
    const unsigned count = clv_sim_node_count(self->sim);
    clv_sim_node *origin = clv_sim_node_at(self->sim, clv_dice_pick(&self->dice, 0, count - 1));
    clv_sim_task *task = clv_sim_submit(
        origin, &(clv_sim_task_desc){.count = (size_t)(count * seconds / INDEX_SECONDS),
                                     .seconds = count * seconds,
                                     .unevenness = 0.8});
    if (!clv_sim_run_until(self->sim, clv_sim_has_ended, task, DEADLINE)) {
        clv_sim_fail(self->sim, CLV_SIM_PROGRESS, "a task does not end");
    }
    clv_sim_run(self->sim, 2);
    return clv_sim_describe(task).work / count / clv_sim_describe(task).seconds;
}

static void run_trial(trial *self, unsigned nodes) {
    for (unsigned i = 0; i < nodes && clv_sim_run(self->sim, 0.01); i++) {
        add_node(self);
    }
    clv_sim_run(self->sim, SETTLING_SECONDS);
    const uint64_t changes = clv_sim_total(self->sim).appointments;
    inspect_tree(self);
    for (unsigned i = 0; i < SHORT_TASKS; i++) {
        self->sums[SHORT] += time_task(self, SHORT_SECONDS) / SHORT_TASKS;
    }
    self->sums[LONG] += time_task(self, LONG_SECONDS);
    self->sums[CHANGES] += (double)changes;
    self->sums[LATE] += (double)(clv_sim_total(self->sim).appointments - changes);
}

static json_t *average(const struct options *options, world kind, bool chooses, char *failure,
                       size_t size) {
    double sums[FIGURES] = {0};
    for (uint64_t i = 0; i < options->seeds && !*failure; i++) {
        clv_sim_desc desc = large_world(options->first_seed + i);
        desc.keeps_coordinators = !chooses;
        trial next = {clv_sim_create(&desc), kind, {desc.seed}, sums};
        run_trial(&next, options->nodes);
        clv_sim_stop(next.sim);
        snprintf(failure, size, "%s", clv_sim_failure(next.sim) ? clv_sim_failure(next.sim) : "");
        clv_sim_destroy(next.sim);
    }
    json_t *row =
        json_pack("{ss ss}", "world", world_names[kind], "choice", chooses ? "closest" : "random");
    for (figure each = 0; each < FIGURES; each++) {
        json_object_set_new(row, figure_names[each],
                            json_real(sums[each] / (double)options->seeds));
    }
    return row;
}

int run_coordinators(const struct options *options) {
    char failure[512] = "";
    json_t *rows = json_array();
    for (world kind = 0; kind < WORLDS; kind++) {
        json_array_append_new(rows, average(options, kind, false, failure, sizeof failure));
        json_array_append_new(rows, average(options, kind, true, failure, sizeof failure));
    }
    return print_rows(options, rows, *failure ? failure : NULL);
}
