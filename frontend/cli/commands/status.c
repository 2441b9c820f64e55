// cleave status
#include "base/console.h"
#include "base/memory.h"
#include "options/command.h"
#include "options/json.h"
#include "session/engine.h"
#include "session/member.h"
#include "session/tls.h"

#include <inttypes.h>
#include <stdlib.h>

static const option options[] = {REACH_ROWS, {0}};

static json_t *describe(const cleave_cell *cell) {
    json_t *coordinators = json_array(), *members = json_array(), *ids = json_array();
    for (unsigned i = 0; i < cell->member_count; i++) {
        json_array_append_new(members, json_foreign(cell->members[i].name));
        json_array_append_new(ids, json_id(cell->members[i].id));
        if (i < cell->coordinator_count) {
            json_array_append(coordinators, json_array_get(members, i));
        }
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "id", json_id(cell->id), "parent",
                     cell->parent ? json_id(cell->parent) : json_null(), "coordinators",
                     coordinators, "members", members, "member_ids", ids);
}

static void print_json(const cleave_cell *cells, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, describe(&cells[i]));
    }
    json_print(json_pack("{s:o}", "cells", list));
}

static void print_cell(const cleave_cell *cell, int depth) {
    say("%*scell %016" PRIx64, 4 * depth, "", cell->id);
    for (unsigned i = 0; i < cell->member_count; i++) {
        say("%*s  %016" PRIx64 "  %-11s  %s", 4 * depth, "", cell->members[i].id,
            i < cell->coordinator_count ? "coordinator" : "member", cell->members[i].name);
    }
}

// Depth first: `path` has the cells from a root down to the one whose children are looked for.
static void print_tree(const cleave_cell *cells, size_t count) {
    bool *printed = allocate(count * sizeof *printed);
    uint64_t *path = allocate(count * sizeof *path);
    int depth = 0;
    size_t nodes = 0;
    for (size_t left = count; left > 0;) {
        size_t next = 0;
        while (next < count &&
               (printed[next] || (depth > 0 && cells[next].parent != path[depth - 1]))) {
            next++;
        }
        if (next == count) {
            depth--;
            continue;
        }
        print_cell(&cells[next], depth);
        printed[next] = true;
        path[depth++] = cells[next].id;
        nodes += cells[next].member_count;
        left--;
    }
    say("%zu node%s in %zu cell%s", nodes, nodes == 1 ? "" : "s", count, count == 1 ? "" : "s");
    free(path);
    free(printed);
}

static int visit(cleave_runtime *runtime) {
    cleave_node_desc desc = {.visitor = true, .log = member_desc().log};
    cleave_node *node = NULL;
    cleave_cell *cells = NULL;
    size_t count = 0;
    int status = tls_start(runtime, desc, &node);
    if (status != EXIT_SUCCESS) {
        return status;
    }
    if (!engine_check(runtime, member_survey(node, &cells, &count))) {
        status = EXIT_FAILURE;
    } else if (wants_json) {
        print_json(cells, count);
    } else {
        print_tree(cells, count);
    }
    free(cells);
    tls_stop(node);
    return status;
}

static int run(const char *const *operands, size_t count) {
    (void)operands;
    (void)count;
    if (!tls.group || (!tls.join && !tls.discover)) {
        complain("status needs --group FILE, and --join ADDR:PORT or --discover");
        return EXIT_USAGE;
    }
    cleave_runtime *runtime = NULL;
    int status = engine_start(NULL, NULL, &runtime);
    if (status == EXIT_SUCCESS) {
        status = visit(runtime);
        engine_stop(runtime);
    }
    return status;
}

const command status_command = {
    .name = "status",
    .synopsis = "--group FILE (--join ADDR:PORT | --discover) [--json]",
    .summary = "Show a group's tree without joining it",
    .details = "Each cell is listed with its nodes, and then the cells below it, indented.\n",
    .examples = "status --group home.key --discover\n"
                "status --group home.key --join 192.168.1.20:7447 --json\n",
    .options = {options, json_options},
    .run = run,
};
