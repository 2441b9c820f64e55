// Smooth lines and small capitals on a picture of CLEAVE_RGB8. What falls outside is left out.
#ifndef CLV_ORBITS_CANVAS_H
#define CLV_ORBITS_CANVAS_H

#include <stddef.h>
#include <stdint.h>

typedef struct clv_canvas {
    uint8_t *pixels;
    size_t width, height;
} clv_canvas;

typedef struct clv_spot {
    double x, y; // in pixels, from the top left
} clv_spot;

typedef struct clv_pen {
    uint32_t color; // 0xRRGGBB
    double radius;
} clv_pen;

void clv_canvas_clear(const clv_canvas *canvas, uint32_t color);

// Only ever lightens, so joints and crossings need no care. A line of no length is a dot.
void clv_canvas_line(const clv_canvas *canvas, clv_pen pen, clv_spot from, clv_spot to);

// Has the letters of the bodies' names. `at` is the middle of the left end.
void clv_canvas_write(const clv_canvas *canvas, uint32_t color, clv_spot at, const char *name);

#endif
