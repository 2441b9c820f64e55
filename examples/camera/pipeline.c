#include "pipeline.h"

#include "camera.cl.h"

// Or else drivers would be opened and kernels built in the background, and some frames be late.
static cleave_status prepare_kernels(cleave_runtime *rt) {
    cleave_status status = cleave_prepare(rt, &camera_convert);
    status = status ? status : cleave_prepare(rt, &camera_blur);
    status = status ? status : cleave_prepare(rt, &camera_equalise);
    return status ? status : cleave_prepare(rt, &camera_look_up);
}

cleave_status pipeline_start(pipeline *self, void *first_frame) {
    cleave_runtime *rt = self->runtime;
    const size_t picture = self->width * self->height * 4;
    cleave_status status = prepare_kernels(rt);
    status = status ? status : cleave_buffer_wrap(rt, first_frame, frame_size(self), &self->frame);
    status = status ? status : cleave_buffer_create(rt, picture, &self->sharp);
    status = status ? status : cleave_buffer_create(rt, picture, &self->result);
    status = status ? status : cleave_buffer_create(rt, sizeof(uint32_t[4][256]), &self->histogram);
    return status ? status : cleave_buffer_create(rt, 256, &self->table);
}

cleave_status pipeline_submit(pipeline *self, void *frame) {
    const int32_t width = (int32_t)self->width;
    const uint32_t pixels = (uint32_t)(self->width * self->height);
    const size_t row = self->width * 4;
    const cleave_slice luma = {.stride = self->stride, .length = self->width};
    const cleave_slice chroma = {.offset = self->stride * self->height,
                                 .stride = self->stride,
                                 .length = self->width,
                                 .indices_per_row = 2};
    const cleave_task_desc tasks[] = {
        {.kernel = &camera_convert,
         .count = self->height,
         .args = {cleave_sliced(self->frame, CLEAVE_READ, luma),
                  cleave_sliced(self->frame, CLEAVE_READ, chroma),
                  cleave_out_slice(self->sharp, row), cleave_value(width)}},
        {.kernel = &camera_blur,
         .count = self->height,
         .args = {cleave_halo(cleave_in_slice(self->sharp, row), 2, CLEAVE_CLAMP),
                  cleave_out_slice(self->result, row),
                  cleave_reduce(self->histogram, &cleave_sum_u32), cleave_scratch(2 * (row + 128)),
                  cleave_value(width)}},
        {.kernel = &camera_equalise,
         .count = 1,
         .args = {cleave_in(self->histogram), cleave_out(self->table), cleave_value(pixels)}},
        {.kernel = &camera_look_up,
         .count = self->height,
         .args = {cleave_inout_slice(self->result, row), cleave_in(self->table),
                  cleave_value(width)}},
    };
    cleave_status status = cleave_buffer_rebind(self->frame, frame);
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks && !status; i++) {
        status = cleave_submit(self->runtime, &tasks[i], NULL);
    }
    return status;
}
