// --help, written from the tables of commands and options.
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

#include <stdio.h>

// `commands` ends with null.
void help_overview(FILE *out, const command *const *commands);

void help_command(FILE *out, const command *self);

#endif
