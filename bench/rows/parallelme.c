// ParallelME's experiment: several pictures at once, on each kind of device and on both.
#include "driver/row.h"
#include "rows/tonemap.h"
#include <stdlib.h>

static void prepare(struct stage *stage) {
    const size_t count = job_count("AT_ONCE");
    struct options each = *stage->options;
    for (size_t place = 0; place < count; place++, each.seed++) {
        const struct picture picture = picture_choose(&each, 2048, 1536);
        picture_stage(&picture, place);
        free(picture.rgbe);
    }
}

#define PARALLELME(count)                                                                          \
    const struct row parallelme_##count = {                                                        \
        .id = "parallelme-" #count,                                                                \
        .title = "Tone-map pictures, " #count " at once",                                          \
        .settings = "AT_ONCE=" #count,                                                             \
        .prepare = prepare,                                                                        \
        .job = tonemap_job,                                                                        \
        .ours = {"Cleave on both", .settings = "DEVICES=all"},                                     \
        .peers = {{"Cleave on the host", .settings = "DEVICES=host", .aside = true},               \
                  {"Cleave on OpenCL", .settings = "DEVICES=opencl", .aside = true},               \
                  {"serial C", .command = "bench-serial tonemap"}},                                \
        .tolerance = 1,                                                                            \
    }

PARALLELME(1);
PARALLELME(2);
PARALLELME(5);
PARALLELME(10);
PARALLELME(15);
