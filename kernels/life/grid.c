#include "grid.h"

#include <inttypes.h>
#include <string.h>

static cleave_status check_shape(cleave_runtime *runtime, const cleave_life_grid *grid) {
    if (!grid) {
        cleave_fail(runtime, CLEAVE_INVALID, "grid: null");
        return CLEAVE_INVALID;
    }
    if (grid->width < 1 || grid->width > CLEAVE_LIFE_MAX_SIDE || grid->height < 1 ||
        grid->height > CLEAVE_LIFE_MAX_SIDE ||
        (uint64_t)grid->width * grid->height > CLEAVE_LIFE_MAX_CELLS) {
        return cleave_fail(runtime, CLEAVE_INVALID,
                           "a grid cannot be %zux%zu: its sides are from 1 to %u, and it has at "
                           "most %" PRIu64 " cells",
                           grid->width, grid->height, CLEAVE_LIFE_MAX_SIDE, CLEAVE_LIFE_MAX_CELLS);
    }
    if ((grid->rule.born | grid->rule.survives) >> 9) {
        return cleave_fail(runtime, CLEAVE_INVALID, "rule: a cell has only 8 neighbours");
    }
    return CLEAVE_OK;
}

cleave_status clv_life_check(cleave_runtime *runtime, const cleave_life_grid *grid) {
    const cleave_status status = check_shape(runtime, grid);
    if (!status && (!grid->cells ||
                    cleave_buffer_size(grid->cells) < clv_life_row_bytes(grid) * grid->height)) {
        return cleave_fail(runtime, CLEAVE_INVALID, "cells: the buffer does not hold %zux%zu",
                           grid->width, grid->height);
    }
    return status;
}

cleave_status clv_life_acquire(cleave_runtime *runtime, const cleave_life_grid *grid,
                               cleave_mode mode, uint32_t **words) {
    void *data = NULL;
    cleave_status status = clv_life_check(runtime, grid);
    status = status ? status : cleave_buffer_acquire(grid->cells, CLEAVE_ALL, mode, &data);
    *words = data;
    return status;
}

cleave_status cleave_life_create(cleave_runtime *runtime, cleave_life_grid *grid) {
    const cleave_status status = check_shape(runtime, grid);
    return status ? status
                  : cleave_buffer_create(runtime, clv_life_row_bytes(grid) * grid->height,
                                         &grid->cells);
}

// Without a popcount instruction to rely on, this form is the one that compilers vectorise.
static uint32_t bits_in(uint32_t word) {
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    return ((word + (word >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

cleave_status cleave_life_population(cleave_runtime *runtime, const cleave_life_grid *grid,
                                     uint64_t *population) {
    uint32_t *words = NULL;
    const cleave_status status = clv_life_acquire(runtime, grid, CLEAVE_READ, &words);
    if (status) {
        return status;
    }
    const size_t count = cleave_life_row_words(grid) * grid->height;
    uint64_t alive = 0;
    for (size_t i = 0; i < count; i++) {
        alive += bits_in(words[i]);
    }
    *population = alive;
    return cleave_buffer_release(grid->cells, CLEAVE_ALL);
}

static cleave_status paint_cells(const cleave_piece *piece) {
    const size_t width = *(const size_t *)piece->args[2];
    for (ptrdiff_t y = (ptrdiff_t)piece->begin; y < (ptrdiff_t)piece->end; y++) {
        const uint32_t *row = cleave_piece_row(piece, 0, y);
        uint8_t *pixels = cleave_piece_row(piece, 1, y);
        for (size_t x = 0; x < width; x++) {
            memset(pixels + 3 * x, (int)(row[x / 32] >> x % 32 & 1) * 255, 3);
        }
    }
    return CLEAVE_OK;
}

cleave_status cleave_life_paint(cleave_runtime *runtime, const cleave_life_grid *grid,
                                cleave_image *picture) {
    static const cleave_kernel kernel = {.name = "life_paint", .host = paint_cells};
    cleave_status status = clv_life_check(runtime, grid);
    if (status ||
        (status = cleave_image_create(runtime, grid->width, grid->height, CLEAVE_RGB8, picture))) {
        return status;
    }
    const cleave_task_desc rows = {
        .kernel = &kernel,
        .count = grid->height,
        .args = {cleave_in_slice(grid->cells, clv_life_row_bytes(grid)),
                 cleave_out_slice(picture->pixels, 3 * grid->width), cleave_value(grid->width)},
    };
    if ((status = cleave_run(runtime, &rows))) {
        cleave_buffer_destroy(picture->pixels);
        picture->pixels = NULL;
    }
    return status;
}
