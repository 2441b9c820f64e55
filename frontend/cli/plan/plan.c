// cleave plan
#include "base/console.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "calibrate.h"
#include "harness/workload.h"
#include "options/json.h"
#include "options/quantity.h"
#include "outlook.h"
#include "session/tls.h"
#include "stopwatch.h"

#include <cleave/image.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define YEAR (365 * 86400.0)
#define USUAL_ROUND_TRIP 1e-3
#define LARGEST_FIGURE 1e15
#define LEAST_SPEED 1e-6
#define MOST_SPEED 1e6
enum { USUAL_NODES = 1000, MOST_NODES = 100000 };

static scenario given = {.repeats = 1,
                         .send = NAN,
                         .delay = NAN,
                         .pool = {.round_trip = NAN},
                         .budget = INFINITY,
                         .tariff = 0.15,
                         .lifetime = YEAR};

static struct {
    double compute, data, common; // NAN unless typed
    double calibration;
    unsigned wait_for;
    const char *svg;
} typed = {.compute = NAN, .data = NAN, .common = NAN, .calibration = 3};

// Takes NAME:SPEED:PRICE[:POWER] apart in place.
static bool add_hardware(const option *self, char *rest, hardware *kind) {
    const char *name = strsep(&rest, ":"), *speed = strsep(&rest, ":"), *price = strsep(&rest, ":");
    if (!price || !name[0] || strlen(name) >= sizeof kind->name) {
        complain("%s takes %s, as in laptop:2x:600:45W, with a name of 1 to %zu bytes", self->name,
                 self->argument, sizeof kind->name - 1);
        return false;
    }
    memcpy(kind->name, name, strlen(name));
    return quantity_read(FACTOR, "a speed in --hardware", speed, LEAST_SPEED, MOST_SPEED,
                         &kind->speed) &&
           quantity_read(MONEY, "a price in --hardware", price, 0, LARGEST_FIGURE, &kind->price) &&
           (!rest || quantity_read(POWER, "a power in --hardware", rest, 0, 1e9, &kind->watts));
}

static bool parse_hardware(const option *self, const char *text) {
    if (given.kind_count == MOST_KINDS) {
        complain("%s may be given at most %d times", self->name, MOST_KINDS);
        return false;
    }
    char *copy = format_text("%s", text);
    const bool is_good = add_hardware(self, copy, &given.kinds[given.kind_count++]);
    free(copy);
    return is_good;
}

static const option options[] = {
    {"--nodes", "N", "The most nodes to try, the origin among them (1000)", parse_count,
     .target = &given.most_nodes, .min = 1, .max = MOST_NODES},
    {"--repeat", "N", "How often the work is done", parse_count, .target = &given.repeats, .min = 1,
     .max = 1e9},
    {"--calibration", "TIME", "How long to time the workload for (3s)", parse_duration,
     .target = &typed.calibration, .min = 0.01, .max = YEAR},
    {"--svg", "FILE", "Draw the curves", parse_text, .target = &typed.svg},
    {"--compute", "TIME", "What the work takes on this machine alone", parse_duration,
     .target = &typed.compute, .min = 1e-9, .max = 1000 * YEAR},
    {"--data", "SIZE", "Its input and results, which are shared out", parse_volume,
     .target = &typed.data, .max = LARGEST_FIGURE},
    {"--common", "SIZE", "Its input that every helper needs", parse_volume, .target = &typed.common,
     .max = LARGEST_FIGURE},
    {"--round-trip", "TIME", "Between two nodes (the tree's, or 1ms)", parse_duration_with_unit,
     .target = &given.pool.round_trip, .max = 3600},
    {"--bandwidth", "RATE", "Of the origin's link (the tree's, or 64 KiB a round trip)", parse_rate,
     .target = &given.pool.bandwidth, .min = 1, .max = LARGEST_FIGURE},
    {"--helper-speed", "FACTOR", "Of a new node over this one (the tree's median, or 1)",
     parse_factor, .target = &given.pool.helper_speed, .min = LEAST_SPEED, .max = MOST_SPEED},
    {"--send", "TIME", "What sending adds to a run, in place of the forecast", parse_duration,
     .target = &given.send, .max = YEAR},
    {"--delay", "TIME", "What each helper adds at the origin, likewise", parse_duration,
     .target = &given.delay, .max = YEAR},
    {"--hardware", "NAME:SPEED:PRICE[:POWER]", "A kind of node to compare; may be repeated",
     parse_hardware, .target = given.kinds},
    {"--budget", "MONEY", "For their price and electricity together", parse_money,
     .target = &given.budget, .max = LARGEST_FIGURE},
    {"--electricity", "MONEY", "The price of a kWh (0.15)", parse_tariff, .target = &given.tariff,
     .max = 1e6},
    {"--lifetime", "TIME", "How long the nodes will be switched on (1y)", parse_duration_with_unit,
     .target = &given.lifetime, .max = 1000 * YEAR},
    REACH_ROWS,
    LISTEN_ROW("Where the tree's nodes reach this one (any free port)"),
    {"--wait-for", "N", "Look at the tree once N nodes are in it", parse_count,
     .target = &typed.wait_for, .max = 1e6},
    {0},
};

