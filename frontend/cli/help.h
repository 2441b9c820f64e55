// --help, written from the tables of commands and options.
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "program.h"

#include <stdio.h>

void help_overview(FILE *out, const program *self);

void help_command(FILE *out, const program *self, const command *chosen);

#endif
