#include "fixtures/probe.h"

enum { TASKS = 50 };

TestOn(HOST_WORKERS, finish, runs_once_however_the_task_ends) {
    probe empty = {0};
    probe good = {0};
    probe bad = {.result = CLEAVE_KERNEL_FAILED};
    probe cancelled = {0};
    cleave_runtime_pause(rig->runtime);
    probe_start(rig, &empty, 0, NO_BUFFER);
    probe_start(rig, &good, 10007, NO_BUFFER);
    probe_start(rig, &bad, 10007, NO_BUFFER);
    probe_start(rig, &cancelled, 10007, NO_BUFFER);
    cleave_cancel(cancelled.task);
    cleave_cancel(cancelled.task);
    cleave_runtime_resume(rig->runtime);
    probe_await(rig, &empty, CLEAVE_OK);
    probe_await(rig, &good, CLEAVE_OK);
    probe_await(rig, &bad, CLEAVE_KERNEL_FAILED);
    probe_await(rig, &cancelled, CLEAVE_CANCELLED);
    rig_stop(rig);
    cr_assert_eq(empty.finishes + good.finishes + bad.finishes + cancelled.finishes, 4);
    cr_assert_eq(empty.pieces + cancelled.pieces, 0);
}

static void note_what_was_observed(probe *probe, cleave_task *task) {
    test_rig *rig = probe->user;
    probe->indices = cleave_task_progress(task) == 1 ? rig->tally[CLEAVE_HOST].indices : 0;
}

TestOn(HOST_WORKERS, finish, follows_every_piece_and_its_event) {
    probe last = {.in_finish = note_what_was_observed, .user = rig};
    probe_start(rig, &last, 100003, NO_BUFFER);
    probe_await(rig, &last, CLEAVE_OK);
    cr_assert_eq(last.indices, 100003);
}

static void submit_next(probe *self, cleave_task *task) {
    (void)task;
    const cleave_task_desc next = probe_desc(self + 1, 100);
    self->status = cleave_submit(self->user, &next, NULL);
}

TestOn(HOST_WORKERS, finish, may_submit_and_wait_all_sees_that_too) {
    probe chain[TASKS] = {0};
    for (int i = 0; i < TASKS - 1; i++) {
        chain[i].in_finish = submit_next;
        chain[i].user = rig->runtime;
    }
    probe_start(rig, chain, 100, NO_BUFFER);
    assert_ok(rig, cleave_wait_all(rig->runtime));
    for (int i = 0; i < TASKS; i++) {
        cr_assert(chain[i].finishes == 1 && chain[i].status == CLEAVE_OK, "task %d", i);
    }
}

static void write_answer(probe *probe, const cleave_piece *piece) {
    (void)probe;
    *(int *)piece->args[1] = 42;
}

static void read_answer(probe *probe, cleave_task *task) {
    (void)task;
    void *data = NULL;
    probe->status = cleave_buffer_acquire(probe->user, CLEAVE_ALL, CLEAVE_READ, &data);
    if (probe->status == CLEAVE_OK) {
        probe->indices = *(int *)data;
        probe->status = cleave_buffer_release(probe->user, CLEAVE_ALL);
    }
}

TestOn(HOST_WORKERS, finish, may_acquire_its_result) {
    cleave_buffer *answer = make_buffer(rig, sizeof(int));
    probe asker = {.in_piece = write_answer, .in_finish = read_answer, .user = answer};
    probe_start(rig, &asker, 1, cleave_out(answer));
    probe_await(rig, &asker, CLEAVE_OK);
    cr_assert_eq(asker.indices, 42);
}

static void insist_on_thread(probe *probe, cleave_task *task) {
    (void)task;
    if (!pthread_equal(pthread_self(), *(pthread_t *)probe->user)) {
        probe->status = CLEAVE_INVALID;
    }
}

Test(finish, can_be_left_for_the_apps_own_loop) {
    test_rig *rig = rig_open("host2", &(cleave_runtime_desc){.finish_on_dispatch = true});
    const int fd = cleave_dispatch_fd(rig->runtime);
    pthread_t loop = pthread_self();
    cr_assert(fd >= 0 && !is_readable(fd, 0));
    cr_assert_eq(cleave_dispatch(rig->runtime), 0);

    probe probes[TASKS] = {0};
    for (probe *each = probes; each < probes + TASKS; each++) {
        *each = (probe){.in_finish = insist_on_thread, .user = &loop};
        probe_start(rig, each, 100, NO_BUFFER);
    }
    assert_ok(rig, cleave_wait(probes[0].task));
    cr_assert_eq(probes[0].finishes, 0);
    for (size_t done = 0; done < TASKS; done += cleave_dispatch(rig->runtime)) {
        cr_assert(is_readable(fd, -1));
    }
    cr_assert_not(is_readable(fd, 0));
    for (probe *each = probes; each < probes + TASKS; each++) {
        probe_await(rig, each, CLEAVE_OK);
    }
    rig_close(rig);
}

static void run_next(probe *self, cleave_task *task) {
    (void)task;
    const cleave_task_desc next = probe_desc(self + 1, 100);
    self->status = cleave_run(self->user, &next);
}

Test(finish, may_wait_under_dispatch_and_is_not_lost_at_destroy) {
    test_rig *rig = rig_open("host1", &(cleave_runtime_desc){.finish_on_dispatch = true});
    probe probes[3] = {{.in_finish = run_next, .user = rig->runtime}};
    probe_start(rig, &probes[0], 1, NO_BUFFER);
    eventually(cleave_dispatch(rig->runtime) > 0);
    cr_assert_eq(probes[0].status, CLEAVE_OK);
    cr_assert_eq(probes[1].indices, 100);

    probe_start(rig, &probes[2], 1, NO_BUFFER);
    assert_ok(rig, cleave_wait(probes[2].task));
    rig_close(rig);
    cr_assert(probes[1].finishes == 1 && probes[2].finishes == 1);
    cr_assert_eq(probes[2].status, CLEAVE_OK);
}

Test(finish, has_no_descriptor_unless_asked) {
    test_rig *rig = rig_open("host1", NULL);
    cr_assert_eq(cleave_dispatch_fd(rig->runtime), -1);
    rig_close(rig);
}
