// Decodes a picture on all cores in a few groups of rows, and gives back the file's memory after
// each. So the file and its pixels are never whole in memory together.
#ifndef CLV_IMAGE_GROUPS_H
#define CLV_IMAGE_GROUPS_H

#include "input.h"

#include <cleave/pixels.h>

typedef struct clv_decoder {
    const char *name; // of the kernel

    void (*decode_row)(const void *layout, const uint8_t *file, size_t y, void *scratch,
                       void *pixels);

    // The bytes of the file that only the first `rows` rows need.
    cleave_range (*spent)(const void *layout, size_t rows);

    const void *layout;
    size_t scratch_size;
} clv_decoder;

cleave_status clv_decode_groups(clv_call *call, const clv_input *input, const clv_decoder *decoder,
                                const cleave_image *image);

#endif
