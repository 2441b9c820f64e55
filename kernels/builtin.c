#include "life.cl.h"
#include "mandelbrot_f32.cl.h"
#include "mandelbrot_f64.cl.h"
#include "orbits.cl.h"
#include "primes/kernels.h"
#include "tonemap.cl.h"
#include <cleave/kernels.h>

const cleave_kernel *const *cleave_builtin_kernels(void) {
    static const cleave_kernel *const kernels[] = {
        &clv_tonemap_measure,      &clv_tonemap_map,   &clv_mandelbrot_f64_count,
        &clv_mandelbrot_f32_count, &clv_life_advance,  &clv_orbits_fly,
        &clv_mersenne_kernel,      &clv_factor_kernel, NULL,
    };
    return kernels;
}
