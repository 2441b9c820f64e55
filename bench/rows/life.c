// Life on a random torus, beside Golly. Reading and writing files is timed for neither.
#include "driver/row.h"
#include "job/child.h"
#include "rows/ours.h"
#include <cleave/life.h>
#include <stdlib.h>

enum { SIDE = 4096, STEPS = 1000 };

static cleave_life_grid load_grid(const char *path) {
    const size_t size = job_size(path);
    char *text = job_load(path, size);
    cleave_life_grid grid;
    must(cleave_life_read(runtime, &(cleave_life_source){text, .size = size}, &grid));
    free(text);
    return grid;
}

static cleave_life_grid shape_from_settings(void) {
    return (cleave_life_grid){NULL, (size_t)job_number("WIDTH"), (size_t)job_number("HEIGHT"),
                              CLEAVE_LIFE_CONWAY};
}

static void sow(void *context) {
    const cleave_life_grid *grid = context;
    ours_read(grid->cells, "soup", 0);
}

static void evolve(void *context) {
    must(cleave_life_run(runtime, &(cleave_life_desc){context, .steps = STEPS}, NULL));
}

static double time_golly(unsigned steps) {
    const double start = job_now();
    struct child golly = child_start(
        "bgolly -a QuickLife -M 2000 -q -q -m %u -o golly.rle soup.rle >/dev/null 2>&1", steps);
    if (!child_finish(&golly)) {
        job_fail("bgolly failed");
    }
    return job_now() - start;
}

// Golly writes the box around the live cells, which in so full a torus is all of it.
static cleave_life_grid run_golly(void) {
    struct child lookup = child_start("sh -c 'command -v bgolly >/dev/null'");
    if (!child_finish(&lookup)) {
        job_skip("bgolly is not installed (Debian: golly)");
    }
    const double file_seconds = time_golly(0);
    job_report(time_golly(STEPS) - file_seconds);
    return load_grid("golly.rle");
}

static void life_job(void) {
    ours_begin(&(cleave_runtime_desc){.threads = 1});
    cleave_life_grid grid = shape_from_settings();
    if (job_is("ENGINE", "golly")) {
        grid = run_golly();
    } else {
        must(cleave_life_create(runtime, &grid));
        job_time(&(struct trial){evolve, sow, .context = &grid});
    }
    ours_save(grid.cells, 0);
    ours_end();
}

// What is expected is Cleave's own result, so Golly's turn passes only if the two agree.
static void prepare(struct stage *stage) {
    const struct options *options = stage->options;
    set_number("WIDTH", options->width ? (double)options->width : SIDE);
    set_number("HEIGHT", options->height ? (double)options->height : SIDE);
    cleave_life_grid grid = shape_from_settings();
    const size_t row = cleave_life_row_words(&grid), words = row * grid.height;
    uint32_t *cells = job_allocate(words * sizeof *cells);
    for (uint32_t i = 0; i < words; i++) {
        const size_t beyond_width = i % row == row - 1 ? 32 * row - grid.width : 0;
        cells[i] = cleave_random(options->seed, i, 0) >> beyond_width;
    }
    job_write("soup", 0, cells, words * sizeof *cells);
    must(cleave_runtime_create(&(cleave_runtime_desc){.devices = "host"}, &runtime));
    char *text = NULL;
    size_t size = 0;
    must(cleave_buffer_wrap(runtime, cells, words * sizeof *cells, &grid.cells));
    must(cleave_life_write(runtime, &grid, &text, &size));
    evolve(&grid);
    ours_end();
    job_write("soup.rle", 0, text, size);
    job_write("expected", 0, cells, words * sizeof *cells);
    free(text);
    free(cells);
}

const struct row life = {
    .id = "life",
    .title = "Life on a half-full torus, 1,000 steps, one thread",
    .settings = "ENGINE=cleave",
    .prepare = prepare,
    .job = life_job,
    .ours = {.settings = "DEVICES=host"},
    .peers = {{"bgolly QuickLife", .settings = "ENGINE=golly", .once = true}},
    .goal = 10,
};
