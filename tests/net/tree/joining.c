#include "grove.h"

#include "protocol/check.h"

static void assert_figure(const grove *g) {
    cr_assert_str_eq(shape(g), "0:5 1:5 1:3", "seed %u: %s", g->seed, shape(g));
    unsigned coordinators = 0;
    for (unsigned i = 0; i < 13; i++) {
        coordinators += clv_sim_standing(node_at(g, i)).coordinator;
    }
    cr_assert_eq(coordinators, 6);
}

Test(joining, thirteen_in_turn_form_the_figure) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, FIGURE, 13);
        assert_figure(g);
        clear(g);
    }
}

Test(joining, thirteen_at_once_form_the_figure) {
    for (unsigned seed = 1; seed <= 200; seed++) {
        grove *g = plant(seed, FIGURE, 1);
        for (unsigned i = 1; i < 13; i++) {
            join_through(g, node_at(g, seed % 2 ? 0 : i / 2));
        }
        settle(g, 5);
        assert_figure(g);
        clear(g);
    }
}

Test(joining, a_crowd_fills_level_after_level) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, (cleave_node_desc){.cell_size = 4, .children = 3}, 1);
        for (unsigned i = 1; i < 4 * (1 + 3 + 9) + 2; i++) {
            join_through(g, node_at(g, 0));
        }
        settle(g, 5);
        cr_assert_str_eq(shape(g), "0:4 1:4 1:4 1:4 2:4 2:4 2:4 2:4 2:4 2:4 2:4 2:4 2:4 3:2",
                         "seed %u: %s", seed, shape(g));
        clear(g);
    }
}

Test(joining, a_joiner_adopts_the_limits_of_its_tree) {
    cleave_node_desc limits = {.cell_size = 3, .coordinators = 3, .children = 1};
    limits.loss_seconds = 30;
    grove *g = plant(1, limits, 1);
    g->limits = (cleave_node_desc){0};
    for (unsigned i = 1; i < 9; i++) {
        join_through(g, node_at(g, 0));
        settle(g, 20);
    }
    const uint64_t root = clv_sim_standing(node_at(g, 0)).root;
    run(g, 60); // with a timeout of their own, they would take the root for lost
    cr_assert_str_eq(shape(g), "0:3 1:3 2:3");
    cr_assert(clv_sim_standing(node_at(g, 8)).coordinator);
    cr_assert_eq(clv_sim_standing(node_at(g, 8)).root, root);
    clear(g);
}

Test(joining, the_highest_free_seat_goes_first) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, (cleave_node_desc){.cell_size = 3, .children = 2}, 14);
        clv_sim_leave(node_at(g, 8));
        clv_sim_leave(node_at(g, 2));
        settle(g, 2);
        cr_assert_str_eq(shape(g), "0:2 1:3 1:2 2:3 2:2");
        for (unsigned depth = 0; depth < 3; depth++) {
            const clv_sim_node *joiner = join_through(g, node_at(g, 13));
            settle(g, 2);
            cr_assert_eq(clv_sim_standing(joiner).depth, depth);
        }
        cr_assert_str_eq(shape(g), "0:3 1:3 1:3 2:3 2:3");
        clear(g);
    }
}

Test(joining, a_join_is_not_broadcast) {
    grove *g = plant(1, (cleave_node_desc){0}, 1);
    for (unsigned i = 1; i < 203; i++) {
        join_through(g, node_at(g, 0));
    }
    settle(g, 10);
    run(g, 1);
    g->seen = (census){0};
    join_through(g, node_at(g, 100));
    settle(g, 10);
    cr_assert_leq(g->seen.rosters, 24, "%u rosters", g->seen.rosters);
    clear(g);
}

Test(joining, an_idle_tree_only_beats_between_soundings) {
    grove *g = plant(1, FIGURE, 13);
    run(g, FIRST_SOUNDING_SECONDS);
    g->seen = (census){0};
    run(g, 60);
    cr_assert_eq(g->seen.rosters, 0);
    cr_assert_leq(g->seen.beats, 12 * 121);
    cr_assert_leq(g->seen.echoes, 12 * 121);
    cr_assert_eq(g->seen.all, g->seen.beats + g->seen.echoes);
    clear(g);
}

Test(joining, a_node_is_no_member_until_it_is_admitted) {
    grove *g = plant(1, FIGURE, 1);
    clv_sim_freeze(node_at(g, 0));
    const clv_sim_node *joiner = join_through(g, node_at(g, 0));
    run(g, 10);
    cr_assert_not(clv_sim_standing(joiner).member);
    clv_sim_thaw(node_at(g, 0));
    settle(g, 3);
    clear(g);
}

Test(joining, a_crowd_needs_few_messages_each) {
    grove *g = plant(1, (cleave_node_desc){0}, 1);
    for (unsigned i = 1; i < 1000; i++) {
        join_through(g, node_at(g, 0));
        run(g, 0.001);
    }
    settle(g, 4);
    cr_assert_lt(g->seen.all - g->seen.beats - g->seen.echoes, 20 * 1000);
    clear(g);
}

Test(joining, a_tree_of_the_greatest_depth_is_full) {
    enum { MOST = 2 * (CLV_MAX_DEPTH + 1) };
    grove *g = plant(1, (cleave_node_desc){.cell_size = 2, .children = 1}, 1);
    for (unsigned i = 1; i <= MOST; i++) {
        join_through(g, node_at(g, 0));
        run(g, 0.5);
    }
    run(g, 5);
    cr_assert_eq(clv_sim_standing(node_at(g, MOST - 1)).depth, CLV_MAX_DEPTH);
    cr_assert_not(clv_sim_standing(node_at(g, MOST)).member);
    clv_sim_leave(node_at(g, 1));
    settle(g, 30);
    cr_assert_eq(clv_sim_standing(node_at(g, MOST)).depth, 0);
    clear(g);
}

Test(joining, a_joiner_that_leaves_halfway_is_not_missed) {
    for (unsigned steps = 0; steps < 60; steps++) {
        grove *g = plant(1, FIGURE, 2);
        clv_sim_node *joiner = join_through(g, node_at(g, 1));
        run(g, 0.001 * steps);
        clv_sim_leave(joiner);
        run(g, 5);
        cr_assert_eq(evictions(g), 0, "after %u ms", steps);
        clear(g);
    }
}
