// cleave-sim as a user runs it, and with bugs planted in the protocol.
#include <criterion/criterion.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>

enum { BATCH = 4, MOST_SEEDS = 1000 };

struct outcome {
    int status;
    char *output;
};

__attribute__((format(printf, 1, 2))) static struct outcome run(const char *format, ...) {
    char command[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(command, sizeof command, format, values);
    va_end(values);
    FILE *pipe = popen(command, "re");
    cr_assert_not_null(pipe);
    struct outcome outcome = {0};
    size_t capacity = 0;
    cr_assert_gt(getdelim(&outcome.output, &capacity, '\0', pipe), 0, "%s is silent", command);
    const int status = pclose(pipe);
    cr_assert(WIFEXITED(status), "%s has died", command);
    outcome.status = WEXITSTATUS(status);
    return outcome;
}

static json_t *report_of(struct outcome outcome, int status) {
    cr_assert_eq(outcome.status, status, "%s", outcome.output);
    json_t *report = json_loads(outcome.output, 0, NULL);
    cr_assert_not_null(report, "%s", outcome.output);
    free(outcome.output);
    return report;
}

static double number_in(const json_t *report, const char *key) {
    cr_assert(json_is_number(json_object_get(report, key)), "%s", key);
    return json_number_value(json_object_get(report, key));
}

static void expect_sound_seeds(const char *command, unsigned part, const char *flags) {
    json_t *report = report_of(run("'" SIMULATOR "' %s --first %u --seeds %u --json %s", command,
                                   part * SEEDS, SEEDS, flags),
                               0);
    cr_expect_eq(number_in(report, "passed"), SEEDS);
    cr_expect(number_in(report, "handovers") > 0 || SEEDS < 100); // fewer may have none
    json_decref(report);
}

Test(faults, the_first_seeds_pass) {
    expect_sound_seeds("faults", 0, "");
}

// A helper there fetches across the end of a chunk that it is keeping.
Test(faults, seed_336_passes) {
    json_decref(report_of(run("'" SIMULATOR "' faults --seed 336 --json"), 0));
}

Test(faults, the_next_seeds_pass) {
    expect_sound_seeds("faults", 1, "");
}

Test(faults, seeds_pass_without_tasks) {
    expect_sound_seeds("faults", 2, "--no-tasks");
}

Test(faults, the_seeds_of_the_store_pass) {
    expect_sound_seeds("store", 0, "");
}

Test(faults, the_seeds_of_durable_tasks_pass) {
    expect_sound_seeds("durable", 0, "");
}

Test(takeover, costs_little_and_comes_soon) {
    json_t *report = report_of(run("'" SIMULATOR "' takeover --json"), 0);
    cr_expect_lt(number_in(report, "durable_seconds"), 1.05 * number_in(report, "plain_seconds"));
    cr_expect_lt(number_in(report, "after_kill"), number_in(report, "after_sleep"));
    cr_expect_lt(number_in(report, "after_sleep"), 4);
    json_decref(report);
}

Test(faults, a_seed_replays_exactly_with_or_without_its_timeline) {
    struct outcome first = run("'" SIMULATOR "' faults --seed 7 --verbose");
    struct outcome again = run("MALLOC_PERTURB_=165 '" SIMULATOR "' faults --seed 7 --verbose");
    struct outcome quiet = run("'" SIMULATOR "' faults --seed 7");
    struct outcome other = run("'" SIMULATOR "' faults --seed 8");
    cr_expect(strcmp(first.output, again.output) == 0);
    cr_expect_not_null(strstr(first.output, quiet.output));
    cr_expect_not_null(strstr(first.output, "n1  < n0 {tree={beat={"));
    cr_expect_str_neq(strstr(quiet.output, "digest"), strstr(other.output, "digest"));
    free(first.output);
    free(again.output);
    free(quiet.output);
    free(other.output);
}

static void expect_found(const char *command, const char *bug, const char *rule) {
    struct outcome search = {0};
    for (unsigned first = 0; search.status == 0; first += BATCH) {
        cr_assert_lt(first, MOST_SEEDS, "the bug goes unnoticed");
        free(search.output);
        search = run("'" PLANTED "%s' %s --first %u --seeds %u --json", bug, command, first, BATCH);
    }
    json_t *report = report_of(search, 1);
    const json_t *failure = json_array_get(json_object_get(report, "failures"), 0);
    const char *invariant = json_string_value(json_object_get(failure, "invariant"));
    const char *flags = strchr(json_string_value(json_object_get(failure, "replay")), ' ');
    cr_expect_eq(strstr(invariant, rule), invariant, "%s", invariant);

    // The breach names its time to the microsecond.
    struct outcome replay = run("'" PLANTED "%s' %s", bug, flags);
    cr_expect_eq(replay.status, 1);
    cr_expect_not_null(strstr(replay.output, invariant));
    json_t *sound = report_of(
        run("'" SIMULATOR "' %s --seed %.0f --json", command, number_in(failure, "seed")), 0);
    json_decref(sound);
    json_decref(report);
    free(replay.output);
}

Test(planted, an_origin_that_does_not_offer_gaps_again) {
    expect_found("faults", "gaps", "progress");
}

Test(planted, an_admitter_with_one_seat_too_many) {
    expect_found("faults", "seats", "limits");
}

Test(planted, a_helper_that_keeps_inputs_which_were_rewritten) {
    expect_found("faults", "stale", "results");
}

Test(planted, a_root_that_acknowledges_a_put_before_it_is_published) {
    expect_found("store", "hasty", "store");
}

Test(planted, a_writer_that_orders_versions_by_its_clock_alone) {
    expect_found("store", "clocks", "store");
}

Test(planted, a_lender_that_overlooks_stored_results) {
    expect_found("durable", "again", "results");
}

Test(coordinators, the_closest_shorten_round_trips_and_a_lan_keeps_its_own) {
    json_t *report = report_of(run("'" SIMULATOR "' coordinators --nodes 8 --seeds 1 --json"), 0);
    const json_t *rows = json_object_get(report, "rows");
    const json_t *lan = json_array_get(rows, 1);
    const json_t *random = json_array_get(rows, 2), *closest = json_array_get(rows, 3);
    cr_expect_eq(number_in(lan, "changes"), 0);
    cr_expect_eq(number_in(random, "changes"), 0);
    cr_expect_lt(number_in(closest, "trip_ms"), 0.8 * number_in(random, "trip_ms"));
    cr_expect_eq(number_in(closest, "on_battery"), 0);
    json_decref(report);
}

Test(scale, a_hundred_nodes_share_a_task) {
    json_t *report = report_of(run("'" SIMULATOR "' scale --nodes 100 --seconds 20 --json"), 0);
    cr_expect(json_is_true(json_object_get(report, "completed")));
    cr_expect_eq(number_in(report, "nodes"), 100);
    cr_expect_eq(number_in(report, "depth"), 2); // 8 + 32 + 128 seats
    cr_expect_gt(number_in(report, "efficiency"), 0.9);
    cr_expect_leq(number_in(report, "efficiency"), 1);
    json_decref(report);
}

Test(usage, mistakes_are_named) {
    static const char *const cases[][2] = {
        {"", "usage:"},
        {"fault", "'fault' is not a command"},
        {"faults --seeds 0", "'0' is not a whole number from 1"},
        {"faults --seed -1", "'-1' is not a whole number"},
        {"faults --seeds", "needs a value"},
        {"faults --nodes 3", "'nodes' is not an option of this command"},
        {"faults --loud", "'--loud' is not an option"},
        {"faults 12", "'12' is not an option"},
        {"scale", "needs --nodes"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome outcome = run("'" SIMULATOR "' %s 2>&1", cases[i][0]);
        cr_expect_eq(outcome.status, 2, "%s", cases[i][0]);
        cr_expect_not_null(strstr(outcome.output, cases[i][1]), "%s", outcome.output);
        free(outcome.output);
    }
}
