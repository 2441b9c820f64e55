#include "shared.h"
#include "tonemap.cl.h"
#include <cleave/cleave.h>
#include <cleave/tonemap.h>
#include <math.h>

// Enough pixels to pay for a block's set-up, and to fill a GPU's work-group many times.
enum { GRAIN = 4096 };

static void combine_stats(void *into, const void *next, size_t elements) {
    tonemap_stats *a = into;
    for (const tonemap_stats *b = next; elements > 0; elements--, a++, b++) {
        const double sum = (double)a->log2_sum + a->log2_sum_rest + b->log2_sum + b->log2_sum_rest;
        a->log2_sum = (float)sum;
        a->log2_sum_rest = (float)(sum - a->log2_sum);
        a->log2_peak = fmaxf(a->log2_peak, b->log2_peak);
        a->count += b->count;
    }
}

static const tonemap_stats no_stats = {.log2_peak = -1000};
static const cleave_reducer stats_reducer = {sizeof no_stats, &no_stats, combine_stats};

static cleave_status check_range(cleave_runtime *runtime, const char *name, double value,
                                 double least, double most) {
    if (value == 0 || (value >= least && value <= most)) {
        return CLEAVE_OK;
    }
    return cleave_fail(runtime, CLEAVE_INVALID, "%s: %g is not from %g to %g", name, value, least,
                       most);
}

static cleave_status check(cleave_runtime *runtime, const cleave_tonemap_desc *desc) {
    cleave_status status = CLEAVE_OK;
    if ((status = cleave_image_check(runtime, desc->input, "input")) ||
        (status = cleave_image_check(runtime, desc->output, "output")) ||
        (status = check_range(runtime, "key", desc->key, CLEAVE_TONEMAP_MIN_KEY,
                              CLEAVE_TONEMAP_MAX_KEY)) ||
        (status = check_range(runtime, "white", desc->white, CLEAVE_TONEMAP_MIN_WHITE,
                              CLEAVE_TONEMAP_MAX_WHITE)) ||
        (status = check_range(runtime, "gamma", desc->gamma, CLEAVE_TONEMAP_MIN_GAMMA,
                              CLEAVE_TONEMAP_MAX_GAMMA))) {
        return status;
    }
    const cleave_image *input = desc->input;
    const cleave_image *output = desc->output;
    if (input->format == CLEAVE_COUNTS) {
        return cleave_fail(runtime, CLEAVE_INVALID, "input: counts are not colours");
    }
    if (input->format == CLEAVE_RGBA8) {
        return cleave_fail(runtime, CLEAVE_INVALID, "input: CLEAVE_RGBA8 is only an output");
    }
    if ((output->format != CLEAVE_RGB8 && output->format != CLEAVE_RGBA8) ||
        output->width != input->width || output->height != input->height) {
        return cleave_fail(runtime, CLEAVE_INVALID,
                           "output: must be CLEAVE_RGB8 or CLEAVE_RGBA8, and %zux%zu", input->width,
                           input->height);
    }
    for (size_t i = 0; i < 9; i++) {
        if (!isfinite(input->to_rgb[i])) {
            return cleave_fail(runtime, CLEAVE_INVALID, "input: to_rgb[%zu] is not finite", i);
        }
    }
    return CLEAVE_OK;
}

static tonemap_source source_of(const cleave_image *image) {
    static const int32_t formats[] = {
        [CLEAVE_RGBE] = TONEMAP_RGBE,
        [CLEAVE_RGB_FLOAT] = TONEMAP_FLOAT,
        [CLEAVE_RGB8] = TONEMAP_SRGB8,
        [CLEAVE_RGB16] = TONEMAP_SRGB16,
    };
    float largest = 0;
    for (size_t i = 0; i < 9; i++) {
        largest = fmaxf(largest, fabsf(image->to_rgb[i]));
    }
    // The result does not depend on the matrix's scale, and the kernel relies on small numbers.
    tonemap_source source = {.format = formats[image->format], .has_matrix = largest > 0};
    for (size_t i = 0; i < 9 && source.has_matrix; i++) {
        source.matrix[i] = image->to_rgb[i] / largest;
    }
    return source;
}

static tonemap_curve curve_of(const cleave_tonemap_desc *desc) {
    return (tonemap_curve){
        .log2_key = (float)log2(desc->key > 0 ? desc->key : 0.18),
        .log2_white = desc->white > 0 ? (float)log2(desc->white) : 0,
        .white_is_peak = desc->white == 0,
        .inverse_gamma = (float)(1 / (desc->gamma > 0 ? desc->gamma : 2.2)),
    };
}

cleave_status cleave_tonemap(cleave_runtime *runtime, const cleave_tonemap_desc *desc,
                             cleave_task **task) {
    cleave_buffer *stats = NULL;
    cleave_status status = check(runtime, desc);
    if (status || (status = cleave_buffer_create(runtime, sizeof(tonemap_stats), &stats))) {
        return status;
    }
    const tonemap_source source = source_of(desc->input);
    const tonemap_curve curve = curve_of(desc);
    const cleave_arg input =
        cleave_in_slice(desc->input->pixels, cleave_pixel_size(desc->input->format));
    const uint32_t output_size = (uint32_t)cleave_pixel_size(desc->output->format);
    const cleave_task_desc measure = {
        .kernel = &clv_tonemap_measure,
        .count = desc->input->width * desc->input->height,
        .args = {input, cleave_reduce(stats, &stats_reducer), cleave_value(source)},
        .grain = GRAIN,
        .priority = desc->priority,
        // Measuring costs less than storing the pixels would, so it is never durable. It must then
        // come to the same bits again, or the second task's stored results would not be taken.
        .reproducible = desc->durable != 0,
    };
    const cleave_task_desc map = {
        .kernel = &clv_tonemap_map,
        .count = measure.count,
        .args = {input, cleave_out_slice(desc->output->pixels, output_size), cleave_in(stats),
                 cleave_value(source), cleave_value(curve), cleave_value(output_size)},
        .grain = GRAIN,
        .priority = desc->priority,
        .durable = desc->durable,
        .finish = desc->finish,
        .user = desc->user,
    };
    // The handle keeps a failure of the first task, which the second reports, from being orphaned.
    cleave_task *first = NULL;
    status = cleave_submit(runtime, &measure, &first);
    if (!status && (status = cleave_submit(runtime, &map, task))) {
        cleave_cancel(first);
    }
    cleave_task_release(first);
    cleave_buffer_destroy(stats);
    return status;
}

cleave_status cleave_tonemap_prepare(cleave_runtime *runtime) {
    const cleave_status status = cleave_prepare(runtime, &clv_tonemap_measure);
    return status ? status : cleave_prepare(runtime, &clv_tonemap_map);
}
