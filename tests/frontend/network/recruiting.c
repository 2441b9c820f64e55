// Recruiting among real nodes: by the options, and by the C API across a restart.
#include "results.h"

#include <cleave/cleave.h>
#include <cleave/recruit.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

NetworkSuite(recruiting);

Test(recruiting, the_fastest_that_fits_works_and_the_next_takes_its_place) {
    node first = start_node("first", NULL, "--cpu-limit 40 --state a --quota 1G");
    start_node("second", &first, "--cpu-limit 10 --state b --quota 1G");
    start_node("third", &first, SLOW " --state c --quota 1G");
    start_node("diskless", &first, "");
    pid_t origin = launch(CLEAVE,
                          PICTURE " " MEMBER " -o a.pgm --join %s --wait-for 4 " SLOW
                                  " --helpers 1 --policy mps --require storage=500MB,power=mains",
                          first.address);
    await_work(first.process);
    stop_node(&first, SIGTERM);
    const outcome *done = finish_with(0, origin);
    assert_says(done->err, "in place of first");
    json_t *report = json_of(done);
    assert_same_picture("a.pgm", report);
    cr_assert(indices_of(report, "second") > 0);
    assert_idle(report, "third", "the policy mps chose others");
    assert_idle(report, "diskless", "it offers storage=0B, and 500MB is required");
}

Test(recruiting, too_few_helpers_are_a_warning) {
    node only = start_node("only", NULL, "");
    const char *line = "mandelbrot --size 8x8 " MEMBER " -o a.pgm --wait-for 1 --join";
    const outcome *done = run(0, "%s %s --helpers 3", line, only.address);
    assert_says(done->err, "found only 1 of 3 helpers");
    assert_says(done->out, "chose only\n");
    done = run(0, "%s %s --require 'Memory = 1 MB : 2 , Cores=2'", line, only.address);
    assert_says(done->err, "no node fits");
    assert_says(done->out, "passed over only: it offers cores=1, and 2 is required\n");
}

enum { ORIGIN, LEFT, RIGHT, NEWCOMER, MEMBERS };

typedef struct member {
    cleave_runtime *runtime;
    cleave_node *node;
} member;

static atomic_uint committers;

static void note_committer(void *user, const cleave_node_event *event) {
    (void)user;
    committers |= (strcmp(event->node, "left") == 0) | (strcmp(event->node, "right") == 0) << 1;
}

static cleave_status doze(const cleave_piece *piece) {
    usleep((useconds_t)(piece->end - piece->begin) * 1000);
    return CLEAVE_OK;
}

static const cleave_kernel dozing = {.name = "doze", .version = 1, .host = doze};

static void open_members(member *members, unsigned count) {
    static const char *const names[] = {"origin", "left", "right", "newcomer"};
    cleave_node_info origin = {0};
    for (unsigned i = 0; i < count; i++) {
        member *next = &members[i];
        const cleave_node_desc desc = {.group = &(cleave_group){{7}},
                                       .listen = "127.0.0.1:0",
                                       .join = i == ORIGIN ? NULL : origin.address,
                                       .name = names[i],
                                       .kernels = (const cleave_kernel *[]){&dozing, NULL},
                                       .state = i == ORIGIN ? "state" : NULL,
                                       .keeps_no_files = true,
                                       .eager = true,
                                       .observe = note_committer};
        const cleave_runtime_desc setup = {.devices = "host", .threads = 1};
        cr_assert(!cleave_runtime_create(&setup, &next->runtime));
        cr_assert(!cleave_node_create(next->runtime, &desc, &next->node));
        cleave_node_describe(members[ORIGIN].node, &origin);
    }
    cr_assert(!cleave_node_wait(members[ORIGIN].node, count - 1, 60));
}

// Returns the candidates for one helper, and closes the members.
static cleave_candidate *choose_and_close(member *members, unsigned count) {
    cleave_node *origin = members[ORIGIN].node;
    cleave_candidate *candidates = NULL;
    size_t found = 0;
    cr_assert(cleave_node_recruit(origin, &(cleave_recruit_desc){.least = {-1}}) == CLEAVE_INVALID);
    cr_assert(!cleave_node_recruit(origin, &(cleave_recruit_desc){.helpers = 1}));
    cr_assert(!cleave_node_candidates(origin, &candidates, &found));
    cr_assert(found == count - 1 && candidates[0].chosen && !candidates[1].chosen);
    cr_assert(candidates[0].amounts[CLEAVE_RESOURCE_SPEED] > 0);
    cr_assert(candidates[0].amounts[CLEAVE_RESOURCE_MEMORY] > 0);
    for (unsigned i = 0; i < count; i++) {
        cleave_node_destroy(members[i].node);
        cleave_runtime_destroy(members[i].runtime);
    }
    return candidates;
}

Test(recruiting, completion_efficiency_outlasts_every_process) {
    member members[MEMBERS];
    open_members(members, NEWCOMER);
    for (int tries = 0; committers != 3; tries++) {
        cr_assert(tries < 50, "never did both helpers take part");
        cr_assert(!cleave_run(members->runtime, &(cleave_task_desc){&dozing, .count = 300}));
        cleave_node_describe(members->node, &(cleave_node_info){0});
    }
    cleave_candidate *before = choose_and_close(members, NEWCOMER);
    open_members(members, MEMBERS);
    cleave_candidate *after = choose_and_close(members, MEMBERS);
    cr_assert(after[0].efficiency > 0 && after[0].efficiency <= after[1].efficiency);
    for (int i = 0; i < 2; i++) {
        cr_assert(after[i].efficiency == before[i].efficiency && after[i].id != before[i].id);
    }
    cr_assert_str_eq(after[2].name, "newcomer");
    cr_assert(after[2].efficiency == 0);
    free(before);
    free(after);
}

Test(recruiting, a_plan_goes_by_the_speeds_of_a_live_tree) {
    node slow = start_node("slow", NULL, "--cpu-limit 5");
    start_node("fast", &slow, "");
    json_t *plan = json_of(run(
        0, "plan --compute 1h --nodes 4 --json " MEMBER " --join %s --wait-for 2", slow.address));
    double first = 0, second = 0, now = 0, with_more = 0;
    unpack(plan, "{s:{s:[FF!], s:{s:F}, s:{s:F}}}", "tree", "speeds", &first, &second, "now",
           "compute", &now, "with_one_more", "compute", &with_more);
    cr_assert_gt(first, 2 * second);
    cr_assert_float_eq(now, 3600 / (1 + first + second), 0.01);
    cr_assert_lt(with_more, now);
}
