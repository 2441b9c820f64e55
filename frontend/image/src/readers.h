// The readers of each format, and what they share.
#ifndef CLV_IMAGE_READERS_H
#define CLV_IMAGE_READERS_H

#include "input.h"
#include "orientation.h"

// For a collection, each pixel of CLEAVE_RGB8 or CLEAVE_RGB16 has alpha as a fourth sample.
typedef enum clv_purpose { CLV_FOR_IMAGE, CLV_FOR_HDR, CLV_FOR_BITMAP } clv_purpose;

// A picture as its file has it.
typedef struct clv_stored {
    clv_purpose purpose;
    cleave_image image;
    clv_orientation orientation;
    void *borrowed; // if not null, the memory from malloc() that the image's buffer wraps
} clv_stored;

// Reads the call's file. clv_stored_free() follows, whatever this returns.
cleave_status clv_read_stored(clv_call *call, clv_purpose purpose, clv_stored *stored);
void clv_stored_free(clv_stored *stored);

// Takes the pixels out of `stored` if they will do as they are, and otherwise copies them. The
// caller destroys the image's buffer, whatever this returns.
cleave_status clv_take_upright(clv_call *call, clv_stored *stored, cleave_image *image);

// Gets a file that begins as its format should. What it leaves in `stored` is freed by the caller,
// whatever it returns.
typedef cleave_status clv_reader(clv_call *call, const clv_input *input, clv_stored *stored);

clv_reader clv_read_radiance, clv_read_pfm, clv_read_exr, clv_read_png, clv_read_jpeg;

// Decodes a PNG or JPEG whose structure is sound and whose size and format are in `stored`.
clv_reader clv_decode_with_stb;

// Radiance files may lack their magic line, so it takes more than a prefix to tell.
bool clv_looks_like_radiance(clv_bytes head);

static inline cleave_status clv_check_dimensions(clv_call *call, size_t width, size_t height) {
    if (width == 0 || height == 0) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "damaged: the picture has no pixels");
    }
    if (width > CLEAVE_MAX_PIXELS / height) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "%zux%zu pixels is more than the limit of %zu",
                        width, height, CLEAVE_MAX_PIXELS);
    }
    return CLEAVE_OK;
}

static inline cleave_status clv_fail_too_short(clv_call *call, size_t width, size_t height) {
    return CLV_FAIL(call, CLEAVE_BAD_FILE, "truncated: too short for %zux%zu pixels", width,
                    height);
}

#endif
