#include "opencl/worker.h"

#include "opencl/feeder.h"
#include "opencl/overtake.h"
#include "schedulers/queue.h"
#include <cleave/thread.h>

static void idle_until_roused(clv_feeder *feeder) {
    cleave_runtime *rt = feeder->runtime;
    clv_opencl *device = feeder->device;
    const bool resting = feeder->rested_at_ns > feeder->landed_ns;
    clv_devices_rouse_all(rt); // what it turned down may by now be another's to take
    device->idle = !resting;
    clv_bell_reset(&device->bell);
    const uint64_t until_ns = resting ? feeder->rested_at_ns : clv_overtake_stragglers(rt);
    clv_unlock(rt);
    clv_bell_sleep(&device->bell, until_ns);
    feeder->landed_ns = clv_now_ns();
    clv_lock(rt);
    device->idle = false;
}

// A flight that was overtaken may still be in the air when the runtime ends.
static void *feed(void *argument) {
    clv_opencl *device = argument;
    cleave_runtime *rt = device->runtime;
    clv_feeder feeder = {.device = device, .runtime = rt};
    clv_lock(rt);
    device->feeder = &feeder;
    while (!rt->loader.stopping || feeder.count > 0) {
        if (device->should_trim) {
            device->should_trim = false;
            clv_unlock(rt);
            clv_opencl_evict(device, 0);
            clv_lock(rt);
        } else if (clv_take_off(&feeder)) {
            continue;
        } else if (feeder.count > 0) {
            clv_land(&feeder);
        } else {
            idle_until_roused(&feeder);
        }
    }
    device->feeder = NULL;
    clv_unlock(rt);
    return NULL;
}

int clv_opencl_start_worker(clv_opencl *device) {
    const int error = device->has_thread
                          ? 0
                          : cleave_thread_start(&device->thread, "cleave-opencl", feed, device);
    device->has_thread = !error;
    return error;
}

void clv_opencl_stop_worker(clv_opencl *device) {
    if (device->has_thread) {
        clv_lock(device->runtime);
        clv_ring(device->runtime, &device->bell);
        clv_unlock(device->runtime);
        pthread_join(device->thread, NULL);
    }
}

void clv_opencl_rouse(clv_opencl *device) {
    size_t allowed = 0;
    if (device->idle && !device->runtime->paused &&
        clv_pop(device->runtime, device->number, &allowed)) {
        device->idle = false;
        clv_ring(device->runtime, &device->bell);
    }
}

void clv_opencl_trim_all(cleave_runtime *rt) {
    for (unsigned number = 1; number < rt->devices.count; number++) {
        clv_opencl *device = rt->devices.at[number].opencl;
        device->should_trim = true;
        clv_ring(rt, &device->bell);
    }
}

bool clv_opencl_has_thread(const cleave_runtime *rt, pthread_t thread) {
    for (unsigned number = 1; number < rt->devices.count; number++) {
        const clv_opencl *device = rt->devices.at[number].opencl;
        if (device->has_thread && pthread_equal(device->thread, thread)) {
            return true;
        }
    }
    return false;
}
