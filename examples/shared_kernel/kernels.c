#include "kernels.h"

#include "primes.cl.h"

const cleave_kernel *const cleave_kernels[] = {&primes_count, NULL};
