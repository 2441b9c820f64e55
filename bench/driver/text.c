// Results for people to read.
#include "driver/report.h"

#include <math.h>
#include <stdio.h>

struct figure figure_of(double number) {
    struct figure figure;
    const int decimals = number > 0 ? 2 - (int)floor(log10(number)) : 0;
    snprintf(figure.text, sizeof figure.text, "%.*f", decimals > 0 ? decimals : 0, number);
    return figure;
}

void text_print_machine(const json_t *machine) {
    const char *opencl = text_in(machine, "opencl");
    printf("%s, %.0f cores (%s), %.0f GiB; %s; %s; load %.2f before the run\n",
           text_in(machine, "processor"), number_in(machine, "cores"),
           text_in(machine, "instructions"), number_in(machine, "memory") / (1 << 30),
           text_in(machine, "system"), text_in(machine, "compiler"), number_in(machine, "load"));
    printf("OpenCL: %s\n", opencl ? opencl : "none");
    puts("Each line: median, spread of the middle half, turns, peak memory, fastest settings.\n"
         "* marks the peer that counts, and - those that are only shown.");
}

static void print_contender(const json_t *result, const json_t *contender) {
    const json_t *name = json_object_get(contender, "name");
    const bool counts = json_equal(name, json_object_get(result, "peer_name"));
    const bool aside = json_is_true(json_object_get(contender, "aside"));
    const char *skipped = text_in(contender, "skipped"), *failed = text_in(contender, "failed");
    const char *settings = text_in(contender, "settings");
    printf(" %c %-24s", counts ? '*' : aside ? '-' : ' ', json_string_value(name));
    if (skipped || failed) {
        printf(" %s: %s", skipped ? "skipped" : "FAILED", skipped ? skipped : failed);
    } else {
        printf(" %8s %s %4.0f%% %4.0f %7.1f MB", figure_of(number_in(contender, "figure")).text,
               text_in(result, "unit"), 100 * number_in(contender, "spread"),
               number_in(contender, "turns"), number_in(contender, "peak_memory") / 1e6);
    }
    if (json_object_get(contender, "file_size")) {
        printf(", file %s MB", figure_of(number_in(contender, "file_size") / 1e6).text);
    }
    printf("%s%s\n", settings ? "  " : "", settings ? settings : "");
}

static void print_ceiling(const json_t *result, const char *key) {
    const json_t *ceiling = json_object_get(result, key);
    if (ceiling) {
        printf("; %s %s of the peer's, goal at most %g", key,
               figure_of(number_in(ceiling, "value")).text, number_in(ceiling, "goal"));
    }
}

static void print_verdict(const json_t *result) {
    const json_t *met = json_object_get(result, "met");
    printf("   => %s", figure_of(number_in(result, "value")).text);
    if (met) {
        printf(", goal %s %g", text_in(result, "goal_is"), number_in(result, "goal"));
        if (json_object_get(result, "matches_peer")) {
            fputs(" and no less than the peer", stdout);
        }
        print_ceiling(result, "memory");
        print_ceiling(result, "size");
    }
    puts(!met ? ", no goal" : json_is_true(met) ? ": met" : ": MISSED");
}

void text_print_row(const json_t *result) {
    printf("\n%s: %s\n", text_in(result, "id"), text_in(result, "title"));
    const json_t *contenders = json_object_get(result, "contenders");
    for (size_t i = 0; i < json_array_size(contenders); i++) {
        print_contender(result, json_array_get(contenders, i));
    }
    if (text_in(result, "skipped")) {
        printf("   => skipped: %s\n", text_in(result, "skipped"));
    } else if (!text_in(result, "failed")) {
        print_verdict(result);
    }
    fflush(stdout);
}
