// The benchmarks skip a device that the runtime refuses, so this keeps the two in step.
#include "paced/paced.h"

#include "job/work.h"
#include <cleave/cleave.h>
#include <criterion/criterion.h>
#include <stdlib.h>

enum { COUNT = 5000 };

Test(paced, answers_all_that_the_runtime_asks) {
    static uint32_t in[COUNT], out[COUNT];
    static const cleave_kernel kernel = {
        .name = PACED_KERNEL, .opencl = PACED_SOURCE, .cuttable = true};
    const uint32_t rounds = 3;
    for (uint32_t i = 0; i < COUNT; i++) {
        in[i] = i * i;
    }
    setenv("PACED_DEVICES", "speed=1e6/speed=3e5", 1);
    const cleave_runtime_desc desc = {.opencl_library = PACED_LIBRARY, .devices = "opencl"};
    cleave_runtime *rt = NULL;
    cleave_buffer *from = NULL, *to = NULL;
    cr_assert_eq(cleave_runtime_create(&desc, &rt), CLEAVE_OK);
    cr_assert_eq(cleave_buffer_wrap(rt, in, sizeof in, &from), CLEAVE_OK);
    cr_assert_eq(cleave_buffer_wrap(rt, out, sizeof out, &to), CLEAVE_OK);
    const cleave_task_desc task = {.kernel = &kernel,
                                   .count = COUNT,
                                   .args = {cleave_in_slice(from, sizeof *in),
                                            cleave_out_slice(to, sizeof *out),
                                            cleave_value(rounds)}};
    cr_assert_eq(cleave_run(rt, &task), CLEAVE_OK, "%s", cleave_last_error(rt));
    cleave_runtime_destroy(rt);
    for (size_t i = 0; i < COUNT; i++) {
        cr_assert_eq(out[i], work_churn(in[i], rounds), "at %zu", i);
    }
}
