// A picture in a buffer: rows from top to bottom, with no padding.
#ifndef CLEAVE_PIXELS_H
#define CLEAVE_PIXELS_H

#include <cleave/base.h>

#define CLEAVE_MAX_PIXELS ((size_t)1 << 30)

typedef enum cleave_pixel_format {
    CLEAVE_RGBE,      // Radiance's four bytes: three mantissas and their exponent
    CLEAVE_RGB_FLOAT, // three linear floats
    CLEAVE_RGB8,      // three bytes; as an input, sRGB
    CLEAVE_RGB16,     // three uint16_t; as an input, sRGB
    CLEAVE_COUNTS,    // one uint32_t
    CLEAVE_RGBA8,     // four bytes, the last of them 255; only an output
} cleave_pixel_format;

typedef struct cleave_image {
    cleave_buffer *pixels;
    size_t width, height;
    cleave_pixel_format format;
    // Takes a pixel's linear channels to sRGB primaries, row by row. All zeros means no change.
    float to_rgb[9];
} cleave_image;

CLEAVE_API size_t cleave_pixel_size(cleave_pixel_format format);

// Fills in `image` with a new buffer of zeros, which the caller destroys.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_image_create(cleave_runtime *runtime, size_t width,
                                                            size_t height,
                                                            cleave_pixel_format format,
                                                            cleave_image *image);

// Checks that `image` has a size within the limits, a known format and a buffer that holds it.
// Messages call it `name`.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_image_check(cleave_runtime *runtime,
                                                           const cleave_image *image,
                                                           const char *name);

#endif
