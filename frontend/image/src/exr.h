// OpenEXR, through two libraries that are opened only once such a file is met: loading them takes
// longer than the rest of a program's start.
//
// OpenEXRCore reads every header, and decodes most files. It cannot undo DWA or rebuild colour from
// luminance and chroma, so those go to the C++ library. That one's C interface gives only halves,
// which is all that either kind of file holds.
#ifndef CLV_IMAGE_EXR_H
#define CLV_IMAGE_EXR_H

#include "readers.h"

#include <ImfCRgbaFile.h>
#include <errno.h>
#include <openexr.h>

// clang-format off
#define CLV_EXR_CORE_FUNCTIONS(X)                                                                  \
    X(exr_start_read) X(exr_finish) X(exr_get_storage) X(exr_get_compression)                      \
    X(exr_get_data_window) X(exr_get_channels) X(exr_attr_get_chromaticities)                      \
    X(exr_get_chunk_count) X(exr_get_scanlines_per_chunk) X(exr_get_tile_sizes)                    \
    X(exr_get_tile_levels) X(exr_read_scanline_chunk_info) X(exr_read_tile_chunk_info)             \
    X(exr_decoding_initialize) X(exr_decoding_update) X(exr_decoding_choose_default_routines)      \
    X(exr_decoding_run) X(exr_decoding_destroy)
#define CLV_EXR_RGBA_FUNCTIONS(X)                                                                  \
    X(ImfOpenInputFile) X(ImfCloseInputFile) X(ImfInputSetFrameBuffer) X(ImfInputReadPixels)       \
    X(ImfHalfToFloatArray)
// clang-format on

typedef struct clv_exr_library {
#define CLV_EXR_POINTER(name) __typeof__(name) *(name);
    CLV_EXR_CORE_FUNCTIONS(CLV_EXR_POINTER)
    CLV_EXR_RGBA_FUNCTIONS(CLV_EXR_POINTER)
} clv_exr_library;

// The libraries stay loaded.
cleave_status clv_exr_load_core(clv_call *call, clv_exr_library *library);
cleave_status clv_exr_load_rgba(clv_call *call, clv_exr_library *library);

// The first part of a file, at its finest level. Pixels count from the data window's corner.
typedef struct clv_exr {
    clv_exr_library library;
    clv_bytes bytes;
    exr_context_t context;
    int left, top;
    size_t width, height;
    size_t chunk_width, chunk_height;
    bool is_tiled, is_grey, needs_rgba;
    bool has_matrix;
    float to_rgb[9];
    int copy; // of the file, for the C++ library; otherwise -1
} clv_exr;

// Reads the header, and checks that the file holds what that claims. `exr` has its library and
// bytes. Its context is to be finished, whatever this returns.
cleave_status clv_exr_open(clv_call *call, clv_exr *exr);

// Finds the chunk whose first pixel is (x, y).
exr_result_t clv_exr_find_chunk(const clv_exr *exr, size_t x, size_t y, exr_chunk_info_t *chunk);

// Decodes whole rows of chunks, on any thread, to three floats a pixel. It skips a channel that the
// file lacks, and grey may come as red alone.
typedef cleave_status clv_exr_decoder(const clv_exr *exr, cleave_range rows, float *pixels);
clv_exr_decoder clv_exr_decode_chunks, clv_exr_decode_rgba;

// Comes before clv_exr_decode_rgba(). The caller closes `exr->copy`.
cleave_status clv_exr_prepare_rgba(clv_call *call, clv_exr *exr);

// Why a call failed, if errno was cleared before it. Neither library tells: one gives its code for
// no memory when a chunk ends early, and the other has one message for all threads.
static inline cleave_status clv_exr_failure(void) {
    return errno == ENOMEM ? CLEAVE_NO_MEMORY : CLEAVE_BAD_FILE;
}

// Where a channel goes in a pixel, or -1.
static inline int clv_exr_place_of(const char *channel, bool is_grey) {
    const char *places = is_grey ? "Y" : "RGB";
    const char *place = strlen(channel) == 1 ? strchr(places, *channel) : NULL;
    return place ? (int)(place - places) : -1;
}

#endif
