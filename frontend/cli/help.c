#include "help.h"

#include <string.h>

#define HELP_COLUMN 30

void help_overview(FILE *out, const command *const *commands) {
    fputs("Usage: cleave COMMAND [OPTION...] [OPERAND...]\n\n"
          "Runs one piece of work on every core and GPU.\n\nCommands:\n",
          out);
    for (const command *const *each = commands; *each; each++) {
        fprintf(out, "  %-12s%s\n", (*each)->name, (*each)->summary);
    }
    fputs("\nExamples:\n", out);
    for (const command *const *each = commands; *each; each++) {
        const char *examples = (*each)->examples;
        fprintf(out, "%.*s\n", (int)strcspn(examples, "\n"), examples);
    }
    fputs("\n'cleave COMMAND --help' lists a command's options, 'cleave --version' the version.\n"
          "The exit status is 0, 1 (failed) or 2 (usage).\n",
          out);
}

static void print_option(FILE *out, const option *row) {
    int width = fprintf(out, "  %2s%c %s %s", row->alias ? row->alias : "", row->alias ? ',' : ' ',
                        row->name, row->argument ? row->argument : "");
    if (width >= HELP_COLUMN) {
        fputc('\n', out);
        width = 0;
    }
    fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", row->help);
}

void help_command(FILE *out, const command *self) {
    fprintf(out, "Usage: cleave %s %s\n\n%s.\n%s\nOptions:\n", self->name, self->synopsis,
            self->summary, self->details);
    for (const option *const *table = self->options; *table; table++) {
        for (const option *row = *table; row->name; row++) {
            print_option(out, row);
        }
    }
    fprintf(out, "\nExamples:\n%s", self->examples);
}
