// The eight ways to store a picture, and the task that turns one upright.
#ifndef CLV_IMAGE_ORIENTATION_H
#define CLV_IMAGE_ORIENTATION_H

#include "bytes.h"
#include "call.h"

#include <cleave/pixels.h>

// In terms of the upright picture. Zero is upright.
typedef struct clv_orientation {
    bool by_columns; // each stored row is a column
    bool right_to_left;
    bool bottom_to_top;
} clv_orientation;

// What an EXIF block, from its byte-order mark on, says. Upright if it is silent or damaged.
clv_orientation clv_exif_orientation(clv_bytes exif);

// Makes `upright` a new image. The caller destroys its buffer, whatever this returns.
cleave_status clv_copy_upright(clv_call *call, const cleave_image *stored,
                               clv_orientation orientation, cleave_image *upright);

#endif
