// The user's own compiled kernels.
#ifndef CLI_LIBRARIES_H
#define CLI_LIBRARIES_H

#include "options/values.h"

#include <cleave/kernel.h>

// Lists `first` and then the `cleave_kernels` of each library, which stays loaded for good. Both
// lists end with null. The caller frees the result, which is null after a complaint.
const cleave_kernel **libraries_load(const cleave_kernel *const *first, const text_list *paths);

#endif
