// Workloads with helpers, and their reports.
#include "results.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

NetworkSuite(sharing);

static pid_t start_origin(const char *name, const node *contact, unsigned others) {
    return launch(CLEAVE, PICTURE " " MEMBER " --name %s -o %s.pgm --join %s --wait-for %u " SLOW,
                  name, name, contact->address, others);
}

static void assert_owners_match(const json_t *workers, const char *path) {
    netpbm owners = read_netpbm(path);
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const char *name = NULL;
        int rows = 0;
        unpack(json_array_get(workers, i), "{s:s, s:i}", "color", &name, "indices", &rows);
        for (size_t y = 0; y < owners.height; y++) {
            const unsigned char *pixel = owners.bytes + y * owners.width * 3;
            rows -= (pixel[0] << 16 | pixel[1] << 8 | pixel[2]) == strtol(name + 1, NULL, 16);
        }
        cr_assert(rows == 0, "%s is off by %d rows", name, rows);
    }
}

// Returns the number of workers.
static size_t check_shared_run(const node *contact, unsigned others) {
    json_t *report = json_of(run(0,
                                 PICTURE " " MEMBER " -o a.pgm --owners owners.ppm --join %s "
                                         "--wait-for %u --cpu-limit 10",
                                 contact->address, others));
    assert_same_picture("a.pgm", report);
    json_int_t sent = 0, received = 0;
    json_t *workers = NULL;
    unpack(report, "{s:I, s:I, s:o}", "bytes_sent", &sent, "bytes_received", &received, "workers",
           &workers);
    cr_assert(sent > 0 && received > 0);
    assert_owners_match(workers, "owners.ppm");
    return json_array_size(workers);
}

// Cells of two put the nodes at three depths. The helpers have one name, and must be told apart.
// A node may miss a whole run, while it rests for the CPU time of its start.
Test(sharing, mandelbrot_has_the_same_bytes_and_the_report_says_who_made_them) {
    node first = start_node("twin", NULL, "--cell-size 2 --children 1 " SLOW);
    for (int i = 0; i < 3; i++) {
        start_node("twin", &first, SLOW);
    }
    for (int runs = 1; check_shared_run(&first, 4) != 5; runs++) {
        cr_assert(runs < 5, "never did all five nodes take part");
    }
}

Test(sharing, orbits_finds_the_route_that_one_process_does) {
    const char *const line = "orbits --target mars --rockets 1000 --refine 2 --json";
    json_t *alone = json_incref(json_of(run(0, "%s " ONE_WORKER, line)));
    node helper = start_node("helper", NULL, "");
    json_t *shared = json_of(run(0, "%s " MEMBER " --join %s --wait-for 1 --eager --cpu-limit 10",
                                 line, helper.address));
    cr_assert(json_equal(json_object_get(shared, "result"), json_object_get(alone, "result")));
    cr_assert(indices_of(shared, "helper") > 0 && indices_of(shared, NULL) == 3000);
    json_decref(alone);
}

Test(sharing, the_text_has_a_line_for_each_node) {
    node helper = start_node("helper", NULL, "--cpu-limit 20");
    const char *text = run(0,
                           "mandelbrot " VIEW " " MEMBER " --name origin -o a.pgm --join %s "
                           "--cpu-limit 20 --repeat 2",
                           helper.address)
                           ->out;
    assert_says(text, " by 2 nodes, with ");
    assert_says(text, "\n  origin: host ");
    assert_says(text, "\n  helper: host ");
}

Test(sharing, tone_mapping_gives_the_right_picture) {
    enum { WIDTH = 640, HEIGHT = 400 };
    write_scene("in.pfm", WIDTH, HEIGHT);
    node helper = start_node("helper", NULL, "");
    start_node("helper", &helper, "");
    json_t *report =
        json_of(run(0,
                    "tonemap in.pfm -o a.ppm --json " MEMBER " --join %s --wait-for 2 --eager "
                    "--cpu-limit 2",
                    helper.address));
    cr_assert(mapping_error(read_netpbm("a.ppm"), 0.18, 0, 2.2) <= 1);
    cr_assert(indices_of(report, NULL) == 2L * WIDTH * HEIGHT && indices_of(report, "helper") > 0);
}

Test(sharing, a_node_without_work_is_listed_and_the_wait_for_it_is_not_computing) {
    node origin =
        await_listening(start("mandelbrot --size 4x4 -o a.png --json --wait-for 1 " MEMBER));
    usleep(300000);
    start_node("late", &origin, "");
    json_t *report = json_of(finish_with(0, origin.process));
    assert_idle(report, "late", "not predicted to help");
    double seconds = 0, compute_seconds = 0;
    unpack(report, "{s:f, s:f}", "seconds", &seconds, "compute_seconds", &compute_seconds);
    cr_assert(seconds - compute_seconds >= 0.3);
}

Test(sharing, a_node_that_joins_late_takes_part) {
    node early = start_node("early", NULL, SLOW);
    pid_t origin = start_origin("origin", &early, 1);
    await_work(early.process);
    start_node("late", &early, "");
    json_t *report = json_of(finish_with(0, origin));
    assert_same_picture("origin.pgm", report);
    cr_assert(indices_of(report, "late") > 0);
}

// The quick origin lends its worker to the slow one while it waits, and must not count that.
Test(sharing, two_origins_run_at_once) {
    node helper = start_node("helper", NULL, SLOW);
    pid_t slow = start_origin("slow", &helper, 2), quick = start_origin("quick", &helper, 3);
    await_work(quick);
    start_node("last", &helper, "");
    assert_same_picture("quick.pgm", json_of(finish_with(0, quick)));
    json_t *report = json_of(finish_with(0, slow));
    assert_same_picture("slow.pgm", report);
    cr_assert(indices_of(report, "last") > 0);
}

Test(sharing, ctrl_c_on_the_origin_frees_its_helper) {
    node helper = start_node("helper", NULL, "");
    pid_t endless = launch(CLEAVE,
                           "mandelbrot " VIEW " --size 32x600000 --span 1e-9 "
                           "-o a.pgm " MEMBER " --join %s " SLOW,
                           helper.address);
    await_work(helper.process);
    cr_assert(kill(endless, SIGINT) == 0);
    assert_says(finish_with(-SIGINT, endless)->err, "cleave: cancelled\n");
    cr_assert(!exists("a.pgm"));

    json_t *report = json_of(finish_with(0, start_origin("next", &helper, 1)));
    assert_same_picture("next.pgm", report);
    cr_assert(indices_of(report, "helper") > 0);
    stop_node(&helper, SIGTERM);
}
