// What the camera row and its peer agree on.
#ifndef BENCH_CAMERA_H
#define BENCH_CAMERA_H

#include "job/job.h"

// The file holds a ring of NV12 frames, which are played round and round. The last is the output.
#define CAMERA_FILE "frames.nv12"

enum {
    CAMERA_WIDTH = 1920,
    CAMERA_HEIGHT = 1080,
    CAMERA_STRIDE = 2048,
    CAMERA_PIXELS = CAMERA_WIDTH * CAMERA_HEIGHT,
    CAMERA_LUMA_SIZE = CAMERA_STRIDE * CAMERA_HEIGHT,
    CAMERA_FRAME_SIZE = CAMERA_LUMA_SIZE * 3 / 2,
    CAMERA_RING = 8,
    CAMERA_WARM_UP = 16,
    CAMERA_FRAMES = CAMERA_WARM_UP + 500,
};

// Each level becomes the share of the pixels that are no brighter.
static inline void camera_equalise(const uint32_t histogram[256], uint8_t table[256]) {
    uint32_t no_brighter = 0;
    for (int level = 0; level < 256; level++) {
        no_brighter += histogram[level];
        table[level] = (uint8_t)(no_brighter * 255 / CAMERA_PIXELS);
    }
}

static inline void camera_report(double seconds[CAMERA_FRAMES]) {
    job_report(job_quantile(seconds + CAMERA_WARM_UP, CAMERA_FRAMES - CAMERA_WARM_UP, 0.99));
}

#endif
