// One task on unlike devices, which the library in paced/ stands in for. Every run has a new
// runtime, so the time includes finding out how fast the devices are.
#include "driver/row.h"
#include "job/work.h"
#include "paced/paced.h"
#include "rows/ours.h"
#include <stdio.h>
#include <stdlib.h>

static cleave_status churn(const cleave_piece *piece) {
    const uint32_t *in = piece->args[0], rounds = *(const uint32_t *)piece->args[2];
    uint32_t *out = piece->args[1];
    for (size_t i = piece->begin; i < piece->end; i++) {
        out[i] = work_churn(in[i], rounds);
    }
    return CLEAVE_OK;
}

static const cleave_kernel kernel = {
    .name = PACED_KERNEL, .host = churn, .opencl = PACED_SOURCE, .cuttable = true};

struct shared_task {
    size_t count;
    uint32_t rounds;
    cleave_buffer *in, *out;
};

static void start_anew(void *context) {
    struct shared_task *task = context;
    ours_end();
    ours_begin(&(cleave_runtime_desc){.opencl_library = PACED_LIBRARY});
    must(cleave_buffer_create(runtime, task->count * sizeof(uint32_t), &task->in));
    must(cleave_buffer_create(runtime, task->count * sizeof(uint32_t), &task->out));
    ours_read(task->in, "seeds", 0);
    ours_wipe(task->out);
    must(cleave_prepare(runtime, &kernel));
}

static void run_shared(void *context) {
    const struct shared_task *task = context;
    must(cleave_run(runtime, &(cleave_task_desc){
                                 .kernel = &kernel,
                                 .count = task->count,
                                 .args = {cleave_in_slice(task->in, sizeof(uint32_t)),
                                          cleave_out_slice(task->out, sizeof(uint32_t)),
                                          cleave_value(task->rounds)},
                             }));
    ours_touch(task->out, CLEAVE_READ);
}

static void coexec_job(void) {
    struct shared_task task = {.count = job_count("COUNT"),
                               .rounds = (uint32_t)job_count("ROUNDS")};
    job_time(&(struct trial){run_shared, start_anew, .context = &task});
    ours_save(task.out, 0);
    ours_end();
}

static void prepare(struct stage *stage) {
    (void)stage;
    const size_t count = job_count("COUNT"), size = count * sizeof(uint32_t);
    const uint32_t rounds = (uint32_t)job_count("ROUNDS");
    uint32_t *values = job_allocate(size);
    for (size_t i = 0; i < count; i++) {
        values[i] = work_churn((uint32_t)i, 1);
    }
    job_write("seeds", 0, values, size);
    for (size_t i = 0; i < count; i++) {
        values[i] = work_churn(values[i], rounds);
    }
    job_write("expected", 0, values, size);
    free(values);
}

// The fastest device halves, which is the hardest case. Its transfers take a sixth as long as its
// kernels, so the ideal is in reach only if the two overlap.
static void prepare_unlike(struct stage *stage) {
    const double slow = 1e5, middling = 3 * slow, fast = 10 * slow, midway = 0.5;
    const char *costs = "launch=50e-6,latency=20e-6,bandwidth=50e6";
    char devices[256];
    snprintf(devices, sizeof devices, "speed=%g,%s/speed=%g,%s/speed=%g,%s,change_at=%g,by=0.5",
             slow, costs, middling, costs, fast, costs, midway);
    set_text("PACED_DEVICES", devices);
    set_number("COUNT", midway * (slow + middling + fast) + midway * (slow + middling + fast / 2));
    stage->ideal = 2 * midway;
    prepare(stage);
}

const struct row coexec = {
    .id = "coexec",
    .title = "Devices of speeds 1, 3 and 10, which halves",
    .settings = "ROUNDS=1",
    .prepare = prepare_unlike,
    .job = coexec_job,
    .ours = {.settings = "DEVICES=opencl"},
    .scoring = EFFICIENCY,
    .goal = 0.97,
};

// Too slow to be of use, so the best is a tie. The goal leaves 2% for the noise of timing.
#define SLOW_DEVICE "speed=2e4,launch=2e-3,latency=1e-3,bandwidth=10e6"
#define NO_SLOWER 0.98

const struct row coexec_slow = {
    .id = "coexec-slow",
    .title = "A slow device added to a fast one",
    .settings = "COUNT=250000 ROUNDS=1 "
                "PACED_DEVICES=speed=5e6,launch=50e-6,latency=20e-6,bandwidth=1e9/" SLOW_DEVICE,
    .prepare = prepare,
    .job = coexec_job,
    .ours = {.settings = "DEVICES=opencl0,opencl1"},
    .peers = {{"the fast one alone", .settings = "DEVICES=opencl0"}},
    .goal = NO_SLOWER,
};

const struct row coexec_slow_host = {
    .id = "coexec-slow-host",
    .title = "A slow device added to the host",
    .settings = "COUNT=250000 ROUNDS=200 PACED_DEVICES=" SLOW_DEVICE,
    .prepare = prepare,
    .job = coexec_job,
    .ours = {.settings = "DEVICES=host,opencl0"},
    .peers = {{"the host alone", .settings = "DEVICES=host"}},
    .goal = NO_SLOWER,
};
