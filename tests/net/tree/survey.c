#include "grove.h"

#include <stdlib.h>

static clv_sim_node *visit(grove *g, clv_sim_node *entry) {
    return clv_sim_add(g->sim, &(clv_sim_node_desc){.node.visitor = true, .join = {entry}});
}

static void assert_true_to_life(const grove *g, const cleave_cell *cell) {
    for (unsigned i = 0; i < cell->member_count; i++) {
        const clv_sim_node *node = clv_sim_find(g->sim, cell->members[i].id);
        const clv_standing standing = clv_sim_standing(node);
        cr_assert_eq(standing.cell, cell->id);
        cr_assert_eq(standing.members, cell->member_count);
        cr_assert_eq(standing.coordinator, i < cell->coordinator_count);
        cr_assert_eq(node, node_at(g, (unsigned)strtoul(cell->members[i].name + 1, NULL, 10)));
    }
}

Test(survey, any_node_lists_the_cells_from_the_root_down) {
    grove *g = plant(1, FIGURE, 13);
    for (unsigned i = 0; i < 2 * 13; i++) {
        cleave_cell *cells;
        cr_assert_eq(survey(g, i < 13 ? node_at(g, i) : visit(g, node_at(g, i - 13)), &cells), 3);
        for (unsigned c = 0; c < 3; c++) {
            cr_assert_eq(cells[c].parent, c ? cells[0].id : 0);
            assert_true_to_life(g, &cells[c]);
        }
        free(cells);
    }
    run(g, 5);
    cr_assert_eq(clv_sim_standing(node_at(g, 0)).nodes, 13);
    cr_assert_not(clv_sim_standing(node_at(g, 13)).member);
    clear(g);
}

Test(survey, it_covers_more_cells_than_it_asks_at_once) {
    grove *g = plant(1, (cleave_node_desc){.cell_size = 2, .children = 50}, 1);
    for (unsigned i = 1; i < 120; i++) {
        join_through(g, node_at(g, 0));
    }
    settle(g, 10);
    cleave_cell *cells;
    const size_t count = survey(g, visit(g, node_at(g, 119)), &cells);
    unsigned members = 0;
    for (size_t i = 0; i < count; i++) {
        members += cells[i].member_count;
    }
    cr_assert_eq(members, 120);
    free(cells);
    clear(g);
}

Test(survey, a_deputy_answers_for_a_silent_leader) {
    grove *g = plant(1, FIGURE, 13);
    clv_sim_unplug(leader_at(g, 1));
    cleave_cell *cells;
    cr_assert_eq(survey(g, visit(g, node_at(g, 1)), &cells), 3);
    free(cells);
    clear(g);
}

Test(survey, it_ends_empty_if_nobody_answers) {
    grove *g = plant(1, FIGURE, 1);
    clv_sim_unplug(node_at(g, 0));
    cleave_cell *cells;
    cr_assert_eq(survey(g, visit(g, node_at(g, 0)), &cells), 0);
    free(cells);
    clear(g);
}
