// What cleave and cleave-mpi share: finding the command among the words, and running it.
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include "options/command.h"

typedef struct program {
    const char *name;
    const char *invocation; // how its examples start
    const char *summary;
    const command *const *commands; // ends with null
    int (*stand_in)(void);          // optional: runs in place of any command, with its options
} program;

// Returns the exit status.
int program_run(const program *self, int argc, char **argv);

#endif
