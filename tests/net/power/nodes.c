// Real nodes under heat and low charge.
#include "fixtures/crew.h"
#include "fixtures/probe.h"
#include "support/sysfs.h"

#include <math.h>
#include <time.h>

enum { COUNT = 256 };

static const cleave_power cool = {CLEAVE_SUPPLY_MAINS, 100, .celsius = 25};
static const cleave_power low = {CLEAVE_SUPPLY_BATTERY, 25, .celsius = 25};
static const cleave_power nearly_flat = {CLEAVE_SUPPLY_BATTERY, 5, .celsius = 25};

static atomic_bool held;
static atomic_uint entered;

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// Each index takes the CPU time that the task's value says.
static cleave_status toil(const cleave_piece *piece) {
    for (entered++; held;) {
        usleep(500);
    }
    const double seconds = *(const double *)piece->args[0] * (double)(piece->end - piece->begin);
    const double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until) {
    }
    return CLEAVE_OK;
}

static const cleave_kernel toiling = {.name = "toil", .version = 1, .host = toil};

// The origin computes nothing, so its tasks wait for the one helper.
static crew *open_pair(void) {
    static const cleave_kernel *const kernels[] = {&toiling, NULL};
    return crew_open((crew_desc){kernels, .helpers = 1, .setup = "host1", .origin_idles = true});
}

static cleave_task *submit(const crew_member *origin, double seconds_each) {
    cleave_task *task = NULL;
    const cleave_task_desc desc = {&toiling, COUNT, .args = {cleave_value(seconds_each)},
                                   .grain = 4};
    assert_ok(origin->rig, cleave_submit(origin->rig->runtime, &desc, &task));
    return task;
}

static cleave_node_info describe(const crew_member *member) {
    cleave_node_info info;
    cleave_node_describe(member->node, &info);
    return info;
}

static cleave_lending report(const crew_member *member, cleave_power power) {
    assert_ok(member->rig, cleave_node_report_power(member->node, &power));
    return describe(member).lending;
}

static size_t indices_run(const crew_member *member) {
    return member->rig->tally[CLEAVE_HOST].indices;
}

Test(nodes, a_low_node_says_why_it_declines_and_helps_once_it_is_plugged_in) {
    crew *team = open_pair();
    cr_assert_eq(report(team->helpers, low), CLEAVE_LENDING_STOPPED);
    cleave_task *task = submit(&team->origin, 0);
    eventually(team->declines > 0);
    cr_assert_str_eq(team->reason, "helper: its battery is low (25%, and discharging)");
    cr_assert_eq(indices_run(team->helpers), 0);

    assert_ok(team->helpers->rig, cleave_wait(submit(team->helpers, 0)));
    cr_assert_eq(indices_run(team->helpers), COUNT, "its own tasks are not held back");

    cr_assert_eq(report(team->helpers, cool), CLEAVE_LENDING_FULL);
    assert_ok(team->origin.rig, cleave_wait(task));
    crew_close(team);
}

Test(nodes, a_founder_on_its_battery_leaves_the_coordinating_to_others) {
    crew *team = crew_open((crew_desc){.setup = "host1", .loss_seconds = 0.2});
    report(&team->origin, low);
    eventually(!describe(&team->origin).coordinator);
    crew_close(team);
}

// Returns how many indices the origin gets from a helper that is caught in its first piece.
static size_t kept_despite(cleave_power power, cleave_lending lending) {
    crew *team = open_pair();
    held = true;
    cleave_task *task = submit(&team->origin, 0);
    eventually(entered > 0);
    cr_assert_eq(report(team->helpers, power), lending);
    eventually(team->declines > 0);
    held = false;
    eventually(indices_run(team->helpers) > 0);
    eventually(lending == CLEAVE_LENDING_WITHDRAWN || team->committed > 0);
    assert_status(team->origin.rig, cleave_wait_for(task, 0.1), CLEAVE_TIMEOUT);
    const size_t kept = team->committed;

    report(team->helpers, cool);
    assert_ok(team->origin.rig, cleave_wait(task));
    crew_close(team);
    return kept;
}

Test(nodes, a_node_that_stops_delivers_the_piece_that_it_has_begun) {
    cr_assert_eq(kept_despite(low, CLEAVE_LENDING_STOPPED), 4);
}

Test(nodes, a_node_that_withdraws_hands_back_that_too) {
    cr_assert_eq(kept_despite(nearly_flat, CLEAVE_LENDING_WITHDRAWN), 0);
}

// Load can only make it take longer.
Test(nodes, a_warm_node_rests_as_long_as_it_computes) {
    crew *team = open_pair();
    cr_assert_eq(report(team->helpers, (cleave_power){.celsius = 41}), CLEAVE_LENDING_SLOWED);
    const double start = seconds_on(CLOCK_MONOTONIC);
    assert_ok(team->origin.rig, cleave_wait(submit(&team->origin, 0.1 / COUNT)));
    cr_assert_geq(seconds_on(CLOCK_MONOTONIC) - start, 0.19);
    crew_close(team);
}

Test(nodes, sysfs_counts_until_the_app_reports) {
    setenv("CLEAVE_SYSFS", sysfs_write("class/power_supply/battery/type=Battery capacity=80"), 1);
    sysfs_write("class/power_supply/battery/status=Discharging");
    crew *team = open_pair();
    cr_assert_eq(describe(team->helpers).power.charge, 80);
    cr_assert_eq(describe(team->helpers).lending, CLEAVE_LENDING_FULL);
    report(&team->origin, cool);

    sysfs_write("class/power_supply/battery/capacity=20");
    eventually(describe(team->helpers).lending == CLEAVE_LENDING_STOPPED);
    cr_assert_eq(describe(&team->origin).power.charge, 100);
    crew_close(team);
}

Test(nodes, nonsense_is_refused_by_name) {
    crew *team = open_pair();
    test_rig *rig = team->origin.rig;
    cleave_node *node = team->origin.node;
    assert_fails(rig, cleave_node_report_power(node, NULL), CLEAVE_INVALID, "null");
    assert_fails(rig, cleave_node_report_power(node, &(cleave_power){.celsius = 312}),
                 CLEAVE_INVALID, "`celsius`");
    assert_fails(rig, cleave_node_report_power(node, &(cleave_power){.charge = -1}), CLEAVE_INVALID,
                 "`charge`");
    assert_fails(rig, cleave_node_report_power(node, &(cleave_power){.hot_celsius = NAN}),
                 CLEAVE_INVALID, "`hot_celsius`");
    assert_fails(
        rig, cleave_node_create(rig->runtime, &(cleave_node_desc){.power.min_charge = 101}, &node),
        CLEAVE_INVALID, "`min_charge`");
    cr_assert(isnan(describe(&team->origin).power.celsius));
    crew_close(team);
}
