// Passes go to and fro between two resident buffers. The grid's own cells are the snapshot: the
// first pass reads them, and so does the first after a loss.
#include "life.cl.h"
#include "pass.h"
#include "tactics.h"
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum { WIDEST_TILE = 112, MARGINS_PER_TILE = 16, TALLEST_TILE = 4096 }; // in words and rows
enum { SNAPSHOTS_PER_INTERVAL = 32, MOST_LOSSES_IN_A_ROW = 16 };
#define SHORTEST_INTERVAL 2.0 // seconds between snapshots

typedef struct life_run {
    cleave_runtime *runtime;
    const cleave_life_desc *desc;
    clv_life_tactics tactics;
    cleave_life_progress progress;
    cleave_buffer *sides[2], *current;
    double saved_at, interval;
    unsigned losses_in_a_row; // with no snapshot between them
} life_run;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static size_t stride_for(size_t words, size_t tiles, size_t margin) {
    return roundup(howmany(words, tiles) + 2 * margin, (size_t)LIFE_WIDEST_VECTOR);
}

// Of the ways to cut a row into tiles that are narrow enough, the one that wastes least.
static size_t tiles_for(size_t words, size_t margin) {
    const size_t fewest = howmany(words, MAX(WIDEST_TILE, MARGINS_PER_TILE * margin) - 2 * margin);
    size_t best = fewest;
    for (size_t tiles = fewest + 1; tiles <= 2 * fewest; tiles++) {
        if (tiles * stride_for(words, tiles, margin) < best * stride_for(words, best, margin)) {
            best = tiles;
        }
    }
    return best;
}

static life_pass lay_out(const cleave_life_grid *grid, size_t band, size_t steps) {
    const size_t words = cleave_life_row_words(grid);
    const size_t margin = howmany(steps, 32);
    const size_t tiles = tiles_for(words, margin);
    const size_t stride = stride_for(words, tiles, margin);
    const size_t rows = MIN(band, TALLEST_TILE);
    return (life_pass){
        .width = (int32_t)grid->width,
        .steps = (int32_t)steps,
        .born = grid->rule.born,
        .survives = grid->rule.survives,
        .tile_rows = (int32_t)rows,
        .tile_words = (int32_t)howmany(words, tiles),
        .margin_words = (int32_t)margin,
        .stride = (int32_t)stride,
        .plane = (int32_t)((rows + 2 * steps) * stride + LIFE_WIDEST_VECTOR),
    };
}

static cleave_status take_pass(life_run *run) {
    const cleave_life_grid *grid = run->desc->grid;
    const clv_life_shape shape = run->tactics.shape;
    const uint64_t left = run->desc->steps - run->progress.steps;
    const unsigned steps = (unsigned)MIN(shape.halo, left);
    const life_pass pass = lay_out(grid, shape.band, steps);
    const size_t row = clv_life_row_bytes(grid);
    cleave_buffer *next = run->sides[run->current == run->sides[0]];
    const cleave_task_desc rows = {
        .kernel = &clv_life_advance,
        .count = grid->height,
        .args = {cleave_halo(cleave_in_slice(run->current, row), steps, CLEAVE_WRAP),
                 cleave_out_slice(next, row),
                 cleave_scratch((2 * (size_t)pass.plane + LIFE_WIDEST_VECTOR) * sizeof(uint32_t)),
                 cleave_value(pass)},
        .grain = shape.band,
    };
    const double start = seconds_now();
    const cleave_status status = cleave_run(run->runtime, &rows);
    if (status) {
        return status;
    }
    run->current = next;
    run->progress.steps += steps;
    if (steps == shape.halo) {
        const double now = seconds_now();
        run->progress.halo = steps;
        clv_life_tactics_learn(&run->tactics, now - start, now, left - steps);
    }
    return CLEAVE_OK;
}

