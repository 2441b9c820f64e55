// Decodes with OpenEXRCore, straight into the picture.
#include "exr.h"

#include <stdlib.h>

// Version 3.1 takes any three channels for those of a pixel, and writes to the ones that it should
// skip. So these go to a sink, which holds a row of a chunk.
static void aim_channels(const clv_exr *exr, exr_decode_pipeline_t *pipeline, float *corner,
                         float *sink) {
    for (int i = 0; i < pipeline->channel_count; i++) {
        exr_coding_channel_info_t *channel = &pipeline->channels[i];
        int place = clv_exr_place_of(channel->channel_name, exr->is_grey);
        float *first = place >= 0 ? corner + place : pipeline->channel_count == 3 ? sink : NULL;
        channel->decode_to_ptr = (uint8_t *)first;
        channel->user_data_type = EXR_PIXEL_FLOAT;
        channel->user_bytes_per_element = sizeof(float);
        channel->user_pixel_stride = (place >= 0 ? 3 : 1) * (int32_t)sizeof(float);
        channel->user_line_stride = place >= 0 ? (int32_t)(exr->width * 3 * sizeof(float)) : 0;
    }
}

static exr_result_t decode_chunk(const clv_exr *exr, exr_decode_pipeline_t *pipeline, size_t x,
                                 size_t y, float *corner, float *sink) {
    const clv_exr_library *lib = &exr->library;
    exr_chunk_info_t chunk;
    exr_result_t result = clv_exr_find_chunk(exr, x, y, &chunk);
    if (!result) {
        result = pipeline->channels
                     ? lib->exr_decoding_update(exr->context, 0, &chunk, pipeline)
                     : lib->exr_decoding_initialize(exr->context, 0, &chunk, pipeline);
    }
    if (result) {
        return result;
    }
    aim_channels(exr, pipeline, corner, sink);
    result = lib->exr_decoding_choose_default_routines(exr->context, 0, pipeline);
    if (chunk.packed_size == chunk.unpacked_size) {
        pipeline->decompress_fn = NULL; // it is stored plainly, which version 3.1 misses for B44
    }
    return result ? result : lib->exr_decoding_run(exr->context, 0, pipeline);
}

cleave_status clv_exr_decode_chunks(const clv_exr *exr, cleave_range rows, float *pixels) {
    float *sink = calloc(clv_least(exr->chunk_width, exr->width), sizeof *sink);
    if (!sink) {
        return CLEAVE_NO_MEMORY;
    }
    exr_decode_pipeline_t pipeline = EXR_DECODE_PIPELINE_INITIALIZER;
    exr_result_t result = EXR_ERR_SUCCESS;
    for (size_t y = rows.begin; y < rows.end && !result; y += exr->chunk_height) {
        float *row = pixels + 3 * (y - rows.begin) * exr->width;
        for (size_t x = 0; x < exr->width && !result; x += exr->chunk_width) {
            result = decode_chunk(exr, &pipeline, x, y, row + 3 * x, sink);
        }
    }
    exr->library.exr_decoding_destroy(exr->context, &pipeline);
    free(sink);
    return result ? clv_exr_failure() : CLEAVE_OK;
}
