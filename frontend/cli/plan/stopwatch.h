// Adds up the pieces of one task, as the runtime reports them. The program has one stopwatch.
#ifndef CLI_STOPWATCH_H
#define CLI_STOPWATCH_H

#include "session/engine.h"

#include <cleave/ledger.h>

// For the runtime's `observe`, with no `user`.
observer stopwatch_observe;

// Forgets the previous task.
void stopwatch_start(cleave_runtime *runtime, const cleave_ledger_info *task);

typedef struct pieces {
    double indices, seconds; // on all devices together
    double error;            // the standard error of their pace, as a share of it
    bool used_opencl;
} pieces;

// Those that have ended since the last call.
pieces stopwatch_lap(void);

// In seconds on one host worker, since the start.
double stopwatch_longest_block(void);

#endif
