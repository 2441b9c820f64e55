// Four tasks for each frame of a camera. They say only what they touch; their order follows.
#ifndef PIPELINE_H
#define PIPELINE_H

#include <cleave/cleave.h>

// An NV12 frame is `height` rows of luma, then half as many of chroma, all `stride` bytes apart.
typedef struct pipeline {
    cleave_runtime *runtime;
    size_t width, height, stride; // even, and at most 2^24 pixels
    cleave_buffer *frame, *sharp, *histogram, *table;
    cleave_buffer *result; // RGBA
} pipeline;

static inline size_t frame_size(const pipeline *self) {
    return self->stride * (self->height + self->height / 2);
}

// Readies the kernels and makes the buffers, which end with the runtime.
cleave_status pipeline_start(pipeline *self, void *first_frame);

// The memory of `frame` must last until the next one is submitted.
cleave_status pipeline_submit(pipeline *self, void *frame);

#endif
