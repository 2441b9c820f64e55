// The OpenMP peer's kernels, which need different floating-point flags and so have a file each.
#ifndef BENCH_OPENMP_H
#define BENCH_OPENMP_H

void openmp_tonemap(void);
void openmp_traffic(void);
void openmp_mandelbrot(void);
void openmp_arithmetic(void);

#endif
