#include "harness/summary.h"

#include <stdbool.h>

enum { MOST_CANDIDATES = 32 };

static double number_of(const json_t *entry, const char *key) {
    return json_number_value(json_object_get(entry, key));
}

static const char *text_of(const json_t *entry, const char *key) {
    return json_string_value(json_object_get(entry, key));
}

static bool starts_node(const json_t *workers, size_t position) {
    return position == 0 ||
           !json_equal(json_object_get(json_array_get(workers, position), "node_id"),
                       json_object_get(json_array_get(workers, position - 1), "node_id"));
}

static void print_worker(FILE *out, const json_t *worker, double total_indices) {
    fprintf(out, " %s", text_of(worker, "device"));
    if (number_of(worker, "indices") < total_indices) {
        fprintf(out, " %.0f%%", 100 * number_of(worker, "indices") / total_indices);
    }
    if (text_of(worker, "color")) {
        fprintf(out, " (%s)", text_of(worker, "color"));
    }
}

static void print_candidates(FILE *out, const json_t *candidates) {
    for (size_t i = 0; i < json_array_size(candidates) && i < MOST_CANDIDATES; i++) {
        const json_t *node = json_array_get(candidates, i);
        const bool was_chosen = json_is_true(json_object_get(node, "was_chosen"));
        if (text_of(node, "reason")) {
            fprintf(out, "%s %s: %s\n", was_chosen ? "dropped" : "passed over",
                    text_of(node, "node"), text_of(node, "reason"));
        } else {
            fprintf(out, "chose %s\n", text_of(node, "node"));
        }
    }
    if (json_array_size(candidates) > MOST_CANDIDATES) {
        fprintf(out, "--json lists %zu more candidates\n",
                json_array_size(candidates) - MOST_CANDIDATES);
    }
}

void summary_print(FILE *out, const json_t *report) {
    const json_t *workers = json_object_get(report, "workers");
    size_t count = json_array_size(workers), nodes = 0;
    if (count == 0) {
        return;
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += number_of(json_array_get(workers, i), "indices");
        nodes += starts_node(workers, i);
    }
    print_candidates(out, json_object_get(report, "candidates"));
    fprintf(out, "computed in %.1f ms by", number_of(report, "compute_seconds") * 1e3);
    bool by_node = text_of(json_array_get(workers, 0), "node_id") != NULL;
    if (by_node) {
        fprintf(out, " %zu node%s, with %.0f kB sent and %.0f kB received", nodes,
                nodes == 1 ? "" : "s", number_of(report, "bytes_sent") / 1e3,
                number_of(report, "bytes_received") / 1e3);
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *worker = json_array_get(workers, i);
        if (by_node && starts_node(workers, i)) {
            fprintf(out, "\n  %s:", text_of(worker, "node"));
        } else if (i > 0) {
            fputc(',', out);
        }
        print_worker(out, worker, total);
    }
    fputc('\n', out);
}
