// What `cleave plan` predicts, against runs of the same workload on 1 to 8 processes. The work is
// short, so that starting the helpers counts, and on the slow link the results fill it.
#include "driver/pace.h"
#include "driver/report.h"
#include "job/child.h"
#include "net/cluster.h"
#include "rows/net.h"
#include "rows/primes.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NODES = 8, ROUNDS = 5 };

#define LIMITS "LIMITS=15,15,15,15,15,15,15,15 LOSS=none "
#define LOOPBACK LIMITS "ADDRESS=127.0.0.1 TRIP=0.1ms RATE=5Gbit/s"
#define WIFI LIMITS "TRIP=20ms RATE=47Mbit/s" // of data, as bench-wifi finds it

// The cores drift between a calibration and a run. So the plan also has curves for other speeds.
#define OTHER_SPEEDS                                                                               \
    "--hardware a:0.5:1 --hardware b:0.8:1 --hardware c:1:1 --hardware d:1.25:1 --hardware e:2:1"

static json_t *make_plan(void) {
    struct child planner = child_start(
        "cleave plan %s --json --threads 1 --devices host --cpu-limit %g --calibration 1s "
        "--nodes %d --round-trip $TRIP --bandwidth $RATE " OTHER_SPEEDS,
        job_text("WORKLOAD"), limit_from_settings(0), NODES);
    json_t *plan = json_loadf(planner.output, JSON_DISABLE_EOF_CHECK, NULL);
    if (!child_finish(&planner) || !plan) {
        job_fail("cleave plan failed; --verbose shows why");
    }
    return plan;
}

static double seconds_on(const json_t *curve_holder, size_t nodes) {
    return number_in(json_array_get(json_object_get(curve_holder, "curve"), nodes - 1), "seconds");
}

static double predicted_at(const json_t *plan, double speed, size_t nodes) {
    const json_t *kinds = json_object_get(plan, "hardware");
    size_t above = 1;
    while (above + 1 < json_array_size(kinds) &&
           number_in(json_array_get(kinds, above), "speed") < speed) {
        above++;
    }
    const json_t *slow = json_array_get(kinds, above - 1), *fast = json_array_get(kinds, above);
    const double between = log(speed / number_in(slow, "speed")) /
                           log(number_in(fast, "speed") / number_in(slow, "speed"));
    return pow(seconds_on(slow, nodes), 1 - between) * pow(seconds_on(fast, nodes), between);
}

static void check_output(size_t nodes) {
    const size_t size = job_size("expected");
    void *expected = job_load("expected", size);
    void *output = job_size("output") == size ? job_load("output", size) : NULL;
    if (!output || memcmp(output, expected, size) != 0) {
        job_fail("wrong output on %zu nodes", nodes);
    }
    free(output);
    free(expected);
}

// Returns the median that is furthest from 0.
static double note_medians(const char *label, double scale, double figures[NODES][ROUNDS]) {
    double worst = 0;
    printf(JOB_NOTE "%-26s", label);
    for (size_t i = 0; i < NODES; i++) {
        const double median = job_quantile(figures[i], ROUNDS, 0.5);
        printf(" %6.*f", scale > 100 ? 0 : 1, scale * median);
        worst = fmax(worst, fabs(median));
    }
    putchar('\n');
    return worst;
}

static void plan_job(void) {
    double measured[NODES][ROUNDS], errors[NODES][ROUNDS], clock_errors[NODES][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        pace_begin();
        json_t *plan = make_plan();
        const double planned_pace = pace_end();
        for (size_t nodes = 1; nodes <= NODES; nodes++) {
            pace_begin();
            const double seconds = measured[nodes - 1][round] = cluster_run(nodes);
            const double speed = pace_end() / planned_pace;
            check_output(nodes);
            errors[nodes - 1][round] = predicted_at(plan, speed, nodes) / seconds - 1;
            clock_errors[nodes - 1][round] = seconds_on(plan, nodes) / seconds - 1;
            fprintf(stderr, "%zu nodes: %.3f s, predicted %.3f s, or %.3f s at %.2f of the pace\n",
                    nodes, seconds, seconds_on(plan, nodes), predicted_at(plan, speed, nodes),
                    speed);
        }
        json_decref(plan);
    }
    note_medians("ms on 1 to 8 nodes", 1e3, measured);
    note_medians("% error by the clock", 100, clock_errors);
    job_report(note_medians("% error at the run's pace", 100, errors));
}

static void expect(struct stage *stage, const char *workload, const char *result) {
    set_text("WORKLOAD", workload);
    set_text("RESULT", result);
    if (net_has_room(stage)) {
        net_expect_as_alone();
    }
}

static void prepare_picture(struct stage *stage) {
    if (net_has_wifi(stage)) {
        expect(stage,
               "mandelbrot -o counts.pgm --size 1200x1600 --center -0.7436,0.1318 --span 2e-4 "
               "--iterations 3000",
               "counts.pgm");
    }
}

static void prepare_exponents(struct stage *stage) {
    expect(stage, "mersenne 2 5000", "report");
}

static void prepare_numbers(struct stage *stage) {
    write_semiprimes(4000, stage->options->seed);
    expect(stage, "factor <numbers", "report");
}

#define PLAN_CASE(name)                                                                            \
    .id = "plan-" name, .rounds = 1, .job = plan_job, .scoring = CEILING, .unit = PERCENT,         \
    .goal = 10

static const struct row picture = {
    PLAN_CASE("mandelbrot"),
    .title = "Mandelbrot whose results fill the slow link",
    .settings = WIFI,
    .prepare = prepare_picture,
    .ours = {.command = "bench-wifi cleave-bench --job plan-mandelbrot"},
};

static const struct row exponents = {
    PLAN_CASE("mersenne"),
    .title = "Mersenne exponents, which are uneven",
    .settings = LOOPBACK,
    .prepare = prepare_exponents,
};

static const struct row numbers = {
    PLAN_CASE("factor"),
    .title = "Factoring, which has inputs to fetch",
    .settings = LOOPBACK,
    .prepare = prepare_numbers,
};

const struct row plan = {
    .id = "plan",
    .title = "The worst error of the predicted time on 1 to 8 nodes",
    .cases = (const struct row *const[]){&picture, &exponents, &numbers, NULL},
};
