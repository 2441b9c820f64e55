// The thread that feeds one OpenCL device.
#ifndef CLV_OPENCL_WORKER_H
#define CLV_OPENCL_WORKER_H

#include "opencl/device.h"

// Does nothing if it is running already. Returns 0 or an error number.
int clv_opencl_start_worker(clv_opencl *device);

// Unlocked, once the loader is stopping.
void clv_opencl_stop_worker(clv_opencl *device);

// Wakes the worker if it is idle and the scheduler has something for it.
void clv_opencl_rouse(clv_opencl *device);

void clv_opencl_trim_all(cleave_runtime *rt);
bool clv_opencl_has_thread(const cleave_runtime *rt, pthread_t thread);

#endif
