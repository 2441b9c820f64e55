// cleave plan, from typed figures and from calibrations. No measured time is asserted.
#include "files.h"
#include "program.h"

#include <math.h>

ProgramSuite(plan);

static double number_at(const json_t *object, const char *key, const char *inner) {
    const json_t *number = json_object_get(json_object_get(object, key), inner);
    cr_assert(json_is_number(number), "there is no %s.%s", key, inner);
    return json_number_value(number);
}

static double seconds_on(const json_t *plan, size_t nodes) {
    double seconds = 0;
    unpack(json_array_get(json_object_get(plan, "curve"), nodes - 1), "{s:F}", "seconds", &seconds);
    return seconds;
}

// The cluster report's solar system: 100 rockets of 10.6 s, with s = 1.03 and d = 1.34.
#define ROCKETS "plan --json --compute 1060 --send 1.03s --delay 1.34s "

Test(plan, follows_the_formula_of_the_cluster_report) {
    const json_t *plan = json_of(run(0, ROCKETS "--repeat 3 --nodes 32"));
    cr_assert_float_eq(seconds_on(plan, 1), 3 * 1060, 1e-4);
    for (size_t n = 2; n <= 32; n++) {
        const double expected = 3 * (1060 / (double)n + 1.03 + 1.34 * (double)(n - 1));
        cr_assert_float_eq(seconds_on(plan, n), expected, 1e-4, "on %zu nodes", n);
    }
    cr_assert_eq(number_at(plan, "best", "nodes"), round(sqrt(1060 / 1.34)));
    cr_assert_eq(number_at(plan, "enough", "nodes"), 21);
}

// It gives $22, $30 and $36 for a year's electricity at 7 cents, and so these powers.
#define COMPUTERS                                                                                  \
    "--electricity 7c --lifetime 8760h --hardware '1 GHz:1:$5:36W' --hardware '2 GHz:2x:75:49 W' " \
    "--hardware '<3 GHz>:300%%:150:0.059kW' "

Test(plan, prices_the_reports_computers_and_finds_the_cheap_ones_best) {
    static const double costs[] = {27, 105, 186}, nodes[] = {18, 4, 2};
    run(0, ROCKETS COMPUTERS "--budget 500 --svg plan.svg >plan.json");
    json_t *plan = json_load_file("plan.json", 0, NULL), *kinds = json_object_get(plan, "hardware");
    for (size_t i = 0; i < 3; i++) {
        double cost = 0;
        int is_best = 0;
        json_t *kind = json_array_get(kinds, i);
        unpack(kind, "{s:F, s:b}", "node_cost", &cost, "best_buy", &is_best);
        cr_assert_eq(round(cost), costs[i]);
        cr_assert_eq(is_best, i == 0);
        cr_assert_eq(number_at(kind, "best", "nodes"), nodes[i]);
        cr_assert_float_eq(number_at(kind, "best", "seconds"),
                           1060 / (nodes[i] * (double)(i + 1)) + 1.03 + 1.34 * (nodes[i] - 1),
                           1e-4);
    }
    json_decref(plan);
    char svg[1 << 15];
    read_text("plan.svg", svg, sizeof svg);
    assert_says(svg, ">&#60;3 GHz&#62;</text>");
    assert_says(svg, "</svg>\n");
}

Test(plan, says_when_nothing_is_affordable_or_worth_lending) {
    const char *text = run(0, "plan --compute 2ms --hardware 'a:1:80' --budget 79.99")->out;
    assert_says(text, "Best: 1 node, 2 ms (helpers would cost more");
    assert_says(text, "buys no node");
}

Test(plan, takes_units_as_people_type_them) {
    static const struct {
        const char *words;
        double seconds, bytes, trip, bandwidth;
    } cases[] = {
        {"'1h 30min' --data 1.5GB --round-trip 20ms --bandwidth 100Mb/s", 5400, 1.5e9, 0.02,
         12.5e6},
        {"'2 Days' --data '2 KiB' --round-trip 250µs --bandwidth 10MBps", 172800, 2048, 25e-5, 1e7},
        {"1e3 --data 7 --round-trip '.5 s ' --bandwidth '1 Gbps'", 1000, 7, 0.5, 125e6},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const json_t *plan = json_of(run(0, "plan --json --nodes 1 --compute %s", cases[i].words));
        cr_assert_eq(number_at(plan, "figures", "seconds"), cases[i].seconds);
        cr_assert_eq(number_at(plan, "figures", "data_bytes"), cases[i].bytes);
        cr_assert_float_eq(number_at(plan, "figures", "round_trip"), cases[i].trip, 1e-12);
        cr_assert_eq(number_at(plan, "figures", "bandwidth"), cases[i].bandwidth);
    }
}

