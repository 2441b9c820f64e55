#include "bands.h"

enum { SLOTS_PER_WORKER = 4, MAX_SLOTS = 64 };

// Band i goes through slot i % slot_count, as a task of its own.
typedef struct pipeline {
    clv_call *call;
    const cleave_image *image;
    const clv_encoder *encoder;
    size_t slot_count;
    struct slot {
        cleave_buffer *band;
        cleave_task *task;
    } slots[MAX_SLOTS];
} pipeline;

typedef struct order {
    cleave_status (*encode)(const clv_band_source *source, clv_band *band);
    clv_band_source source;
} order;

void clv_copy_rgb(const clv_band_source *source, size_t first, size_t count, uint8_t *restrict to) {
    const uint8_t *from =
        (const uint8_t *)source->pixels + first * cleave_pixel_size(source->format);
    if (source->format == CLEAVE_RGB8) {
        memcpy(to, from, 3 * count);
        return;
    }
    // Whole words are quicker, and the next pixel overwrites each alpha.
#pragma GCC unroll 8
    for (; count > 1; count--, from += 4, to += 3) {
        memcpy(to, from, 4);
    }
    memcpy(to, from, 3 * count);
}

static cleave_status encode_band(const cleave_piece *piece) {
    order job = *(const order *)piece->args[0];
    job.source.pixels = piece->args[1];
    job.source.scratch = piece->args[2];
    return job.encode(&job.source, piece->args[3]);
}

static cleave_status start_band(const pipeline *bands, struct slot *slot, size_t index) {
    const clv_encoder *encoder = bands->encoder;
    cleave_runtime *runtime = bands->call->runtime;
    cleave_status status = CLEAVE_OK;
    if (!slot->band) {
        status = cleave_buffer_create(runtime, sizeof(clv_band) + encoder->capacity, &slot->band);
    }
    order job = {encoder->encode,
                 {.format = bands->image->format,
                  .width = bands->image->width,
                  .height = bands->image->height,
                  .index = index,
                  .count = encoder->count}};
    size_t scratch_size = encoder->scratch_size ? encoder->scratch_size : 1;
    cleave_task_desc task = {.kernel = &(cleave_kernel){.name = encoder->name, .host = encode_band},
                             .count = 1,
                             .args = {cleave_value(job), cleave_in(bands->image->pixels),
                                      cleave_scratch(scratch_size), cleave_out(slot->band)}};
    return clv_check(bands->call, status ? status : cleave_submit(runtime, &task, &slot->task));
}

static cleave_status write_band(const pipeline *bands, struct slot *slot, clv_output *output) {
    void *memory = NULL;
    cleave_status status = cleave_wait(slot->task);
    status = status ? status : cleave_buffer_acquire(slot->band, CLEAVE_ALL, CLEAVE_READ, &memory);
    if (status) {
        return clv_check(bands->call, status);
    }
    const clv_band *band = memory;
    if (bands->encoder->observe) {
        bands->encoder->observe(bands->encoder->user, band);
    }
    status = clv_output_write(bands->call, output, band->bytes, band->size);
    cleave_buffer_release(slot->band, CLEAVE_ALL);
    cleave_task_release(slot->task);
    slot->task = NULL;
    return status ? status : clv_call_poll(bands->call);
}

// Once the call returns, the app may free the pixels, so no task may be left reading them.
static void drain(pipeline *bands) {
    for (size_t i = 0; i < bands->slot_count; i++) {
        if (bands->slots[i].task) {
            cleave_cancel(bands->slots[i].task);
        }
    }
    for (size_t i = 0; i < bands->slot_count; i++) {
        if (bands->slots[i].task) {
            (void)!cleave_wait(bands->slots[i].task);
        }
        cleave_task_release(bands->slots[i].task);
        cleave_buffer_destroy(bands->slots[i].band);
    }
}

cleave_status clv_write_bands(clv_call *call, clv_output *output, const cleave_image *image,
                              const clv_encoder *encoder) {
    cleave_device_info host;
    cleave_status status = cleave_device_describe(call->runtime, CLEAVE_HOST, &host);
    if (status) {
        return clv_check(call, status);
    }
    pipeline bands = {.call = call,
                      .image = image,
                      .encoder = encoder,
                      .slot_count = clv_least((size_t)host.units * SLOTS_PER_WORKER, MAX_SLOTS)};
    for (size_t i = 0; !status && i < encoder->count + bands.slot_count; i++) {
        struct slot *slot = &bands.slots[i % bands.slot_count];
        if (slot->task) {
            status = write_band(&bands, slot, output);
        }
        if (!status && i < encoder->count) {
            status = start_band(&bands, slot, i);
        }
    }
    drain(&bands);
    return status;
}
