// Real runtimes keep to the serial result while bites are cut short, repeated and cancelled, and
// while bytes are spread over the origin's devices and the helpers.
#include "fixtures/crew.h"
#include "fixtures/probe.h"
#include "fixtures/twins.h"
#include "fixtures/words.h"

#include <time.h>

enum { ROWS = 600, ROW = 3, STRIDE = 4, BLOCK = 4 };

static uint32_t next_random(uint32_t *state) {
    return (*state = *state * 1664525 + 1013904223) >> 8;
}

// One row in a few hundred takes long, and a different one each time, so every prediction is off.
static cleave_status scramble(const cleave_piece *piece) {
    static atomic_uint calls;
    for (size_t y = piece->begin; y < piece->end; y++) {
        uint32_t *row = cleave_piece_row(piece, 0, (ptrdiff_t)y);
        for (size_t x = 0; x < ROW; x++) {
            row[x] = row[x] * 3 + (uint32_t)y;
        }
        usleep(++calls % 331 == 0 ? 40000 : 50);
    }
    return CLEAVE_OK;
}

static cleave_status add_up(const cleave_piece *piece) {
    for (size_t y = piece->begin; y < piece->end; y++) {
        uint32_t *row = cleave_piece_row(piece, 0, (ptrdiff_t)y);
        *(uint32_t *)piece->args[1] += ++row[0];
    }
    return CLEAVE_OK;
}

static const cleave_kernel scrambling = {.name = "scramble", .version = 1, .host = scramble};
static const cleave_kernel adding_up = {.name = "add_up", .version = 1, .host = add_up};

static cleave_task *start_round(words *x, words *sum, size_t stride) {
    sum->expected[0] = 0;
    for (size_t y = 0; y < ROWS; y++) {
        uint32_t *row = x->expected + y * stride;
        for (size_t i = 0; i < ROW; i++) {
            row[i] = row[i] * 3 + (uint32_t)y;
        }
        sum->expected[0] += ++row[0];
    }
    const cleave_arg rows =
        cleave_sliced(x->buffer, CLEAVE_READ_WRITE,
                      (cleave_slice){.stride = stride * WORD, .length = ROW * WORD});
    const cleave_step then = {&adding_up,
                              .args = {rows, cleave_reduce(sum->buffer, &cleave_sum_u32)}};
    const cleave_task_desc desc = {&scrambling,    ROWS,          .args = {rows},
                                   .grain = BLOCK, .then = &then, .then_count = 1};
    cleave_task *task = NULL;
    assert_ok(x->rig, cleave_submit(x->rig->runtime, &desc, &task));
    return task;
}

static void run_amid_pauses(size_t stride, bool resident) {
    const cleave_kernel *const kernels[] = {&scrambling, &adding_up, NULL};
    crew *team = crew_open((crew_desc){kernels, .helpers = 3, .frugal = true});
    test_rig *rig = team->origin.rig;
    words x = words_make(rig, WRAPPED, ROWS * stride);
    words sum = words_make(rig, CREATED, 1);
    if (resident) {
        cleave_buffer_make_resident(x.buffer);
    }
    uint32_t state = 1;
    for (int round = 0; round < 12 || team->committed == 0; round++) {
        cr_assert_lt(round, 200, "nothing was ever lent");
        cleave_task *task = start_round(&x, &sum, stride);
        while (cleave_wait_for(task, 0.002) == CLEAVE_TIMEOUT) {
            cleave_runtime *helper = team->helpers[next_random(&state) % 3].rig->runtime;
            cleave_runtime_pause(helper);
            usleep(next_random(&state) % 30000);
            cleave_runtime_resume(helper);
        }
        assert_ok(rig, cleave_wait(task));
        cleave_task_release(task);
        words_check(&sum);
        words_check_part(&x, next_random(&state) % ROWS, ROWS);
    }
    cr_assert_eq(team->declines, 0, "%s", team->reason);
    words_done(&x);
    words_done(&sum);
    crew_close(team);
}

Test(mishaps, padded_rows_in_place_and_their_sum) {
    run_amid_pauses(STRIDE, false);
}

Test(mishaps, resident_rows_in_place_and_their_sum) {
    run_amid_pauses(ROW, true);
}

// Each round leaves a part on the origin's devices, overwrites a part from the app, and goes on.
static void run_beside_opencl(bool resident) {
    enum { COUNT = 1 << 20, PATCH = 5000 };
    const cleave_kernel *const kernels[] = {portable_twins.visit, NULL};
    crew *team = crew_open((crew_desc){kernels, .setup = "pocl", .origin_setup = "pocl"});
    test_rig *rig = team->origin.rig;
    for (size_t i = 0; i < 2; i++) {
        rig_prepare(team->helpers[i].rig, portable_twins.visit);
    }
    words x = words_make(rig, WRAPPED, COUNT);
    if (resident) {
        cleave_buffer_make_resident(x.buffer);
    }
    uint32_t state = 1;
    const time_t deadline = time(NULL) + 30; // on a busy machine, rounds end before anyone asks
    for (int round = 0; round < 12 || team->committed == 0; round++) {
        cr_assert(team->committed > 0 || time(NULL) < deadline, "nothing was ever lent");
        const size_t count = round % 2 ? COUNT : 1 + next_random(&state) % COUNT;
        twins_run(rig, (cleave_task_desc){portable_twins.visit, count,
                                          .args = {cleave_inout_slice(x.buffer, WORD)}});
        visit_serially(x.expected, count);
        const size_t first = next_random(&state) % (COUNT - PATCH);
        const cleave_range bytes = {first * WORD, (first + PATCH) * WORD};
        void *data = NULL;
        assert_ok(rig, cleave_buffer_acquire(x.buffer, bytes, CLEAVE_WRITE, &data));
        memset(data, round, PATCH * WORD);
        memset(x.expected + first, round, PATCH * WORD);
        cleave_buffer_release(x.buffer, bytes);
        words_check_part(&x, next_random(&state) % (COUNT - PATCH), PATCH);
    }
    words_done(&x);
    crew_close(team);
}

Test(mishaps, inputs_on_the_origins_opencl_device) {
    run_beside_opencl(false);
}

Test(mishaps, resident_bytes_beside_an_opencl_device) {
    run_beside_opencl(true);
}
