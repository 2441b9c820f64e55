// Mandelbrot counts in double precision, which must be exactly those of the plain loop.
#include "driver/row.h"
#include "rows/ours.h"
#include "rows/tunings.h"
#include <cleave/mandelbrot.h>
#include <stdlib.h>

static void wipe(void *context) {
    const cleave_mandelbrot_desc *desc = context;
    ours_wipe(desc->counts->pixels);
}

static void render(void *context) {
    const cleave_mandelbrot_desc *desc = context;
    must(cleave_mandelbrot(runtime, desc, NULL));
    must(cleave_wait_all(runtime));
    ours_touch(desc->counts->pixels, CLEAVE_READ);
}

static void mandelbrot_job(void) {
    const struct view view = view_from_settings();
    cleave_image counts;
    cleave_mandelbrot_desc desc = {&counts, view.center_x, view.center_y, view.span,
                                   .iterations = view.iterations};
    ours_begin(NULL);
    must(cleave_image_create(runtime, view.width, view.height, CLEAVE_COUNTS, &counts));
    must(cleave_mandelbrot_prepare(runtime, CLEAVE_DOUBLE));
    job_time(&(struct trial){render, wipe, .context = &desc});
    ours_save(counts.pixels, 0);
    ours_end();
}

// The reference. It leaves the real part of the last point in `*a`.
static uint32_t count_plainly(double cr, double ci, uint32_t limit, double *last_a) {
    double a = 0, b = 0;
    uint32_t count = 0;
    for (; count < limit && a * a + b * b < 4; count++) {
        const double next_a = (a * a - b * b) + cr;
        b = (2 * a) * b + ci;
        a = next_a;
    }
    *last_a = a;
    return count;
}

// Returns the rounds of all pixels together.
static uint64_t stage_view(const struct options *options) {
    static uint32_t *counts; // the same for every row, and slow to make
    static uint64_t rounds;
    struct view view = options->view;
    view.width = options->width ? options->width : 2048;
    view.height = options->height ? options->height : 2048;
    const size_t pixels = view.width * view.height;
    if (!counts) {
        counts = job_allocate(pixels * sizeof *counts);
        for (size_t i = 0; i < pixels; i++) {
            counts[i] =
                count_plainly(view_real(&view, i % view.width),
                              view_imaginary(&view, i / view.width), view.iterations, &(double){0});
            rounds += counts[i];
        }
    }
    job_write("expected", 0, counts, pixels * sizeof *counts);
    set_view(&view);
    return rounds;
}

static void prepare(struct stage *stage) {
    stage_view(stage->options);
}

// As many rounds as the view takes, on an orbit that is chaotic but never escapes.
static void prepare_arithmetic(struct stage *stage) {
    const uint64_t groups = stage_view(stage->options) / ARITHMETIC_ROUNDS / ARITHMETIC_GROUP;
    const size_t points = (size_t)groups * ARITHMETIC_GROUP;
    if (points == 0) {
        stage->skipped = "the view takes too few rounds to time";
        return;
    }
    double *ends = job_allocate(points * sizeof *ends);
    count_plainly(job_number("ORBIT_X"), job_number("ORBIT_Y"), ARITHMETIC_ROUNDS, &ends[0]);
    for (size_t i = 1; i < points; i++) {
        ends[i] = ends[0];
    }
    job_write("orbits", 0, ends, points * sizeof *ends);
    set_number("POINTS", (double)points);
    free(ends);
}

static void prepare_for_gpu(struct stage *stage) {
    if (stage->machine->has_gpu) {
        prepare(stage);
    } else {
        stage->skipped = "there is no GPU";
    }
}

const struct row mandelbrot_host = {
    .id = "mandelbrot-host",
    .title = "Mandelbrot counts in doubles",
    .prepare = prepare,
    .job = mandelbrot_job,
    .ours = {.settings = "DEVICES=host"},
    .peers = {{"OpenMP", OPENMP("mandelbrot"), .settings = OPENMP_VECTORS}},
    .goal = 3,
};

// Shortcuts that leave out rounds, such as finding cycles, can take the value above 1.
const struct row mandelbrot_limit = {
    .id = "mandelbrot-limit",
    .title = "Mandelbrot against its arithmetic alone",
    .settings = "ORBIT_X=-1.9 ORBIT_Y=0",
    .prepare = prepare_arithmetic,
    .job = mandelbrot_job,
    .ours = {.settings = "DEVICES=host"},
    .peers = {{"full pipelines", OPENMP("arithmetic"), OPENMP_VECTORS, .expected = "orbits"}},
};

const struct row mandelbrot_opencl = {
    .id = "mandelbrot-opencl",
    .title = "Mandelbrot on OpenCL",
    .prepare = prepare,
    .job = mandelbrot_job,
    .ours = {.settings = "DEVICES=$OPENCL"},
    .peers = {{"plain OpenCL", "bench-opencl mandelbrot", .settings = "GROUP=any|8x8"}},
    .goal = 8,
    .gpu_goal = 1.3,
};

const struct row coexec_gpu = {
    .id = "coexec-gpu",
    .title = "Mandelbrot on the host and a GPU together",
    .prepare = prepare_for_gpu,
    .job = mandelbrot_job,
    .ours = {.settings = "DEVICES=host,$OPENCL"},
    .peers = {{"the host alone", .settings = "DEVICES=host"},
              {"the GPU alone", .settings = "DEVICES=$OPENCL"}},
    .scoring = TEAMWORK,
    .goal = 0.9,
};
