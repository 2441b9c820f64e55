#include "opencl/loader.h"

#include "errors.h"
#include "opencl/build.h"
#include "opencl/search.h"
#include "opencl/worker.h"
#include <cleave/thread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STILL_BUILDING "a program was still being built for it"

static void publish_devices(cleave_runtime *rt, unsigned count) {
    clv_devices *devices = &rt->devices;
    for (unsigned number = 1; number < count; number++) {
        const clv_device *device = &devices->at[number];
        const bool is_cpu = device->info.kind == CLEAVE_DEVICE_OPENCL_CPU;
        devices->usable |= (uint32_t)device->info.chosen << number;
        devices->cpus |= (uint32_t)is_cpu << number;
        devices->exact |= (uint32_t)device->opencl->exact << number;
        if (is_cpu && devices->automatic) {
            clv_devices_note(
                rt, number, "it shares the host's cores, so it takes only tasks with no host code");
        }
    }
    devices->count = count;
    rt->loader.searched = true;
}

uint32_t clv_loader_devices_due(const cleave_runtime *rt, const clv_kernel *kernel) {
    const uint32_t wanted = (kernel->wanted_on_gpus ? ~rt->devices.cpus : 0) |
                            (kernel->wanted_on_cpus ? rt->devices.cpus : 0);
    return wanted & rt->devices.usable & ~kernel->built & ~kernel->refused;
}

static cl_program program_of_a_sibling(cleave_runtime *rt, const clv_kernel *kernel,
                                       unsigned device) {
    CLV_EACH_LINK (link, &rt->kernels.all) {
        const clv_kernel *other = CLV_OWNER(link, clv_kernel, link);
        if (other->def.opencl && other->on[device].program &&
            clv_kernels_share_program(&other->def, &kernel->def)) {
            return other->on[device].program;
        }
    }
    return NULL;
}

static void build_on(cleave_runtime *rt, clv_kernel *kernel, unsigned number) {
    clv_device *device = &rt->devices.at[number];
    clv_build build = {.program = program_of_a_sibling(rt, kernel, number)};
    if (!device->note[0]) {
        clv_devices_note(rt, number, STILL_BUILDING);
    }
    kernel->pins++;
    clv_unlock(rt);
    clv_opencl_build(device->opencl, &kernel->def, &build);
    if (build.refusal) {
        clv_log(&rt->desc, CLEAVE_LOG_WARNING, "%s: passed over for %s: %s", device->info.id,
                kernel->def.name, clv_message_or(build.why, build.refusal));
    }
    clv_lock(rt);
    kernel->pins--;
    const int error = build.refusal ? 0 : clv_opencl_start_worker(device->opencl);
    if (error) {
        build.refusal = CLEAVE_SYSTEM;
        build.why = clv_format("cannot start its worker: %s", strerror(error));
    }
    if (build.refusal) {
        clv_devices_note(rt, number, clv_message_or(build.why, build.refusal));
    } else if (strcmp(device->note, STILL_BUILDING) == 0) {
        clv_devices_note(rt, number, "");
    }
    if (!build.refusal && device->opencl->unified_gpu &&
        !(clv_devices_eligible(rt, kernel->def.host != NULL) & CLV_HOST_BIT)) {
        rt->devices.awaiting_input |= 1U << number;
    }
    kernel->on[number] = build;
    *(build.refusal ? &kernel->refused : &kernel->built) |= 1U << number;
}

static bool build_next(cleave_runtime *rt) {
    CLV_EACH_LINK (link, &rt->kernels.all) {
        clv_kernel *kernel = CLV_OWNER(link, clv_kernel, link);
        CLV_EACH_DEVICE (number, clv_loader_devices_due(rt, kernel)) {
            build_on(rt, kernel, number);
            return true;
        }
    }
    return false;
}

static void *load(void *argument) {
    cleave_runtime *rt = argument;
    const unsigned count = clv_opencl_search(rt);
    clv_lock(rt);
    publish_devices(rt, count);
    clv_devices_changed(rt);
    while (!rt->loader.stopping) {
        if (!rt->destroying && build_next(rt)) {
            clv_devices_changed(rt);
            continue;
        }
        clv_bell_reset(&rt->loader.bell);
        clv_unlock(rt);
        clv_bell_sleep(&rt->loader.bell, CLV_NEVER);
        clv_lock(rt);
    }
    clv_unlock(rt);
    return NULL;
}

void clv_loader_start(cleave_runtime *rt) {
    clv_loader *loader = &rt->loader;
    if (loader->started) {
        return;
    }
    loader->started = true;
    const int error = cleave_thread_start(&loader->thread, "cleave-loader", load, rt);
    loader->has_thread = !error;
    if (error) {
        snprintf(loader->why_none, sizeof loader->why_none, "cannot start a thread to look: %s",
                 strerror(error));
        loader->searched = true;
    }
}

void clv_loader_want(cleave_runtime *rt, clv_kernel *kernel, bool on_cpus_too) {
    if (kernel->wanted_on_gpus && (kernel->wanted_on_cpus || !on_cpus_too)) {
        return;
    }
    kernel->wanted_on_gpus = true;
    kernel->wanted_on_cpus |= on_cpus_too;
    clv_loader_start(rt);
    clv_ring(rt, &rt->loader.bell);
}

void clv_loader_stop(cleave_runtime *rt) {
    clv_lock(rt);
    rt->loader.stopping = true;
    clv_ring(rt, &rt->loader.bell);
    clv_unlock(rt);
    if (rt->loader.has_thread) {
        pthread_join(rt->loader.thread, NULL);
    }
    for (unsigned number = 1; number < rt->devices.count; number++) {
        clv_opencl_stop_worker(rt->devices.at[number].opencl);
    }
}

void clv_loader_free(cleave_runtime *rt) {
    for (unsigned number = 1; number < rt->devices.count; number++) {
        clv_opencl *device = rt->devices.at[number].opencl;
        CLV_EACH_LINK (link, &rt->kernels.all) {
            clv_kernel *kernel = CLV_OWNER(link, clv_kernel, link);
            if (kernel->def.opencl) {
                clv_opencl_release_build(device, &kernel->on[number]);
            }
        }
        clv_opencl_free(device);
    }
    free(rt->loader.api);
}
