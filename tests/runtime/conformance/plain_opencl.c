// What only plain kernels have: work sizes, `configure` and local memory.
#include "fixtures/twins.h"
#include "fixtures/words.h"

enum { GROUP = 8 };

static size_t pieces_on_opencl(const test_rig *rig) {
    return rig->tally[1].pieces + rig->tally[2].pieces;
}

// The task's count is left to default to the last size.
static void check_grid(test_rig *rig, cleave_work work, bool cuttable) {
    const size_t width = work.global[0];
    const size_t height = work.dimensions > 1 ? work.global[1] : 1;
    const size_t depth = work.dimensions > 2 ? work.global[2] : 1;
    words grid = words_make(rig, WRAPPED, width * height * depth);
    const size_t row = grid.count / work.global[work.dimensions - 1] * WORD;
    const cleave_kernel locate = {.name = "locate", .opencl = plain_source, .cuttable = cuttable};
    const cleave_task_desc task = {&locate, .args = {cleave_out_slice(grid.buffer, row)},
                                   .work = work};
    rig_prepare(rig, &locate);
    assert_ok(rig, cleave_run(rig->runtime, &task));
    for (size_t i = 0; i < grid.count; i++) {
        grid.expected[i] = i % width + i / width % height * 1000 + i / width / height * 1000000;
    }
    words_done(&grid);
}

static const cleave_work grids[] = {
    {.dimensions = 1, .global = {331}},
    {.dimensions = 2, .global = {6, 131}},
    {.dimensions = 3, .global = {4, 3, 131}},
    {.dimensions = 2, .global = {6, 140}, .local = {2, 7}},
    {.dimensions = 3, .global = {4, 3, 130}, .local = {2, 1, 5}},
};

#define NO_HOST_SETUPS(X, ...) ONE_OPENCL_DEVICE(X, __VA_ARGS__) X(pocl2, __VA_ARGS__)

TestOn(NO_HOST_SETUPS, plain_opencl, runs_uncut_in_one_to_three_dimensions) {
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        check_grid(rig, grids[i], false);
    }
    cr_assert_eq(pieces_on_opencl(rig), COUNT_OF(grids));
}

TestOn(NO_HOST_SETUPS, plain_opencl, is_cut_along_the_last_dimension_if_cuttable) {
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        check_grid(rig, grids[i], true);
    }
}

static cleave_status reverse_groups_on_host(const cleave_piece *piece) {
    uint32_t *x = piece->args[0];
    uint32_t *scratch = piece->args[1];
    uint32_t *shared = piece->args[2];
    for (size_t group = piece->begin; group < piece->end; group += GROUP, scratch += GROUP) {
        for (size_t k = 0; k < GROUP; k++) {
            scratch[k] = x[group + k] + *(uint32_t *)piece->args[3];
            shared[GROUP - 1 - k] = scratch[k];
        }
        memcpy(x + group, shared, GROUP * WORD);
    }
    return CLEAVE_OK;
}

static atomic_size_t configured[3]; // indices, by the kind of device

// The bias shows whether each launch starts from the task's own value.
static cleave_status configure_groups(cleave_launch *launch) {
    configured[launch->device->kind] += launch->end - launch->begin;
    launch->sizes[1] = (launch->end - launch->begin) * WORD;
    launch->sizes[2] = GROUP * WORD;
    launch->work.local[0] = GROUP;
    *(uint32_t *)launch->values[3] += 1;
    return CLEAVE_OK;
}

static const cleave_kernel reverse_groups = {
    .name = "reverse_groups",
    .host = reverse_groups_on_host,
    .opencl = plain_source,
    .configure = configure_groups,
    .cuttable = true,
};

static cleave_task_desc reversal(const words *x, const uint32_t *bias) {
    return (cleave_task_desc){
        .kernel = &reverse_groups,
        .count = x->count,
        .args = {cleave_inout_slice(x->buffer, WORD), cleave_scratch(1), cleave_local(1),
                 cleave_value(*bias)},
        .grain = GROUP,
    };
}

TestOn(PLAIN_SETUPS, plain_opencl, configure_sets_values_and_sizes_for_each_piece) {
    const uint32_t bias = 40;
    words x = words_make(rig, WRAPPED, (size_t)GROUP * 131);
    twins_run(rig, reversal(&x, &bias));
    for (uint32_t *group = x.expected; group < x.expected + x.count; group += GROUP) {
        uint32_t before[GROUP];
        memcpy(before, group, sizeof before);
        for (size_t k = 0; k < GROUP; k++) {
            group[k] = before[GROUP - 1 - k] + bias + 1;
        }
    }
    const cleave_device_kind kind = rig->slow ? CLEAVE_DEVICE_OPENCL_GPU : CLEAVE_DEVICE_OPENCL_CPU;
    cr_assert_eq(configured[CLEAVE_DEVICE_HOST], rig->tally[CLEAVE_HOST].indices);
    cr_assert_eq(configured[kind], x.count - rig->tally[CLEAVE_HOST].indices);
    words_done(&x);
}

static cleave_status refuse(cleave_launch *launch) {
    (void)launch;
    return CLEAVE_BAD_FILE;
}

Test(plain_opencl, a_failed_configure_fails_the_task_before_it_runs) {
    const char *const setups[] = {"host2", "pocl"};
    for (size_t i = 0; i < COUNT_OF(setups); i++) {
        test_rig *rig = rig_open(setups[i], NULL);
        words x = words_make(rig, WRAPPED, 64);
        cleave_kernel refusing = reverse_groups;
        refusing.configure = refuse;
        const uint32_t bias = 1;
        cleave_task_desc task = reversal(&x, &bias);
        task.kernel = &refusing;
        assert_fails(rig, cleave_run(rig->runtime, &task), CLEAVE_BAD_FILE, "configure");
        cleave_buffer_salvage(x.buffer);
        words_done(&x);
        rig_close(rig);
    }
}
