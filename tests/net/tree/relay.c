#include "grove.h"

#include <stdlib.h>

static clv_sim_node *join_behind(grove *g, clv_sim_node *gateway) {
    clv_sim_node *joiner = join_through(g, gateway);
    for (unsigned i = 0; node_at(g, i) != joiner; i++) {
        if (node_at(g, i) != gateway) {
            keep_apart(joiner, node_at(g, i));
        }
    }
    return joiner;
}

Test(relay, a_node_that_reaches_one_member_joins_and_stays) {
    for (unsigned gateway = 0; gateway < 10; gateway++) {
        grove *g = plant(gateway + 1, FIGURE, 12);
        const clv_sim_node *joiner = join_behind(g, node_at(g, gateway));
        settle(g, 15);
        const clv_id leader = clv_sim_standing(joiner).leader;
        run(g, FIRST_SOUNDING_SECONDS);
        g->seen = (census){0};
        run(g, 60);
        settle(g, 0.1);
        cr_assert_eq(clv_sim_standing(joiner).leader, leader);
        cr_assert_eq(evictions(g), 0);
        cr_assert_gt(g->seen.relayed, 0);
        cr_assert_eq(g->seen.lookups, 0, "gateway %u", gateway);
        clear(g);
    }
}

Test(relay, the_direct_way_is_taken_once_it_opens) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, FIGURE, 12);
        join_behind(g, node_at(g, seed));
        settle(g, 15);
        run(g, FIRST_SOUNDING_SECONDS);
        clv_sim_heal(g->sim);
        run(g, 8);
        g->seen = (census){0};
        run(g, 10);
        cr_assert_eq(g->seen.relayed, 0);
        cr_assert_eq(evictions(g), 0);
        clear(g);
    }
}

Test(relay, a_member_that_is_cut_from_its_leader_comes_back_through_others) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, FIGURE, 5);
        clv_sim_cut(node_at(g, 0), node_at(g, 1 + seed % 4));
        clv_sim_cut(node_at(g, 1 + seed % 4), node_at(g, 0));
        run(g, 30);
        settle(g, 0.1);
        const uint64_t before = evictions(g);
        run(g, 30);
        cr_assert_eq(evictions(g), before);
        clear(g);
    }
}

Test(relay, another_route_is_found_when_a_relay_is_lost) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, FIGURE, 4);
        clv_sim_node *joiner = join_through(g, node_at(g, 1));
        keep_apart(joiner, node_at(g, 0));
        settle(g, 10);
        run(g, 1);
        clv_sim_unplug(node_at(g, 1));
        run(g, 10);
        settle(g, 0.1);
        cr_assert_eq(evictions(g), 1, "seed %u", seed);
        clear(g);
    }
}

Test(relay, a_lookup_crosses_the_tree) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, (cleave_node_desc){.cell_size = 3, .children = 2}, 21);
        clv_sim_node *asker = node_at(g, 11);
        for (unsigned i = 0; i < 21; i++) {
            if (i != 11 && clv_sim_id(node_at(g, i)) != clv_sim_standing(asker).leader) {
                keep_apart(asker, node_at(g, i));
                clv_sim_reset(asker, node_at(g, i));
            }
        }
        cleave_cell *cells;
        cr_assert_eq(survey(g, asker, &cells), 7, "seed %u", seed);
        free(cells);
        clear(g);
    }
}

Test(relay, work_reaches_a_node_that_cannot_dial_the_origin) {
    grove *g = plant(1, FIGURE, 2);
    clv_sim_node *origin = join_behind(g, node_at(g, 0));
    settle(g, 5);
    clv_sim_task *task = clv_sim_submit(origin, &(clv_sim_task_desc){.seconds = 60});
    cr_assert(clv_sim_run_until(g->sim, clv_sim_has_ended, task, 60));
    cr_assert_gt(clv_sim_describe(task).away, 550); // one helper would do half
    clear(g);
}

Test(relay, bulk_data_crosses_a_relay_that_is_faster_than_its_next_hop) {
    grove *g = plant(1, FIGURE, 1);
    clv_sim_node *origin = clv_sim_add(g->sim, &(clv_sim_node_desc){.join = {node_at(g, 0)}});
    clv_sim_node *helper = clv_sim_add(
        g->sim, &(clv_sim_node_desc){.join = {node_at(g, 0)}, .speed = 8, .bandwidth = 2e6});
    keep_apart(origin, helper);
    settle(g, 5);
    clv_sim_task *task = clv_sim_submit(
        origin, &(clv_sim_task_desc){.seconds = 200, .input = CLV_SIM_SLICE, .input_row = 20000});
    cr_assert(clv_sim_run_until(g->sim, clv_sim_has_ended, task, 100), "%s",
              clv_sim_failure(g->sim));
    cr_assert_lt(clv_sim_describe(task).seconds, 50, "%g s", clv_sim_describe(task).seconds);
    cr_assert_eq(evictions(g), 0);
    clear(g);
}
