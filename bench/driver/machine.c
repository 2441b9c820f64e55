#include "driver/machine.h"

#include "job/job.h"
#include <cleave/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

struct machine machine_find(void) {
    // With no device, asking Cleave for any at all makes it say why there is none.
    struct machine machine = {.opencl.id = "opencl"};
    cleave_runtime *runtime = NULL;
    if (cleave_runtime_create(NULL, &runtime)) {
        job_fail("cleave-bench: cannot create a runtime");
    }
    cleave_find_devices(runtime);
    cleave_device_describe(runtime, CLEAVE_HOST, &machine.host);
    for (unsigned device = 1; device < cleave_device_count(runtime) && !machine.has_gpu; device++) {
        cleave_device_info info;
        cleave_device_describe(runtime, device, &info);
        machine.has_gpu = info.kind == CLEAVE_DEVICE_OPENCL_GPU;
        if (device == 1 || machine.has_gpu) {
            machine.opencl = info;
            machine.opencl_number = device - 1;
        }
    }
    cleave_runtime_destroy(runtime);
    return machine;
}

static json_t *processor_name(const char *architecture) {
    char line[256], name[256];
    bool found = false;
    FILE *file = fopen("/proc/cpuinfo", "r");
    while (file && !found && fgets(line, sizeof line, file)) {
        found = sscanf(line, "model name : %255[^\n]", name) == 1;
    }
    if (file) {
        fclose(file);
    }
    return json_string(found ? name : architecture);
}

json_t *machine_describe(const struct machine *machine) {
    struct utsname system;
    double load = 0;
    uname(&system);
    getloadavg(&load, 1);
    const cleave_device_info *opencl = &machine->opencl;
    const json_int_t memory = (json_int_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
    json_t *device = opencl->name[0] ? json_sprintf("%s (%s)", opencl->name, opencl->driver) : NULL;
    return json_pack("{so si ss sI so ss so? sb sf}", "processor", processor_name(system.machine),
                     "cores", (int)machine->host.units, "instructions", machine->host.name,
                     "memory", memory, "system",
                     json_sprintf("%s %s", system.sysname, system.release), "compiler", COMPILER,
                     "opencl", device, "gpu", machine->has_gpu, "load", load);
}
