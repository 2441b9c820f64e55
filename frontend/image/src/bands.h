// Encodes a picture in bands on all cores while the calling thread writes them out in order. Only a
// few bands for each worker are in memory at a time.
#ifndef CLV_IMAGE_BANDS_H
#define CLV_IMAGE_BANDS_H

#include "bytes.h"
#include "output.h"

#include <cleave/pixels.h>

// What an encoder is given.
typedef struct clv_band_source {
    const void *pixels;
    cleave_pixel_format format;
    size_t width, height;
    size_t index, count; // of this band, and of all
    void *scratch;
} clv_band_source;

// Copies `count` pixels of CLEAVE_RGB8 or CLEAVE_RGBA8, from pixel `first` on, as three bytes each.
void clv_copy_rgb(const clv_band_source *source, size_t first, size_t count, uint8_t *restrict to);

// What it makes.
typedef struct clv_band {
    size_t size;
    uint32_t checksum; // for the format's own use
    size_t checksum_size;
    uint8_t bytes[];
} clv_band;

typedef struct clv_encoder {
    const char *name; // of the kernel
    cleave_status (*encode)(const clv_band_source *source, clv_band *band);
    size_t count;    // of bands
    size_t capacity; // the most bytes that a band can come to
    size_t scratch_size;

    // Optional: sees each band in order, on the calling thread.
    void (*observe)(void *user, const clv_band *band);
    void *user;
} clv_encoder;

cleave_status clv_write_bands(clv_call *call, clv_output *output, const cleave_image *image,
                              const clv_encoder *encoder);

#endif
