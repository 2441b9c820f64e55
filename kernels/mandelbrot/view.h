// What counting and painting both take from a description.
#ifndef CLV_MANDELBROT_VIEW_H
#define CLV_MANDELBROT_VIEW_H

#include <cleave/mandelbrot.h>

cleave_status clv_mandelbrot_check(cleave_runtime *runtime, const cleave_mandelbrot_desc *desc);

static inline uint32_t clv_mandelbrot_limit(const cleave_mandelbrot_desc *desc) {
    return desc->iterations ? desc->iterations : 1000;
}

#endif
