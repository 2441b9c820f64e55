// The order among tasks where it is easiest to get wrong, and at sizes where a search that is
// quadratic would not end.
#include "fixtures/probe.h"

#include <cleave/ledger.h>
#include <cleave/scheduler.h>

static cleave_status fill_with_ones(const cleave_piece *piece) {
    for (size_t i = piece->begin; i < piece->end; i++) {
        *(int *)cleave_piece_row(piece, 0, (ptrdiff_t)i) = 1;
    }
    return CLEAVE_OK;
}

static cleave_status sum_backwards(const cleave_piece *piece) {
    for (size_t i = piece->begin; i < piece->end; i++) {
        *(int *)piece->args[1] += ((const int *)piece->args[0])[piece->count - 1 - i];
    }
    return CLEAVE_OK;
}

static cleave_status add_neighbours(const cleave_piece *piece) {
    const unsigned *from = piece->args[0];
    for (size_t i = piece->begin; i < piece->end; i++) {
        ((unsigned *)piece->args[1])[i] = from[i] + from[i + 2] + 1;
    }
    return CLEAVE_OK;
}

static const cleave_kernel fill = {.name = "fill", .host = fill_with_ones};

static cleave_status read_int(cleave_buffer *buffer, size_t position, int *value) {
    const cleave_range bytes = {position * sizeof(int), (position + 1) * sizeof(int)};
    void *data = NULL;
    const cleave_status status = cleave_buffer_acquire(buffer, bytes, CLEAVE_READ, &data);
    *value = status ? -1 : *(int *)data;
    return status ? status : cleave_buffer_release(buffer, bytes);
}

Test(graph, an_uncut_task_ends_one_kernel_before_it_reduces_with_the_next) {
    test_rig *rig = rig_open("host2", NULL);
    cleave_buffer *x = make_buffer(rig, sizeof(int[1000]));
    cleave_buffer *sum = make_buffer(rig, sizeof(int));
    const cleave_step second = {&(cleave_kernel){.name = "sum", .host = sum_backwards},
                                .args = {cleave_inout(x), cleave_reduce(sum, &cleave_sum_i32)}};
    const cleave_task_desc task = {
        &fill, 1000, {cleave_out_slice(x, sizeof(int))}, .then = &second, 1};
    assert_ok(rig, cleave_run(rig->runtime, &task));
    int total = 0;
    assert_ok(rig, read_int(sum, 0, &total));
    cr_assert_eq(total, 1000);
    rig_close(rig);
}

Test(graph, a_long_stencil_that_writes_only_the_interior_gives_the_serial_result) {
    enum { SWEEPS = 100000, CELLS = 5 };
    test_rig *rig = rig_open("host2", NULL);
    cleave_buffer *grids[] = {make_buffer(rig, sizeof(int[CELLS])),
                              make_buffer(rig, sizeof(int[CELLS]))};
    unsigned expected[2][CELLS] = {{0}};
    const cleave_kernel kernel = {.name = "add_neighbours", .version = 1, .host = add_neighbours};
    const cleave_slice interior = {.offset = sizeof(int), .length = sizeof(int)};
    cleave_status status = CLEAVE_OK;
    cleave_runtime_pause(rig->runtime);
    for (int sweep = 0; sweep < SWEEPS && !status; sweep++) {
        const int from = sweep % 2;
        const cleave_task_desc task = {
            &kernel, CELLS - 2,
            .args = {cleave_in(grids[from]), cleave_sliced(grids[!from], CLEAVE_WRITE, interior)}};
        status = cleave_submit(rig->runtime, &task, NULL);
        add_neighbours(
            &(cleave_piece){0, CELLS - 2, .args = {expected[from], expected[!from] + 1}});
    }
    cleave_task *ready[2];
    cr_assert(!status && cleave_ledger_tasks(rig->runtime, ready, 2) == 1);
    cleave_runtime_resume(rig->runtime);
    int middle = 0;
    assert_ok(rig, read_int(grids[0], 2, &middle));
    cr_assert_eq((unsigned)middle, expected[0][2]);
    rig_close(rig);
}

