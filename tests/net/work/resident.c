// A stencil over resident buffers, on real runtimes, against the plain loop.
#include "fixtures/crew.h"
#include "fixtures/probe.h"

#include <stdlib.h>

enum { ROWS = 96, ROW = 8192, SIZE = ROWS * ROW };

typedef struct grid {
    crew *team;
    test_rig *rig;
    cleave_buffer *buffers[2];
    unsigned steps;
    uint8_t expected[2][SIZE];
} grid;

static void blend_row(uint8_t *out, const uint8_t *above, const uint8_t *own,
                      const uint8_t *below) {
    for (size_t x = 0; x < ROW; x++) {
        out[x] = (uint8_t)(above[x] * 3 + own[(x + 1) % ROW] * 5 + below[x] * 7 + 1);
    }
}

// The origin's kernels are told from a helper's by the memory that they are given.
static const void *origin_rows[2];
static atomic_uint helper_slowdown = 1;

// Slow, so that the helpers get their share of the first step.
static cleave_status blend(const cleave_piece *piece) {
    const bool is_home = piece->args[0] == origin_rows[0] || piece->args[0] == origin_rows[1];
    for (ptrdiff_t y = (ptrdiff_t)piece->begin; y < (ptrdiff_t)piece->end; y++) {
        blend_row(cleave_piece_row(piece, 1, y), cleave_piece_row(piece, 0, y - 1),
                  cleave_piece_row(piece, 0, y), cleave_piece_row(piece, 0, y + 1));
        usleep(*(const unsigned *)piece->args[2] * (is_home ? 1 : helper_slowdown));
    }
    return CLEAVE_OK;
}

static cleave_status invert(const cleave_piece *piece) {
    for (size_t i = piece->begin * ROW; i < piece->end * ROW; i++) {
        ((uint8_t *)piece->args[0])[i] ^= 0xFF;
    }
    return CLEAVE_OK;
}

static const cleave_kernel blending = {.name = "blend", .version = 1, .host = blend};
static const cleave_kernel inverting = {.name = "invert", .version = 1, .host = invert};
static const cleave_kernel *const kernels[] = {&blending, &inverting, NULL};

static cleave_buffer *current(const grid *self) {
    return self->buffers[self->steps % 2];
}

static cleave_status step(grid *self, unsigned microseconds) {
    const uint8_t *from = self->expected[self->steps % 2];
    const cleave_arg rows = cleave_halo(cleave_in_slice(current(self), ROW), 1, CLEAVE_WRAP);
    self->steps++;
    for (size_t y = 0; y < ROWS; y++) {
        blend_row(self->expected[self->steps % 2] + y * ROW, from + (y + ROWS - 1) % ROWS * ROW,
                  from + y * ROW, from + (y + 1) % ROWS * ROW);
    }
    const cleave_task_desc task = {
        &blending, ROWS,
        .args = {rows, cleave_out_slice(current(self), ROW), cleave_value(microseconds)}};
    return cleave_run(self->rig->runtime, &task);
}

static void assert_right(grid *self) {
    void *data = NULL;
    assert_ok(self->rig, cleave_buffer_acquire(current(self), CLEAVE_ALL, CLEAVE_READ, &data));
    cr_assert_arr_eq(data, self->expected[self->steps % 2], SIZE);
    cleave_buffer_release(current(self), CLEAVE_ALL);
}

static void restore(grid *self) {
    void *data = NULL;
    assert_ok(self->rig, cleave_buffer_acquire(current(self), CLEAVE_ALL, CLEAVE_WRITE, &data));
    memcpy(data, self->expected[self->steps % 2], SIZE);
    cleave_buffer_release(current(self), CLEAVE_ALL);
}

// Steps until the helpers compute from `fewest` to `most` of the rows.
static void settle(grid *self, unsigned microseconds, size_t fewest, size_t most) {
    unsigned steps = 0;
    do {
        cr_assert_lt(steps++, 100);
        crew_traffic(self->team); // which waits until the last commits are counted
        self->team->committed = 0;
        assert_ok(self->rig, step(self, microseconds));
        crew_traffic(self->team);
    } while (self->team->committed < fewest || self->team->committed > most);
}

// Returns once the helpers keep a good part of it.
static grid *spread_over(crew_desc desc) {
    grid *self = calloc(1, sizeof *self);
    cr_assert_not_null(self);
    self->team = crew_open(desc);
    self->rig = self->team->origin.rig;
    for (size_t i = 0; i < 2; i++) {
        cleave_buffer_make_resident(self->buffers[i] = make_buffer(self->rig, SIZE));
        void *rows = NULL;
        assert_ok(self->rig,
                  cleave_buffer_acquire(self->buffers[i], CLEAVE_ALL, CLEAVE_READ, &rows));
        origin_rows[i] = rows;
        cleave_buffer_release(self->buffers[i], CLEAVE_ALL);
    }
    uint32_t state = 1;
    for (size_t i = 0; i < SIZE; i++) {
        self->expected[0][i] = (uint8_t)((state = state * 1664525 + 1013904223) >> 24);
    }
    restore(self);
    settle(self, 2000, ROWS / 3, ROWS);
    return self;
}

