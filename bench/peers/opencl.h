// The plumbing of a plain OpenCL program. Any error ends the job.
#ifndef BENCH_OPENCL_H
#define BENCH_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 110
#include "job/job.h"
#include <CL/cl.h>

extern cl_device_id device;
extern cl_command_queue queue;

void check(cl_int error);

// Opens the device that the setting OPENCL_NUMBER names.
void opencl_open(void);
cl_program opencl_build(const char *source, const char *options);
cl_kernel opencl_kernel(cl_program program, const char *name);

// A device that shares the host's memory uses `host`, if given, and so skips transfers from and to
// it.
cl_mem opencl_buffer(size_t size, void *host);
void opencl_upload(cl_mem buffer, const void *host, size_t size);
void opencl_download(cl_mem buffer, void *host, size_t size);

struct argument {
    size_t size;
    const void *value;
};

#define ARG(variable)                                                                              \
    { sizeof(__typeof__(variable)), &(variable) }
#define ARGS(...)                                                                                  \
    (const struct argument[]) {                                                                    \
        __VA_ARGS__, {                                                                             \
            0                                                                                      \
        }                                                                                          \
    }

void opencl_pass(cl_kernel kernel, const struct argument *args);

// Enqueues so many work-items, in groups of the driver's choosing.
void opencl_launch(cl_kernel kernel, size_t items, const struct argument *args);

void opencl_tonemap(void);

#endif
