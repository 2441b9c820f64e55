// Where a failure or a cancellation goes, and where it stops.
#include "fixtures/probe.h"

static cleave_status try_to_read(cleave_buffer *buffer, cleave_range bytes) {
    void *data = NULL;
    const cleave_status status = cleave_buffer_acquire(buffer, bytes, CLEAVE_READ, &data);
    return status ? status : cleave_buffer_release(buffer, bytes);
}

// Bytes 0 to 32 of the 64 were to be written by a task that failed.
static cleave_buffer *spoiled_buffer(test_rig *rig) {
    cleave_buffer *buffer = make_buffer(rig, 64);
    probe writer = {.result = CLEAVE_KERNEL_FAILED};
    probe_start(rig, &writer, 32, cleave_out_slice(buffer, 1));
    probe_await(rig, &writer, CLEAVE_KERNEL_FAILED);
    return buffer;
}

static void assert_outcome(test_rig *rig, size_t count, cleave_arg arg, cleave_status status) {
    probe task = {0};
    probe_start(rig, &task, count, arg);
    probe_await(rig, &task, status);
    cr_assert_eq(task.indices, status == CLEAVE_OK ? count : 0);
}

TestOn(HOST_WORKERS, failure, a_kernels_status_becomes_the_tasks) {
    probe bad = {.result = CLEAVE_BAD_FILE};
    probe_start(rig, &bad, 1000003, NO_BUFFER);
    probe_await(rig, &bad, CLEAVE_BAD_FILE);
    assert_mentions(cleave_task_error(bad.task), "probe");
    assert_mentions(cleave_last_error(rig->runtime), cleave_task_error(bad.task));
    cr_assert_lt(bad.indices, 1000003);
    cr_assert_eq(rig_devices_used(rig), 0);

    probe good = {0};
    probe_start(rig, &good, 1, NO_BUFFER);
    probe_await(rig, &good, CLEAVE_OK);
    cr_assert_str_empty(cleave_task_error(good.task));
}

static void check_chain(test_rig *rig, cleave_status cause) {
    cleave_buffer *input = make_buffer(rig, 1);
    cleave_buffer *middle = make_buffer(rig, 1);
    cleave_buffer *output = make_buffer(rig, 1);
    probe first = {.result = cause};
    probe second = {0};
    probe third = {0};
    probe overwrites_input = {0};
    probe overwrites_middle = {0};
    cleave_task_desc descs[] = {probe_desc(&first, 1), probe_desc(&second, 1)};
    descs[0].args[1] = cleave_in(input);
    descs[0].args[2] = cleave_out(middle);
    descs[1].args[1] = cleave_in(middle);
    descs[1].args[2] = cleave_out(output);

    cleave_runtime_pause(rig->runtime);
    assert_ok(rig, cleave_submit(rig->runtime, &descs[0], &first.task));
    assert_ok(rig, cleave_submit(rig->runtime, &descs[1], &second.task));
    probe_start(rig, &third, 1, cleave_in(output));
    probe_start(rig, &overwrites_input, 1, cleave_inout(input));
    probe_start(rig, &overwrites_middle, 1, cleave_out(middle));
    if (cause == CLEAVE_CANCELLED) {
        cleave_cancel(first.task);
    }
    cleave_runtime_resume(rig->runtime);

    probe_await(rig, &third, CLEAVE_DEPENDENCY_FAILED);
    probe_await(rig, &second, CLEAVE_DEPENDENCY_FAILED);
    probe_await(rig, &first, cause);
    probe_await(rig, &overwrites_input, CLEAVE_OK);
    probe_await(rig, &overwrites_middle, CLEAVE_OK);
    cr_assert_eq(second.pieces + third.pieces, 0);
    assert_ok(rig, try_to_read(middle, CLEAVE_ALL));
    assert_status(rig, try_to_read(output, CLEAVE_ALL), CLEAVE_DEPENDENCY_FAILED);
}

TestOn(HOST_WORKERS, failure, reaches_the_readers_and_no_others) {
    check_chain(rig, CLEAVE_KERNEL_FAILED);
    check_chain(rig, CLEAVE_CANCELLED);
}

TestOn(HOST_WORKERS, failure, spoils_just_its_bytes_until_they_are_written_anew) {
    cleave_buffer *buffer = spoiled_buffer(rig);
    assert_ok(rig, try_to_read(buffer, (cleave_range){32, 64}));
    assert_status(rig, try_to_read(buffer, (cleave_range){31, 64}), CLEAVE_DEPENDENCY_FAILED);
    assert_outcome(rig, 1, cleave_in(buffer), CLEAVE_DEPENDENCY_FAILED);

    assert_outcome(rig, 16, cleave_out_slice(buffer, 1), CLEAVE_OK);
    assert_outcome(rig, 16, cleave_inout_slice(buffer, 1), CLEAVE_OK);
    assert_outcome(rig, 17, cleave_in_slice(buffer, 1), CLEAVE_DEPENDENCY_FAILED);

    void *data = NULL;
    assert_ok(rig, cleave_buffer_acquire(buffer, (cleave_range){16, 32}, CLEAVE_WRITE, &data));
    assert_ok(rig, cleave_buffer_release(buffer, (cleave_range){16, 32}));
    assert_outcome(rig, 1, cleave_in(buffer), CLEAVE_OK);
}

