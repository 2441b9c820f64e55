#include "view.h"
#include <cleave/cleave.h>
#include <math.h>
#include <string.h>

enum { STOPS = 5, SHADES = 64, COLOURS = STOPS * SHADES };
_Static_assert(CLEAVE_MANDELBROT_COLORS == COLOURS + 1, "and black");

// Night blue through white and amber, and round again.
void cleave_mandelbrot_palette(uint8_t rgba[CLEAVE_MANDELBROT_COLORS][4]) {
    static const int stops[STOPS][3] = {
        {6, 12, 48}, {24, 96, 176}, {232, 244, 248}, {250, 168, 36}, {96, 24, 40},
    };
    for (int colour = 0; colour < COLOURS; colour++) {
        const int *from = stops[colour / SHADES];
        const int *to = stops[(colour / SHADES + 1) % STOPS];
        for (int c = 0; c < 3; c++) {
            rgba[colour][c] = (uint8_t)(from[c] + (to[c] - from[c]) * (colour % SHADES) / SHADES);
        }
        rgba[colour][3] = 255;
    }
    memcpy(rgba[COLOURS], (uint8_t[]){0, 0, 0, 255}, 4);
}

// Counts spread out with depth, so the palette follows their square root.
static uint16_t shade_of(uint32_t count, uint32_t limit) {
    const uint32_t shade = (uint32_t)(20 * sqrtf((float)count)) % COLOURS;
    return (uint16_t)(count < limit ? shade : COLOURS);
}

void cleave_mandelbrot_shade(const uint32_t *counts, size_t size, uint32_t iterations,
                             uint16_t *shades) {
    for (size_t i = 0; i < size; i++) {
        shades[i] = shade_of(counts[i], iterations);
    }
}

static cleave_status paint(const cleave_piece *piece) {
    const uint32_t *counts = piece->args[0];
    uint8_t *picture = piece->args[1];
    const uint32_t limit = *(const uint32_t *)piece->args[2];
    const bool has_alpha = *(const bool *)piece->args[3];
    uint8_t palette[CLEAVE_MANDELBROT_COLORS][4];
    cleave_mandelbrot_palette(palette);
    for (size_t i = piece->begin; i < piece->end; i++) {
        const uint8_t *colour = palette[shade_of(counts[i], limit)];
        if (has_alpha) {
            memcpy(picture + 4 * i, colour, 4);
        } else {
            memcpy(picture + 3 * i, colour, 3);
        }
    }
    return CLEAVE_OK;
}

cleave_status cleave_mandelbrot_paint(cleave_runtime *runtime, const cleave_mandelbrot_desc *desc,
                                      const cleave_image *picture, cleave_task **task) {
    cleave_status status = clv_mandelbrot_check(runtime, desc);
    if (status || (status = cleave_image_check(runtime, picture, "picture"))) {
        return status;
    }
    const cleave_image *counts = desc->counts;
    const bool has_alpha = picture->format == CLEAVE_RGBA8;
    if ((picture->format != CLEAVE_RGB8 && !has_alpha) || picture->width != counts->width ||
        picture->height != counts->height) {
        return cleave_fail(runtime, CLEAVE_INVALID,
                           "picture: must be CLEAVE_RGB8 or CLEAVE_RGBA8, and %zux%zu",
                           counts->width, counts->height);
    }
    const uint32_t limit = clv_mandelbrot_limit(desc);
    const cleave_task_desc pixels = {
        .kernel = &(cleave_kernel){.name = "paint_counts", .host = paint},
        .count = counts->width * counts->height,
        .args = {cleave_in_slice(counts->pixels, sizeof(uint32_t)),
                 cleave_out_slice(picture->pixels, cleave_pixel_size(picture->format)),
                 cleave_value(limit), cleave_value(has_alpha)},
        .grain = 16384,
        .priority = desc->priority,
        .finish = desc->finish,
        .user = desc->user,
    };
    return cleave_submit(runtime, &pixels, task);
}
