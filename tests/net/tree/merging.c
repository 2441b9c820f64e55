#include "grove.h"

static unsigned roots(const grove *g) {
    unsigned count = 0;
    for (unsigned i = 0; i < clv_sim_node_count(g->sim); i++) {
        const clv_standing standing = clv_sim_standing(node_at(g, i));
        count += standing.member && !standing.superior;
    }
    return count;
}

// Every other node, or every third, so that the cut runs through each cell.
static unsigned pick_side(const grove *g, clv_sim_node **side) {
    unsigned count = 0;
    for (unsigned i = g->seed % 2; i < 13; i += 2 + g->seed / 2 % 2) {
        side[count++] = node_at(g, i);
    }
    return count;
}

Test(merging, parted_halves_carry_on_and_merge) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, FIGURE, 13);
        clv_sim_node *side[13];
        const unsigned count = pick_side(g, side);
        clv_sim_part(side, count, false);
        run(g, 120);
        cr_assert_eq(roots(g), 2, "seed %u", seed);
        cr_assert_eq(clv_sim_standing(side[0]).nodes, count);
        clv_sim_heal(g->sim);
        settle(g, 10);
        clear(g);
    }
}

Test(merging, a_one_way_partition_parts_both_sides) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, FIGURE, 13);
        clv_sim_node *side[13];
        const unsigned count = pick_side(g, side);
        clv_sim_part(side, count, true);
        run(g, 30);
        cr_assert_eq(roots(g), 2, "seed %u", seed);
        cr_assert_eq(clv_sim_standing(side[0]).nodes, count);
        clv_sim_heal(g->sim);
        settle(g, 10);
        clear(g);
    }
}

Test(merging, the_higher_root_joins_the_lower) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, FIGURE, 7);
        clv_sim_node *other = join_through(g, NULL);
        for (unsigned i = 0; i < 6; i++) {
            join_through(g, other);
        }
        run(g, 2);
        const uint64_t one = clv_sim_standing(node_at(g, 0)).root;
        const uint64_t two = clv_sim_standing(other).root;
        cr_assert_neq(one, two);

        // A joiner that is given a member of each is all that they have in common.
        clv_sim_add(g->sim, &(clv_sim_node_desc){.join = {node_at(g, 6), node_at(g, 13)}});
        settle(g, 5);
        cr_assert_eq(clv_sim_standing(other).root, one < two ? one : two);
        clear(g);
    }
}

Test(merging, lone_founders_discover_each_other) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, (cleave_node_desc){.discover = true, .may_found = true}, 0);
        for (unsigned i = 0; i < 1 + seed; i++) {
            join_through(g, NULL);
        }
        settle(g, 10);
        cr_assert(seed > 1 || strcmp(shape(g), "0:2") == 0);
        clear(g);
    }
}

Test(merging, a_cell_that_is_too_large_for_its_new_tree_sheds_members) {
    unsigned shrunk = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        grove *g = plant(seed, (cleave_node_desc){.cell_size = 3}, 3);
        const uint64_t small = clv_sim_standing(node_at(g, 0)).root;
        g->limits.cell_size = 8;
        clv_sim_node *other = join_through(g, NULL);
        for (unsigned i = 0; i < 7; i++) {
            join_through(g, other);
        }
        run(g, 2);
        clv_sim_add(g->sim, &(clv_sim_node_desc){.join = {node_at(g, 0), other}});
        settle(g, 8);
        if (clv_sim_standing(other).root == small) {
            for (unsigned i = 0; i < 12; i++) {
                cr_assert_leq(clv_sim_standing(node_at(g, i)).members, 3);
            }
            shrunk++;
        }
        clear(g);
    }
    cr_assert_gt(shrunk, 0);
}
