// A flight is a piece on its way through an OpenCL device: bound to memory, launched, landed.
#ifndef CLV_OPENCL_FLIGHT_H
#define CLV_OPENCL_FLIGHT_H

#include "opencl/memory.h"

// The device memory behind one argument. Twins share the first one's.
typedef struct clv_binding {
    cl_mem memory;
    clv_replica *replica; // null if the memory is this flight's own
    size_t size;          // of such memory
    clv_window window;
    bool reads, writes;
    bool writing;  // the replica has been told
    void *staging; // results that must not reach the buffer until all of them can
} clv_binding;

typedef struct clv_flight {
    cleave_task *task;
    cleave_range indices;
    bool streamed;   // the buffers do not fit, so its slices get windows of their own
    bool sends_home; // results come back before it commits, so losing the device loses nothing
    bool leads;      // tasks that wait for it may follow it into the queue
    bool alone;      // nothing was ahead of it in the queue
    bool solitary;   // nothing may be queued behind it
    bool unhurried;  // the device has so much ahead of it that its queue needs no flush yet
    bool sampled;    // its time is asked for
    bool arrived;    // its results are on their way back, so it can no longer be overtaken
    bool overtaken;  // its indices have gone back to the ledger, and its results are not wanted
    clv_binding *bindings;
    cl_event first, last; // of its kernels; `last` is null if there is only one
    cl_event *between;    // of the others, any of which may fail alone
    unsigned between_count;
    uint64_t launched_ns, started_ns, due_ns;
    double predicted, measured; // seconds of kernel time; the first is 0 if unknown
} clv_flight;

typedef enum clv_blame {
    CLV_NO_FAULT,
    CLV_TASK_FAULT,   // it would fail anywhere
    CLV_MISFIT,       // this device cannot run this task
    CLV_DEVICE_FULL,  // it might, with less in its memory
    CLV_DEVICE_FAULT, // this device is no use any more
} clv_blame;

typedef struct clv_fault {
    clv_blame blame;
    cleave_status status;
    char *why; // a new string, or null
} clv_fault;

// For an error from the driver while `doing` something.
clv_fault clv_fault_from(const clv_flight *flight, const clv_opencl *device, const char *doing,
                         cl_int error);

// With the lock held: the most indices whose windows fit, or 0 if the task's buffers fit whole.
size_t clv_streaming_limit(const clv_opencl *device, const cleave_task *task);

// The fewest indices that keep a work-group of `team` busy.
size_t clv_span_unit(const cleave_task *task, size_t team);

// Unlocked, in this order. After a fault, only the last two.
clv_fault clv_flight_bind(clv_flight *flight, clv_opencl *device);
clv_fault clv_flight_launch(clv_flight *flight, clv_opencl *device);
clv_fault clv_flight_await(clv_flight *flight, clv_opencl *device);
clv_fault clv_flight_collect(clv_flight *flight, clv_opencl *device);
void clv_flight_release(clv_flight *flight, clv_opencl *device);

// With the lock held, after the launch: lets the results count as being on the device, for the
// flights behind it. Nobody else looks before it commits. False if memory runs out.
bool clv_flight_promise(clv_flight *flight);

// With the lock held: records where the results are, or that there are none, and frees the
// bindings. False if the piece can be neither committed nor run again.
bool clv_flight_unbind(clv_flight *flight, bool succeeded);

// With the lock held: whether the piece could run elsewhere while this flight is still in the air,
// and letting go of its buffers so that it can.
bool clv_flight_is_repeatable(const clv_flight *flight);
void clv_flight_let_go(clv_flight *flight);

#endif
