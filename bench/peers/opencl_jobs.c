// Plain OpenCL: Mandelbrot, a chain of tiny kernels, and the speed of copying.
#include "peers/opencl.h"

#include "job/work.h"
#include "job/workloads.h"
#include <stdlib.h>

static const char mandelbrot_source[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "__kernel void count(__global uint *counts, double2 center, double step, int2 size,\n"
    "                    uint limit) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    if (x >= size.x || y >= size.y) return;\n"
    "    double cr = center.x + (x - size.x / 2) * step, ci = center.y - (y - size.y / 2) * step;\n"
    "    double a = 0, b = 0, aa = 0, bb = 0;\n"
    "    uint n = 0;\n"
    "    for (; n < limit && aa + bb < 4; n++) {\n"
    "        b = (a + a) * b + ci;\n"
    "        a = (aa - bb) + cr;\n"
    "        aa = a * a;\n"
    "        bb = b * b;\n"
    "    }\n"
    "    counts[y * size.x + x] = n;\n"
    "}\n";

struct render {
    cl_kernel kernel;
    size_t global[2];
    const size_t *local;
    cl_mem counts;
    void *output;
    size_t size;
};

static void run_render(void *context) {
    const struct render *render = context;
    check(clEnqueueNDRangeKernel(queue, render->kernel, 2, NULL, render->global, render->local, 0,
                                 NULL, NULL));
    opencl_download(render->counts, render->output, render->size);
}

static void mandelbrot(void) {
    enum { TILE = 8, DEVICE_DOUBLE_FP_CONFIG = 0x1032 }; // a name from OpenCL 1.2
    cl_device_fp_config doubles = 0;
    clGetDeviceInfo(device, DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    if (!doubles) {
        job_skip("the device has no doubles");
    }
    const struct view view = view_from_settings();
    const size_t size = view.width * view.height * sizeof(cl_uint), tile[] = {TILE, TILE};
    void *output = job_allocate(size);
    struct render render = {
        opencl_kernel(opencl_build(mandelbrot_source, ""), "count"),
        {(view.width + TILE - 1) / TILE * TILE, (view.height + TILE - 1) / TILE * TILE},
        job_is("GROUP", "any") ? NULL : tile,
        opencl_buffer(size, output),
        output,
        size,
    };
    const cl_double2 center = {{view.center_x, view.center_y}};
    const cl_double step = view.span / (double)view.width;
    const cl_int2 sides = {{(cl_int)view.width, (cl_int)view.height}};
    opencl_pass(render.kernel,
                ARGS(ARG(render.counts), ARG(center), ARG(step), ARG(sides), ARG(view.iterations)));
    job_time(
        &(struct trial){run_render, .context = &render, .output = output, .output_size = size});
}

static cl_kernel link_kernel;

static uint32_t run_chain(uint32_t count) {
    uint32_t value = 0;
    cl_mem buffer = opencl_buffer(sizeof value, NULL);
    opencl_upload(buffer, &value, sizeof value);
    for (uint32_t i = 0; i < count; i++) {
        opencl_launch(link_kernel, 1, ARGS(ARG(buffer), ARG(i)));
    }
    opencl_download(buffer, &value, sizeof value);
    check(clReleaseMemObject(buffer));
    return value;
}

static void chain(void) {
    link_kernel = opencl_kernel(opencl_build(WORK_LINK_OPENCL, ""), "chain");
    work_time_chain(run_chain);
}

// Tone mapping reads each pixel's 4 bytes twice and writes 3. Copying the picture moves 8, so
// eleven copies take as long as the traffic of eight tone mappings.
enum { COPIES = 11, TONE_MAPPINGS = 8 };

struct copying {
    cl_mem from, to;
    size_t size;
};

static void run_copies(void *context) {
    const struct copying *c = context;
    for (int i = 0; i < COPIES; i++) {
        check(clEnqueueCopyBuffer(queue, c->from, c->to, 0, 0, c->size, 0, NULL, NULL));
    }
    check(clFinish(queue));
}

static void copy(void) {
    const size_t size = pixels_from_settings() * 4;
    void *bytes = job_load("picture", size);
    struct copying copying = {opencl_buffer(size, NULL), opencl_buffer(size, NULL), size};
    opencl_upload(copying.from, bytes, size);
    job_time(&(struct trial){run_copies, .context = &copying, .operations = TONE_MAPPINGS});
    opencl_download(copying.to, bytes, size);
    job_write("output", 0, bytes, size);
    free(bytes);
}

int main(int argc, char **argv) {
    static const struct job jobs[] = {
        {"tonemap", opencl_tonemap}, {"mandelbrot", mandelbrot}, {"chain", chain}, {"copy", copy}};
    opencl_open();
    return job_main(argc, argv, jobs, LENGTH(jobs));
}