// All the rows are at home before the first of the last snapshot is overwritten.
static cleave_status take_snapshot(life_run *run) {
    const cleave_life_grid *grid = run->desc->grid;
    const double start = seconds_now();
    void *rows = NULL;
    uint32_t *cells = NULL;
    cleave_status status = cleave_buffer_acquire(run->current, CLEAVE_ALL, CLEAVE_READ, &rows);
    if (status) {
        return status;
    }
    if (!(status = clv_life_acquire(run->runtime, grid, CLEAVE_READ_WRITE, &cells))) {
        memcpy(cells, rows, cleave_buffer_size(run->current));
        cleave_buffer_release(grid->cells, CLEAVE_ALL);
        run->progress.saved = run->progress.steps;
        run->progress.snapshots += run->progress.steps < run->desc->steps;
        run->losses_in_a_row = 0;
        run->saved_at = seconds_now();
        run->interval = MAX(SHORTEST_INTERVAL, SNAPSHOTS_PER_INTERVAL * (run->saved_at - start));
    }
    cleave_buffer_release(run->current, CLEAVE_ALL);
    return status;
}

// Each loss in a row halves the wait, so that nodes which keep going cannot stop all progress.
static bool is_snapshot_due(const life_run *run) {
    const uint64_t unsaved = run->progress.steps - run->progress.saved;
    const uint64_t every = run->desc->snapshot_steps;
    return run->progress.steps == run->desc->steps ||
           (every ? unsaved >= every >> run->losses_in_a_row
                  : seconds_now() >= run->saved_at + run->interval / (1U << run->losses_in_a_row));
}

static cleave_status go_on(life_run *run) {
    cleave_status status = take_pass(run);
    if (!status && is_snapshot_due(run)) {
        status = take_snapshot(run);
    }
    if ((status == CLEAVE_NODE_LOST || status == CLEAVE_DEVICE_LOST) &&
        ++run->losses_in_a_row < MOST_LOSSES_IN_A_ROW) {
        run->current = run->desc->grid->cells;
        run->progress.steps = run->progress.saved;
        run->progress.losses++;
        run->saved_at = seconds_now();
        status = CLEAVE_OK;
    }
    if (!status && run->desc->observe &&
        (status = run->desc->observe(run->desc->user, &run->progress))) {
        cleave_fail(run->runtime, status, "life: %s", cleave_status_text(status));
    }
    return status;
}

static cleave_status take_steps(life_run *run) {
    const cleave_life_grid *grid = run->desc->grid;
    cleave_status status = CLEAVE_OK;
    for (size_t side = 0; side < 2 && !status; side++) {
        status = cleave_buffer_create(run->runtime, clv_life_row_bytes(grid) * grid->height,
                                      &run->sides[side]);
        if (!status) {
            cleave_buffer_make_resident(run->sides[side]);
        }
    }
    run->current = grid->cells;
    run->tactics = clv_life_tactics_start(run->runtime, run->desc);
    run->progress.halo = run->tactics.shape.halo;
    run->saved_at = seconds_now();
    while (!status && run->progress.saved < run->desc->steps) {
        status = go_on(run);
    }
    cleave_buffer_destroy(run->sides[0]);
    cleave_buffer_destroy(run->sides[1]);
    return status;
}

cleave_status cleave_life_run(cleave_runtime *runtime, const cleave_life_desc *desc,
                              cleave_life_progress *progress) {
    life_run run = {.runtime = runtime, .desc = desc, .interval = SHORTEST_INTERVAL};
    cleave_status status = clv_life_check(runtime, desc->grid);
    if (!status && desc->halo > CLEAVE_MAX_HALO) {
        status = cleave_fail(runtime, CLEAVE_INVALID, "halo: %u is more than %u", desc->halo,
                             CLEAVE_MAX_HALO);
    }
    status = status ? status : take_steps(&run);
    if (progress) {
        *progress = run.progress;
    }
    return status;
}

cleave_status cleave_life_prepare(cleave_runtime *runtime) {
    return cleave_prepare(runtime, &clv_life_advance);
}
