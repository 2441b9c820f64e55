// A driver that fails. The runtime may fail tasks, but may not lie, leak, hang or crash.
#include "fixtures/errand.h"
#include "fixtures/twins.h"
#include "fixtures/words.h"
#include "support/turns.h"

// Returns a bit for each status that an errand ended with.
static unsigned fail_each_call_in_turn(const char *devices) {
    test_rig *rig = rig_create("oclgrind");
    const cleave_runtime_desc desc = {
        .devices = devices, .scheduler = &turns_scheduler, .cache_dir = TEST_CACHE_DIR "/cleave"};
    opencl_spy *spy = rig->spy;
    unsigned statuses = 0;
    long call = 0;
    do {
        spy->calls = 0;
        spy->failed = NULL;
        spy->failing_call = ++call;
        const cleave_status status = run_errand(rig, &desc);
        const char *failed = spy->failed;
        cr_assert(failed || status == CLEAVE_OK);
        cr_assert_eq(spy->live_objects, 0, "a leak after call %ld, %s, failed", call, failed);
        statuses |= 1U << status;
    } while (spy->failed);
    cr_assert_gt(call, 30);
    spy->refused = NULL; // after a failure, the driver may well refuse more
    rig_close(rig);
    return statuses;
}

Test(faults, at_each_call_of_the_only_device) {
    cr_assert(fail_each_call_in_turn("opencl") & 1U << CLEAVE_NO_DEVICE);
}

// Only a failure that takes the sole copy of some bytes with it may fail the errand here.
Test(faults, at_each_call_of_a_device_beside_the_host) {
    const unsigned allowed =
        1U << CLEAVE_OK | 1U << CLEAVE_DEVICE_LOST | 1U << CLEAVE_DEPENDENCY_FAILED;
    cr_assert_eq(fail_each_call_in_turn("all") & ~allowed, 0);
}

Test(faults, before_a_kernel_starts_leave_the_work_to_the_host) {
    static const char *const functions[] = {
        "clGetDeviceInfo", "clCreateContext",      "clCreateCommandQueue",
        "clBuildProgram",  "clCreateKernel",       "clCreateBuffer",
        "clSetKernelArg",  "clEnqueueWriteBuffer", "clEnqueueNDRangeKernel",
    };
    test_rig *rig = rig_create("all");
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        rig->spy->failing_function = functions[i];
        cr_assert_eq(run_errand(rig, NULL), CLEAVE_OK, "%s: %s", functions[i], rig->log);
        cr_assert_str_eq(rig->spy->failed, functions[i]);
    }
    cr_assert_eq(rig_devices_used(rig), 0x1);
    rig->spy->refused = NULL; // it has no log of a build that it never saw
    rig_close(rig);
}

Test(faults, that_lose_the_only_copy_are_reported) {
    test_rig *rig = rig_open("pocl", NULL);
    words x = words_make(rig, WRAPPED, 1009);
    twins_run(rig, (cleave_task_desc){portable_twins.visit, x.count,
                                      .args = {cleave_inout_slice(x.buffer, WORD)}});
    rig->spy->failing_function = "clEnqueueReadBuffer";
    void *data = NULL;
    assert_fails(rig, cleave_buffer_acquire(x.buffer, CLEAVE_ALL, CLEAVE_READ, &data),
                 CLEAVE_DEVICE_LOST, "device");
    cr_assert(rig_logged(rig, "CL_OUT_OF_RESOURCES"));

    assert_ok(rig, cleave_buffer_acquire(x.buffer, CLEAVE_ALL, CLEAVE_WRITE, &data));
    memcpy(data, x.expected, x.count * WORD);
    assert_ok(rig, cleave_buffer_release(x.buffer, CLEAVE_ALL));
    words_done(&x);
    rig_close(rig);
}

static const cleave_kernel idle = {
    .name = "idle", .opencl = "__kernel void idle(__local int *room) { *room = 1; }"};

Test(faults, of_a_kernel_between_two_others_fail_the_task) {
    test_rig *rig = rig_open("oclgrind", NULL);
    const cleave_step more[] = {{&idle, .args = {cleave_local(4)}},
                                {&idle, .args = {cleave_local(4)}}};
    const cleave_task_desc task = {&idle, 1, {cleave_local(4)}, .then = more, .then_count = 2};
    assert_ok(rig, cleave_run(rig->runtime, &task));
    rig->spy->doomed_launch = 2;
    cr_assert_neq(cleave_run(rig->runtime, &task), CLEAVE_OK);
    rig_close(rig);
}

Test(faults, too_much_local_memory_never_reaches_the_driver) {
    test_rig *rig = rig_open("pocl", NULL);
    const cleave_task_desc task = {&idle, 1, .args = {cleave_local((size_t)1 << 30)}};
    assert_fails(rig, cleave_run(rig->runtime, &task), CLEAVE_NO_DEVICE,
                 "1073741824 bytes of local memory");
    rig_close(rig);
}
