// The simulator's own model: that its links, CPUs and faults bite as they are said to.
#include "sim/sim.h"
#include <criterion/criterion.h>

static clv_sim *sim;
static clv_sim_node *nodes[3];

static void open_world(clv_sim_desc desc, clv_sim_node_desc node) {
    sim = clv_sim_create(&desc);
    for (unsigned i = 0; i < 3; i++) {
        nodes[i] = clv_sim_add(sim, &node);
        node.join[0] = nodes[0];
    }
    cr_assert(clv_sim_run_until(sim, clv_sim_is_one_tree, sim, 10));
}

static void close_world(void) {
    clv_sim_destroy(sim);
}

TestSuite(world, .fini = close_world);

static clv_sim_task_info finish(clv_sim_task *task) {
    cr_assert(clv_sim_run_until(sim, clv_sim_has_ended, task, 100), "%s", clv_sim_failure(sim));
    return clv_sim_describe(task);
}

static unsigned nodes_after(double seconds) {
    cr_assert(clv_sim_run(sim, seconds), "%s", clv_sim_failure(sim));
    return clv_sim_standing(nodes[0]).nodes;
}

Test(world, speed_and_width_set_the_time_of_a_task) {
    sim = clv_sim_create(&(clv_sim_desc){0});
    clv_sim_node *lone = clv_sim_add(sim, &(clv_sim_node_desc){.width = 4, .speed = 0.5});
    const clv_sim_task_info info = finish(clv_sim_submit(lone, &(clv_sim_task_desc){.seconds = 8}));
    cr_expect_float_eq(info.seconds, 4, 0.05);
    cr_expect_eq(info.here, 1000);
}

// Nearly all bytes are results.
static void expect_limited(double bandwidth) {
    const clv_sim_task_desc desc = {.seconds = 6, .output_row = 4000};
    const clv_sim_task_info info = finish(clv_sim_submit(nodes[0], &desc));
    const double rate = (double)clv_sim_total(sim).bytes / info.seconds;
    cr_expect(rate < bandwidth && rate > bandwidth / 2, "%g bytes a second", rate);
}

Test(world, results_are_held_to_the_bandwidth_of_the_origin) {
    open_world((clv_sim_desc){0}, (clv_sim_node_desc){.bandwidth = 5e5});
    expect_limited(5e5);
}

Test(world, results_are_held_to_a_shared_bandwidth) {
    open_world((clv_sim_desc){.shared_bandwidth = 5e5}, (clv_sim_node_desc){0});
    expect_limited(5e5);
}

Test(world, bytes_take_their_cpu_time_from_the_workers) {
    open_world((clv_sim_desc){.byte_seconds = 5e-7}, (clv_sim_node_desc){0});
    const clv_sim_task_desc desc = {.seconds = 6, .output_row = 4000};
    const clv_sim_task_info info = finish(clv_sim_submit(nodes[0], &desc));
    const double charged = 2 * 5e-7 * (double)clv_sim_total(sim).bytes;
    cr_expect_gt(charged, 1);
    cr_expect_gt(info.seconds, (6 + 0.9 * charged) / 3);
}

Test(world, a_frozen_node_computes_nothing) {
    sim = clv_sim_create(&(clv_sim_desc){0});
    clv_sim_node *lone = clv_sim_add(sim, &(clv_sim_node_desc){0});
    clv_sim_task *task = clv_sim_submit(lone, &(clv_sim_task_desc){.seconds = 1});
    clv_sim_run(sim, 0.5);
    clv_sim_freeze(lone);
    clv_sim_run(sim, 5);
    clv_sim_thaw(lone);
    cr_expect_float_eq(finish(task).seconds, 6, 0.01);
}

Test(world, a_crash_is_heard_and_a_loss_of_power_is_not) {
    open_world((clv_sim_desc){0}, (clv_sim_node_desc){0});
    clv_sim_unplug(nodes[1]);
    cr_expect_eq(nodes_after(1), 3);
    cr_expect_not_null(clv_sim_tree_flaw(sim));
    cr_expect_eq(nodes_after(3), 2);
    clv_sim_restart(nodes[1]);
    cr_expect_eq(nodes_after(3), 3);
    clv_sim_leave(nodes[2]);
    cr_expect_eq(nodes_after(0.1), 2);
}

Test(world, frames_wait_through_a_short_cut_and_a_long_one_parts_the_tree) {
    open_world((clv_sim_desc){0}, (clv_sim_node_desc){0});
    clv_sim_part(&nodes[2], 1, false);
    cr_expect_eq(nodes_after(0.7), 3);
    clv_sim_heal(sim);
    cr_expect_eq(nodes_after(5), 3);
    cr_expect_eq(clv_sim_standing(nodes[0]).evictions, 0);
    clv_sim_part(&nodes[2], 1, false);
    cr_expect_eq(nodes_after(10), 2);
    cr_expect_not_null(strstr(clv_sim_tree_flaw(sim), "both lead a root"));
    clv_sim_heal(sim);
    cr_expect(clv_sim_run_until(sim, clv_sim_is_one_tree, sim, 60));
}

Test(world, an_injected_frame_is_judged_by_the_protocol) {
    open_world((clv_sim_desc){0}, (clv_sim_node_desc){0});
    cr_expect_not_null(clv_sim_inject(nodes[0], clv_sim_id(nodes[1]), "\xFF\xFF", 2));
    cr_expect_eq(nodes_after(5), 3);
}
