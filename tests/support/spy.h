// The spy is an OpenCL library that passes each call to the real loader, watches it, and misbehaves
// on request. This is its state, which a test may read and set at any time.
#ifndef SUPPORT_SPY_H
#define SUPPORT_SPY_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct opencl_spy {
    atomic_long calls;        // that could have been failed: all but the releases
    atomic_long live_objects; // contexts, queues, buffers, programs, kernels and events
    atomic_long live_bytes;   // in buffers
    atomic_long source_programs, binary_programs;
    _Atomic(const char *) refused; // the latest function that the driver itself failed

    atomic_long failing_call;               // fail the call that brings `calls` to this
    _Atomic(const char *) failing_function; // fail every call of this function
    _Atomic(const char *) failed;           // the latest function failed in either way
    atomic_long memory_limit;               // refuse buffers that take `live_bytes` past this
    atomic_bool hide_fp64;
    atomic_bool hold_builds;  // make the compiler wait until this is cleared
    atomic_bool hold_kernels; // make the latest kernel seem to run until this is cleared
    atomic_bool newer_driver; // report another version

    const char *build_lock; // a folder to lock against other processes while a program is built
} opencl_spy;

#endif
