// Priorities, progress, pausing, timeouts and the limit on CPU time.
#include "fixtures/probe.h"

#include <time.h>

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void start_at(test_rig *rig, probe *probe, size_t count, cleave_priority priority) {
    cleave_task_desc desc = probe_desc(probe, count);
    desc.priority = priority;
    assert_ok(rig, cleave_submit(rig->runtime, &desc, &probe->task));
}

Test(control, tasks_start_by_priority_and_then_by_age) {
    static const cleave_priority priorities[] = {CLEAVE_PRIORITY_LOW, CLEAVE_PRIORITY_NORMAL,
                                                 CLEAVE_PRIORITY_HIGH};
    static const unsigned turns[] = {5, 3, 1, 6, 4, 2};
    test_rig *rig = rig_open("host1", NULL);
    probe probes[COUNT_OF(turns)] = {0};
    cleave_runtime_pause(rig->runtime);
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        start_at(rig, &probes[i], 1, priorities[i % 3]);
        cr_assert(i == 0 || cleave_task_id(probes[i].task) > cleave_task_id(probes[i - 1].task));
    }
    cleave_runtime_resume(rig->runtime);
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        assert_ok(rig, cleave_wait_for(probes[i].task, 60));
        cr_assert_eq(probes[i].turn, turns[i], "task %zu had turn %u", i, probes[i].turn);
    }
    rig_close(rig);
}

Test(control, an_urgent_task_overtakes_one_that_has_started) {
    test_rig *rig = rig_open("host1", NULL);
    probe long_task = {.held = true};
    probe urgent = {.held = true};
    probe_start(rig, &long_task, 1000003, NO_BUFFER);
    eventually(long_task.pieces == 1);
    start_at(rig, &urgent, 1, CLEAVE_PRIORITY_HIGH);
    long_task.held = false;
    eventually(urgent.pieces == 1);
    cr_assert_eq(long_task.pieces, 1);
    probe_await(rig, &urgent, CLEAVE_OK);
    probe_await(rig, &long_task, CLEAVE_OK);
    rig_close(rig);
}

Test(control, pause_stops_between_pieces_and_progress_says_where) {
    enum { COUNT = 1000003 };
    test_rig *rig = rig_open("host1", NULL);
    probe task = {.held = true};
    probe_start(rig, &task, COUNT, NO_BUFFER);
    eventually(task.pieces == 1);
    cr_assert_eq(cleave_task_progress(task.task), 0);

    cleave_runtime_pause(rig->runtime);
    task.held = false;
    eventually(cleave_task_progress(task.task) > 0);
    assert_status(rig, cleave_wait_for(task.task, GRACE_SECONDS), CLEAVE_TIMEOUT);
    cr_assert_eq(task.pieces, 1);
    cr_assert_float_eq(cleave_task_progress(task.task), (double)task.indices / COUNT, 1e-12);

    cleave_runtime_resume(rig->runtime);
    probe_await(rig, &task, CLEAVE_OK);
    cr_assert_eq(task.indices, COUNT);
    cr_assert_eq(cleave_task_progress(task.task), 1);
    rig_close(rig);
}

TestOn(HOST_WORKERS, control, a_timeout_leaves_the_task_running) {
    probe task = {0};
    probe_occupy(rig, &task, NO_BUFFER);
    assert_status(rig, cleave_wait_for(task.task, 0), CLEAVE_TIMEOUT);
    const double start = seconds_on(CLOCK_MONOTONIC);
    assert_status(rig, cleave_wait_for(task.task, 0.05), CLEAVE_TIMEOUT);
    cr_assert_geq(seconds_on(CLOCK_MONOTONIC) - start, 0.049);
    task.held = false;
    assert_ok(rig, cleave_wait_for(task.task, 1e300));
    assert_ok(rig, cleave_wait_for(task.task, 0));
}

TestOn(HOST_WORKERS, control, a_task_goes_on_without_its_handle) {
    probe task = {0};
    probe_occupy(rig, &task, NO_BUFFER);
    cleave_task_release(task.task);
    cleave_task_release(NULL);
    task.held = false;
    assert_ok(rig, cleave_wait_all(rig->runtime));
    cr_assert(task.finishes == 1 && task.status == CLEAVE_OK);
}

static void compute_for_a_millisecond(probe *probe, const cleave_piece *piece) {
    (void)probe;
    const double length = 1e-3 * (double)(piece->end - piece->begin);
    const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + length;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end) {
    }
}

// A busy machine can only make this take longer, so the bound cannot flake.
Test(control, a_cpu_limit_makes_workers_rest) {
    test_rig *rig = rig_open("host1", &(cleave_runtime_desc){.cpu_limit = 20});
    probe task = {.in_piece = compute_for_a_millisecond};
    const double start = seconds_on(CLOCK_MONOTONIC);
    probe_start(rig, &task, 100, NO_BUFFER);
    probe_await(rig, &task, CLEAVE_OK);
    cr_assert_geq(seconds_on(CLOCK_MONOTONIC) - start, 0.25, "0.1 s at a fifth should take 0.5 s");
    rig_close(rig);
}

// The first task's rest ends 5 ms after it begins, and the second comes a little later.
Test(control, idle_time_is_not_saved_up) {
    test_rig *rig = rig_open("host1", &(cleave_runtime_desc){.cpu_limit = 20});
    probe first = {.in_piece = compute_for_a_millisecond}, second = first, third = {0};
    probe_start(rig, &first, 1, NO_BUFFER);
    probe_await(rig, &first, CLEAVE_OK);
    nanosleep(&(struct timespec){.tv_nsec = 9000000}, NULL);
    const double start = seconds_on(CLOCK_MONOTONIC);
    probe_start(rig, &second, 1, NO_BUFFER);
    probe_await(rig, &second, CLEAVE_OK);
    probe_start(rig, &third, 1, NO_BUFFER);
    probe_await(rig, &third, CLEAVE_OK);
    cr_assert_geq(seconds_on(CLOCK_MONOTONIC) - start, 0.0049);
    rig_close(rig);
}

Test(control, time_that_is_charged_counts_against_the_limit) {
    test_rig *rig = rig_open("host1", &(cleave_runtime_desc){.cpu_limit = 20});
    cr_assert_float_eq(cleave_runtime_cpu_limit(rig->runtime), 20, 1e-9);
    probe task = {0};
    const double start = seconds_on(CLOCK_MONOTONIC);
    cleave_runtime_charge(rig->runtime, 0.02);
    probe_start(rig, &task, 1, NO_BUFFER);
    probe_await(rig, &task, CLEAVE_OK);
    cr_assert_geq(seconds_on(CLOCK_MONOTONIC) - start, 0.099);
    rig_close(rig);
}
