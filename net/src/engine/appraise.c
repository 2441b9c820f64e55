// What the runtime has to offer as a helper.
#include "engine/parts.h"
#include "system/clock.h"
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { CHAINS = 4, STEPS = 20000, MOST_TRIALS = 64 };
#define TIMING_SECONDS 2e-3

// MemAvailable comes after MemFree, in the kernels that have it.
static double free_memory(void) {
    FILE *file = fopen("/proc/meminfo", "re");
    if (!file) {
        return 0;
    }
    double kibibytes = 0;
    for (char line[128]; fgets(line, sizeof line, file);) {
        if (strstr(line, "MemFree:") == line || strstr(line, "MemAvailable:") == line) {
            kibibytes = strtod(strchr(line, ':') + 1, NULL);
        }
    }
    fclose(file);
    return 1024 * kibibytes;
}

static void appraise(void *self, bool finds_devices, double amounts[CLEAVE_RESOURCES]) {
    cleave_runtime *runtime = ((const clv_adapter *)self)->runtime;
    if (finds_devices) {
        cleave_find_devices(runtime);
    }
    amounts[CLEAVE_RESOURCE_MEMORY] = free_memory();
    amounts[CLEAVE_RESOURCE_OPENCL] = amounts[CLEAVE_RESOURCE_GPUS] = 0;
    for (unsigned device = CLEAVE_HOST + 1; device < cleave_device_count(runtime); device++) {
        cleave_device_info info;
        cleave_device_describe(runtime, device, &info);
        amounts[CLEAVE_RESOURCE_OPENCL] += info.chosen;
        amounts[CLEAVE_RESOURCE_GPUS] += info.chosen && info.kind == CLEAVE_DEVICE_OPENCL_GPU;
    }
}

// Seconds of this thread's CPU time for some chains of multiplications and additions.
static double time_trial(void) {
    volatile float opaque = 0.5F;
    const double start = clv_read_clock(CLOCK_THREAD_CPUTIME_ID);
    const float factor = opaque;
    float a = opaque;
    float b = opaque;
    float c = opaque;
    float d = opaque;
    for (unsigned step = 0; step < STEPS; step++) {
        a = a * factor + 1;
        b = b * factor + 2;
        c = c * factor + 3;
        d = d * factor + 4;
    }
    opaque = a + b + c + d;
    return clv_read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
}

// The best trial counts, since the first ones meet a core that is still waking. Workers beyond the
// cores that the process may use add nothing.
static double time_speed(void *self) {
    double best = INFINITY;
    double spent = 0;
    for (unsigned trial = 0; trial < MOST_TRIALS && spent < TIMING_SECONDS; trial++) {
        const double seconds = time_trial();
        best = seconds > 0 ? fmin(best, seconds) : best;
        spent += seconds;
    }
    cleave_device_info host;
    cleave_device_describe(((const clv_adapter *)self)->runtime, CLEAVE_HOST, &host);
    cpu_set_t cores;
    const bool is_known = sched_getaffinity(0, sizeof cores, &cores) == 0;
    const unsigned workers = is_known ? MIN(host.units, (unsigned)CPU_COUNT(&cores)) : host.units;
    return 2.0 * CHAINS * STEPS * workers / best;
}

unsigned cleave_devices_in_use(cleave_runtime *runtime,
                               cleave_device_brief devices[CLEAVE_MAX_DEVICES]) {
    unsigned count = 0;
    for (unsigned device = 0; device < cleave_device_count(runtime); device++) {
        cleave_device_info info;
        cleave_device_describe(runtime, device, &info);
        if (info.chosen) {
            devices[count] = (cleave_device_brief){device, info.kind, info.units, ""};
            memcpy(devices[count++].name, info.name, sizeof devices->name - 1);
        }
    }
    return count;
}

static unsigned list_devices(void *self, cleave_device_brief *devices) {
    return cleave_devices_in_use(((const clv_adapter *)self)->runtime, devices);
}

void clv_appraisal_provide(clv_engine *engine) {
    engine->list_devices = list_devices;
    engine->appraise = appraise;
    engine->time_speed = time_speed;
}
