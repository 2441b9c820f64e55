// Tasks on StarPU.
#define CL_TARGET_OPENCL_VERSION 120
#include "job/work.h"
#include <starpu.h>

// The index stands in for the pointer to an argument, which spares an allocation for each.
static void submit(struct starpu_codelet *codelet, starpu_data_handle_t data, size_t index) {
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->handles[0] = data;
    task->cl_arg = (void *)index; // NOLINT(performance-no-int-to-ptr)
    if (starpu_task_submit(task)) {
        job_fail("StarPU has no worker for the task");
    }
}

static const struct work *current_work;

static void do_index(void *buffers[], void *index) {
    (void)buffers;
    work_range(current_work, (size_t)index, (size_t)index + 1);
}

static void run_tasks(const struct work *work) {
    static struct starpu_codelet codelet = {.cpu_funcs = {do_index}};
    current_work = work;
    for (size_t i = 0; i < work->count; i++) {
        submit(&codelet, NULL, i);
    }
    starpu_task_wait_for_all();
}

static void *variable_in(void *buffer) {
    return (void *)STARPU_VARIABLE_GET_PTR(buffer); // NOLINT(performance-no-int-to-ptr)
}

static void link_on_host(void *buffers[], void *index) {
    uint32_t *value = variable_in(buffers[0]);
    *value = work_link(*value, (uint32_t)(size_t)index);
}

static struct starpu_codelet link_codelet = {.nbuffers = 1, .modes = {STARPU_RW}};
static struct starpu_opencl_program program;

static void link_on_opencl(void *buffers[], void *argument) {
    static cl_kernel kernel;
    static cl_command_queue queue;
    const cl_uint index = (cl_uint)(size_t)argument;
    cl_mem value = variable_in(buffers[0]);
    const int device = starpu_worker_get_devid(starpu_worker_get_id());
    if ((!kernel && starpu_opencl_load_kernel(&kernel, &queue, &program, "chain", device)) ||
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &value) ||
        clSetKernelArg(kernel, 1, sizeof index, &index) ||
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL) ||
        (!link_codelet.opencl_flags[0] && clFinish(queue))) {
        job_fail("cannot run the kernel");
    }
}

static uint32_t run_chain(uint32_t count) {
    uint32_t value = 0;
    starpu_data_handle_t data;
    starpu_variable_data_register(&data, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
    for (uint32_t i = 0; i < count; i++) {
        submit(&link_codelet, data, i);
    }
    starpu_data_unregister(data);
    return value;
}

// With workers of one kind only, so that no others spin beside them.
static void start(bool opencl) {
    if (opencl && !job_count("OPENCL_IS_GPU")) {
        setenv("STARPU_OPENCL_ON_CPUS", "1", true);
    }
    setenv("STARPU_HOSTNAME", opencl ? "opencl" : "host", true); // names the calibration files
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.nopencl = opencl;
    conf.ncuda = 0;
    conf.ncpus = opencl ? 0 : conf.ncpus;
    if (starpu_init(&conf) || starpu_worker_get_count() == 0) {
        job_skip("StarPU found no %s", opencl ? "OpenCL device" : "core to use");
    }
}

static void tasks(void) {
    start(false);
    work_time_tasks(run_tasks);
}

static void idle(void) {
    start(false);
    work_time_idle(run_tasks);
}

static void chain(void) {
    start(false);
    link_codelet.cpu_funcs[0] = link_on_host;
    work_time_chain(run_chain);
}

static void opencl_chain(void) {
    start(true);
    if (starpu_opencl_load_opencl_from_string(WORK_LINK_OPENCL, &program, NULL)) {
        job_fail("cannot build the kernel");
    }
    link_codelet.opencl_funcs[0] = link_on_opencl;
    link_codelet.opencl_flags[0] = job_count("ASYNC") ? STARPU_OPENCL_ASYNC : 0;
    work_time_chain(run_chain);
}

int main(int argc, char **argv) {
    static const struct job jobs[] = {
        {"tasks", tasks}, {"idle", idle}, {"chain", chain}, {"opencl", opencl_chain}};
    const int status = job_main(argc, argv, jobs, LENGTH(jobs));
    starpu_shutdown();
    return status;
}