TestOn(HOST_WORKERS, failure, salvage_takes_the_bytes_as_they_are) {
    cleave_buffer *buffer = spoiled_buffer(rig);
    cleave_buffer_salvage(buffer);
    assert_ok(rig, try_to_read(buffer, CLEAVE_ALL));
    assert_outcome(rig, 1, cleave_in(buffer), CLEAVE_OK);
}

TestOn(HOST_WORKERS, failure, rebinding_gives_unspoiled_contents) {
    char frames[2] = {0};
    cleave_buffer *buffer = NULL;
    assert_ok(rig, cleave_buffer_wrap(rig->runtime, &frames[0], 1, &buffer));
    probe writer = {.result = CLEAVE_KERNEL_FAILED};
    probe_start(rig, &writer, 1, cleave_out(buffer));
    probe_await(rig, &writer, CLEAVE_KERNEL_FAILED);
    assert_ok(rig, cleave_buffer_rebind(buffer, &frames[1]));
    assert_outcome(rig, 1, cleave_in(buffer), CLEAVE_OK);
}

Test(failure, a_cancelled_task_keeps_its_place_in_the_order) {
    test_rig *rig = rig_open("host2", NULL);
    cleave_buffer *buffer = make_buffer(rig, 1);
    probe writers[3] = {0};
    probe_occupy(rig, &writers[0], cleave_out(buffer));
    probe_start(rig, &writers[1], 1, cleave_out(buffer));
    probe_start(rig, &writers[2], 1, cleave_out(buffer));
    cleave_cancel(writers[1].task);
    probe_assert_waiting(rig, &writers[2]);
    probe_await(rig, &writers[0], CLEAVE_OK);
    probe_await(rig, &writers[1], CLEAVE_CANCELLED);
    probe_await(rig, &writers[2], CLEAVE_OK);
    assert_ok(rig, try_to_read(buffer, CLEAVE_ALL));
    rig_close(rig);
}

Test(failure, cancel_lets_the_running_piece_end_and_starts_no_other) {
    test_rig *rig = rig_open("host1", NULL);
    probe task = {.held = true};
    probe_start(rig, &task, 1000003, NO_BUFFER);
    eventually(task.pieces == 1);
    cleave_cancel(task.task);
    assert_status(rig, cleave_wait_for(task.task, GRACE_SECONDS), CLEAVE_TIMEOUT);
    probe_await(rig, &task, CLEAVE_CANCELLED);
    cr_assert_eq(task.pieces, 1);
    rig_close(rig);
}

TestOn(HOST_WORKERS, failure, cancel_all_leaves_ended_and_later_tasks_alone) {
    probe ended = {0};
    probe waiting[2] = {0};
    probe_start(rig, &ended, 1, NO_BUFFER);
    probe_await(rig, &ended, CLEAVE_OK);
    cleave_runtime_pause(rig->runtime);
    probe_start(rig, &waiting[0], 1, NO_BUFFER);
    probe_start(rig, &waiting[1], 1, NO_BUFFER);
    cleave_cancel(ended.task);
    cleave_cancel_all(rig->runtime);
    cleave_runtime_resume(rig->runtime);
    probe_await(rig, &ended, CLEAVE_OK);
    probe_await(rig, &waiting[0], CLEAVE_CANCELLED);
    probe_await(rig, &waiting[1], CLEAVE_CANCELLED);
    assert_outcome(rig, 1, NO_BUFFER, CLEAVE_OK);
}

TestOn(HOST_WORKERS, failure, wait_all_reports_once_what_nobody_else_heard) {
    probe heard = {.result = CLEAVE_BAD_FILE};
    probe unheard = {.result = CLEAVE_KERNEL_FAILED};
    probe_start(rig, &heard, 1, NO_BUFFER);
    assert_ok(rig, cleave_wait_all(rig->runtime));

    cleave_task_desc desc = probe_desc(&unheard, 1);
    desc.finish = NULL;
    assert_ok(rig, cleave_submit(rig->runtime, &desc, NULL));
    assert_fails(rig, cleave_wait_all(rig->runtime), CLEAVE_KERNEL_FAILED, "probe");
    assert_ok(rig, cleave_wait_all(rig->runtime));
    assert_outcome(rig, 1, NO_BUFFER, CLEAVE_OK);
}

Test(failure, a_long_chain_fails_without_recursion) {
    test_rig *rig = rig_open("host1", NULL);
    cleave_buffer *buffer = make_buffer(rig, 1);
    probe link = {.result = CLEAVE_KERNEL_FAILED};
    cleave_task_desc desc = probe_desc(&link, 1);
    desc.args[1] = cleave_inout(buffer);
    cleave_runtime_pause(rig->runtime);
    cleave_status status = CLEAVE_OK;
    for (int i = 0; i < 30000 && status == CLEAVE_OK; i++) {
        status = cleave_submit(rig->runtime, &desc, NULL);
    }
    cleave_runtime_resume(rig->runtime);
    assert_ok(rig, cleave_wait_all(rig->runtime));
    cr_assert(link.pieces == 1 && link.finishes == 30000);
    rig_close(rig);
}
