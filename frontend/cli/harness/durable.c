#include "harness/durable.h"

#include "base/console.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "session/engine.h"

#include <cleave/durable.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORGETTING_SECONDS 10
#define HURRIED_SECONDS 3 // after Ctrl-C
enum { MOST_KEEPERS = 8, SUM_SIZE = 17, WEAKNESS_SIZE = 512 };

bool wants_durable;

static struct {
    const command *command;
    char **words; // in their first order
    const char *state;
    docket docket;
    bool is_resumed;
    atomic_size_t unstored; // tasks
    atomic_bool has_stored;
    uint64_t latest_task;
    char weakness[WEAKNESS_SIZE];   // of the first that has one
    uint64_t keepers[MOST_KEEPERS]; // that the docket has from this run
    unsigned keeper_count;
} run;

void durable_note_command(const command *chosen, char *const *words) {
    size_t count = 0;
    while (words[count]) {
        count++;
    }
    run.command = chosen;
    run.words =
        memcpy(reallocate(run.words, count + 1, sizeof *words), words, (count + 1) * sizeof *words);
}

void durable_resume(docket resumed) {
    run.docket = resumed;
    run.is_resumed = wants_durable = true;
}

void durable_miss_tree(void) {
    if (run.is_resumed) {
        complain("task %016" PRIx64 " still waits; start its helpers, or --join another member",
                 run.docket.id);
    }
}

uint64_t durable_id(void) {
    return run.docket.id;
}

// It only serves to warn: the library itself never takes results that are for other inputs.
static bool sum_file(const char *path, char sum[SUM_SIZE]) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    uint64_t hash = 0, words[BUFSIZ];
    for (size_t size;
         memset(words, 0, sizeof words), (size = fread(words, 1, sizeof words, file));) {
        for (size_t i = 0; i * sizeof *words < size; i++) {
            hash = (hash ^ hash >> 32 ^ words[i]) * 0x9E3779B97F4A7C15U + size;
        }
    }
    snprintf(sum, SUM_SIZE, "%016" PRIx64, hash);
    return fclose(file) == 0;
}

// An input that cannot be read is for the workload to report.
static bool note_inputs(path_list inputs) {
    for (size_t i = 0; i < inputs.count; i++) {
        struct stat file;
        char sum[SUM_SIZE];
        if (stat(inputs.paths[i], &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)) {
            complain("--durable: %s is not a file that 'resume' could read again", inputs.paths[i]);
            return false;
        }
        if (sum_file(inputs.paths[i], sum)) {
            docket_add(&run.docket, "input", inputs.paths[i]);
            docket_add(&run.docket, "sum", sum);
        }
    }
    return true;
}

bool durable_inputs_are_unchanged(const docket *resumed) {
    bool are_unchanged = true;
    for (const char *path = NULL; (path = docket_find(resumed, "input", path));) {
        const char *noted = docket_find(resumed, "sum", path);
        char sum[SUM_SIZE];
        const char *fault = !sum_file(path, sum)                ? strerror(errno)
                            : !noted || strcmp(sum, noted) != 0 ? "it has changed"
                                                                : NULL;
        if (fault) {
            complain("%s: %s; put it back as it was when the task began, or start anew", path,
                     fault);
            are_unchanged = false;
        }
    }
    return are_unchanged;
}

static bool write_docket(cleave_runtime *runtime, path_list inputs) {
    uint64_t id = 0;
    if (!engine_check(runtime, cleave_durable_new_id(runtime, &id))) {
        return false;
    }
    char *folder = getcwd(NULL, 0);
    if (!folder) {
        complain("--durable: the current folder has no path: %s", strerror(errno));
        return false;
    }
    run.docket = docket_new(run.state, id);
    docket_add(&run.docket, "command", run.command->name);
    docket_add(&run.docket, "folder", folder);
    for (char **word = run.words; *word; word++) {
        docket_add(&run.docket, "word", *word);
    }
    free(folder);
    return note_inputs(inputs) && docket_save(&run.docket, run.state);
}

static void conclude(cleave_node *node, const char *how, double seconds) {
    docket_append(&run.docket, "end", how);
    if (cleave_durable_forget(node, run.docket.id, seconds) != CLEAVE_OK) {
        complain("the helpers do not answer, and may keep task %016" PRIx64 " for up to %d days",
                 run.docket.id, CLEAVE_DURABLE_DAYS);
    }
}

