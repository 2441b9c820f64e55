// Completion for bash, written from the tables of commands and options.
#ifndef CLI_COMPLETION_H
#define CLI_COMPLETION_H

#include "program.h"

// A script to source, on standard output.
void completion_print(const program *self);

#endif