Test(plan, names_what_is_wrong) {
    static const char *const mistakes[][2] = {
        {"--compute 1,5s", "a comma could"},
        {"--compute 30min1h", "is not a time"},
        {"--round-trip 20", "needs a unit"},
        {"--bandwidth 100mb/s", "is not a rate"},
        {"--hardware pi:0:80", "a speed in --hardware"},
        {"status", "'status' is no workload"},
        {"mersenne 5", "usage: cleave plan mersenne"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        assert_says(run(2, "plan %s", mistakes[i][0])->err, mistakes[i][1]);
    }
    write_scene("good.pfm", 5, 3);
    assert_says(run(1, "plan tonemap good.pfm absent.pfm --devices host")->err, "absent.pfm");
}

#define BRIEFLY " --json --nodes 2 --devices host --threads 2 --calibration 20ms"

// All of it would take minutes.
Test(plan, samples_a_long_task_and_leaves_its_output_alone) {
    write_text("kept.png", "precious");
    const json_t *plan = json_of(run(0, "plan mandelbrot --size 16x60000 --center -0.75,0 --span "
                                        "1e-11 --iterations 60000 -o kept.png" BRIEFLY));
    cr_assert_lt(number_at(plan, "figures", "timed"), 0.5);
    cr_assert_eq(number_at(plan, "figures", "data_bytes"), 16 * 60000 * 4);
    char text[16];
    read_text("kept.png", text, sizeof text);
    cr_assert_str_eq(text, "precious");
}

// Both tasks read 12 bytes a pixel, and the second writes 3.
Test(plan, counts_every_task_of_every_picture) {
    write_scene("a.pfm", 300, 200);
    write_scene("b.pfm", 100, 200);
    const json_t *plan = json_of(run(0, "plan tonemap a.pfm b.pfm -o new/" BRIEFLY));
    const double pixels = 400 * 200;
    cr_assert_float_eq(number_at(plan, "figures", "data_bytes"), 27 * pixels, 0.01 * 27 * pixels);
    cr_assert(!exists("new"));
}

Test(plan, sees_how_well_results_compress) {
    const json_t *plan =
        json_of(run(0, "plan mandelbrot --size 512x600 --center 9,9 --span 1" BRIEFLY));
    cr_assert_gt(number_at(plan, "figures", "saving"), 0.9);
}

Test(plan, keeps_a_workloads_own_results_off_standard_output) {
    write_text("numbers", "12 35 1001\n");
    const json_t *plan = json_of(run(0, "plan factor" BRIEFLY " <numbers"));
    cr_assert_gt(number_at(plan, "figures", "data_bytes"), 3 * 8);
    cr_assert_lt(number_at(json_of(run(0, "plan mersenne 2 60000" BRIEFLY)), "figures", "timed"),
                 0.01);
}

Test(plan, adds_nothing_to_work_that_it_has_run_whole) {
    const json_t *plan = json_of(run(0, "plan mersenne 2203 2203" BRIEFLY));
    cr_assert_eq(number_at(plan, "figures", "timed"), 1);
    cr_assert_eq(number_at(plan, "figures", "margin"), 0);
}

Test(plan, a_typed_time_is_that_of_one_node_however_few_the_blocks) {
    const json_t *plan = json_of(run(0, "plan mersenne 2203 2203 --compute 1h" BRIEFLY));
    double seconds = 0;
    unpack(json_array_get(json_object_get(plan, "curve"), 0), "{s:F}", "seconds", &seconds);
    cr_assert_float_eq(seconds, 3600, 1e-6);
}

Test(plan, says_when_it_has_seen_only_the_first_rounds) {
    assert_says(run(0, "plan orbits --refine 100000 --devices host --calibration 20ms")->out,
                "A rough figure");
}

static double halo_on(const json_t *plan, size_t nodes) {
    double halo = 0;
    unpack(json_array_get(json_object_get(plan, "curve"), nodes - 1), "{s:F}", "halo", &halo);
    return halo;
}

#define LIFE "plan life glider.rle --steps 1000000 --size 512x4096 --compute 100h --bandwidth 1GB/s"

Test(plan, widens_lifes_halo_on_a_slower_link_and_keeps_one_that_is_given) {
    write_text("glider.rle", "x = 3, y = 3\nbo$2bo$3o!\n");
    const json_t *plan = json_of(run(0, LIFE " --round-trip 1ms -o last.rle" BRIEFLY));
    const double halo = halo_on(plan, 2), seconds = seconds_on(plan, 2);
    cr_assert_eq(seconds_on(plan, 1), 100 * 3600);
    cr_assert(seconds > 50 * 3600 && seconds < 100 * 3600);
    cr_assert(!exists("last.rle"));

    plan = json_of(run(0, LIFE " --round-trip 2s" BRIEFLY));
    cr_assert_gt(halo_on(plan, 2), halo);
    cr_assert_gt(seconds_on(plan, 2), seconds);

    plan = json_of(run(0, LIFE " --round-trip 20ms --halo 1" BRIEFLY));
    cr_assert_eq(halo_on(plan, 2), 1);
    cr_assert_gt(seconds_on(plan, 2), 50 * 3600 + 0.02 * 1e6, "each step waits for a round trip");

    plan = json_of(run(0, LIFE " --round-trip 2s --halo 1" BRIEFLY));
    cr_assert_eq(seconds_on(plan, 2), 100 * 3600, "a lender would keep such steps at home");
}
