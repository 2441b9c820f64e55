// cleave mandelbrot
#include "base/console.h"
#include "harness/workload.h"
#include "options/command.h"
#include "options/values.h"

#include <cleave/buffer.h>
#include <cleave/image.h>
#include <cleave/mandelbrot.h>
#include <stdlib.h>
#include <string.h>

static struct {
    const char *output, *owners, *precision;
    extent size;
    point center;
    double span;
    unsigned iterations;
} settings = {.precision = "double", .size = {2048, 2048}, .span = 4, .iterations = 1000};

static const option options[] = {
    {"--output", "OUT", "A .png, .jpg or .ppm, or a .pgm of the counts", parse_text,
     .target = &settings.output, .alias = "-o"},
    {"--size", "WxH", "Pixels (2048x2048)", parse_extent, .target = &settings.size,
     .max = CLEAVE_MAX_PIXELS},
    {"--center", "X,Y", "The point in the middle (0,0)", parse_point, .target = &settings.center,
     .min = -1e30, .max = 1e30},
    {"--span", "WIDTH", "The width of the view (4)", parse_real, .target = &settings.span,
     .min = 1e-300, .max = 1e30},
    {"--iterations", "N", "The most rounds for a pixel (1000)", parse_count,
     .target = &settings.iterations, .min = 1, .max = CLEAVE_MANDELBROT_MAX_ITERATIONS},
    {"--precision", "double|float", "Float also runs on GPUs without doubles (double)",
     parse_choice, .target = &settings.precision},
    {"--owners", "FILE", "Draw which node and device computed which rows", parse_text,
     .target = &settings.owners},
    {0},
};

static cleave_precision precision(void) {
    return strcmp(settings.precision, "float") == 0 ? CLEAVE_FLOAT : CLEAVE_DOUBLE;
}

static cleave_status prepare(cleave_runtime *runtime, void *user) {
    (void)user;
    return cleave_mandelbrot_prepare(runtime, precision());
}

static cleave_status submit(cleave_runtime *runtime, const void *desc, cleave_task **task) {
    return cleave_mandelbrot(runtime, desc, task);
}

static bool create_image(workload *work, cleave_pixel_format format, cleave_image *image) {
    return engine_check(work->runtime, cleave_image_create(work->runtime, settings.size.width,
                                                           settings.size.height, format, image));
}

static bool write_image(workload *work, const char *path, const cleave_image *image) {
    return engine_check(work->runtime, workload_write(work, path, image));
}

static bool write_output(workload *work, const cleave_mandelbrot_desc *desc) {
    if (cleave_file_type_of(settings.output) == CLEAVE_FILE_PGM) {
        return write_image(work, settings.output, desc->counts);
    }
    cleave_image picture = {0};
    bool written =
        create_image(work, CLEAVE_RGB8, &picture) &&
        engine_check(work->runtime, cleave_mandelbrot_paint(work->runtime, desc, &picture, NULL)) &&
        write_image(work, settings.output, &picture);
    cleave_buffer_destroy(picture.pixels);
    return written;
}

static bool paint_owners(workload *work, const cleave_image *picture) {
    void *pixels = NULL;
    if (!engine_check(work->runtime,
                      cleave_buffer_acquire(picture->pixels, CLEAVE_ALL, CLEAVE_WRITE, &pixels))) {
        return false;
    }
    uint8_t *channel = pixels;
    for (size_t y = 0; y < picture->height; y++) {
        uint32_t color = owner_color(work->tally.owners[y]);
        for (size_t x = 0; x < picture->width; x++) {
            *channel++ = (uint8_t)(color >> 16);
            *channel++ = (uint8_t)(color >> 8);
            *channel++ = (uint8_t)color;
        }
    }
    return engine_check(work->runtime, cleave_buffer_release(picture->pixels, CLEAVE_ALL));
}

static bool write_owners(workload *work) {
    cleave_image picture = {0};
    bool written = create_image(work, CLEAVE_RGB8, &picture) && paint_owners(work, &picture) &&
                   write_image(work, settings.owners, &picture);
    cleave_buffer_destroy(picture.pixels);
    return written;
}

static void tell(json_t *result) {
    json_object_update_new(
        result,
        json_pack("{s:o, s:I, s:I, s:i, s:s}", "output", json_foreign(settings.output), "width",
                  (json_int_t)settings.size.width, "height", (json_int_t)settings.size.height,
                  "iterations", (int)settings.iterations, "precision", settings.precision));
    if (!wants_json) {
        say("%s: %zux%zu", settings.output, settings.size.width, settings.size.height);
    }
}

static bool render(workload *work, json_t *result, void *user) {
    (void)user;
    cleave_image counts = {0};
    cleave_mandelbrot_desc desc = {
        .counts = &counts,
        .center_x = settings.center.x,
        .center_y = settings.center.y,
        .span = settings.span,
        .iterations = settings.iterations,
        .precision = precision(),
        .durable = durable_id(),
    };
    bool succeeded = create_image(work, CLEAVE_COUNTS, &counts) &&
                     engine_check(work->runtime, workload_compute(work, submit, &desc)) &&
                     write_output(work, &desc) && (!settings.owners || write_owners(work));
    cleave_buffer_destroy(counts.pixels);
    if (succeeded) {
        tell(result);
    }
    return succeeded;
}

static bool settings_agree(void) {
    if (!settings.output) {
        complain("mandelbrot needs -o OUT");
        return false;
    }
    cleave_file_type type = cleave_file_type_of(settings.output);
    if (type == CLEAVE_FILE_UNKNOWN) {
        complain("-o: '%s' does not end in .png, .jpg, .ppm or .pgm", settings.output);
        return false;
    }
    if (type == CLEAVE_FILE_PGM && settings.iterations > UINT16_MAX) {
        complain("--iterations: '%u' is more than the %d that a .pgm holds", settings.iterations,
                 UINT16_MAX);
        return false;
    }
    const extent size = settings.size;
    if (!cleave_file_type_holds(type, size.width, size.height) ||
        !cleave_file_type_holds(cleave_file_type_of(settings.owners), size.width, size.height)) {
        complain("--size: %zux%zu is too large for JPEG", size.width, size.height);
        return false;
    }
    return !settings.owners || names_color_picture("--owners", settings.owners);
}

static int run(const char *const *operands, size_t count) {
    (void)operands;
    (void)count;
    if (!settings_agree()) {
        return EXIT_USAGE;
    }
    return workload_run(&(workload_desc){
        .name = "mandelbrot",
        .kernels = (const char *[]){"mandelbrot_f64_count", "mandelbrot_f32_count", NULL},
        .owned_indices = settings.owners ? settings.size.height : 0,
        .computations = 1,
        .outputs = {(const char *[]){settings.output, settings.owners}, settings.owners ? 2 : 1},
        .prepare = prepare,
        .run = render,
    });
}

const command mandelbrot_command = {
    .name = "mandelbrot",
    .synopsis = "-o OUT [OPTION...]",
    .summary = "Draw the Mandelbrot set",
    .details = "In double precision every device gives the same counts.\n",
    .examples = "mandelbrot -o set.png\n"
                "mandelbrot --center -0.743643887,0.131825904 --span 2e-4 -o spiral.png\n"
                "mandelbrot --devices all --owners owners.png -o counts.pgm\n",
    .options = {options, WORKLOAD_OPTIONS},
    .run = run,
};
