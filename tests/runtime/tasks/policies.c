// heft, pams and weighted, with the host as the CPU and Oclgrind as the GPU.
#include "fixtures/probe.h"
#include "fixtures/twins.h"
#include "fixtures/words.h"

#include <cleave/scheduler.h>

enum { GPU = 1, MOST_TASKS = 400 };

// For each device, the letters of the tasks that it started, in order.
static char started[2][MOST_TASKS + 1];

static cleave_status note_start(cleave_launch *launch) {
    char *letters = started[launch->device->kind == CLEAVE_DEVICE_OPENCL_GPU];
    letters[strlen(letters)] = *(const char *)launch->values[0];
    return CLEAVE_OK;
}

static cleave_status do_nothing(const cleave_piece *piece) {
    (void)piece;
    return CLEAVE_OK;
}

static const cleave_kernel lettered = {.name = "lettered",
                                       .host = do_nothing,
                                       .opencl = "__kernel void lettered(char letter) {}",
                                       .configure = note_start};

static test_rig *open_paused(const cleave_scheduler *scheduler) {
    const cleave_runtime_desc desc = {.devices = "all", .threads = 1, .scheduler = scheduler};
    test_rig *rig = rig_open("oclgrind", &desc);
    rig_prepare(rig, &lettered);
    cleave_runtime_pause(rig->runtime);
    return rig;
}

static void submit_lettered(test_rig *rig, char letter, cleave_cost cost) {
    const cleave_task_desc task = {&lettered, 1, {cleave_value(letter)}, .cost = cost};
    assert_ok(rig, cleave_submit(rig->runtime, &task, NULL));
}

static void resume_and_close(test_rig *rig) {
    cleave_runtime_resume(rig->runtime);
    assert_ok(rig, cleave_wait_all(rig->runtime));
    rig_close(rig);
}

static void run_lettered(const cleave_scheduler *scheduler, const cleave_cost *costs,
                         size_t count) {
    test_rig *rig = open_paused(scheduler);
    for (size_t i = 0; i < count; i++) {
        submit_lettered(rig, (char)('A' + i), costs[i]);
    }
    resume_and_close(rig);
}

Test(policies, heft_pushes_to_the_device_that_would_end_first) {
    const cleave_cost costs[] = {{4, 1}, {4, 1}, {2, 1}, {1, 1}, {3, 1}};
    run_lettered(cleave_scheduler_named("heft"), costs, COUNT_OF(costs));
    cr_assert_str_eq(started[GPU], "ABDE");
    cr_assert_str_eq(started[CLEAVE_HOST], "C");
}

Test(policies, heft_counts_what_a_device_is_running) {
    test_rig *rig = open_paused(cleave_scheduler_named("heft"));
    cleave_runtime_resume(rig->runtime);
    probe running = {.held = true};
    cleave_task_desc desc = probe_desc(&running, 1);
    desc.cost = (cleave_cost){10, 10};
    assert_ok(rig, cleave_submit(rig->runtime, &desc, &running.task));
    eventually(running.pieces == 1);
    submit_lettered(rig, 'A', (cleave_cost){1, 5});
    probe_await(rig, &running, CLEAVE_OK);
    submit_lettered(rig, 'B', (cleave_cost){1, 5});
    resume_and_close(rig);
    cr_assert_str_eq(started[GPU], "A");
    cr_assert_str_eq(started[CLEAVE_HOST], "B");
}

static unsigned only_device;

static cleave_offer *pams_for_one_device(void *state, unsigned device, size_t *indices) {
    return device == only_device ? cleave_scheduler_named("pams")->pop(state, device, indices)
                                 : NULL;
}

static cleave_scheduler pams_on(unsigned device) {
    cleave_scheduler scheduler = *cleave_scheduler_named("pams");
    scheduler.pop = pams_for_one_device;
    only_device = device;
    return scheduler;
}

Test(policies, pams_pops_what_suits_the_device_best) {
    const cleave_cost costs[] = {{4, 1}, {1, 2}, {1, 1}, {8, 2}};
    for (unsigned device = CLEAVE_HOST; device <= GPU; device++) {
        const cleave_scheduler scheduler = pams_on(device);
        run_lettered(&scheduler, costs, COUNT_OF(costs));
    }
    cr_assert_str_eq(started[GPU], "ADCB");
    cr_assert_str_eq(started[CLEAVE_HOST], "BCAD");
}

Test(policies, pams_does_not_starve_a_task_that_suits_the_device_badly) {
    const cleave_scheduler scheduler = pams_on(CLEAVE_HOST);
    test_rig *rig = open_paused(&scheduler);
    submit_lettered(rig, 'X', (cleave_cost){9, 1});
    for (int i = 1; i < MOST_TASKS; i++) {
        submit_lettered(rig, '.', (cleave_cost){1, 9});
    }
    resume_and_close(rig);
    const size_t overtaken_by = strcspn(started[CLEAVE_HOST], "X");
    cr_assert(overtaken_by > 0 && overtaken_by < 64, "%zu", overtaken_by);
}

