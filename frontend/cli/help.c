#include "help.h"

#include <string.h>

#define HELP_COLUMN 30

// Returns the next line.
static const char *print_example(FILE *out, const program *self, const char *line) {
    int length = (int)strcspn(line, "\n") + 1;
    fprintf(out, "  %s %.*s", self->invocation, length, line);
    return line + length;
}

void help_overview(FILE *out, const program *self) {
    fprintf(out, "Usage: %s COMMAND [OPTION...] [OPERAND...]\n\n%s\n\nCommands:\n",
            self->invocation, self->summary);
    for (const command *const *each = self->commands; *each; each++) {
        fprintf(out, "  %-12s%s\n", (*each)->name, (*each)->summary);
    }
    fputs("\nExamples:\n", out);
    for (const command *const *each = self->commands; *each; each++) {
        print_example(out, self, (*each)->examples);
    }
    fprintf(out,
            "\n'%s COMMAND --help' lists a command's options, '%s --version' the version.\n"
            "--manual prints the manual page, and --completion a completion script for bash.\n"
            "The exit status is 0, 1 (failed) or 2 (usage).\n",
            self->name, self->name);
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

void help_command(FILE *out, const program *self, const command *chosen) {
    fprintf(out, "Usage: %s %s %s\n\n%s.\n%s", self->invocation, chosen->name, chosen->synopsis,
            chosen->summary, chosen->details);
    if (chosen->options[0]) {
        fputs("\nOptions:\n", out);
    }
    for (const option *const *table = chosen->options; *table; table++) {
        for (const option *row = *table; row->name; row++) {
            print_option(out, row);
        }
    }
    fputs("\nExamples:\n", out);
    for (const char *line = chosen->examples; *line;) {
        line = print_example(out, self, line);
    }
}
