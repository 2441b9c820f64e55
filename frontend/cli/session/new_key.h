#ifndef CLI_NEW_KEY_H
#define CLI_NEW_KEY_H

#include <cleave/runtime.h>

// Runs a command whose operands are `new FILE`, and returns its exit status. An interrupt waits for
// `create`, so that no key is left half made.
int run_new_key(const char *const *operands,
                cleave_status (*create)(cleave_runtime *runtime, const char *path));

#endif
