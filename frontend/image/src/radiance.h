// Radiance pictures: lines of text, an empty line, the resolution, then rows of RGBE pixels.
#ifndef CLV_IMAGE_RADIANCE_H
#define CLV_IMAGE_RADIANCE_H

#include "readers.h"

#define CLV_RGBE_SIZE 4

typedef struct clv_radiance_header {
    size_t width, height; // as stored
    clv_orientation orientation;
    float to_rgb[9];
} clv_radiance_header;

// Leaves `file` at the first row.
cleave_status clv_radiance_take_header(clv_call *call, clv_bytes *file,
                                       clv_radiance_header *header);

typedef enum clv_row_fault { CLV_ROW_SOUND, CLV_ROW_TRUNCATED, CLV_ROW_DAMAGED } clv_row_fault;

// Checks a row in any of its encodings, and leaves `file` at the next.
clv_row_fault clv_radiance_skip_row(clv_bytes *file, size_t width);

size_t clv_radiance_scratch_size(size_t width);

// Decodes a row that was found sound, and is followed by at least CLV_INPUT_SLACK readable bytes.
void clv_radiance_decode_row(clv_bytes row, size_t width, uint8_t *scratch, uint8_t *pixels);

#endif
