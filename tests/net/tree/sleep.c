#include "grove.h"

Test(sleep, a_short_stop_changes_nothing) {
    for (unsigned sleeper = 0; sleeper < 13; sleeper++) {
        grove *g = plant(sleeper + 1, FIGURE, 13);
        run(g, 1);
        const clv_standing before = clv_sim_standing(node_at(g, sleeper));
        clv_sim_freeze(node_at(g, sleeper));
        run(g, 1.5);
        clv_sim_thaw(node_at(g, sleeper));
        run(g, 5);
        settle(g, 0.1);
        cr_assert_eq(evictions(g), 0);
        cr_assert_eq(clv_sim_standing(node_at(g, sleeper)).cell, before.cell);
        clear(g);
    }
}

Test(sleep, a_node_that_wakes_rejoins_and_accuses_nobody) {
    for (unsigned round = 0; round < 3 * 13; round++) {
        grove *g = plant(round + 1, FIGURE, 13);
        clv_sim_node *sleeper = node_at(g, round % 13);
        run(g, 1);
        clv_sim_freeze(sleeper);
        run(g, (const double[]){3, 5, 60}[round / 13]);
        const uint64_t before = evictions(g), root = clv_sim_standing(node_at(g, 1)).root;
        clv_sim_thaw(sleeper);
        run(g, 0.01);
        settle(g, 2);
        run(g, 5);
        cr_assert_eq(evictions(g), before);
        cr_assert(round % 13 == 1 || clv_sim_standing(sleeper).root == root);
        clear(g);
    }
}

Test(sleep, a_whole_tree_sleeps_and_wakes) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, FIGURE, 13);
        run(g, 1);
        for (unsigned i = 0; i < 13; i++) {
            clv_sim_freeze(node_at(g, i));
        }
        run(g, 600);
        clv_sim_heal(g->sim);
        run(g, 0.01);
        settle(g, 8);
        cr_assert_eq(evictions(g), 0);
        clear(g);
    }
}
