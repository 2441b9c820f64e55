// cleave store
#include "base/console.h"
#include "base/interrupt.h"
#include "base/paths.h"
#include "commands/local.h"
#include "options/command.h"
#include "options/json.h"
#include "session/engine.h"
#include "session/member.h"
#include "session/tls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum { DATE_SIZE = 32, HOLDERS_SIZE = CLEAVE_MAX_COPIES * (CLEAVE_MAX_NAME + 2) };

static unsigned copies;

static const option options[] = {
    REACH_ROWS,
    {"--copies", "N", "How many nodes are to keep the file, or its deletion (2)", parse_count,
     .target = &copies, .min = 1, .max = CLEAVE_MAX_COPIES},
    {0},
};

static const char *date_of(const cleave_file *file, bool is_local, char text[DATE_SIZE]) {
    const time_t seconds = (time_t)(file->date / 1000000);
    struct tm parts = {0};
    (is_local ? localtime_r : gmtime_r)(&seconds, &parts);
    strftime(text, DATE_SIZE, is_local ? "%Y-%m-%d %H:%M" : "%Y-%m-%dT%H:%M:%SZ", &parts);
    return text;
}

static const char *holders_of(const cleave_file *file, char text[HOLDERS_SIZE]) {
    char *end = text;
    for (unsigned i = 0; i < file->holder_count; i++) {
        end = stpcpy(stpcpy(end, i ? "," : ""), file->holders[i].name);
    }
    return end > text ? text : "-";
}

static json_t *describe(const cleave_file *file) {
    json_t *holders = json_array(), *ids = json_array();
    for (unsigned i = 0; i < file->holder_count; i++) {
        json_array_append_new(holders, json_foreign(file->holders[i].name));
        json_array_append_new(ids, json_id(file->holders[i].id));
    }
    return json_pack("{s:o, s:I, s:s, s:i, s:o, s:o}", "name", json_foreign(file->name), "size",
                     (json_int_t)file->size, "date", date_of(file, false, (char[DATE_SIZE]){0}),
                     "copies", (int)file->copies, "holders", holders, "holder_ids", ids);
}

static cleave_status put(cleave_runtime *runtime, cleave_node *node, const char *const *words) {
    cleave_file file;
    const cleave_status status = local_put(runtime, node, words[0], words[1], copies, &file);
    if (!status && wants_json) {
        json_print(describe(&file));
    } else if (!status) {
        say("%s: %" PRIu64 " byte%s, on %s", file.name, file.size, file.size == 1 ? "" : "s",
            holders_of(&file, (char[HOLDERS_SIZE]){0}));
    }
    return status;
}

static cleave_status get(cleave_runtime *runtime, cleave_node *node, const char *const *words) {
    cleave_file file;
    const cleave_status status = local_get(runtime, node, words[0], words[1], &file);
    if (!status && wants_json) {
        json_print(describe(&file));
    }
    return status;
}

// The name comes last, since it may hold blanks.
static void print_table(const cleave_file *files, size_t count) {
    char holders[HOLDERS_SIZE];
    int size_width = 0, holders_width = 0;
    for (const cleave_file *file = files; file < files + count; file++) {
        size_width = MAX(size_width, snprintf(NULL, 0, "%" PRIu64, file->size));
        holders_width = MAX(holders_width, (int)strlen(holders_of(file, holders)));
    }
    for (const cleave_file *file = files; file < files + count; file++) {
        say("%*" PRIu64 "  %s  %u/%u  %-*s  %s", size_width, file->size,
            date_of(file, true, (char[DATE_SIZE]){0}), file->holder_count, file->copies,
            holders_width, holders_of(file, holders), file->name);
    }
}

static cleave_status list(cleave_runtime *runtime, cleave_node *node, const char *const *words) {
    (void)runtime;
    cleave_file *files = NULL;
    size_t count = 0;
    interrupt_set_node(NULL); // a signal is not to wait for the answer, and so has no goodbye
    const cleave_status status = cleave_store_list(node, words[0], &files, &count);
    if (!status && wants_json) {
        json_t *described = json_array();
        for (size_t i = 0; i < count; i++) {
            json_array_append_new(described, describe(&files[i]));
        }
        json_print(json_pack("{s:o}", "files", described));
    } else if (!status) {
        print_table(files, count);
    }
    free(files);
    return status;
}

