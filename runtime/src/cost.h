// The cost model: how long a device takes for a kernel, and for the bytes it must be sent.
#ifndef CLV_COST_H
#define CLV_COST_H

#include "task.h"
#include <math.h>

// Seconds per index on one host worker; 0 until timed. The same kernel can cost anything with other
// arguments, so the task's own pieces count as soon as there are any.
static inline double clv_cost_host_pace(const cleave_task *task) {
    return task->host_indices > 0 ? task->host_seconds / task->host_indices
                                  : task->steps->kernel->host_pace;
}

// Infinite until timed.
static inline double clv_cost_host_seconds(const cleave_task *task, size_t indices) {
    const double pace = clv_cost_host_pace(task);
    return pace > 0 ? pace * (double)indices : INFINITY;
}

// Seconds per index of kernel time on an OpenCL device; 0 until timed.
double clv_cost_device_pace(const cleave_task *task, unsigned device);

// For indices that need the same transfers as these.
cleave_estimate clv_cost_estimate(const cleave_task *task, unsigned device, cleave_range indices);

// Seconds per index on all the devices that can run the task now; 0 until one is timed.
double clv_cost_on_all_devices(const cleave_task *task);

void clv_cost_learn_host(cleave_task *task, size_t indices, double seconds);
void clv_cost_learn_device(const cleave_task *task, unsigned device, size_t indices,
                           double seconds);
void clv_cost_learn_transfer(clv_device *device, bool download, size_t bytes, double seconds);
void clv_cost_learn_latency(clv_device *device, double seconds);

// Guesses for a device that has just been found.
void clv_cost_assume(clv_device *device);

#endif
