#include "grove.h"

enum { CHOOSING_SECONDS = 30, FEW_SEEDS = 3 };

static uint64_t appointments(const grove *g) {
    return clv_sim_total(g->sim).appointments;
}

static bool has_handed_over(void *node) {
    return clv_sim_standing(node).handovers > 0;
}

// Nodes 0 and 1 are its coordinators at first.
static grove *plant_cell(unsigned seed, const double *access, unsigned count) {
    grove *g = plant(seed, (cleave_node_desc){.cell_size = count}, count);
    for (unsigned i = 0; i < count; i++) {
        clv_sim_move(node_at(g, i), access[i]);
    }
    return g;
}

Test(choosing, the_closest_member_leads_and_the_next_is_its_deputy) {
    for (unsigned seed = 1; seed <= FEW_SEEDS; seed++) {
        grove *g = plant_cell(seed, (double[]){0.04, 0.04, 0.04, 0, 0.04, 0.015}, 6);
        const uint64_t cell = clv_sim_standing(node_at(g, 0)).cell;
        run(g, 2 * CHOOSING_SECONDS);
        clv_sim_node *members[6];
        cr_assert_eq(members_of(g, cell, members), 6);
        cr_assert_eq(members[0], node_at(g, 3));
        cr_assert_eq(members[1], node_at(g, 5));
        const uint64_t before = appointments(g);
        run(g, 400);
        cr_assert_eq(appointments(g), before);
        clear(g);
    }
}

Test(choosing, a_cell_too_large_to_time_every_pair_finds_its_closest) {
    double access[24];
    for (unsigned i = 0; i < 24; i++) {
        access[i] = i == 17 ? 0 : 0.02;
    }
    grove *g = plant_cell(1, access, 24);
    run(g, CHOOSING_SECONDS);
    cr_assert(leads(node_at(g, 17)));
    clear(g);
}

Test(choosing, a_leader_that_moves_away_is_replaced_at_the_next_review) {
    grove *g = plant_cell(1, (double[]){0, 0.002, 0.002, 0.002}, 4);
    run(g, CHOOSING_SECONDS);
    clv_sim_move(node_at(g, 0), 0.03);
    cr_assert(clv_sim_run_until(g->sim, has_handed_over, node_at(g, 0), 400));
    clear(g);
}

Test(choosing, a_small_lead_or_a_passing_delay_moves_nothing) {
    grove *g = plant_cell(1, (double[]){0.024, 0.02, 0.02, 0.02}, 4);
    run(g, 9);
    clv_sim_move(node_at(g, 0), 0.1); // for all of the first sounding
    run(g, 6);
    clv_sim_move(node_at(g, 0), 0.024);
    run(g, 400);
    cr_assert_eq(appointments(g), 0);
    clear(g);
}

Test(choosing, jitter_alone_moves_nothing) {
    for (unsigned size = 2; size <= 5; size++) {
        clv_sim *sim = clv_sim_create(&(clv_sim_desc){.seed = size, .delay = 1e-4, .jitter = 0.05});
        for (unsigned i = 0; i < 3 * size; i++) {
            clv_sim_add(sim, &(clv_sim_node_desc){.node.cell_size = size,
                                                  .join = {clv_sim_node_at(sim, 0)}});
        }
        cr_assert(clv_sim_run(sim, 400), "%s", clv_sim_failure(sim));
        cr_assert_eq(clv_sim_total(sim).appointments, 0);
        clv_sim_destroy(sim);
    }
}

