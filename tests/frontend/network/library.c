#include <cleave/kernel.h>

CLEAVE_API const cleave_kernel *const cleave_kernels[];

#ifdef EMPTY
const cleave_kernel *const cleave_kernels[] = {NULL};
#else
static cleave_status rest(const cleave_piece *piece) {
    (void)piece;
    return CLEAVE_OK;
}

static const cleave_kernel unversioned = {.name = "rest", .host = rest};
const cleave_kernel *const cleave_kernels[] = {&unversioned, NULL};
#endif
