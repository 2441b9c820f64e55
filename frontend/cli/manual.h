// The manual page, written from the tables of commands and options.
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

#include "program.h"

// As roff, on standard output.
void manual_print(const program *self);

#endif