// For free().
static char *quote_for_shell(const char *word) {
    const bool is_plain = !word[strcspn(word, " \t\n!\"#$&'()*;<>?[\\`{|~")];
    char *quoted = allocate(strlen(word) * strlen("'\\''") + sizeof "''");
    char *end = stpcpy(quoted, is_plain ? "" : "'");
    for (; *word; word++) {
        end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    }
    stpcpy(end, is_plain ? "" : "'");
    return quoted;
}

static void tell_how_to_resume(const char *what) {
    char *state = quote_for_shell(run.state);
    complain("%s collect the result with: cleave resume --state %s %016" PRIx64, what, state,
             run.docket.id);
    free(state);
}

static void on_signal(cleave_node *node, bool is_cancelled) {
    if (is_cancelled) {
        conclude(node, "cancelled", HURRIED_SECONDS);
    } else {
        tell_how_to_resume(run.has_stored ? "the helpers carry on with what they have;"
                                          : "stopped;");
    }
}

bool durable_begin(cleave_runtime *runtime, path_list inputs, size_t tasks) {
    if (!wants_durable) {
        return true;
    }
    run.state = *(const char **)options_find(run.command->options, "--state")->target;
    run.unstored = tasks;
    if (!(run.is_resumed ? docket_save(&run.docket, run.state) : write_docket(runtime, inputs))) {
        return false;
    }
    interrupt_set_farewell(on_signal);
    return true;
}

// `resume` can then find the tree even if the node that this run joined by has gone.
static void note_keeper(const cleave_node_event *event) {
    unsigned at = 0;
    while (at < run.keeper_count && run.keepers[at] != event->node_id) {
        at++;
    }
    if (at == run.keeper_count && at < MOST_KEEPERS && *event->address) {
        run.keepers[run.keeper_count++] = event->node_id;
        docket_append(&run.docket, "keeper", event->address);
    }
}

static void count_task(void) {
    if (atomic_fetch_sub(&run.unstored, 1) != 1 || !run.has_stored) {
        return;
    }
    if (*run.weakness) {
        complain("task %016" PRIx64 " is stored, but %s", run.docket.id, run.weakness);
    } else {
        complain("task %016" PRIx64 " is safe with the helpers, and this machine may sleep or stop",
                 run.docket.id);
    }
    if (!run.is_resumed) {
        tell_how_to_resume("if it stops,");
    }
}

void durable_skip(void) {
    count_task();
}

// The events of one task, one for each keeper, come together.
void durable_observe(const cleave_node_event *event) {
    note_keeper(event);
    const bool is_first = !atomic_exchange(&run.has_stored, true);
    if (!is_first && event->task == run.latest_task) {
        return;
    }
    if (is_first && run.unstored > 1) {
        complain("task %016" PRIx64
                 " has several parts, and needs this machine until the last is stored",
                 run.docket.id);
    }
    run.latest_task = event->task;
    if (event->reason && !*run.weakness) {
        snprintf(run.weakness, sizeof run.weakness, "%s", event->reason);
    }
    count_task();
}

// A pipe or a terminal has nothing to sync.
static bool sync_file(int fd, const char *name) {
    const bool is_synced = fsync(fd) == 0 || errno == EINVAL;
    if (!is_synced) {
        complain("%s: cannot write: %s", name, strerror(errno));
    }
    return is_synced;
}

// Neither has a file that is not to be read.
static bool sync_path(const char *path) {
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_synced = fd < 0 || sync_file(fd, path);
    if (fd >= 0) {
        close(fd);
    }
    return is_synced;
}

// The helpers' copy goes only when the outputs would outlast a power cut.
static bool sync_outputs(path_list outputs) {
    bool are_synced = true;
    for (size_t i = 0; are_synced && i < outputs.count; i++) {
        const char *path = outputs.paths[i];
        const char *slash = strrchr(path, '/');
        char *folder = format_text("%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
        are_synced = sync_path(path) && sync_path(folder);
        free(folder);
    }
    // A failure to print is reported when the program ends.
    return are_synced && fflush(stdout) == 0 && !ferror(stdout) &&
           sync_file(STDOUT_FILENO, "standard output");
}

bool durable_end(cleave_node *node, path_list outputs, bool succeeded) {
    if (!run.docket.id) {
        return succeeded;
    }
    succeeded = succeeded && sync_outputs(outputs);
    interrupt_set_farewell(NULL);
    interrupt_hold();
    if (succeeded) {
        conclude(node, "collected", FORGETTING_SECONDS);
    } else if (run.has_stored || run.is_resumed) {
        tell_how_to_resume("once that is mended,");
    } else {
        unlink(run.docket.path);
    }
    interrupt_release();
    return succeeded;
}
