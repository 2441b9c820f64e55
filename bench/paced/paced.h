// A stand-in OpenCL library, for a runtime's `opencl_library`, whose devices take a set time by
// sleeping. Each has its own memory, in-order queues, and a copy engine beside the one for kernels.
//
// The variable PACED_DEVICES lists them, with slashes between: "speed=1e6,launch=50e-6/speed=1e5".
//
//   speed      indices a second
//   launch     seconds that each kernel takes on top (0)
//   latency    seconds that each transfer takes on top (0)
//   bandwidth  bytes a second (no limit)
//   change_at  seconds from the first command after a context was made, at which... (never)
//   by         ...the speed is multiplied by this (1)
//
// There is no compiler: the library has the one kernel below built in, and really computes it.
#ifndef BENCH_PACED_H
#define BENCH_PACED_H

#define PACED_KERNEL "churn"
#define PACED_SOURCE                                                                               \
    "__kernel void churn(__global const uint *in, __global uint *out, uint rounds) {\n"            \
    "    uint x = in[get_global_id(0)] + 1;\n"                                                     \
    "    while (rounds--) x = (x ^ x >> 15) * 0x2C1B3C6DU;\n"                                      \
    "    out[get_global_id(0)] = x;\n"                                                             \
    "}\n"

#endif