static grid *spread_grid(unsigned helpers) {
    return spread_over((crew_desc){kernels, .helpers = helpers, .setup = "host1"});
}

static void close_grid(grid *self) {
    crew_close(self->team);
    free(self);
}

Test(resident, only_halos_travel) {
    enum { STEPS = 30 };
    grid *self = spread_grid(2);
    const size_t before = crew_traffic(self->team);
    self->team->committed = 0;
    for (int i = 0; i < STEPS; i++) {
        assert_ok(self->rig, step(self, 0));
    }
    const size_t moved = crew_traffic(self->team) - before;
    cr_assert_gt(self->team->committed, STEPS * ROWS / 4);
    cr_assert_lt(moved, self->team->committed * ROW / 3, "%zu bytes a step", moved / STEPS);
    assert_right(self);
    close_grid(self);
}

Test(resident, work_in_place_and_local_tasks_see_the_kept_bytes) {
    grid *self = spread_grid(2);
    cleave_kernel local = inverting;
    local.version = 0;
    const cleave_kernel *turns[] = {&inverting, &inverting, &local};
    for (size_t turn = 0; turn < COUNT_OF(turns); turn++) {
        const cleave_task_desc task = {turns[turn], ROWS,
                                       .args = {cleave_inout_slice(current(self), ROW)}};
        assert_ok(self->rig, cleave_run(self->rig->runtime, &task));
    }
    for (size_t i = 0; i < SIZE; i++) {
        self->expected[self->steps % 2][i] ^= 0xFF;
    }
    assert_ok(self->rig, step(self, 0));
    assert_right(self);
    close_grid(self);
}

Test(resident, a_lost_keeper_fails_the_task_and_the_app_can_go_back) {
    grid *self = spread_grid(1);
    crew_freeze(self->team->helpers);
    assert_status(self->rig, step(self, 0), CLEAVE_NODE_LOST);
    restore(self);
    assert_ok(self->rig, step(self, 0));
    assert_right(self);
    close_grid(self);
}

Test(resident, what_was_acquired_outlives_its_keeper) {
    grid *self = spread_grid(1);
    assert_right(self);
    crew_freeze(self->team->helpers);
    assert_ok(self->rig, step(self, 0));
    assert_right(self);
    close_grid(self);
}

Test(resident, a_node_that_leaves_brings_its_bytes_home) {
    grid *self = spread_grid(2);
    crew_dismiss(&self->team->origin);
    assert_right(self);
    close_grid(self);
}

Test(resident, keepers_that_leave_hand_their_bytes_over) {
    grid *self = spread_grid(2);
    crew_dismiss(&self->team->helpers[0]);
    assert_ok(self->rig, step(self, 0));
    crew_dismiss(&self->team->helpers[1]);
    assert_right(self);
    close_grid(self);
}

Test(resident, rows_leave_a_keeper_that_slows_down_and_go_to_a_late_joiner, .timeout = 60) {
    grid *self = spread_over((crew_desc){kernels, .helpers = 1, .setup = "host1", .frugal = true});
    helper_slowdown = 16;
    settle(self, 500, 0, ROWS / 5);
    crew_dismiss(self->team->helpers);
    settle(self, 0, 0, 0);
    helper_slowdown = 1;
    crew_rehire(self->team, self->team->helpers, kernels);
    settle(self, 2000, ROWS / 3, ROWS);
    assert_right(self);
    close_grid(self);
}

Test(resident, a_paused_keeper_gives_up_its_rows, .timeout = 60) {
    grid *self = spread_grid(1);
    cleave_runtime_pause(self->team->helpers->rig->runtime);
    assert_ok(self->rig, step(self, 0));
    assert_right(self);
    close_grid(self);
}

// One stops and the other withdraws.
Test(resident, keepers_whose_batteries_run_down_give_up_their_rows, .timeout = 60) {
    static const double charges[] = {25, 5};
    grid *self = spread_grid(COUNT_OF(charges));
    for (size_t i = 0; i < COUNT_OF(charges); i++) {
        const crew_member *keeper = &self->team->helpers[i];
        const cleave_power low = {CLEAVE_SUPPLY_BATTERY, .charge = charges[i]};
        assert_ok(keeper->rig, cleave_node_report_power(keeper->node, &low));
        cleave_node_describe(keeper->node, &(cleave_node_info){0}); // which waits for the report
        crew_traffic(self->team); // which waits until the last commits are counted
        self->team->committed = 0;
        assert_ok(self->rig, step(self, 0));
    }
    cr_assert_eq(self->team->committed, 0);
    assert_right(self);
    close_grid(self);
}

Test(resident, a_node_that_cannot_start_does_not_wait_for_lost_bytes, .timeout = 60) {
    grid *self = spread_grid(1);
    crew_freeze(self->team->helpers);
    crew_dismiss(&self->team->origin);
    const cleave_node_desc desc = {&(cleave_group){{4}}, "127.0.0.1:99999", .name = "second"};
    cleave_node *second = NULL;
    cr_assert_neq(cleave_node_create(self->rig->runtime, &desc, &second), CLEAVE_OK);
    assert_status(self->rig, step(self, 0), CLEAVE_NODE_LOST);
    close_grid(self);
}
