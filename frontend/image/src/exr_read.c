// Decodes OpenEXR on all cores, in bands of whole chunks.
#include "exr.h"
#include "primaries.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    LEAST_RGBA_ROWS = 256, // each piece opens the file, and chroma needs 13 more rows on each side
    CREDIBLE_RATIO = 64,   // of a picture's size to its file's
};

static void spread_grey(float *pixels, size_t count) {
    for (float *p = pixels; p < pixels + 3 * count; p += 3) {
        p[1] = p[2] = p[0];
    }
}

// A negative channel is a colour outside the file's primaries, and so counts until it is mixed.
static float finite_part(float channel) {
    return isfinite(channel) ? channel : 0;
}

static void change_primaries(float *pixels, size_t count, const float to_rgb[9]) {
    for (float *p = pixels; p < pixels + 3 * count; p += 3) {
        if (p[0] > FLT_MAX || p[1] > FLT_MAX || p[2] > FLT_MAX) {
            continue; // infinitely bright in any primaries
        }
        cleave_rgba32f stored = {finite_part(p[0]), finite_part(p[1]), finite_part(p[2]), 1};
        for (size_t c = 0; c < 3; c++) {
            p[c] = clv_mix(stored, to_rgb + 3 * c);
        }
    }
}

static cleave_status decode(const clv_exr *exr, cleave_range rows, float *pixels) {
    errno = 0;
    cleave_status status =
        (exr->needs_rgba ? clv_exr_decode_rgba : clv_exr_decode_chunks)(exr, rows, pixels);
    size_t count = (rows.end - rows.begin) * exr->width;
    if (!status && exr->is_grey) {
        spread_grey(pixels, count);
    } else if (!status && exr->has_matrix) {
        change_primaries(pixels, count, exr->to_rgb);
    }
    return status;
}

typedef struct job {
    const clv_exr *exr;
} job;

static cleave_status decode_piece(const cleave_piece *piece) {
    const job *mine = piece->args[0];
    return decode(mine->exr, (cleave_range){piece->begin, piece->end},
                  cleave_piece_row(piece, 1, (ptrdiff_t)piece->begin));
}

static cleave_status explain(clv_call *call, cleave_status status) {
    return status == CLEAVE_BAD_FILE    ? CLV_FAIL(call, status, "damaged in the OpenEXR pixels")
           : status == CLEAVE_NO_MEMORY ? CLV_FAIL(call, status, "out of memory")
                                        : clv_check(call, status);
}

// A header that overstates the width shows in the first chunks, before the picture has memory.
static cleave_status try_first_band(clv_call *call, const clv_exr *exr) {
    float *band = calloc(exr->width * exr->chunk_height, 3 * sizeof *band);
    cleave_status status =
        band ? decode(exr, (cleave_range){0, exr->chunk_height}, band) : CLEAVE_NO_MEMORY;
    free(band);
    return explain(call, status);
}

static cleave_status decode_all(clv_call *call, const clv_exr *exr, cleave_image *image) {
    static const cleave_kernel kernel = {.name = "image_decode_exr", .host = decode_piece};
    cleave_status status =
        cleave_image_create(call->runtime, exr->width, exr->height, CLEAVE_RGB_FLOAT, image);
    if (status) {
        return clv_check(call, status);
    }
    size_t chunks = exr->needs_rgba ? clv_parts(LEAST_RGBA_ROWS, exr->chunk_height) : 1;
    cleave_task_desc task = {
        .kernel = &kernel,
        .count = exr->height,
        .grain = chunks * exr->chunk_height,
        .args = {cleave_value((job){exr}),
                 cleave_inout_slice(image->pixels, exr->width * 3 * sizeof(float))}};
    return explain(call, cleave_run(call->runtime, &task));
}

cleave_status clv_read_exr(clv_call *call, const clv_input *input, clv_stored *stored) {
    clv_exr exr = {.bytes = input->bytes, .copy = -1};
    cleave_status status = clv_exr_load_core(call, &exr.library);
    if (status) {
        return status;
    }
    status = clv_exr_open(call, &exr);
    if (!status && exr.needs_rgba) {
        status = clv_exr_prepare_rgba(call, &exr);
    }
    if (!status &&
        exr.width * exr.height / CREDIBLE_RATIO * 3 * sizeof(float) > clv_left(exr.bytes)) {
        status = try_first_band(call, &exr);
    }
    status = status ? status : clv_call_poll(call);
    status = status ? status : decode_all(call, &exr, &stored->image);
    if (exr.copy >= 0) {
        close(exr.copy);
    }
    exr.library.exr_finish(&exr.context);
    return status;
}
