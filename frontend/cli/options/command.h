// What a command is. To add one, define it in a file of its own and list it here, and in main.c
// unless it is a workload.
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "options/options.h"

#define MAX_OPTION_TABLES 8

// Beside EXIT_SUCCESS and EXIT_FAILURE.
#define EXIT_USAGE 2

typedef struct command {
    const char *name;
    const char *synopsis; // what follows the name
    const char *summary;  // one line
    const char *details;
    const char *examples;                         // lines of what follows the program's name
    const option *options[MAX_OPTION_TABLES + 1]; // ends with null
    const option *(*options_of_operand)(const char *first); // optional: one more table, or null
    size_t min_operands, max_operands;
    int (*run)(const char *const *operands, size_t count); // returns the exit status
} command;

extern const command devices_command, group_command, node_command, resume_command, status_command,
    store_command;

extern const command key_command, plan_command, serve_command;

extern const command tonemap_command, mandelbrot_command, life_command, orbits_command,
    mersenne_command, factor_command, run_command;
#define WORKLOAD_COMMANDS                                                                          \
    &tonemap_command, &mandelbrot_command, &life_command, &orbits_command, &mersenne_command,      \
        &factor_command, &run_command

// Null if there is no such workload.
const command *workload_named(const char *name);

// Complains and returns false unless `chosen` takes so many operands after the words `before`.
bool operands_fit(const char *before, const command *chosen, const char *const *operands,
                  size_t count);

#endif