Test(policies, a_cost_must_be_positive_for_both_kinds) {
    test_rig *rig = rig_open("host1", NULL);
    const cleave_task_desc task = {&lettered, 1, {cleave_value((char){'A'})}, .cost = {.cpu = 1}};
    assert_fails(rig, cleave_run(rig->runtime, &task), CLEAVE_INVALID, "cost");
    rig_close(rig);
}

// Whichever the scheduler, a busy host with a long queue of its own must not keep work from a
// device.
Test(policies, none_hides_a_task_behind_those_a_device_cannot_run) {
    static probe host_only[100];
    cleave_kernel opencl_only = *plain_twins.visit;
    opencl_only.host = NULL;
    for (unsigned i = 0; cleave_scheduler_at(i); i++) {
        test_rig *rig = rig_open(
            "all", &(cleave_runtime_desc){.threads = 1, .scheduler = cleave_scheduler_at(i)});
        memset(host_only, 0, sizeof host_only);
        probe_occupy(rig, &host_only[0], NO_BUFFER);
        for (size_t k = 1; k < COUNT_OF(host_only); k++) {
            probe_start(rig, &host_only[k], 1, NO_BUFFER);
        }
        words x = words_make(rig, WRAPPED, 1009);
        twins_run(rig, (cleave_task_desc){&opencl_only, x.count,
                                          .args = {cleave_inout_slice(x.buffer, WORD)}});
        for (size_t k = 0; k < COUNT_OF(host_only); k++) {
            probe_await(rig, &host_only[k], CLEAVE_OK);
        }
        visit_serially(x.expected, x.count);
        words_done(&x);
        rig_close(rig);
    }
}

Test(policies, all_give_the_serial_result_on_unlike_devices) {
    static const size_t counts[] = {1, 2, 1009, 3, 300007, 65537, 300007};
    for (unsigned i = 0; cleave_scheduler_at(i); i++) {
        test_rig *rig = rig_open(
            "pocl2", &(cleave_runtime_desc){.devices = "all", .scheduler = cleave_scheduler_at(i)});
        for (size_t k = 0; k < COUNT_OF(counts); k++) {
            words x = words_make(rig, k % 2 ? CREATED : WRAPPED, counts[k]);
            for (int round = 0; round < 6; round++) {
                const cleave_arg arg = cleave_inout_slice(x.buffer, WORD);
                twins_submit(rig, (cleave_task_desc){portable_twins.visit, x.count, .args = {arg}},
                             NULL);
                visit_serially(x.expected, x.count);
            }
            words_done(&x);
        }
        rig_close(rig);
    }
}

static cleave_status dawdle(const cleave_piece *piece) {
    usleep((piece->end - piece->begin) / 4);
    return CLEAVE_OK;
}

static atomic_size_t host_end, device_begin = SIZE_MAX;

static cleave_status note_cut(cleave_launch *launch) {
    atomic_size_t *edge = launch->device->kind == CLEAVE_DEVICE_HOST ? &host_end : &device_begin;
    if (edge == &host_end ? launch->end > *edge : launch->begin < *edge) {
        *edge = edge == &host_end ? launch->end : launch->begin;
    }
    return CLEAVE_OK;
}

Test(policies, weighted_makes_one_cut_in_favour_of_the_faster_device) {
    const cleave_runtime_desc desc = {.threads = 1,
                                      .scheduler = cleave_scheduler_named("weighted")};
    test_rig *rig = rig_open("all", &desc);
    const cleave_kernel slow_on_the_host = {.name = "idle",
                                            .host = dawdle,
                                            .opencl = "__kernel void idle() {}",
                                            .configure = note_cut,
                                            .cuttable = true};
    const cleave_task_desc task = {&slow_on_the_host, .count = 1000003};
    rig_prepare(rig, &slow_on_the_host);
    for (int run = 0; run < 4; run++) {
        host_end = 0;
        device_begin = SIZE_MAX;
        assert_ok(rig, cleave_run(rig->runtime, &task));
    }
    cr_assert(host_end < task.count / 2 && host_end == device_begin, "%zu and %zu",
              (size_t)host_end, (size_t)device_begin);
    rig_close(rig);
}

Test(policies, heft_takes_a_task_back_from_a_device_that_turns_out_slow) {
    const cleave_runtime_desc desc = {.devices = "all",
                                      .scheduler = cleave_scheduler_named("heft")};
    test_rig *rig = rig_open("oclgrind", &desc);
    words x = words_make(rig, WRAPPED, 300007);
    for (int run = 0; run < 3; run++) {
        twins_run(rig, (cleave_task_desc){portable_twins.visit, x.count,
                                          .args = {cleave_inout_slice(x.buffer, WORD)}});
        visit_serially(x.expected, x.count);
    }
    cr_assert(rig->tally[GPU].indices > 0 && rig->tally[GPU].indices < x.count / 10);
    words_done(&x);
    rig_close(rig);
}