// Nothing is written, so no output need be named.
static const option *options_of_workload(const char *name) {
    const command *chosen = workload_named(name);
    const char *output = chosen == &mandelbrot_command ? "unwritten.png"
                         : chosen == &tonemap_command  ? "./"
                                                       : NULL;
    if (output) {
        const option *row = options_find(chosen->options, "-o");
        row->parse(row, output);
    }
    return chosen && chosen->options[0] != workload_options ? chosen->options[0] : NULL;
}

static bool options_agree(void) {
    if (tls.group ? !tls.join && !tls.discover
                  : tls.join || tls.discover || tls.listen || typed.wait_for) {
        complain("a live tree needs --group FILE, and --join ADDR:PORT or --discover");
        return false;
    }
    if (given.kind_count == 0 && given.budget < INFINITY) {
        complain("--budget needs --hardware, the kinds of node to spend it on");
        return false;
    }
    const char *ending = typed.svg ? strrchr(typed.svg, '.') : ".svg";
    if (!ending || strcasecmp(ending, ".svg") != 0) {
        complain("--svg: '%s' does not end in .svg", typed.svg);
        return false;
    }
    return true;
}

// Null, with a complaint, unless the operands are a workload and its own.
static const command *workload_in(const char *const *operands, size_t count) {
    const command *chosen = workload_named(operands[0]);
    if (!chosen) {
        complain("'%s' is no workload; 'cleave --help' lists them", operands[0]);
    }
    return chosen && operands_fit("cleave plan", chosen, operands + 1, count - 1) ? chosen : NULL;
}

static void describe_pool(cleave_runtime *runtime) {
    cleave_pool *pool = &given.pool;
    const census *tree = &given.tree;
    pool->origin_speed = 1;
    pool->workers = engine_host_workers(runtime);
    pool->cpu_limit = cleave_runtime_cpu_limit(runtime);
    if (pool->helper_speed == 0) {
        pool->helper_speed = tree->count ? tree->speeds[tree->count / 2] : 1;
    }
    if (isnan(pool->round_trip)) {
        pool->round_trip = tree->count ? tree->round_trip : USUAL_ROUND_TRIP;
    }
    if (pool->bandwidth == 0) {
        pool->bandwidth =
            tree->count ? tree->bandwidth : cleave_assumed_bandwidth(pool->round_trip);
    }
    given.shows_all = given.most_nodes > 0;
    given.most_nodes = given.shows_all ? given.most_nodes : USUAL_NODES + tree->count;
}

// A typed figure is spread over the tasks as their times are.
static void apply_typed_figures(needs *run) {
    const double seconds = needs_in_all(run).seconds;
    const double scale = isnan(typed.compute) ? 1 : typed.compute / outlook_seconds_alone(&given);
    for (size_t i = 0; i < run->task_count; i++) {
        cleave_demand *task = &run->tasks[i];
        const double share = task->seconds / seconds;
        task->slice_bytes = isnan(typed.data) ? task->slice_bytes : share * typed.data;
        task->whole_bytes = isnan(typed.common) ? task->whole_bytes : share * typed.common;
        task->seconds *= scale;
        task->longest_block *= scale;
    }
    run->home_seconds *= scale;
    run->timed_seconds = isnan(typed.compute) ? run->timed_seconds : 0;
    run->variance = isnan(typed.compute) ? run->variance : 0;
}

