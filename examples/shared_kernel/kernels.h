#ifndef KERNELS_H
#define KERNELS_H

#include <cleave/kernel.h>

// What this app runs for other nodes, under the name that `cleave node --kernels` looks for.
CLEAVE_API const cleave_kernel *const cleave_kernels[];

#endif