// Its own queues lengthen every round trip that it times.
Test(choosing, a_leader_is_not_taken_for_far_while_it_sends_a_task) {
    clv_sim *sim = clv_sim_create(&(clv_sim_desc){.seed = 1, .waived = CLV_SIM_IDLENESS});
    for (unsigned i = 0; i < 8; i++) {
        clv_sim_add(sim, &(clv_sim_node_desc){.node.eager = true,
                                              .join = {clv_sim_node_at(sim, 0)},
                                              .speed = i ? 10 : 0.1,
                                              .bandwidth = i ? 0 : 1e6});
    }
    clv_sim_run(sim, 1);
    clv_sim_task *task = clv_sim_submit(
        clv_sim_node_at(sim, 0),
        &(clv_sim_task_desc){.seconds = 100, .input = CLV_SIM_SLICE, .input_row = 30000});
    cr_assert(clv_sim_run(sim, CHOOSING_SECONDS), "%s", clv_sim_failure(sim));
    cr_assert_not(clv_sim_has_ended(task));
    cr_assert_gt(clv_sim_total(sim).bytes, 0.5 * CHOOSING_SECONDS * 1e6);
    cr_assert_eq(clv_sim_total(sim).appointments, 0);
    clv_sim_destroy(sim);
}

// Every cell wants to at the same moment.
Test(choosing, all_leaders_hand_over_to_mains_power_and_nobody_drops_out) {
    for (unsigned seed = 1; seed <= FEW_SEEDS; seed++) {
        grove *g = plant(seed, FIGURE, 25);
        run(g, 1);
        for (unsigned i = 0; i < 25; i++) {
            clv_sim_supply(node_at(g, i), clv_sim_standing(node_at(g, i)).coordinator);
        }
        for (unsigned step = 0; step < 2 * CHOOSING_SECONDS * 200; step++) {
            clv_sim_run(g->sim, 0.005);
            if (clv_sim_standing(node_at(g, step % 25)).nodes != 25) {
                cr_assert_fail("seed %u: the count dips at %.3f s", seed, clv_sim_now(g->sim));
            }
        }
        for (unsigned i = 0; i < 25; i++) {
            cr_assert_not(clv_sim_standing(node_at(g, i)).coordinator &&
                          clv_sim_is_on_battery(node_at(g, i)));
        }
        cr_assert_str_eq(shape(g), "0:5 1:5 1:5 2:5 2:5");
        cr_assert_eq(clv_sim_total(g->sim).handovers, 5);
        cr_assert_eq(evictions(g), 0);
        clear(g);
    }
}

Test(choosing, a_loose_cable_costs_one_change) {
    grove *g = plant_cell(1, (double[]){0, 0.02, 0.02, 0.02}, 4);
    for (unsigned minute = 0; minute < 8; minute++) {
        clv_sim_supply(node_at(g, 0), minute % 2 == 0);
        run(g, 60);
    }
    cr_assert_eq(clv_sim_total(g->sim).handovers, 1);
    run(g, 60 + CHOOSING_SECONDS);
    cr_assert(leads(node_at(g, 0)), "the closest, once it has stayed plugged in");
    clear(g);
}

Test(choosing, a_member_that_cannot_reach_the_rest_is_passed_over) {
    grove *g = plant(1, FIGURE, 4);
    keep_apart(node_at(g, 2), node_at(g, 3));
    clv_sim_supply(node_at(g, 0), true);
    clv_sim_supply(node_at(g, 1), true);
    run(g, 2 * CHOOSING_SECONDS);
    cr_assert_eq(appointments(g), 0);
    clear(g);
}

Test(choosing, the_tree_outlives_a_handover_that_goes_wrong) {
    static void (*const mishaps[])(clv_sim_node *) = {clv_sim_crash, clv_sim_unplug, clv_sim_leave};
    for (unsigned seed = 0; seed < 8; seed++) {
        grove *g = plant(seed + 1, FIGURE, 13);
        clv_sim_node *leader = leader_at(g, seed % 2);
        clv_sim_supply(leader, true);
        run(g, 20);
        for (unsigned step = 0; step < 40000 && !has_handed_over(leader); step++) {
            clv_sim_run(g->sim, 0.0005);
        }
        cr_assert(has_handed_over(leader));
        clv_sim_node *heir = clv_sim_find(g->sim, clv_sim_standing(leader).leader);
        clv_sim_reset(leader, heir); // which loses the message
        if (seed >= 2) {
            mishaps[seed % 3](seed < 5 ? heir : leader);
        }
        run(g, 3);
        settle(g, 8);
        clear(g);
    }
}
