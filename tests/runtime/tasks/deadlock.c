// Each way for a thread to be in the way of its own wait.
#include "fixtures/probe.h"

typedef struct scene {
    test_rig *rig;
    probe blocked; // writes `buffer`, and cannot end yet
    probe extra;
    cleave_buffer *buffer;
    char memory[2];
    cleave_status statuses[6];
} scene;

static void scene_open(scene *scene) {
    test_rig *rig = scene->rig = rig_open("host2", NULL);
    assert_ok(rig, cleave_buffer_wrap(rig->runtime, &scene->memory[0], 1, &scene->buffer));
}

static void try_every_wait(scene *scene) {
    cleave_task_desc behind = probe_desc(&scene->extra, 1);
    behind.args[1] = cleave_in(scene->buffer);
    void *data = NULL;
    scene->statuses[0] = cleave_wait(scene->blocked.task);
    scene->statuses[1] = cleave_wait_all(scene->rig->runtime);
    scene->statuses[2] = cleave_run(scene->rig->runtime, &behind);
    scene->statuses[3] = cleave_buffer_acquire(scene->buffer, CLEAVE_ALL, CLEAVE_READ, &data);
    scene->statuses[4] = cleave_buffer_rebind(scene->buffer, &scene->memory[1]);
    scene->statuses[5] = cleave_buffer_destroy(scene->buffer);
}

// Every wait was refused, and none of them did any harm.
static void scene_close(scene *scene) {
    for (size_t i = 0; i < COUNT_OF(scene->statuses); i++) {
        cr_assert_eq(scene->statuses[i], CLEAVE_DEADLOCK, "wait %zu: %s", i,
                     cleave_status_text(scene->statuses[i]));
    }
    probe_await(scene->rig, &scene->blocked, CLEAVE_OK);
    assert_ok(scene->rig, cleave_buffer_destroy(scene->buffer));
    rig_close(scene->rig);
    cr_assert_eq(scene->extra.pieces, 0, "a refused cleave_run left its task to run");
}

static void wait_in_piece(probe *probe, const cleave_piece *piece) {
    (void)piece;
    try_every_wait(probe->user);
}

static void wait_in_finish(probe *probe, cleave_task *task) {
    (void)task;
    try_every_wait(probe->user);
}

static void check_callback(probe *caller) {
    scene scene = {0};
    scene_open(&scene);
    probe_occupy(scene.rig, &scene.blocked, cleave_out(scene.buffer));
    caller->user = &scene;
    probe_start(scene.rig, caller, 1, NO_BUFFER);
    probe_await(scene.rig, caller, CLEAVE_OK);
    scene_close(&scene);
}

Test(deadlock, in_a_kernel) {
    check_callback(&(probe){.in_piece = wait_in_piece});
}

Test(deadlock, in_finish) {
    check_callback(&(probe){.in_finish = wait_in_finish});
}

Test(deadlock, on_the_thread_that_paused) {
    scene scene = {0};
    scene_open(&scene);
    cleave_runtime_pause(scene.rig->runtime);
    probe_start(scene.rig, &scene.blocked, 1, cleave_out(scene.buffer));
    try_every_wait(&scene);
    assert_mentions(cleave_last_error(scene.rig->runtime), "paused");
    probe_assert_waiting(scene.rig, &scene.blocked);
    cleave_runtime_resume(scene.rig->runtime);
    scene_close(&scene);
}

// The awaited work needs the acquired bytes only by way of another task.
Test(deadlock, on_the_thread_that_holds_the_bytes) {
    scene scene = {0};
    scene_open(&scene);
    test_rig *rig = scene.rig;
    cleave_buffer *held = make_buffer(rig, 1);
    void *data = NULL;
    assert_ok(rig, cleave_buffer_acquire(held, CLEAVE_ALL, CLEAVE_WRITE, &data));
    probe between = {0};
    cleave_task_desc desc = probe_desc(&between, 1);
    desc.args[1] = cleave_in(held);
    desc.args[2] = cleave_in(scene.buffer);
    assert_ok(rig, cleave_submit(rig->runtime, &desc, NULL));
    probe_start(rig, &scene.blocked, 1, cleave_out(scene.buffer));

    try_every_wait(&scene);
    assert_mentions(cleave_last_error(rig->runtime), "acquired");
    assert_status(rig, cleave_buffer_acquire(held, CLEAVE_ALL, CLEAVE_READ, &data),
                  CLEAVE_DEADLOCK);
    probe_assert_waiting(rig, &scene.blocked);
    assert_ok(rig, cleave_buffer_release(held, CLEAVE_ALL));
    scene_close(&scene);
}

static void *wait_for_probe(void *argument) {
    probe *probe = argument;
    return cleave_wait(probe->task) == CLEAVE_OK ? probe : NULL;
}

Test(deadlock, is_not_reported_to_other_threads) {
    test_rig *rig = rig_open("host2", NULL);
    cleave_buffer *held = make_buffer(rig, 1);
    void *data = NULL;
    assert_ok(rig, cleave_buffer_acquire(held, CLEAVE_ALL, CLEAVE_WRITE, &data));
    cleave_runtime_pause(rig->runtime);
    probe reader = {0};
    probe_start(rig, &reader, 1, cleave_in(held));

    pthread_t thread;
    pthread_create(&thread, NULL, wait_for_probe, &reader);
    probe_assert_waiting(rig, &reader);
    cleave_runtime_resume(rig->runtime);
    assert_ok(rig, cleave_buffer_release(held, CLEAVE_ALL));
    void *succeeded = NULL;
    pthread_join(thread, &succeeded);
    cr_assert_not_null(succeeded);
    rig_close(rig);
}

static void wait_for_other(probe *self, cleave_task *task) {
    (void)task;
    self->status = cleave_wait_for(self->user, 60);
}

Test(deadlock, a_callback_may_wait_only_for_what_has_ended) {
    test_rig *rig = rig_open("host2", NULL);
    probe other = {0};
    probe_occupy(rig, &other, NO_BUFFER);
    probe early = {.in_finish = wait_for_other, .user = other.task};
    probe late = {.in_finish = wait_for_other, .user = other.task};
    probe_start(rig, &early, 1, NO_BUFFER);
    assert_ok(rig, cleave_wait(early.task));
    cr_assert_eq(early.status, CLEAVE_DEADLOCK);

    probe_await(rig, &other, CLEAVE_OK);
    probe_start(rig, &late, 1, NO_BUFFER);
    probe_await(rig, &late, CLEAVE_OK);
    rig_close(rig);
}
