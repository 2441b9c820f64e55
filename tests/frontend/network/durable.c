// Tasks that outlive their origin, and cleave resume.
#include "results.h"

#include <cleave/cleave.h>
#include <cleave/durable.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

NetworkSuite(durable);

#define DURABLE MEMBER " --durable --state state --name origin --join %s "
#define SAFE "is safe with the helpers"
#define WITH_ONE "is stored, but it goes on without this node only if keeper stays"

// So slow that it cannot end the task by itself.
static pid_t start_origin(const node *helper, const char *verdict) {
    pid_t origin = launch(CLEAVE, PICTURE " -o a.pgm " DURABLE SLOW, helper->address);
    await_complaint(origin, verdict);
    return origin;
}

// It is slow too. A quick node comes once the origin has gone.
static node start_keeper(void) {
    return start_node("keeper", NULL, "--state keeper " SLOW);
}

Test(durable, the_origin_and_the_node_that_it_joined_are_killed) {
    node keeper = start_keeper(), heir = start_node("heir", &keeper, "--state heir " SLOW);
    await_tree(CLEAVE, &keeper, 2);
    pid_t origin = start_origin(&keeper, SAFE);
    cr_assert(kill(origin, SIGKILL) == 0 && kill(keeper.process, SIGKILL) == 0);
    finish_with(-SIGKILL, origin);
    await_complaint(heir.process, "carrying on");
    start_node("quick", &heir, "");
    await_complaint(heir.process, "is finished");

    cr_assert(access("a.pgm", F_OK) != 0);
    json_t *report = json_of(finish_with(
        0, launch("env -C heir " CLEAVE, "resume --state ../state --listen 127.0.0.1:0 --name late "
                                         "--json " ONE_WORKER)));
    cr_assert(indices_of(report, "late") == 0 && indices_of(report, "quick") > 0);
    assert_same_picture("a.pgm", report);
    assert_says(run(0, "resume --state state")->err, "collected already");
}

Test(durable, the_lid_closes_and_opens) {
    node keeper = start_keeper();
    pid_t origin = start_origin(&keeper, WITH_ONE);
    cr_assert(kill(origin, SIGSTOP) == 0);
    assert_says(run(1, "resume --state state --listen 127.0.0.1:0")->err, "in use");
    await_complaint(keeper.process, "carrying on");
    start_node("quick", &keeper, "");
    await_complaint(keeper.process, "is finished");
    cr_assert(kill(origin, SIGCONT) == 0);
    json_t *report = json_of(finish_with(0, origin));
    cr_assert(indices_of(report, "quick") > 0);
    assert_same_picture("a.pgm", report);
}

Test(durable, only_ctrl_c_cancels) {
    node keeper = start_keeper();
    pid_t origin = start_origin(&keeper, WITH_ONE);
    cr_assert(kill(origin, SIGTERM) == 0);
    assert_says(finish_with(-SIGTERM, origin)->err, "the helpers carry on");
    await_complaint(keeper.process, "carrying on");
    assert_says(run(1, "resume --state state 0123456789abcdef")->err, "(mandelbrot) waits");

    origin = launch(CLEAVE, "resume --state state " MEMBER " " SLOW);
    await_complaint(origin, WITH_ONE);
    cr_assert(kill(origin, SIGINT) == 0);
    finish_with(-SIGINT, origin);
    assert_says(run(1, "resume --state state")->err, "was cancelled");
}

static void write_photo(float first) {
    FILE *file = fopen("in.pfm", "we");
    fputs("Pf\n2 2\n-1\n", file);
    fwrite((float[]){first, 2, 3, 4}, sizeof(float), 4, file);
    cr_assert(fclose(file) == 0);
}

// The run is taken back to before its end, when the store has nothing of it any more.
Test(durable, a_workload_of_several_tasks_needs_its_input_as_it_was) {
    node keeper = start_node("keeper", NULL, "--state keeper");
    write_photo(1);
    run(0, "tonemap in.pfm -o local.ppm " ONE_WORKER);
    run(0, "tonemap in.pfm -o a.ppm " DURABLE, keeper.address);
    finish_with(0, launch("cmp", "local.ppm a.ppm"));
    finish_with(0, launch("truncate", "-s -1 state/tasks/* a.ppm"));

    write_photo(5);
    assert_says(run(1, "resume --state state")->err, "in.pfm: it has changed");
    write_photo(1);
    run(0, "resume --state state " MEMBER);
    assert_says(run(0, "resume --state state")->err, "collected already");
    finish_with(0, launch("cmp", "local.ppm a.ppm"));
}

Test(durable, the_helpers_get_the_last_step_of_each_picture_and_keep_it_until_a_sync) {
    node keeper = start_node("keeper", NULL, "--state keeper");
    write_photo(1);
    write_scene("scene.pfm", 30, 20);
    const char *failing = "env ASAN_OPTIONS=verify_asan_link_order=0 "
                          "LD_PRELOAD=" LIBRARIES "libfailing_disk.so " CLEAVE;
    const char *said =
        finish_with(1, launch(failing, "tonemap in.pfm scene.pfm -o out/ " DURABLE, keeper.address))
            ->err;
    assert_says(said, WITH_ONE);
    assert_says(said, "out/in.png: cannot write: Input/output error");

    // It measures both pictures again, and maps only what the first run had no time to store.
    json_t *report = json_of(run(0, "resume --state state --name late --json " MEMBER));
    cr_assert_eq(indices_of(report, NULL), 2LL * (4 + 30 * 20));
    cr_assert_geq(indices_of(report, "late"), 4 + 30 * 20);
}

