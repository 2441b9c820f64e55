// Tiny tasks that all write one buffer, so that each waits for the one before it.
#include "driver/row.h"
#include "job/work.h"
#include "rows/ours.h"
#include "rows/tunings.h"

static cleave_status link_on_host(const cleave_piece *piece) {
    uint32_t *value = piece->args[0];
    *value = work_link(*value, *(const uint32_t *)piece->args[1]);
    return CLEAVE_OK;
}

static uint32_t run_chain(const cleave_kernel *kernel, uint32_t count) {
    uint32_t value = 0, index = 0;
    cleave_buffer *buffer = NULL;
    must(cleave_buffer_wrap(runtime, &value, sizeof value, &buffer));
    const cleave_task_desc task = {
        .kernel = kernel, .count = 1, .args = {cleave_inout(buffer), cleave_value(index)}};
    for (const bool handles = ours_wants_handles(); index < count; index++) {
        ours_submit(&task, handles);
    }
    must(cleave_wait_all(runtime));
    must(cleave_buffer_destroy(buffer));
    return value;
}

static uint32_t run_on_host(uint32_t count) {
    static const cleave_kernel kernel = {.name = "chain", .host = link_on_host};
    return run_chain(&kernel, count);
}

static uint32_t run_on_opencl(uint32_t count) {
    static const cleave_kernel kernel = {.name = "chain", .opencl = WORK_LINK_OPENCL};
    return run_chain(&kernel, count);
}

static void chain_job(void) {
    ours_begin(NULL);
    work_time_chain(job_is("DEVICES", "auto") ? run_on_host : run_on_opencl);
    ours_end();
}

static void prepare(struct stage *stage) {
    (void)stage;
    const size_t count = job_count("COUNT");
    uint32_t value = 0;
    for (uint32_t index = 0; index < count; index++) {
        value = work_link(value, index);
    }
    job_write("expected", 0, &value, sizeof value);
}

const struct row task_chain = {
    .id = "task-chain",
    .title = "Each of 20,000 tasks that write one buffer",
    .settings = "COUNT=20000",
    .prepare = prepare,
    .job = chain_job,
    .peers = {{"libgomp", OPENMP("chain"), .settings = OPENMP_THREADS},
              {"StarPU", "bench-starpu chain", .settings = STARPU_WORKERS},
              WITH_HANDLES},
    .unit = MICROSECONDS,
    .goal = 3,
};

const struct row task_opencl = {
    .id = "task-opencl",
    .title = "Each of 2,000 chained OpenCL tasks",
    .settings = "COUNT=2000",
    .prepare = prepare,
    .job = chain_job,
    .ours = {.settings = "DEVICES=$OPENCL"},
    .peers = {{"StarPU", "bench-starpu opencl",
               .settings = "STARPU_SCHED=lws|eager ASYNC=0|1 STARPU_WORKERS_NOBIND=0|1"},
              {"plain OpenCL", "bench-opencl chain", .aside = true}},
    .unit = MICROSECONDS,
    .goal = 10,
};
