// What the parts of the paced library share.
#ifndef BENCH_PACED_OBJECTS_H
#define BENCH_PACED_OBJECTS_H

#define CL_TARGET_OPENCL_VERSION 110
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop
#include <stdatomic.h>

enum engine { KERNEL_ENGINE, COPY_ENGINE, ENGINES };

struct _cl_device_id {
    double speed, launch, latency, bandwidth, change_at, by;
    double free_at[ENGINES];
};

struct _cl_context {
    cl_device_id device;
};

struct _cl_mem {
    atomic_int references;
    cl_context context;
    size_t size;
    unsigned char bytes[];
};

struct _cl_kernel {
    cl_mem in, out;
    cl_uint rounds;
};

// Starts the time that `change_at` counts anew, at the next command.
void paced_restart_clock(void);

// Answers one of the clGet...Info calls.
cl_int paced_answer(const void *answer, size_t size, size_t room, void *value, size_t *size_out);

// Ends one of the clCreate... calls: `object`, or if that is null, the error `otherwise`.
void *paced_created(void *object, cl_int otherwise, cl_int *error);

#endif