Test(graph, interleaved_slices_are_spoiled_and_mended_apart) {
    enum { PAIRS = 500000 };
    test_rig *rig = rig_open("host2", NULL);
    cleave_buffer *pairs = make_buffer(rig, sizeof(int[PAIRS][3]));
    cleave_task_desc halves[2];
    cleave_runtime_pause(rig->runtime);
    for (size_t half = 0; half < 2; half++) {
        const cleave_slice slice = {half * sizeof(int), sizeof(int[3]), sizeof(int), 1};
        halves[half] =
            (cleave_task_desc){&fill, PAIRS, .args = {cleave_sliced(pairs, CLEAVE_WRITE, slice)}};
        assert_ok(rig, cleave_submit(rig->runtime, &halves[half], NULL));
    }
    cleave_cancel_all(rig->runtime);
    cleave_runtime_resume(rig->runtime);
    assert_ok(rig, cleave_run(rig->runtime, &halves[1]));
    int value = 0;
    assert_status(rig, read_int(pairs, 3000, &value), CLEAVE_DEPENDENCY_FAILED);
    cr_assert(!read_int(pairs, 3001, &value) && value == 1);
    cr_assert(!read_int(pairs, 3002, &value) && value == 0);
    rig_close(rig);
}

Test(graph, a_run_that_is_refused_leaves_no_trace) {
    test_rig *rig = rig_open("host2", NULL);
    cleave_buffer *x = make_buffer(rig, sizeof(int));
    const cleave_task_desc task = {&fill, 1, .args = {cleave_inout(x)}};
    void *data = NULL;
    assert_ok(rig, cleave_buffer_acquire(x, CLEAVE_ALL, CLEAVE_READ, &data));
    assert_status(rig, cleave_run(rig->runtime, &task), CLEAVE_DEADLOCK);
    assert_ok(rig, cleave_buffer_release(x, CLEAVE_ALL));
    assert_ok(rig, cleave_run(rig->runtime, &task));
    rig_close(rig);
}

Test(graph, a_salvage_covers_a_task_that_was_cancelled_while_it_waited) {
    test_rig *rig = rig_open("host2", NULL);
    cleave_buffer *x = make_buffer(rig, sizeof(int));
    cleave_buffer *gate = make_buffer(rig, 1);
    void *data = NULL;
    cleave_task *task = NULL;
    assert_ok(rig, cleave_buffer_acquire(gate, CLEAVE_ALL, CLEAVE_WRITE, &data));
    const cleave_task_desc desc = {&fill, 1, .args = {cleave_inout(x), cleave_in(gate)}};
    assert_ok(rig, cleave_submit(rig->runtime, &desc, &task));
    cleave_cancel(task);
    assert_status(rig, cleave_wait(task), CLEAVE_CANCELLED);
    cleave_buffer_salvage(x);
    assert_ok(rig, cleave_buffer_release(gate, CLEAVE_ALL));
    int value = 0;
    assert_ok(rig, read_int(x, 0, &value));
    rig_close(rig);
}

Test(graph, a_task_that_becomes_ready_late_keeps_its_place_by_age) {
    const cleave_runtime_desc desc = {.scheduler = cleave_scheduler_named("fcfs")};
    test_rig *rig = rig_open("host1", &desc);
    cleave_buffer *gate = make_buffer(rig, 1);
    void *data = NULL;
    probe probes[7] = {0};
    assert_ok(rig, cleave_buffer_acquire(gate, CLEAVE_ALL, CLEAVE_WRITE, &data));
    cleave_runtime_pause(rig->runtime);
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        probe_start(rig, &probes[i], 1, i % 4 == 1 ? cleave_in(gate) : NO_BUFFER);
    }
    assert_ok(rig, cleave_buffer_release(gate, CLEAVE_ALL));
    cleave_runtime_resume(rig->runtime);
    assert_ok(rig, cleave_wait_all(rig->runtime));
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        cr_assert_eq(probes[i].turn, i + 1);
    }
    rig_close(rig);
}
