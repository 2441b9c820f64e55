// The Mandelbrot set, as the number of rounds that each pixel takes to escape.
#ifndef CLEAVE_MANDELBROT_H
#define CLEAVE_MANDELBROT_H

#include <cleave/pixels.h>
#include <cleave/task.h>

#define CLEAVE_MANDELBROT_MAX_ITERATIONS 16000000U

typedef enum cleave_precision {
    CLEAVE_DOUBLE, // identical counts on every device that has doubles
    CLEAVE_FLOAT,  // any device, but counts may differ between them
} cleave_precision;

typedef struct cleave_mandelbrot_desc {
    const cleave_image *counts; // CLEAVE_COUNTS
    double center_x, center_y;
    double span;         // the width of the view; default 4
    uint32_t iterations; // default 1000
    cleave_precision precision;
    cleave_priority priority;
    uint64_t durable; // as in a task
    cleave_finish_fn *finish;
    void *user;
} cleave_mandelbrot_desc;

// Submits one task over the rows, whose kernel is "mandelbrot_f64_count" or "mandelbrot_f32_count".
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_mandelbrot(cleave_runtime *runtime,
                                                          const cleave_mandelbrot_desc *desc,
                                                          cleave_task **task);

// cleave_prepare() for that kernel.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_mandelbrot_prepare(cleave_runtime *runtime,
                                                                  cleave_precision precision);

// Submits a host task that paints `desc->counts` into `picture`, which is CLEAVE_RGB8 or
// CLEAVE_RGBA8 and of the same size. Pixels that never escaped are black. `desc->finish` is called
// for this task too.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_mandelbrot_paint(cleave_runtime *runtime,
                                                                const cleave_mandelbrot_desc *desc,
                                                                const cleave_image *picture,
                                                                cleave_task **task);

// For an app that paints for itself. Both are safe on any thread.

// The last colour is the black of pixels that never escaped.
#define CLEAVE_MANDELBROT_COLORS 321
CLEAVE_API void cleave_mandelbrot_palette(uint8_t rgba[CLEAVE_MANDELBROT_COLORS][4]);

// The places in that palette of `size` counts, which were made with the limit `iterations`.
CLEAVE_API void cleave_mandelbrot_shade(const uint32_t *counts, size_t size, uint32_t iterations,
                                        uint16_t *shades);

#endif
