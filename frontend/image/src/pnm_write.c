// Binary PPM and 16-bit PGM: a line or three of text, then the samples.
#include "writers.h"

#include <stdio.h>

enum { BAND_PIXELS = 128 << 10, PPM_PIXEL_SIZE = 3, PGM_PIXEL_SIZE = 2 };

static size_t pixels_in(const clv_band_source *source) {
    return clv_least(BAND_PIXELS, source->width * source->height - source->index * BAND_PIXELS);
}

static cleave_status encode_colours(const clv_band_source *source, clv_band *band) {
    band->size = PPM_PIXEL_SIZE * pixels_in(source);
    clv_copy_rgb(source, source->index * BAND_PIXELS, pixels_in(source), band->bytes);
    return CLEAVE_OK;
}

static cleave_status encode_counts(const clv_band_source *source, clv_band *band) {
    const uint32_t *counts = (const uint32_t *)source->pixels + source->index * BAND_PIXELS;
    size_t pixels = pixels_in(source);
    uint32_t all_bits = 0;
    for (size_t i = 0; i < pixels; i++) {
        all_bits |= counts[i];
        clv_put_be16(band->bytes + PGM_PIXEL_SIZE * i, counts[i]);
    }
    band->size = PGM_PIXEL_SIZE * pixels;
    return all_bits > UINT16_MAX ? CLEAVE_INVALID : CLEAVE_OK;
}

static cleave_status write_pnm(clv_call *call, clv_output *output, const cleave_image *image,
                               const char *magic, unsigned max_value, clv_encoder encoder) {
    char header[64];
    int length = snprintf(header, sizeof header, "%s\n%zu %zu\n%u\n", magic, image->width,
                          image->height, max_value);
    encoder.count = clv_parts(image->width * image->height, BAND_PIXELS);
    cleave_status status = clv_output_write(call, output, header, (size_t)length);
    return status ? status : clv_write_bands(call, output, image, &encoder);
}

cleave_status clv_write_ppm(clv_call *call, clv_output *output, const cleave_image *image) {
    clv_encoder encoder = {.name = "image_encode_ppm",
                           .encode = encode_colours,
                           .capacity = (size_t)PPM_PIXEL_SIZE * BAND_PIXELS};
    return write_pnm(call, output, image, "P6", UINT8_MAX, encoder);
}

cleave_status clv_write_pgm(clv_call *call, clv_output *output, const cleave_image *image) {
    clv_encoder encoder = {.name = "image_encode_pgm",
                           .encode = encode_counts,
                           .capacity = (size_t)PGM_PIXEL_SIZE * BAND_PIXELS};
    cleave_status status = write_pnm(call, output, image, "P5", UINT16_MAX, encoder);
    if (status == CLEAVE_INVALID) {
        return CLV_FAIL(call, status, "a count is above %u, the most that PGM holds", UINT16_MAX);
    }
    return status;
}
