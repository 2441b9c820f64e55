// cleave resume
#include "base/console.h"
#include "base/memory.h"
#include "harness/durable.h"
#include "harness/workload.h"
#include "session/tls.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_KEEPERS = 32 };

// Beside the workload's own options and those of its team, these hold again unless given anew.
static const char *const lasting[] = {"--group", "--join", "--discover", NULL};

// These are relative to the folder that `resume` starts in, and not to the task's.
static const char *const paths[] = {"--group", "--state", "--trace", NULL};

// What the options point to from here on.
static struct { char *paths[sizeof paths / sizeof *paths], *join, **words; } held;

static bool enter_folder(const char *folder) {
    char *here = getcwd(NULL, 0);
    for (size_t i = 0; here && paths[i]; i++) {
        const char **path = options_find(resume_command.options, paths[i])->target;
        if (*path && **path != '/' && strcmp(here, folder) != 0) {
            *path = held.paths[i] = format_text("%s/%s", here, *path);
        }
    }
    free(here);
    if (chdir(folder) != 0) {
        complain("cannot enter %s, where the task began: %s", folder, strerror(errno));
        return false;
    }
    return true;
}

static bool holds_again(const command *chosen, const char *word, const option *row) {
    bool is_lasting = false;
    for (const char *const *name = lasting; *name; name++) {
        is_lasting |= strcmp(*name, row->name) == 0;
    }
    return options_find((const option *[]){chosen->options[0], NULL}, word) ||
           (options_find((const option *[]){team_options, NULL}, word) && !team_option_given()) ||
           (is_lasting && !(row->argument && *(const char **)row->target));
}

// Ends with null.
static char **words_of(const docket *task, const command *chosen) {
    char **words = allocate((task->size + 1) * sizeof *words), **end = words;
    bool only_operands = false;
    for (char *word = NULL; (word = docket_find(task, "word", word));) {
        only_operands |= strcmp(word, "--") == 0;
        const option *row =
            !only_operands && is_option(word) ? options_find(chosen->options, word) : NULL;
        char *value = row && takes_next_word(row, word) ? docket_find(task, "word", word) : NULL;
        if (!row || holds_again(chosen, word, row)) {
            *end++ = word;
            end += (*end = value) != NULL;
        }
        word = value ? value : word;
    }
    return words;
}

static void join_keepers_too(const docket *task) {
    const char *keeper = NULL;
    for (int i = 0; i < MOST_KEEPERS && (keeper = docket_find(task, "keeper", keeper)); i++) {
        if (!tls.join || !strstr(tls.join, keeper)) {
            char *longer =
                format_text("%s%s%s", tls.join ? tls.join : "", tls.join ? "," : "", keeper);
            free(held.join);
            tls.join = held.join = longer;
        }
    }
}

static int tell_end(const docket *task, const char *end) {
    const bool is_collected = strcmp(end, "collected") == 0;
    complain("task %016" PRIx64 " %s", task->id,
             is_collected ? "has been collected already, and its output written" : "was cancelled");
    docket_list_waiting(tls.state);
    return is_collected ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int resume(docket *task) {
    const command *chosen = workload_named(docket_find(task, "command", NULL));
    if (!enter_folder(docket_find(task, "folder", NULL)) || !durable_inputs_are_unchanged(task)) {
        return EXIT_FAILURE;
    }
    size_t count = 0;
    if (!chosen || !options_parse(chosen->options, held.words = words_of(task, chosen), &count) ||
        count < chosen->min_operands || count > chosen->max_operands) {
        complain("%s has a command that this version of Cleave cannot run", task->path);
        return EXIT_FAILURE;
    }
    join_keepers_too(task);
    free(task->path);
    task->path = format_text("%s/tasks/%016" PRIx64, tls.state, task->id);
    durable_resume(*task);
    *task = (docket){0};
    return chosen->run((const char *const *)held.words, count);
}

static int run(const char *const *operands, size_t count) {
    if (!tls.state) {
        complain("resume needs --state DIR, as the workload had it");
        return EXIT_USAGE;
    }
    docket task;
    int status = EXIT_FAILURE;
    if (docket_load(&task, tls.state, count ? operands[0] : NULL)) {
        const char *end = docket_find(&task, "end", NULL);
        status = end ? tell_end(&task, end) : resume(&task);
    }
    docket_free(&task);
    return status;
}

const command resume_command = {
    .name = "resume",
    .synopsis = "--state DIR [ID] [OPTION...]",
    .summary = "Collect a --durable task, and write its output",
    .details = "Takes what the helpers have finished, and computes the rest with them. Without an\n"
               "ID it is the last task. The group and the way to it are remembered.\n",
    .examples = "resume --state ~/cleave\n"
                "resume --state ~/cleave 5f0c93d17be2a864 --join desk.local\n",
    .options = {WORKLOAD_OPTIONS},
    .max_operands = 1,
    .run = run,
};
