// Tone mapping as ParallelME does it: seven kernels over float4 pixels, with luminance in w.
#include "peers/opencl.h"

#include "job/workloads.h"
#include <math.h>
#include <stdio.h>

enum { PARTIALS = 16384 };

// A work-item of a reduction takes a run of pixels on a CPU, and interleaved ones on a GPU.
static const char source[] =
    "#define ID get_global_id(0)\n"
    "#if GPU\n"
    "#define EACH(i) for (size_t i = ID; i < PIXELS; i += PARTIALS)\n"
    "#else\n"
    "#define RUN (PIXELS / PARTIALS + 1)\n"
    "#define EACH(i) for (size_t i = ID * RUN; i < (ID + 1) * RUN && i < PIXELS; i++)\n"
    "#endif\n"
    "__kernel void decode(__global const uchar4 *rgbe, __global float4 *pixels) {\n"
    "    int biased = max(rgbe[ID].w - 136 + 127, 0);\n"
    "    pixels[ID] = convert_float4(rgbe[ID]) * as_float(biased << 23);\n"
    "}\n"
    "__kernel void luminance(__global float4 *pixels) {\n"
    "    pixels[ID].w = dot(pixels[ID].xyz, (float3)(WEIGHTS));\n"
    "}\n"
    "__kernel void log_sum(__global const float4 *pixels, __global float2 *partials) {\n"
    "    float2 sum = 0;\n"
    "    EACH(i) if (pixels[i].w > 0) sum += (float2)(log(pixels[i].w), 1);\n"
    "    partials[ID] = sum;\n"
    "}\n"
    "__kernel void expose(__global float4 *pixels, float scale) {\n"
    "    pixels[ID] *= scale;\n"
    "}\n"
    "__kernel void peak(__global const float4 *pixels, __global float2 *partials) {\n"
    "    float most = 0;\n"
    "    EACH(i) most = fmax(most, pixels[i].w);\n"
    "    partials[ID] = most;\n"
    "}\n"
    "__kernel void compress(__global float4 *pixels, float white) {\n"
    "    float level = pixels[ID].w;\n"
    "    pixels[ID] *= (1 + level / (white * white)) / (1 + level);\n"
    "}\n"
    "__kernel void encode(__global const float4 *pixels, __global uchar *out) {\n"
    "    float3 level = pow(clamp(pixels[ID].xyz, 1e-10f, 1.0f), (float3)(1 / GAMMA));\n"
    "    vstore3(convert_uchar3(255 * level + 0.5f), ID, out);\n"
    "}\n";

struct pipeline {
    size_t count;
    void *input, *output;
    cl_mem rgbe, pixels, partials, out;
    cl_kernel decode, luminance, log_sum, expose, peak, compress, encode;
};

static const cl_float2 *reduce(const struct pipeline *p, cl_kernel kernel) {
    static cl_float2 partials[PARTIALS];
    opencl_launch(kernel, PARTIALS, ARGS(ARG(p->pixels), ARG(p->partials)));
    opencl_download(p->partials, partials, sizeof partials);
    return partials;
}

static void run(void *context) {
    const struct pipeline *p = context;
    opencl_upload(p->rgbe, p->input, p->count * 4);
    opencl_launch(p->decode, p->count, ARGS(ARG(p->rgbe), ARG(p->pixels)));
    opencl_launch(p->luminance, p->count, ARGS(ARG(p->pixels)));

    const cl_float2 *partials = reduce(p, p->log_sum);
    double log_sum = 0, lit = 0;
    for (size_t i = 0; i < PARTIALS; i++) {
        log_sum += partials[i].s[0];
        lit += partials[i].s[1];
    }
    const float scale = (float)(TONEMAP_KEY / exp(log_sum / lit));
    opencl_launch(p->expose, p->count, ARGS(ARG(p->pixels), ARG(scale)));

    partials = reduce(p, p->peak);
    float white = 0;
    for (size_t i = 0; i < PARTIALS; i++) {
        white = fmaxf(white, partials[i].s[0]);
    }
    opencl_launch(p->compress, p->count, ARGS(ARG(p->pixels), ARG(white)));
    opencl_launch(p->encode, p->count, ARGS(ARG(p->pixels), ARG(p->out)));
    opencl_download(p->out, p->output, p->count * 3);
}

void opencl_tonemap(void) {
    const size_t count = pixels_from_settings();
    char options[256];
    snprintf(options, sizeof options,
             "-cl-fast-relaxed-math -DGPU=%s -DPIXELS=%zu -DPARTIALS=%d -DGAMMA=%ff "
             "-DWEIGHTS=%ff,%ff,%ff",
             job_text("OPENCL_IS_GPU"), count, PARTIALS, TONEMAP_GAMMA, RED_WEIGHT, GREEN_WEIGHT,
             BLUE_WEIGHT);
    cl_program program = opencl_build(source, options);
    void *input = job_load("picture", count * 4), *output = job_allocate(count * 3);
    struct pipeline pipeline = {
        .count = count,
        .input = input,
        .output = output,
        .rgbe = opencl_buffer(count * 4, input),
        .pixels = opencl_buffer(count * sizeof(cl_float4), NULL),
        .partials = opencl_buffer(PARTIALS * sizeof(cl_float2), NULL),
        .out = opencl_buffer(count * 3, output),
        .decode = opencl_kernel(program, "decode"),
        .luminance = opencl_kernel(program, "luminance"),
        .log_sum = opencl_kernel(program, "log_sum"),
        .expose = opencl_kernel(program, "expose"),
        .peak = opencl_kernel(program, "peak"),
        .compress = opencl_kernel(program, "compress"),
        .encode = opencl_kernel(program, "encode"),
    };
    job_time(
        &(struct trial){run, .context = &pipeline, .output = output, .output_size = count * 3});
}