Test(durable, a_printed_result_is_kept_until_it_has_been_printed) {
    node keeper = start_node("keeper", NULL, "--state keeper");
    const char *said =
        finish_with(1,
                    launch(CLEAVE, "mersenne 100 130 --json " DURABLE ">/dev/full", keeper.address))
            ->err;
    assert_says(said, "cannot write to standard output: No space left");
    cr_assert_str_eq(run(0, "resume --state state " MEMBER)->out, "107\n127\n");
    assert_says(run(0, "resume --state state")->err, "collected already");
}

Test(durable, the_advice_can_be_pasted_into_a_shell) {
    node keeper = start_node("keeper", NULL, "--state keeper");
    const char *said =
        run(1, "factor 6 " DURABLE "--state \"Ann's $ tasks\" >/dev/full", keeper.address)->err;
    const char *advice = strstr(said, "resume --state");
    cr_assert_not_null(advice);
    cr_assert_str_eq(run(0, "%.*s " MEMBER, (int)strcspn(advice, "\n"), advice)->out, "6: 2 3\n");
}

Test(durable, bad_input_does_not_keep_the_rest_waiting) {
    node keeper = start_node("keeper", NULL, "--state keeper");
    cr_assert_str_eq(run(1, "factor 12 twelve " DURABLE, keeper.address)->out, "12: 2 2 3\n");
    assert_says(run(0, "resume --state state")->err, "collected already");
    write_photo(1);
    assert_says(run(1, "tonemap key in.pfm -o out/ " DURABLE, keeper.address)->out, "out/in.png");
    assert_says(run(0, "resume --state state")->err, "collected already");
}

Test(durable, mistakes_are_named) {
    node bare = start_node("bare", NULL, "");
    assert_says(run(1, PICTURE " -o a.pgm " DURABLE, bare.address)->err, "needs a state folder");
    assert_says(run(1, "resume --state state")->err, "has no task");
    assert_says(run(2, PICTURE " -o a.pgm --repeat 2 " DURABLE, bare.address)->err, "--repeat");
    assert_says(run(2, PICTURE " -o a.pgm --durable " MEMBER)->err, "needs --state");
    assert_says(run(2, "resume")->err, "needs --state");
}

// The library

enum { COUNT = 64 };

static cleave_status add_up(const cleave_piece *piece) {
    for (size_t i = piece->begin; i < piece->end; i++) {
        *(uint64_t *)piece->args[1] += ((const uint64_t *)piece->args[0])[i];
    }
    return CLEAVE_OK;
}

Test(durable, an_id_never_yields_the_results_of_other_inputs) {
    node keeper = start_node("keeper", NULL, "--state keeper");
    uint64_t terms[COUNT] = {0}, sum = 0;
    cleave_runtime *runtime = NULL;
    cleave_buffer *in = NULL, *out = NULL;
    cr_assert(!cleave_runtime_create(&(cleave_runtime_desc){.devices = "host"}, &runtime) &&
              !cleave_buffer_wrap(runtime, terms, sizeof terms, &in) &&
              !cleave_buffer_wrap(runtime, &sum, sizeof sum, &out));
    cleave_task_desc desc = {
        .kernel = &(cleave_kernel){.name = "add_up", .version = 1, .host = add_up},
        .count = COUNT,
        .args = {cleave_in_slice(in, sizeof *terms), cleave_reduce(out, &cleave_sum_u64)}};
    cr_assert(!cleave_durable_new_id(runtime, &desc.durable));
    cr_assert_eq(cleave_run(runtime, &desc), CLEAVE_INVALID);
    assert_says(cleave_last_error(runtime), "needs a node");

    cleave_group group;
    cleave_node *own = NULL;
    const cleave_node_desc member = {
        .group = &group, .listen = "127.0.0.1:0", .join = keeper.address};
    cr_assert(!cleave_group_load(runtime, "key", &group) &&
              !cleave_node_create(runtime, &member, &own));
    for (uint64_t round = 0; round < 4; round++) {
        void *bytes = NULL;
        cr_assert(!cleave_buffer_acquire(in, CLEAVE_ALL, CLEAVE_WRITE, &bytes));
        terms[COUNT - 1] = 7 + round % 2;
        cleave_buffer_release(in, CLEAVE_ALL);
        cr_assert(!cleave_run(runtime, &desc), "%s", cleave_last_error(runtime));
        cr_assert(!cleave_buffer_acquire(out, CLEAVE_ALL, CLEAVE_READ, &bytes));
        cr_assert_eq(sum, 7 + round % 2);
        cleave_buffer_release(out, CLEAVE_ALL);
    }
    cr_assert(!cleave_durable_forget(own, desc.durable, 60));
    cleave_node_destroy(own);
    cleave_buffer_destroy(in);
    cleave_buffer_destroy(out);
    cleave_runtime_destroy(runtime);
}
