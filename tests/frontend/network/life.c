// Life on three nodes, against the grid that one process gives.
#include "results.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>

NetworkSuite(life);

// Replicators fill the grid with a pattern that does not compress, and keep any error for ever.
enum { WIDTH = 8200, HEIGHT = 1200, GRID_BYTES = WIDTH / 8 * HEIGHT, HALO = 4 };
#define GAME "life seeds.cells --rule B1357/S02468 --size 8200x1200 --json"
#define SHARED GAME " " MEMBER " --eager --wait-for 2 --halo 4 -o shared.png"

static void start_nodes(node nodes[2], const char *options) {
    FILE *file = fopen("seeds.cells", "w");
    cr_assert_not_null(file);
    for (uint32_t state = 1, i = 1; i <= HEIGHT * 64; i++) {
        state = state * 1664525 + 1013904223;
        fputs(i % 64 == 0 ? "\n" : state >> 31 ? "O" : ".", file);
    }
    cr_assert_eq(fclose(file), 0);
    nodes[0] = start_node("first", NULL, options);
    nodes[1] = start_node("second", nodes, options);
}

static void assert_same_grid(unsigned steps) {
    run(0, GAME " --devices host --steps %u -o alone.png", steps);
    finish_with(0, start_program("cmp", "alone.png shared.png"));
}

static json_int_t result_of(json_t *report, const char *key) {
    json_int_t value = 0;
    unpack(report, "{s:{s:I}}", "result", key, &value);
    return value;
}

Test(life, between_snapshots_only_halos_travel) {
    enum { PASSES = 100, MOST_EDGES = 8 };
    node nodes[2];
    start_nodes(nodes, "");
    json_t *report = json_of(run(0, SHARED " --join %s --cpu-limit 20 --steps %d --snapshot 9999",
                                 nodes[0].address, PASSES * HALO));
    json_int_t sent = 0, received = 0;
    unpack(report, "{s:I, s:I}", "bytes_sent", &sent, "bytes_received", &received);
    const json_int_t rows = indices_of(report, "first") + indices_of(report, "second");
    cr_assert_gt(rows, PASSES * HEIGHT / 4);
    cr_assert_eq(result_of(report, "snapshots"), 0);
    // Each way, the grid goes once at most, and then a halo at each edge of the origin's bands.
    const json_int_t most = GRID_BYTES + PASSES * MOST_EDGES * HALO * (WIDTH / 8);
    cr_assert(sent < most && received < most, "%lld and %lld bytes", sent, received);
    cr_assert_lt(4 * most, rows * (WIDTH / 8));
    assert_same_grid(PASSES * HALO);
}

// Returns how often the run went back.
static json_int_t losses_after(int signal) {
    enum { STEPS = 240 };
    node nodes[2];
    start_nodes(nodes, "--cpu-limit 10");
    pid_t origin = launch(CLEAVE, SHARED " --join %s --cpu-limit 10 --steps %d --snapshot 90",
                          nodes[0].address, STEPS);
    await_work(nodes[1].process);
    cr_assert(kill(nodes[1].process, signal) == 0);
    json_t *report = json_of(finish_with(0, origin));
    const json_int_t losses = result_of(report, "losses");
    assert_same_grid(STEPS);
    return losses;
}

// It may happen to have no rows that the origin lacks.
Test(life, a_killed_node_does_not_change_the_end) {
    cr_assert_leq(losses_after(SIGKILL), 1);
}

Test(life, a_node_that_leaves_costs_no_step) {
    cr_assert_eq(losses_after(SIGTERM), 0);
}
