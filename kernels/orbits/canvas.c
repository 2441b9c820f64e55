#include "canvas.h"

#include <math.h>

static void lighten(uint8_t *pixel, uint32_t color, double cover) {
    for (int c = 0; c < 3; c++) {
        const uint8_t level = (uint8_t)(cover * (color >> (16 - 8 * c) & 0xFF));
        pixel[c] = level > pixel[c] ? level : pixel[c];
    }
}

void clv_canvas_clear(const clv_canvas *canvas, uint32_t color) {
    for (size_t i = 0; i < canvas->width * canvas->height; i++) {
        for (size_t c = 0; c < 3; c++) {
            canvas->pixels[3 * i + c] = (uint8_t)(color >> (16 - 8 * c));
        }
    }
}

static size_t pixel_within(double place, size_t size) {
    return (size_t)fmin(fmax(place, 0), (double)size);
}

void clv_canvas_line(const clv_canvas *canvas, clv_pen pen, clv_spot from, clv_spot to) {
    const double reach = pen.radius + 0.5;
    const size_t left = pixel_within(fmin(from.x, to.x) - reach, canvas->width);
    const size_t right = pixel_within(fmax(from.x, to.x) + reach + 1, canvas->width);
    const size_t top = pixel_within(fmin(from.y, to.y) - reach, canvas->height);
    const size_t bottom = pixel_within(fmax(from.y, to.y) + reach + 1, canvas->height);
    const clv_spot way = {to.x - from.x, to.y - from.y};
    const double per_square = 1 / fmax(way.x * way.x + way.y * way.y, 1e-9);
    for (size_t y = top; y < bottom; y++) {
        for (size_t x = left; x < right; x++) {
            clv_spot off = {(double)x - from.x, (double)y - from.y};
            double along = (off.x * way.x + off.y * way.y) * per_square;
            along = along < 0 ? 0 : along > 1 ? 1 : along;
            off = (clv_spot){off.x - along * way.x, off.y - along * way.y};
            const double squared = off.x * off.x + off.y * off.y;
            if (squared < reach * reach) {
                lighten(canvas->pixels + 3 * (y * canvas->width + x), pen.color,
                        fmin(reach - sqrt(squared), 1));
            }
        }
    }
}

void clv_canvas_write(const clv_canvas *canvas, uint32_t color, clv_spot at, const char *name) {
    // Each letter is one stroke through the keys of a telephone, from 1 at the top left to 9.
    static const char *const strokes[26] = {
        ['A' - 'A'] = "7426964", ['C' - 'A'] = "3179",   ['E' - 'A'] = "3145479",
        ['H' - 'A'] = "174639",  ['I' - 'A'] = "132879", ['J' - 'A'] = "3974",
        ['L' - 'A'] = "179",     ['M' - 'A'] = "71539",  ['N' - 'A'] = "7193",
        ['O' - 'A'] = "13971",   ['P' - 'A'] = "71364",  ['R' - 'A'] = "713649",
        ['S' - 'A'] = "314697",  ['T' - 'A'] = "1328",   ['U' - 'A'] = "1793",
        ['V' - 'A'] = "183",     ['Y' - 'A'] = "15358",
    };
    for (; *name; name++, at.x += 10) {
        clv_spot last = {0};
        const char *stroke = strokes[(*name & ~0x20) - 'A'];
        for (const char *key = stroke; *key; key++) {
            const int column = (*key - '1') % 3, row = (*key - '1') / 3;
            const clv_spot next = {round(at.x) + 3 * column, round(at.y) + 5 * (row - 1)};
            clv_canvas_line(canvas, (clv_pen){color, 0.65}, key == stroke ? next : last, next);
            last = next;
        }
    }
}
