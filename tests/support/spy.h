// The spy is an OpenCL library that passes each call to the real loader, watches it, and misbehaves
// on request. This is its state, which a test may read and set at any time.
#ifndef SUPPORT_SPY_H
#define SUPPORT_SPY_H

#include <stdatomic.h>
#include <stdbool.h>

enum { SPY_UNITS = 4 }; // compute units, in any disguise

// What the device claims to be.
typedef struct spy_disguise {
    const char *version, *extensions;
    unsigned cpu_lanes; // 0 for a GPU
    bool embedded;
    bool unified;      // and then its memory is strict: see spy_memory.c
    bool truncates;    // Oclgrind then rounds toward zero, and on x86 flushes denormals
    bool has_watchdog; // if `extensions` has NVIDIA's way to ask
} spy_disguise;

typedef struct opencl_spy {
    atomic_long calls;        // that could have been failed: all but the releases
    atomic_long live_objects; // contexts, queues, buffers, programs, kernels and events
    atomic_long live_bytes;   // in buffers
    atomic_long source_programs, binary_programs;
    _Atomic(const char *) refused; // the latest function that the driver itself failed

    atomic_long failing_call;               // fail the call that brings `calls` to this
    _Atomic(const char *) failing_function; // fail every call of this function
    _Atomic(const char *) failed;           // the latest function failed in either way
    atomic_long doomed_launch; // counts launches down, and the one that brings it to 0 ends badly
    atomic_long memory_limit;  // refuse buffers that take `live_bytes` past this
    atomic_bool hide_fp64;
    atomic_bool hold_builds;  // make the compiler wait until this is cleared
    atomic_bool hold_kernels; // make the latest kernel seem to run until this is cleared
    atomic_bool newer_driver; // report another version

    const char *build_lock; // a folder to lock against other processes while a program is built

    // The rest needs a disguise, which is chosen while no runtime is running.
    const spy_disguise *disguise;
    _Atomic(const char *) violation; // the latest thing done that such a device does not allow
    char options[256];               // of the latest build
    atomic_long copied, maps;        // bytes read or written by commands, and maps made
    atomic_long low_contexts, low_queues;
    atomic_long queues;         // of any priority
    atomic_long most_queued_ns; // of made-up time, in launches that had not been waited for

    atomic_long kernel_ns; // if above 0, the time that the next launches claim to take
    atomic_bool refuse_priority;
    atomic_bool misalign_maps;
} opencl_spy;

#endif
