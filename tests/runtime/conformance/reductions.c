#include "fixtures/sweep.h"

#include "twins.cl.h"

#include <math.h>

Sweep(reductions, two_built_in_ones_in_a_task) {
    words x = trial_words(trial, trial.count);
    words sum = words_make(trial.rig, trial.memory, 1);
    words greatest = words_make(trial.rig, trial.memory, 1);
    const cleave_task_desc task = {
        .kernel = trial.kernels->totals,
        .args = {cleave_in_slice(x.buffer, WORD), cleave_reduce(sum.buffer, &cleave_sum_u32),
                 cleave_reduce(greatest.buffer, &cleave_max_u32)},
    };
    const size_t block = trial_run(trial, task);
    *sum.expected = *greatest.expected = 0;
    for (const uint32_t *word = x.expected; word < x.expected + trial.count; word++) {
        *sum.expected += *word;
        *greatest.expected = *word > *greatest.expected ? *word : *greatest.expected;
    }
    words_done(&x);
    words_done(&sum);
    words_done(&greatest);
    return block;
}

Sweep(reductions, a_large_one) {
    const uint32_t bin_count = trial.rig->slow ? 509 : 4099;
    words x = trial_words(trial, trial.count);
    words bins = words_make(trial.rig, trial.memory, bin_count);
    const cleave_task_desc task = {
        .kernel = trial.kernels->histogram,
        .args = {cleave_in_slice(x.buffer, WORD), cleave_reduce(bins.buffer, &cleave_sum_u32),
                 cleave_value(bin_count)},
    };
    const size_t block = trial_run(trial, task);
    memset(bins.expected, 0, bin_count * WORD);
    for (size_t i = 0; i < trial.count; i++) {
        bins.expected[x.expected[i] % bin_count]++;
    }
    words_done(&x);
    words_done(&bins);
    return block;
}

Sweep(reductions, partials_fold_in_index_order) {
    words x = trial_words(trial, trial.count);
    words pair = words_make(trial.rig, trial.memory, 2);
    const cleave_task_desc task = {
        .kernel = trial.kernels->chain,
        .args = {cleave_in_slice(x.buffer, WORD), cleave_reduce(pair.buffer, &chain_reducer)},
    };
    const size_t block = trial_run(trial, task);
    chain_serially(x.expected, trial.count, pair.expected);
    words_done(&x);
    words_done(&pair);
    return block;
}

// Sums noise whose last bits depend on the order, and checks that the sum is close.
static float sum_floats(test_rig *rig, size_t count, bool reproducible) {
    words x = words_make(rig, CREATED, count);
    float sum = NAN;
    cleave_buffer *result = NULL;
    assert_ok(rig, cleave_buffer_wrap(rig->runtime, &sum, sizeof sum, &result));
    const cleave_task_desc task = {
        .kernel = &twins_float_sum,
        .count = count,
        .args = {cleave_in_slice(x.buffer, WORD), cleave_reduce(result, &cleave_sum_f32)},
        .grain = 50,
        .reproducible = reproducible,
    };
    twins_run(rig, task);
    assert_ok(rig, cleave_buffer_destroy(result));
    double serial = 0;
    for (size_t i = 0; i < count; i++) {
        serial += x.expected[i] >> 1;
    }
    cr_assert_float_eq(sum, serial, serial * 1e-5);
    words_done(&x);
    return sum;
}

static float sum_floats_on(const char *setup, const char *devices) {
    test_rig *rig = rig_open(setup, &(cleave_runtime_desc){.devices = devices});
    const float sum = sum_floats(rig, 300007, false);
    rig_close(rig);
    return sum;
}

Test(reductions, a_float_sum_depends_only_on_the_kind_of_device) {
    cr_assert_eq(sum_floats_on("host2", NULL), sum_floats_on("host1", NULL));
    cr_assert_eq(sum_floats_on("host8", NULL), sum_floats_on("host1", NULL));
    cr_assert_eq(sum_floats_on("pocl2", "opencl0,opencl1"), sum_floats_on("pocl2", "opencl1"));
}

Test(reductions, a_team_sums_floats) {
    test_rig *rig = rig_open("oclgrind", NULL);
    cr_assert_eq(sum_floats(rig, 1009, false), sum_floats(rig, 1009, false));
    rig_close(rig);
}

Test(reductions, a_reproducible_task_keeps_to_one_device_unless_it_is_exact) {
    test_rig *rig = rig_open("all", NULL);
    const float first = sum_floats(rig, 10007, true);
    for (int run = 0; run < 4; run++) {
        cr_assert_eq(sum_floats(rig, 10007, true), first);
    }
    cr_assert_eq(__builtin_popcount(rig_devices_used(rig)), 1);

    words x = words_make(rig, WRAPPED, 10007);
    rig_clear_tally(rig);
    twins_run(rig, (cleave_task_desc){plain_twins.visit, x.count, .reproducible = true,
                                      .args = {cleave_inout_slice(x.buffer, WORD)}});
    cr_assert_eq(rig_devices_used(rig), rig->devices);
    visit_serially(x.expected, x.count);
    words_done(&x);
    rig_close(rig);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
// Two columns, folded from the identity: `low` and `high`, then the same the other way round.
#define CHECK_REDUCER(reducer, type, low, high, expected)                                          \
    do {                                                                                           \
        type into[2];                                                                              \
        cr_assert_eq((reducer).size, sizeof(type));                                                \
        into[0] = into[1] = *(const type *)(reducer).identity;                                     \
        (reducer).combine(into, (type[]){low, high}, 2);                                           \
        cr_assert(into[0] == (low) && into[1] == (high), "the identity of " #reducer);             \
        (reducer).combine(into, (type[]){high, low}, 2);                                           \
        cr_assert(into[0] == (expected) && into[1] == (expected), #reducer);                       \
    } while (0)
#define TestReducers(suffix, type, low, high, sum)                                                 \
    Test(reductions, built_in_##suffix) {                                                          \
        CHECK_REDUCER(cleave_min_##suffix, type, low, high, low);                                  \
        CHECK_REDUCER(cleave_max_##suffix, type, low, high, high);                                 \
        CHECK_REDUCER(cleave_sum_##suffix, type, 2, high, sum);                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

TestReducers(i32, int32_t, INT32_MIN, INT32_MAX, INT32_MIN + 1);
TestReducers(u32, uint32_t, 0, UINT32_MAX, 1);
TestReducers(i64, int64_t, INT64_MIN, INT64_MAX, INT64_MIN + 1);
TestReducers(u64, uint64_t, 0, UINT64_MAX, 1);
TestReducers(f32, float, -INFINITY, INFINITY, INFINITY);
TestReducers(f64, double, -INFINITY, INFINITY, INFINITY);
