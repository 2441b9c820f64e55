// The runtime's own copy of each kernel it has seen, with what it has learned about it.
#ifndef CLV_KERNELS_H
#define CLV_KERNELS_H

#include "base/list.h"
#include <cleave/kernel.h>

// How fast a kernel ran lately on one device. Older pieces count for less and less.
typedef struct clv_pace {
    double seconds, indices;
    double host_then; // the host's seconds per index at the time, to carry this over to other work
    uint64_t task;    // that was measured
} clv_pace;

// See opencl/stride.h.
typedef struct clv_stride {
    double indices; // that the next launch may have
    double pace;    // of the latest launch, in seconds per index
    uint64_t task;  // that it was of
    double least;   // seconds that any launch has taken
    double calm;    // indices run since one was much slower than the one before
} clv_stride;

// A kernel on one OpenCL device.
typedef struct clv_build {
    void *program; // a cl_program, shared by all kernels of the same source and options
    bool owns_program;
    void *entry;                       // a cl_kernel
    size_t team;                       // work-items in a group, where the runtime chooses
    uint64_t local_memory;             // bytes that it takes beside its arguments
    unsigned arg_count;                // as the driver sees it
    uint32_t pointers, locals, values; // which of them are which, where the driver says
    cleave_status refusal;             // why there is no entry
    char *why;
    bool has_run;
    clv_pace pace;
    clv_stride stride;
} clv_build;

typedef struct clv_kernel {
    struct clv_kernel *next_in_bucket;
    cleave_host_fn *host;    // for this CPU
    double host_pace;        // seconds per index on one worker; 0 until timed
    double host_seconds;     // in all so far, to tell when OpenCL is worth opening
    uint32_t built, refused; // devices
    bool wanted_on_gpus, wanted_on_cpus;
    unsigned pins; // threads that use it while the runtime is unlocked
    cleave_kernel def;
    clv_link link;
    clv_build *on; // for each device, if there is OpenCL code
} clv_kernel;

enum { CLV_KERNEL_BUCKETS = 256 };

typedef struct clv_kernels {
    clv_link all;
    clv_kernel *buckets[CLV_KERNEL_BUCKETS];
} clv_kernels;

// Finds or makes the copy of `def`. It goes by content, since the app may reuse the address. Null
// when memory runs out.
clv_kernel *clv_kernels_intern(clv_kernels *kernels, const cleave_kernel *def, cleave_isa isa);

// The copy of `def`, or null.
clv_kernel *clv_kernels_find(const clv_kernels *kernels, const cleave_kernel *def);
void clv_kernels_remove(clv_kernels *kernels, clv_kernel *kernel);
void clv_kernel_free(clv_kernel *kernel);

// `a` is a copy, and `b` need not have been checked.
bool clv_same_kernel(const cleave_kernel *a, const cleave_kernel *b);

// Whether the two need the same OpenCL program.
bool clv_kernels_share_program(const cleave_kernel *a, const cleave_kernel *b);

void clv_kernels_free(clv_kernels *kernels);

#endif
