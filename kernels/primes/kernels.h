#ifndef CLV_PRIMES_KERNELS_H
#define CLV_PRIMES_KERNELS_H

#include <cleave/kernel.h>

extern const cleave_kernel clv_factor_kernel, clv_mersenne_kernel;

#endif
