// One task on the host and a device, which fails or hangs partway.
#include "fixtures/probe.h"
#include "fixtures/twins.h"
#include "fixtures/words.h"

#include <cleave/scheduler.h>

static test_rig *sharing;
static atomic_uint device_pieces;
static const char *doomed_function;

static cleave_status fail_from_the_third_piece(cleave_launch *launch) {
    if (launch->device->kind != CLEAVE_DEVICE_HOST && ++device_pieces == 3) {
        sharing->spy->failing_function = doomed_function;
    }
    return CLEAVE_OK;
}

// `visit` changes its words in place, so a piece that ran twice or not at all would show.
static void visit_and_check(const cleave_kernel *kernel, words *x) {
    twins_run(sharing,
              (cleave_task_desc){kernel, x->count, .args = {cleave_inout_slice(x->buffer, WORD)}});
    visit_serially(x->expected, x->count);
    words_check(x);
}

Test(sharing, a_device_that_fails_midway_loses_no_result) {
    static const char *const functions[] = {"clEnqueueWriteBuffer", "clEnqueueNDRangeKernel",
                                            "clFlush", "clWaitForEvents", "clEnqueueReadBuffer"};
    cleave_kernel kernel = *portable_twins.visit;
    kernel.configure = fail_from_the_third_piece;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        sharing = rig_open("all", NULL);
        sharing->spy->failing_function = NULL;
        doomed_function = functions[i];
        device_pieces = 0;
        words x = words_make(sharing, WRAPPED, 100003);
        visit_and_check(&kernel, &x);
        cr_assert_str_eq(sharing->spy->failed, functions[i]);
        cr_assert(sharing->tally[1].indices > 0 && rig_logged(sharing, "CL_OUT_OF_RESOURCES"));
        visit_and_check(&kernel, &x);
        words_done(&x);
        rig_close(sharing);
    }
}

static cleave_status wait_for_the_device(cleave_launch *launch) {
    if (launch->device->kind != CLEAVE_DEVICE_HOST) {
        device_pieces++;
    } else if (launch->begin == 0) {
        eventually(device_pieces > 0);
    }
    return CLEAVE_OK;
}

Test(sharing, a_device_that_hangs_holds_no_task_up) {
    sharing = rig_open("all", &(cleave_runtime_desc){
                                  .threads = 1, .scheduler = cleave_scheduler_named("adaptive")});
    cleave_kernel kernel = *portable_twins.visit;
    kernel.configure = wait_for_the_device;
    rig_prepare(sharing, &kernel);
    sharing->spy->hold_kernels = true;
    words x = words_make(sharing, WRAPPED, 100003);
    visit_and_check(&kernel, &x);
    visit_and_check(&kernel, &x);
    cr_assert(device_pieces == 1 && sharing->tally[1].indices == 0);

    // What it wrote in the meantime must not pass for current.
    sharing->spy->hold_kernels = false;
    kernel.host = NULL;
    visit_and_check(&kernel, &x);
    words_done(&x);
    rig_close(sharing);
}
