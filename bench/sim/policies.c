// ParCop's experiment: which policy ends a task soonest on 16 fast and 6 slow nodes.
#include "commands.h"
#include "protocol/recruit/recruit.h"
#include "sim/dice.h"
#include <stdio.h>
#include <stdlib.h>

enum { NODES = 22, SLOW_NODES = 6, WORK_SECONDS = 30, INDICES_PER_SECOND = 10, DEADLINE = 600 };

#define SLOW_SPEED (350.0 / 500)
#define PAST_SECONDS 3 // of the earlier task, for each node
#define FAILING_PERCENT 40

typedef struct trial {
    uint64_t seed;
    cleave_recruit_desc wish;
    unsigned failures;
} trial;

static clv_sim_node *build_cluster(clv_sim *sim, clv_dice *dice) {
    clv_sim_node *origin = clv_sim_add(sim, &(clv_sim_node_desc){0});
    for (unsigned left = NODES - 1, slow = SLOW_NODES; left > 0; left--) {
        const bool is_slow = clv_dice_pick(dice, 1, left) <= slow;
        slow -= is_slow;
        clv_sim_add(sim, &(clv_sim_node_desc){.join = {origin}, .speed = is_slow ? SLOW_SPEED : 1});
    }
    return origin;
}

static void await(clv_sim *sim, bool (*holds)(void *), void *subject, const char *what) {
    if (!clv_sim_run_until(sim, holds, subject, DEADLINE)) {
        clv_sim_fail(sim, CLV_SIM_PROGRESS, "%s does not end", what);
    }
}

static clv_sim_task *submit(clv_sim_node *origin, double seconds) {
    return clv_sim_submit(
        origin,
        &(clv_sim_task_desc){.count = (size_t)(seconds * INDICES_PER_SECOND), .seconds = seconds});
}

static void unplug_helpers(clv_sim *sim, clv_dice *dice, unsigned failures, unsigned helpers) {
    const clv_protocol *origin = clv_sim_protocol(clv_sim_node_at(sim, 0), NULL);
    for (unsigned i = 1; i < NODES && helpers > 0; i++) {
        clv_sim_node *node = clv_sim_node_at(sim, i);
        if (clv_team_has(clv_team_own(origin), clv_sim_id(node)) &&
            clv_dice_pick(dice, 1, helpers--) <= failures) {
            failures--;
            clv_sim_unplug(node);
        }
    }
}

// From the start of the search to the end of the task.
static double time_trial(clv_sim *sim, const trial *self) {
    clv_dice dice = {self->seed};
    clv_sim_node *origin = build_cluster(sim, &dice);
    await(sim, clv_sim_is_one_tree, sim, "joining");
    if (self->wish.policy == CLEAVE_POLICY_MCE) {
        await(sim, clv_sim_has_ended, submit(origin, NODES * PAST_SECONDS), "the earlier task");
    }
    const double start = clv_sim_now(sim);
    clv_sim_recruit(origin, &self->wish);
    await(sim, clv_sim_has_recruited, origin, "the search");
    clv_sim_task *task = submit(origin, (self->wish.helpers + 1.0) * WORK_SECONDS);
    clv_sim_run(sim, WORK_SECONDS / 3.0);
    unplug_helpers(sim, &dice, self->failures, self->wish.helpers);
    await(sim, clv_sim_has_ended, task, "the task");
    return clv_sim_now(sim) - start;
}

static json_t *compare(const struct options *options, unsigned helpers, unsigned failures,
                       char *failure, size_t size) {
    json_t *row = json_pack("{si si}", "helpers", (int)helpers, "failures", (int)failures);
    for (cleave_policy policy = CLEAVE_POLICY_MCE; policy <= CLEAVE_POLICY_RANDOM; policy++) {
        double sum = 0;
        for (uint64_t i = 0; i < options->seeds && !*failure; i++) {
            const trial next = {
                options->first_seed + i, {.helpers = helpers, .policy = policy}, failures};
            const clv_sim_desc world = large_world(next.seed);
            clv_sim *sim = clv_sim_create(&world);
            sum += time_trial(sim, &next);
            clv_sim_stop(sim);
            snprintf(failure, size, "%s", clv_sim_failure(sim) ? clv_sim_failure(sim) : "");
            clv_sim_destroy(sim);
        }
        json_object_set_new(row, cleave_policy_text(policy),
                            json_real(sum / (double)options->seeds));
    }
    return row;
}

int run_policies(const struct options *options) {
    char failure[512] = "";
    json_t *rows = json_array();
    for (unsigned helpers = 5; helpers <= 15; helpers += 5) {
        const unsigned failures = helpers * FAILING_PERCENT / 100;
        json_array_append_new(rows, compare(options, helpers, 0, failure, sizeof failure));
        json_array_append_new(rows, compare(options, helpers, failures, failure, sizeof failure));
    }
    return print_rows(options, rows, *failure ? failure : NULL);
}
