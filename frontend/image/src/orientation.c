#include "orientation.h"

// Copying square tiles keeps a stored column's cache lines in use until they are finished with.
enum { TILE = 32 };

// Upright pixel (x, y) is stored at byte `origin + x * step_x + y * step_y`.
typedef struct layout {
    size_t width, pixel_size;
    ptrdiff_t origin, step_x, step_y;
} layout;

static inline void copy_spaced(uint8_t *to, const uint8_t *from, ptrdiff_t step, size_t count,
                               size_t pixel_size) {
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * pixel_size, from + (ptrdiff_t)i * step, pixel_size);
    }
}

// With its size a constant, a pixel is copied by a move or two and not by a call.
static void copy_pixels(uint8_t *to, const uint8_t *from, ptrdiff_t step, size_t count,
                        size_t pixel_size) {
    if (step == (ptrdiff_t)pixel_size) {
        memcpy(to, from, count * pixel_size);
    } else if (pixel_size == 3) {
        copy_spaced(to, from, step, count, 3);
    } else if (pixel_size == 4) {
        copy_spaced(to, from, step, count, 4);
    } else {
        copy_spaced(to, from, step, count, pixel_size);
    }
}

static cleave_status turn_rows(const cleave_piece *piece) {
    const layout *stored = piece->args[0];
    const uint8_t *origin = (const uint8_t *)piece->args[1] + stored->origin;
    bool by_columns = stored->step_y == (ptrdiff_t)stored->pixel_size ||
                      stored->step_y == -(ptrdiff_t)stored->pixel_size;
    size_t tile_width = by_columns ? TILE : stored->width;
    for (size_t top = piece->begin; top < piece->end; top += TILE) {
        for (size_t x = 0; x < stored->width; x += tile_width) {
            for (size_t y = top; y < clv_least(top + TILE, piece->end); y++) {
                uint8_t *row = cleave_piece_row(piece, 2, (ptrdiff_t)y);
                copy_pixels(row + x * stored->pixel_size,
                            origin + (ptrdiff_t)x * stored->step_x + (ptrdiff_t)y * stored->step_y,
                            stored->step_x, clv_least(tile_width, stored->width - x),
                            stored->pixel_size);
            }
        }
    }
    return CLEAVE_OK;
}

static layout layout_of(const cleave_image *upright, clv_orientation orientation) {
    size_t size = cleave_pixel_size(upright->format);
    layout stored = {
        .width = upright->width,
        .pixel_size = size,
        .step_x = (ptrdiff_t)(orientation.by_columns ? upright->height * size : size),
        .step_y = (ptrdiff_t)(orientation.by_columns ? size : upright->width * size),
    };
    if (orientation.right_to_left) {
        stored.origin += (ptrdiff_t)(upright->width - 1) * stored.step_x;
        stored.step_x = -stored.step_x;
    }
    if (orientation.bottom_to_top) {
        stored.origin += (ptrdiff_t)(upright->height - 1) * stored.step_y;
        stored.step_y = -stored.step_y;
    }
    return stored;
}

cleave_status clv_copy_upright(clv_call *call, const cleave_image *stored,
                               clv_orientation orientation, cleave_image *upright) {
    static const cleave_kernel kernel = {.name = "image_turn", .host = turn_rows};
    size_t width = orientation.by_columns ? stored->height : stored->width;
    size_t height = orientation.by_columns ? stored->width : stored->height;
    cleave_status status =
        cleave_image_create(call->runtime, width, height, stored->format, upright);
    if (status) {
        return clv_check(call, status);
    }
    memcpy(upright->to_rgb, stored->to_rgb, sizeof upright->to_rgb);
    layout where = layout_of(upright, orientation);
    cleave_task_desc task = {.kernel = &kernel,
                             .count = height,
                             .grain = TILE,
                             .args = {cleave_value(where), cleave_in(stored->pixels),
                                      cleave_out_slice(upright->pixels, width * where.pixel_size)}};
    return clv_check(call, cleave_run(call->runtime, &task));
}
