// The built-in workloads, as a node lends them.
#ifndef CLEAVE_KERNELS_H
#define CLEAVE_KERNELS_H

#include <cleave/kernel.h>

// Every built-in kernel that can travel, for cleave_node_desc.kernels. The list is in static
// storage and ends with null.
CLEAVE_API const cleave_kernel *const *cleave_builtin_kernels(void);

#endif