static int find_needs(cleave_runtime *runtime, const command *chosen, const char *const *operands,
                      size_t count) {
    needs *run = &given.needs;
    if (chosen) {
        given.workload = chosen->name;
        return calibrate(runtime, chosen, operands, count, typed.calibration, run);
    }
    *run = (needs){allocate(sizeof *run->tasks), .task_count = 1, .rounds = 1};
    run->tasks->seconds = typed.compute;
    return EXIT_SUCCESS;
}

static bool draw(cleave_runtime *runtime, const outlook *result) {
    size_t size = 0;
    char *svg = outlook_draw(result, &size);
    interrupt_hold();
    const cleave_status status = cleave_file_write(runtime, typed.svg, svg, size);
    interrupt_release();
    free(svg);
    return engine_check(runtime, status);
}

static int tell_outlook(cleave_runtime *runtime) {
    describe_pool(runtime);
    apply_typed_figures(&given.needs);
    outlook *result = allocate(sizeof *result);
    outlook_work_out(&given, result);
    (wants_json ? outlook_print_json : outlook_print_text)(result);
    const bool succeeded = !typed.svg || draw(runtime, result);
    free(result);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int check_svg(cleave_runtime *runtime) {
    interrupt_hold();
    const cleave_status status = cleave_image_check_writable(runtime, typed.svg);
    interrupt_release();
    return engine_check(runtime, status) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const char *const *operands, size_t count) {
    const command *chosen = count ? workload_in(operands, count) : NULL;
    if ((count && !chosen) || !options_agree() ||
        !outputs_are_distinct((path_list){operands, count},
                              (path_list){&typed.svg, typed.svg != NULL})) {
        return EXIT_USAGE;
    }
    if (!chosen && isnan(typed.compute)) {
        chosen = &mandelbrot_command;
        options_of_workload(chosen->name);
    }
    cleave_runtime *runtime = NULL;
    int status = engine_start(stopwatch_observe, NULL, &runtime);
    if (status != EXIT_SUCCESS) {
        return status;
    }
    status = typed.svg ? check_svg(runtime) : EXIT_SUCCESS;
    status = status || !tls.group ? status : census_take(runtime, typed.wait_for, &given.tree);
    status = status ? status : find_needs(runtime, chosen, operands + 1, count ? count - 1 : 0);
    status = status ? status : tell_outlook(runtime);
    engine_stop(runtime);
    free(given.needs.tasks);
    free(given.tree.speeds);
    return status;
}

const command plan_command = {
    .name = "plan",
    .synopsis = "[WORKLOAD [ARG...]] [OPTION...]",
    .summary = "Predict time against the number of nodes",
    .details =
        "Times a sample of a workload, given with its usual arguments, and writes none of its\n"
        "output. With --compute it goes by typed figures instead, and with neither it times\n"
        "'mandelbrot'. With --group the helpers are those of a live tree. The time is compute\n"
        "over the nodes, plus sending, plus a delay for each helper, times the repeats.\n"
        "A SPEED is relative to this machine, as the device options have it.\n",
    .examples = "plan mersenne 2 25000 --round-trip 5ms --bandwidth 100Mbit/s --svg plan.svg\n"
                "plan mandelbrot --size 8000x8000 --iterations 50000 --group home.key --discover\n"
                "plan life gun.rle --steps 100000 --round-trip 20ms\n"
                "plan --compute 17min --send 1.03s --delay 1.34s --repeat 5\n"
                "plan --compute 2h --data 5GB --budget 1000 --hardware pi:0.3:80:7W "
                "--hardware desktop:2:450:90W\n",
    .options = {options, engine_options, json_options},
    .options_of_operand = options_of_workload,
    .max_operands = SIZE_MAX,
    .run = run,
};
