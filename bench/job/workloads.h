// What the rows and their peers agree on about tone mapping and Mandelbrot.
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "job/job.h"
#include <stdlib.h>
#include <string.h>

#define TONEMAP_KEY 0.18
#define TONEMAP_GAMMA 2.2
#define RED_WEIGHT 0.2126
#define GREEN_WEIGHT 0.7152
#define BLUE_WEIGHT 0.0722

static inline size_t pixels_from_settings(void) {
    return job_count("WIDTH") * job_count("HEIGHT");
}

struct view {
    size_t width, height;
    double center_x, center_y, span;
    uint32_t iterations;
};

static inline struct view view_from_settings(void) {
    const struct view view = {job_count("WIDTH"),     job_count("HEIGHT"),
                              job_number("CENTER_X"), job_number("CENTER_Y"),
                              job_number("SPAN"),     (uint32_t)job_count("ITERATIONS")};
    return view;
}

static inline double view_real(const struct view *view, size_t x) {
    const ptrdiff_t right = (ptrdiff_t)x - (ptrdiff_t)(view->width / 2);
    return view->center_x + (double)right * (view->span / (double)view->width);
}

static inline double view_imaginary(const struct view *view, size_t y) {
    const ptrdiff_t down = (ptrdiff_t)y - (ptrdiff_t)(view->height / 2);
    return view->center_y - (double)down * (view->span / (double)view->width);
}

enum { NET_NODES = 8 }; // that share Mandelbrot

// The CPU limit of a node or an MPI rank, in percent. The setting LIMITS lists them, the origin's
// first, with commas between.
static inline double limit_from_settings(size_t node) {
    const char *text = job_text("LIMITS");
    for (; node > 0 && strchr(text, ','); node--) {
        text = strchr(text, ',') + 1;
    }
    return strtod(text, NULL);
}

static inline size_t nodes_from_settings(void) {
    size_t nodes = 1;
    for (const char *text = job_text("LIMITS"); *text; text++) {
        nodes += *text == ',';
    }
    return nodes;
}

// The memory traffic of tone mapping with next to no arithmetic: one pass sums the pixels, and
// another folds each group of them into three quarters of the space.
enum { TRAFFIC_LINE = 16, TRAFFIC_IN = 4 * TRAFFIC_LINE, TRAFFIC_OUT = 3 * TRAFFIC_LINE }; // words

static inline void traffic_fold(const uint32_t *__restrict in, uint32_t *__restrict out,
                                uint32_t sum) {
    for (size_t line = 0; line < TRAFFIC_OUT; line += TRAFFIC_LINE) {
        for (size_t i = 0; i < TRAFFIC_LINE; i++) {
            out[line + i] = (in[line + i] ^ in[TRAFFIC_OUT + i]) + sum;
        }
    }
}

// The arithmetic of Mandelbrot with no test for escape: POINTS points take so many rounds each.
enum { ARITHMETIC_ROUNDS = 10000, ARITHMETIC_GROUP = 192 }; // POINTS is a multiple of the group

#endif
