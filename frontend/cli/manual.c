#include "manual.h"

#include <stdio.h>
#include <string.h>

static const char closing[] = ".SH ENVIRONMENT\n"
                              ".TP\n"
                              ".B XDG_CACHE_HOME\n"
                              "Compiled OpenCL programs are kept in its folder\n"
                              ".IR cleave ,\n"
                              "or else in\n"
                              ".IR ~/.cache/cleave .\n"
                              "They are safe to delete.\n"
                              ".TP\n"
                              ".B CLEAVE_SYSFS\n"
                              "Where cores, heat and charge are read, in place of\n"
                              ".IR /sys .\n"
                              ".SH EXIT STATUS\n"
                              "0 when done, 1 when something failed, and 2 when the command line\n"
                              "is wrong. Output files appear whole or not at all.\n";

// Prints `text` up to its line's end, as roff would have it literally. Returns the next line.
static const char *print_line(const char *text) {
    fputs("\\&", stdout);
    for (; *text && *text != '\n'; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                             : *text == '~'  ? "\\(ti"
                             : *text == '^'  ? "\\(ha"
                                             : (char[]){*text, '\0'};
        fputs(escape, stdout);
    }
    putchar('\n');
    return text + (*text == '\n');
}

// Indented lines are tables, and keep their shape.
static void print_details(const char *text) {
    while (*text) {
        const bool indented = *text == ' ';
        fputs(indented ? ".nf\n" : "", stdout);
        text = print_line(text);
        fputs(indented ? ".fi\n" : "", stdout);
    }
}

static void print_options(const option *table) {
    for (const option *row = table; row->name; row++) {
        char heading[128];
        snprintf(heading, sizeof heading, "%s%s%s %s", row->alias ? row->alias : "",
                 row->alias ? ", " : "", row->name, row->argument ? row->argument : "");
        fputs(".TP\n.B\n", stdout);
        print_line(heading);
        print_line(row->help);
    }
}

static const command *first_to_take(const program *self, const option *table) {
    for (const command *const *each = self->commands;; each++) {
        for (const option *const *taken = (*each)->options; *taken; taken++) {
            if (*taken == table) {
                return *each;
            }
        }
    }
}

// Options that several commands share are described under the first.
static void print_shared_options(const program *self, const command *chosen) {
    const command *described = NULL;
    for (const option *const *table = chosen->options; *table; table++) {
        const command *first = first_to_take(self, *table);
        if (first != chosen && first != described) {
            printf(".PP\nAs for\n.BR %s :\n", first->name);
            described = first;
        }
        for (const option *row = *table; first != chosen && row->name; row++) {
            print_line(row->name);
        }
    }
}

static void print_command(const program *self, const command *chosen) {
    printf(".SS %s\n.B %s %s\n", chosen->name, self->invocation, chosen->name);
    for (const char *line = chosen->synopsis; *line;) {
        line = print_line(line + strspn(line, " "));
    }
    printf(".PP\n%s.\n", chosen->summary);
    print_details(chosen->details);
    for (const option *const *table = chosen->options; *table; table++) {
        if (first_to_take(self, *table) == chosen) {
            print_options(*table);
        }
    }
    print_shared_options(self, chosen);
    fputs(".PP\n.RS\n.EX\n", stdout);
    for (const char *line = chosen->examples; *line;) {
        printf("%s ", self->invocation);
        line = print_line(line);
    }
    fputs(".EE\n.RE\n", stdout);
}

void manual_print(const program *self) {
    printf(".TH %s 1 \"\" \"Cleave " CLEAVE_VERSION "\"\n.nr HY 0\n.nh\n.ad l\n", self->name);
    printf(".SH NAME\n%s \\- %s\n", self->name, self->summary);
    printf(".SH SYNOPSIS\n.B %s\nCOMMAND [OPTION...] [OPERAND...]\n", self->invocation);
    fputs(".SH DESCRIPTION\n", stdout);
    print_details("Options may come anywhere, as --name value or --name=value; after -- every\n"
                  "word is an operand. Every command takes --help. Results go to standard output,\n"
                  "and messages to standard error.\n");
    fputs(".SH COMMANDS\n", stdout);
    for (const command *const *each = self->commands; *each; each++) {
        print_command(self, *each);
    }
    fputs(closing, stdout);
}
