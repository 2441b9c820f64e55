#include "grove.h"

#include <stdlib.h>

static unsigned cell_of(const grove *g, const clv_sim_node *node, clv_sim_node **members) {
    return members_of(g, clv_sim_standing(node).cell, members);
}

// Each seed strikes at another moment of the heartbeat.
static grove *plant_figure(unsigned seed) {
    grove *g = plant(seed, FIGURE, 13);
    run(g, 1 + 0.5 * seed / SEEDS);
    return g;
}

Test(losses, silence_is_noticed_within_three_seconds) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        for (unsigned victim = 0; victim < 13; victim++) {
            grove *g = plant_figure(seed);
            clv_sim_unplug(node_at(g, victim));
            run(g, 1.9);
            cr_assert_eq(evictions(g), 0);
            settle(g, 1.1);
            clear(g);
        }
    }
}

Test(losses, the_deputy_succeeds_and_the_lowest_id_becomes_deputy) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant_figure(seed);
        clv_sim_node *before[5], *after[5];
        cell_of(g, leader_at(g, seed % 2), before);
        clv_sim_crash(before[0]);
        settle(g, 3);
        cr_assert_eq(cell_of(g, before[1], after), 4);
        cr_assert_eq(after[0], before[1]);
        cr_assert_lt(clv_sim_id(after[1]), clv_sim_id(after[2]));
        cr_assert_lt(clv_sim_id(after[1]), clv_sim_id(after[3]));
        cr_assert_str_eq(shape(g), seed % 2 ? "0:5 1:4 1:3" : "0:4 1:5 1:3");
        clear(g);
    }
}

Test(losses, the_lowest_id_leads_when_all_coordinators_are_lost) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant_figure(seed);
        clv_sim_node *before[5], *after[5];
        cell_of(g, leader_at(g, seed % 2), before);
        clv_sim_unplug(before[0]);
        clv_sim_unplug(before[1]);
        settle(g, 3);
        cr_assert_eq(cell_of(g, before[2], after), 3);
        cr_assert_lt(clv_sim_id(after[0]), clv_sim_id(after[1]));
        cr_assert_lt(clv_sim_id(after[0]), clv_sim_id(after[2]));
        cr_assert_str_eq(shape(g), seed % 2 ? "0:5 1:3 1:3" : "0:3 1:5 1:3");
        clear(g);
    }
}

Test(losses, orphans_reattach_when_a_whole_cell_is_lost) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, (cleave_node_desc){.cell_size = 3, .children = 2}, 21);
        clv_sim_node *members[3];
        cell_of(g, leader_at(g, seed % 2), members);
        for (unsigned i = 0; i < 3; i++) {
            clv_sim_unplug(members[i]);
        }
        settle(g, 8);
        clear(g);
    }
}

Test(losses, one_survivor_of_the_root_cell_brings_the_rest_together) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, (cleave_node_desc){.cell_size = 6, .children = 2}, 42);
        for (unsigned i = 0; i < 42; i++) {
            if (i % 6 < 4 || i == 4) {
                clv_sim_unplug(node_at(g, i));
            }
        }
        settle(g, 12);
        clear(g);
    }
}

Test(losses, every_leader_is_lost_at_once) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant_figure(seed);
        for (unsigned i = 0; i < 13; i += 5) {
            cr_assert_eq(clv_sim_standing(node_at(g, i)).leader, clv_sim_id(node_at(g, i)));
            clv_sim_unplug(node_at(g, i));
        }
        settle(g, 8);
        cr_assert_str_eq(shape(g), "0:4 1:4 1:2", "seed %u: %s", seed, shape(g));
        clear(g);
    }
}

// Bytes that have been sent and not received.
static uint64_t bytes_astray(const grove *g) {
    uint64_t bytes = 0;
    for (unsigned i = 0; i < clv_sim_node_count(g->sim); i++) {
        const clv_standing standing = clv_sim_standing(node_at(g, i));
        bytes += standing.bytes_sent - standing.bytes_received;
    }
    return bytes;
}

// Nobody keeps sending to a node that has gone. Some beats may be on their way at any moment.
static void assert_all_arrives(grove *g) {
    const uint64_t before = bytes_astray(g);
    run(g, 200);
    cr_assert_lt(llabs((long long)(bytes_astray(g) - before)), 600, "seed %u", g->seed);
}

Test(losses, a_goodbye_takes_effect_at_once_and_leaves_no_trace) {
    for (unsigned leaver = 0; leaver < 13; leaver++) {
        grove *g = plant_figure(leaver + 1);
        clv_sim_leave(node_at(g, leaver));
        settle(g, 0.2);
        run(g, 5);
        cr_assert_eq(evictions(g), 0);
        assert_all_arrives(g);
        clear(g);
    }
}

Test(losses, a_node_restarts_before_it_is_missed) {
    for (unsigned victim = 1; victim < 13; victim++) {
        grove *g = plant_figure(victim);
        clv_sim_crash(node_at(g, victim));
        run(g, 0.3);
        clv_sim_restart(node_at(g, victim));
        settle(g, 4);
        clear(g);
    }
}
