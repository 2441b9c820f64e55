// Each kind of access but reductions, against the plain loop that it must equal.
#include "fixtures/sweep.h"

#include "twins.cl.h"

// Rows with a gap before them and padding between, then the same with indices that share a row.
static const cleave_slice padded[] = {
    {.offset = 5 * WORD, .stride = 4 * WORD, .length = 3 * WORD, .indices_per_row = 1},
    {.offset = 1 * WORD, .stride = 3 * WORD, .length = 2 * WORD, .indices_per_row = 3},
};

static words words_for(trial trial, cleave_slice slice) {
    const size_t rows = (trial.count + slice.indices_per_row - 1) / slice.indices_per_row;
    return trial_words(trial, (slice.offset + rows * slice.stride) / WORD);
}

Sweep(access, each_index_runs_once) {
    words x = trial_words(trial, trial.count);
    const cleave_task_desc task = {
        .kernel = trial.kernels->visit,
        .args = {cleave_inout_slice(x.buffer, WORD)},
    };
    const size_t block = trial_run(trial, task);
    visit_serially(x.expected, trial.count);
    words_done(&x);
    return block;
}

static size_t check_stamp(trial trial, cleave_slice slice) {
    const uint32_t length = slice.length / WORD;
    words rows = words_for(trial, slice);
    const cleave_task_desc task = {
        .kernel = trial.kernels->stamp,
        .args = {cleave_sliced(rows.buffer, CLEAVE_WRITE, slice), cleave_value(length),
                 cleave_value(slice.indices_per_row)},
    };
    const size_t block = trial_run(trial, task);
    uint32_t *row = rows.expected + slice.offset / WORD;
    for (size_t i = 0; i < trial.count; i += slice.indices_per_row, row += slice.stride / WORD) {
        for (uint32_t k = 0; k < length; k++) {
            row[k] = i * 1000 + k;
        }
    }
    words_done(&rows);
    return block;
}

Sweep(access, written_slices_keep_their_padding) {
    check_stamp(trial, padded[0]);
    return check_stamp(trial, padded[1]);
}

static size_t check_gather(trial trial, cleave_slice slice, uint32_t halo, cleave_edge edge) {
    const uint32_t length = slice.length / WORD;
    words rows = words_for(trial, slice);
    words out = trial_words(trial, trial.count);
    const cleave_task_desc task = {
        .kernel = trial.kernels->gather,
        .args = {cleave_halo(cleave_sliced(rows.buffer, CLEAVE_READ, slice), halo, edge),
                 cleave_out_slice(out.buffer, WORD), cleave_value(length), cleave_value(halo)},
    };
    const size_t block = trial_run(trial, task);
    for (size_t i = 0; i < trial.count; i++) {
        out.expected[i] = gather_serially(rows.expected, task.args[0], trial.count, i);
    }
    words_done(&rows);
    words_done(&out);
    return block;
}

Sweep(access, read_slices_and_halos_find_their_rows) {
    const cleave_slice dense = {0, WORD, WORD, 1};
    const bool affordable = !trial.rig->slow || trial.count < 1000;
    for (cleave_edge edge = CLEAVE_CLAMP; edge <= CLEAVE_WRAP && affordable; edge++) {
        check_gather(trial, padded[0], edge == CLEAVE_WRAP, edge);
        check_gather(trial, padded[1], 2, edge);
        if (trial.count < 20) {
            check_gather(trial, dense, 2 * trial.count + 1, edge);
        }
    }
    return check_gather(trial, dense, 1, CLEAVE_WRAP);
}

Sweep(access, any_index_reads_all_of_a_whole_buffer) {
    const uint32_t entries = 101;
    words table = words_make(trial.rig, trial.memory, entries);
    words x = trial_words(trial, trial.count);
    const cleave_task_desc task = {
        .kernel = trial.kernels->look_up,
        .args = {cleave_in(table.buffer), cleave_inout_slice(x.buffer, WORD),
                 cleave_value(entries)},
    };
    const size_t block = trial_run(trial, task);
    for (size_t i = 0; i < trial.count; i++) {
        x.expected[i] = table.expected[x.expected[i] % entries];
    }
    words_done(&table);
    words_done(&x);
    return block;
}

TestOn(PLAIN_SETUPS, access, a_task_that_writes_a_whole_buffer_is_one_piece) {
    enum { COUNT = 1009, TASKS = 4 };
    words x = words_make(rig, WRAPPED, COUNT);
    for (int task = 0; task < TASKS; task++) {
        const twins *kernels = task < TASKS / 2 ? &plain_twins : &portable_twins;
        twins_run(rig,
                  (cleave_task_desc){kernels->mirror, COUNT, .args = {cleave_inout(x.buffer)}});
        for (size_t i = 0; i < COUNT; i++) {
            x.expected[COUNT - 1 - i] += i;
        }
    }
    words_done(&x);
    cr_assert_eq(rig->tally[0].pieces + rig->tally[1].pieces + rig->tally[2].pieces, TASKS);
}

Sweep(access, a_piece_runs_its_steps_in_order) {
    words x = trial_words(trial, trial.count);
    words copy = trial_words(trial, trial.count);
    words pair = words_make(trial.rig, trial.memory, 2);
    const cleave_step then[] = {
        {trial.kernels->gather,
         .args = {cleave_in_slice(x.buffer, WORD), cleave_out_slice(copy.buffer, WORD),
                  cleave_value((int){1}), cleave_value((int){0})}},
        {trial.kernels->visit, .args = {cleave_inout_slice(copy.buffer, WORD)}},
        {trial.kernels->chain,
         .args = {cleave_in_slice(copy.buffer, WORD), cleave_reduce(pair.buffer, &chain_reducer)}},
    };
    const cleave_task_desc task = {
        .kernel = trial.kernels->visit,
        .args = {cleave_inout_slice(x.buffer, WORD)},
        .then = then,
        .then_count = COUNT_OF(then),
    };
    const size_t block = trial_run(trial, task);
    visit_serially(x.expected, trial.count);
    memcpy(copy.expected, x.expected, trial.count * WORD);
    visit_serially(copy.expected, trial.count);
    chain_serially(copy.expected, trial.count, pair.expected);
    words_done(&x);
    words_done(&copy);
    words_done(&pair);
    return block;
}

TestOn(ALL_SETUPS, access, each_team_has_its_own_scratch) {
    const uint32_t length = 37;
    const size_t count = rig->slow ? 251 : 5003;
    words rows = words_make(rig, WRAPPED, count * length);
    const cleave_task_desc task = {
        .kernel = &twins_reverse_rows,
        .count = count,
        .grain = 8,
        .args = {cleave_inout_slice(rows.buffer, length * WORD), cleave_scratch(length * WORD),
                 cleave_value(length)},
    };
    twins_run(rig, task);
    for (uint32_t *row = rows.expected; row < rows.expected + rows.count; row += length) {
        for (uint32_t *left = row, *right = row + length - 1; left < right; left++, right--) {
            const uint32_t word = *left;
            *left = *right;
            *right = word;
        }
    }
    words_done(&rows);
}
