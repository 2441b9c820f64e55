// Finds out what a workload needs, by timing samples from all over each of its tasks.
#ifndef CLI_CALIBRATE_H
#define CLI_CALIBRATE_H

#include "needs.h"
#include "options/command.h"

// Runs `chosen` for about so many seconds, and lets it print and write nothing. The runtime's
// `observe` is stopwatch_observe(). Returns an exit status.
int calibrate(cleave_runtime *runtime, const command *chosen, const char *const *operands,
              size_t count, double seconds, needs *found);

#endif
