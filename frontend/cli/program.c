#include "program.h"

#include "base/console.h"
#include "base/memory.h"
#include "completion.h"
#include "harness/durable.h"
#include "help.h"
#include "manual.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool wants_help, wants_version, wants_manual, wants_completion;

static const option program_options[] = {
    {"--help", .target = &wants_help, .alias = "-h"},
    {"--version", .target = &wants_version},
    {"--manual", .target = &wants_manual},
    {"--completion", .target = &wants_completion},
    {0},
};

static const command *command_named(const command *const *each, const char *name) {
    while (*each && strcmp((*each)->name, name) != 0) {
        each++;
    }
    return *each;
}

const command *workload_named(const char *name) {
    return command_named((const command *[]){WORKLOAD_COMMANDS, NULL}, name);
}

// Before the command is known, an option may be that of any command.
static bool is_followed_by_value(const program *self, const char *word) {
    for (const command *const *each = self->commands; *each; each++) {
        const option *row = options_find((*each)->options, word);
        if (row) {
            return takes_next_word(row, word);
        }
    }
    return false;
}

// The place of the first operand, or else the end.
static char **first_operand(const program *self, char **words) {
    while (*words && is_option(*words)) {
        words += words[1] && is_followed_by_value(self, *words) ? 2 : 1;
    }
    return words;
}

// Removes the first operand from `words` and returns it, or null if there is none.
static const char *take_name(const program *self, char **words) {
    words = first_operand(self, words);
    const char *name = *words;
    for (; *words; words++) {
        words[0] = words[1];
    }
    return name;
}

bool operands_fit(const char *before, const command *chosen, const char *const *operands,
                  size_t count) {
    if (count < chosen->min_operands) {
        complain("usage: %s %s %s", before, chosen->name, chosen->synopsis);
    } else if (count > chosen->max_operands) {
        complain("unexpected operand '%s'", operands[chosen->max_operands]);
    }
    return count >= chosen->min_operands && count <= chosen->max_operands;
}

static int run(const program *self, const command *chosen, const char *const *operands,
               size_t count) {
    if (!operands_fit(self->name, chosen, operands, count)) {
        return EXIT_USAGE;
    }
    return self->stand_in ? self->stand_in() : chosen->run(operands, count);
}

// After those that are there.
static void add_table(const option **tables, const option *table) {
    while (*tables) {
        tables++;
    }
    *tables = table;
}

// `chosen` is null if no command was named.
static int dispatch(const program *self, const command *chosen, char **words) {
    const option *tables[MAX_OPTION_TABLES + 3] = {program_options};
    if (chosen) {
        memcpy(tables + 1, chosen->options, sizeof chosen->options);
        durable_note_command(chosen, words);
        const char *operand = *first_operand(self, words);
        if (operand && chosen->options_of_operand) {
            add_table(tables, chosen->options_of_operand(operand));
        }
    }
    size_t count = 0;
    if (!options_parse(tables, words, &count)) {
        return EXIT_USAGE;
    }
    if (wants_version) {
        printf("%s " CLEAVE_VERSION "\n", self->name);
        return EXIT_SUCCESS;
    }
    if (wants_manual || wants_completion) {
        (wants_manual ? manual_print : completion_print)(self);
        return EXIT_SUCCESS;
    }
    if (!chosen) {
        help_overview(wants_help ? stdout : stderr, self);
        return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (wants_help) {
        help_command(stdout, self, chosen);
        return EXIT_SUCCESS;
    }
    return run(self, chosen, (const char *const *)words, count);
}

// A closed standard stream would hand its number to the next file or socket. Opened the wrong way
// round, it still fails every use.
static void reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
        }
    }
}

int program_run(const program *self, int argc, char **argv) {
    reserve_standard_streams();
    json_set_alloc_funcs(allocate, free);
    char **words = argv + (argc > 0);
    const char *name = take_name(self, words);
    if (name && strcmp(name, "help") == 0) {
        wants_help = true;
        name = take_name(self, words);
    }
    const command *chosen = name ? command_named(self->commands, name) : NULL;
    if (name && !chosen) {
        complain("unknown command '%s'; '%s --help' lists them", name, self->name);
        return EXIT_USAGE;
    }

    int status = dispatch(self, chosen, words);
    if (status == EXIT_USAGE && chosen) {
        fprintf(stderr, "Try '%s %s --help'.\n", self->name, chosen->name);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write to standard output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