static cleave_status erase(cleave_runtime *runtime, cleave_node *node, const char *const *words) {
    (void)runtime;
    interrupt_set_node(NULL);
    const cleave_status status = cleave_store_delete(node, words[0], copies);
    if (!status && wants_json) {
        json_print(json_pack("{s:o, s:b}", "name", json_foreign(words[0]), "deleted", true));
    }
    return status;
}

typedef struct action {
    const char *name, *synopsis;
    size_t fewest, most; // operands
    bool writes;         // to the store
    cleave_status (*run)(cleave_runtime *runtime, cleave_node *node, const char *const *words);
} action;

static const action actions[] = {
    {"put", "LOCAL NAME", 2, 2, true, put},
    {"get", "NAME LOCAL", 2, 2, false, get},
    {"ls", "[PREFIX]", 0, 1, false, list},
    {"rm", "NAME", 1, 1, true, erase},
    {0},
};

static void advise(const action *chosen, cleave_status status) {
    if (status == CLEAVE_NO_SPACE && chosen->run == erase) {
        complain("a deletion is kept by as many nodes as its file; start those that are away, or "
                 "settle for fewer with --copies N");
    } else if (status == CLEAVE_NO_SPACE) {
        complain("files are kept by each 'cleave node --state DIR', within its --quota and its "
                 "disk, and beside the version that they replace; add a node or make room%s",
                 copies == 1 ? "" : ", or settle for one node with --copies 1");
    } else if (status == CLEAVE_NOT_FOUND) {
        complain("'cleave store ls' lists the files of the nodes that are in the tree now");
    }
}

static int visit(cleave_runtime *runtime, const action *chosen, const char *const *words) {
    cleave_node *node = NULL;
    int exit_status =
        tls_start(runtime, (cleave_node_desc){.visitor = true, .log = member_desc().log}, &node);
    if (exit_status == EXIT_SUCCESS) {
        const cleave_status status = chosen->run(runtime, node, words);
        exit_status = member_check(runtime, status);
        advise(chosen, status);
        tls_stop(node);
    }
    return exit_status;
}

static bool is_well_formed(const action *chosen, const char *const *operands, size_t count) {
    if (!chosen->name) {
        complain("unknown action '%s'; there are put, get, ls and rm", operands[0]);
    } else if (count - 1 < chosen->fewest || count - 1 > chosen->most) {
        complain("usage: cleave store %s %s", chosen->name, chosen->synopsis);
    } else if (copies && !chosen->writes) {
        complain("--copies is for put and rm");
    } else if (chosen->run == get && wants_json && is_standard_stream(operands[2])) {
        complain("--json and the file cannot both go to standard output");
    } else if (!tls.group || (!tls.join && !tls.discover)) {
        complain("store needs --group FILE, and --join ADDR:PORT or --discover");
    } else {
        return chosen->run != get ||
               outputs_are_distinct((path_list){&tls.group, 1}, (path_list){&operands[2], 1});
    }
    return false;
}

static int run(const char *const *operands, size_t count) {
    const action *chosen = actions;
    while (chosen->name && strcmp(chosen->name, operands[0]) != 0) {
        chosen++;
    }
    if (!is_well_formed(chosen, operands, count)) {
        return EXIT_USAGE;
    }
    const char *const words[] = {count > 1 ? operands[1] : NULL, count > 2 ? operands[2] : NULL};
    cleave_runtime *runtime = NULL;
    int status = engine_start(NULL, NULL, &runtime);
    if (status == EXIT_SUCCESS) {
        status = visit(runtime, chosen, words);
        engine_stop(runtime);
    }
    return status;
}

const command store_command = {
    .name = "store",
    .synopsis = "(put LOCAL NAME | get NAME LOCAL | ls [PREFIX] | rm NAME)\n"
                "                    --group FILE (--join ADDR:PORT | --discover) [OPTION...]",
    .summary = "Put, get, list and delete the group's files",
    .details = "The nodes that were started with --state keep them. A put replaces any file of\n"
               "that name, and ends once every copy is on disk. A LOCAL of - is standard input\n"
               "or output. A NAME is any UTF-8 without control characters, and never a path; if\n"
               "it starts with a dash, write -- before it. ls gives size, date, copies that are\n"
               "there and wanted, holders and name.\n",
    .examples = "store put scan.pdf papers/scan.pdf --group home.key --discover\n"
                "store get papers/scan.pdf copy.pdf --group home.key --join desk.local\n"
                "store ls papers/ --group home.key --discover\n"
                "store put - notes --copies 3 --group home.key --discover <notes.txt\n"
                "store rm --group home.key --discover -- -draft-\n",
    .options = {options, json_options},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
