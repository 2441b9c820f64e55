#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include <cleave/device.h>
#include <jansson.h>

struct machine {
    cleave_device_info host;
    cleave_device_info opencl; // the first GPU, or else the first device; no name if there is none
    unsigned opencl_number;    // from 0, in the order that drivers list them
    bool has_gpu;
};

struct machine machine_find(void);
json_t *machine_describe(const struct machine *machine);

#endif
