#include "results.h"

void assert_same_picture(const char *path, const json_t *report) {
    if (!exists("alone.pgm")) {
        run(0, PICTURE " " ONE_WORKER " -o alone.pgm");
    }
    finish_with(0, launch("cmp", "alone.pgm %s >&2", path));
    json_int_t rows = indices_of(report, NULL);
    cr_assert(rows == ROWS, "the report counts %lld rows", rows);
}

static bool is_of_node(const json_t *entry, const char *name) {
    return !name || strcmp(json_string_value(json_object_get(entry, "node")), name) == 0;
}

json_int_t indices_of(const json_t *report, const char *name) {
    const json_t *workers = json_object_get(report, "workers");
    json_int_t total = 0;
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const json_t *worker = json_array_get(workers, i);
        total +=
            is_of_node(worker, name) ? json_integer_value(json_object_get(worker, "indices")) : 0;
    }
    return total;
}

void assert_idle(const json_t *report, const char *name, const char *words) {
    const json_t *idle = json_object_get(report, "idle");
    for (size_t i = 0; i < json_array_size(idle); i++) {
        const json_t *entry = json_array_get(idle, i);
        if (is_of_node(entry, name)) {
            assert_says(json_string_value(json_object_get(entry, "reason")), words);
            return;
        }
    }
    cr_assert_fail("%s is not listed as idle", name);
}
