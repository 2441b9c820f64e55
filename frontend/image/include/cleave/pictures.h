// The images of <cleave/collections.h>, from and to files. As in <cleave/image.h>, these calls are
// not for kernels or callbacks, and every error message starts with the file's path.
#ifndef CLEAVE_PICTURES_H
#define CLEAVE_PICTURES_H

#include <cleave/collections.h>

// Both start a collection, whatever it held, and return its status. The picture is upright, and
// opaque unless it is a PNG with alpha. A failure leaves it empty, with that status.

// Radiance, PFM, OpenEXR, PNG or JPEG, as linear light in sRGB primaries. NaN and negative channels
// become 0.
CLEAVE_API cleave_status cleave_hdr_read(cleave_hdr *image, cleave_runtime *runtime,
                                         const char *path);

// PNG or JPEG, with the file's own levels. Those of 16 bits are rounded.
CLEAVE_API cleave_status cleave_bitmap_read(cleave_bitmap *image, cleave_runtime *runtime,
                                            const char *path);

// Writes .png, .jpg, .jpeg or .ppm, whole or not at all. Only PNG keeps alpha; the others get each
// pixel's colour as it is. A bitmap that has failed gives its status, and an empty one
// CLEAVE_INVALID.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_bitmap_write(cleave_bitmap *image, const char *path);

#endif
