// Two plain OpenCL kernels as one two-dimensional task. `configure` fits the first to whichever
// device gets it, and `finish` reads the result.
#include <cleave/cleave.h>
#include <stdio.h>

enum { WIDTH = 512, HEIGHT = 300 };

static const char source[] =
    "__kernel void ramp(__global int *field, int slope) {\n"
    "    size_t x = get_global_id(0), y = get_global_id(1);\n"
    "    field[y * get_global_size(0) + x] = slope * x + y;\n"
    "}\n"
    "__kernel void steps(__global const int *field, __global int *step) {\n"
    "    size_t x = get_global_id(0), at = get_global_id(1) * get_global_size(0) + x;\n"
    "    step[at] = x > 0 ? field[at] - field[at - 1] : 0;\n"
    "}\n";

static cleave_status configure(cleave_launch *launch) {
    printf("%s takes rows %zu to %zu\n", launch->device->id, launch->begin, launch->end);
    launch->work.local[0] = launch->device->max_work_group >= 64 ? 64 : 1;
    launch->work.local[1] = 1;
    return CLEAVE_OK;
}

static void finish(void *user, cleave_task *task, cleave_status status) {
    cleave_buffer *step = user;
    void *data = NULL;
    if (status || (status = cleave_buffer_acquire(step, CLEAVE_ALL, CLEAVE_READ, &data))) {
        fprintf(stderr, "%s: %s\n", cleave_status_text(status), cleave_task_error(task));
        return;
    }
    int largest = 0;
    for (const int *at = data; at < (int *)data + (size_t)WIDTH * HEIGHT; at++) {
        largest = *at > largest ? *at : largest;
    }
    printf("largest step between neighbours: %d\n", largest);
    cleave_buffer_release(step, CLEAVE_ALL);
}

static cleave_status run(cleave_runtime *rt) {
    const size_t size = sizeof(int[HEIGHT][WIDTH]);
    cleave_buffer *field = NULL;
    cleave_buffer *step = NULL;
    cleave_status status = cleave_buffer_create(rt, size, &field);
    if (status || (status = cleave_buffer_create(rt, size, &step))) {
        return status;
    }
    const cleave_work grid = {.dimensions = 2, .global = {WIDTH, HEIGHT}};
    const cleave_step second = {
        .kernel = &(cleave_kernel){.name = "steps", .opencl = source},
        .args = {cleave_in(field), cleave_out(step)},
        .work = grid,
    };
    const cleave_task_desc task = {
        .kernel = &(cleave_kernel){.name = "ramp", .opencl = source, .configure = configure},
        .args = {cleave_out(field), cleave_value((int){2})},
        .work = grid,
        .then = &second,
        .then_count = 1,
        .finish = finish,
        .user = step,
    };
    return cleave_run(rt, &task);
}

int main(void) {
    cleave_runtime *rt = NULL;
    const bool failed = cleave_runtime_create(NULL, &rt) || run(rt);
    if (failed) {
        fprintf(stderr, "%s\n", cleave_last_error(rt));
    }
    cleave_runtime_destroy(rt);
    return failed;
}
