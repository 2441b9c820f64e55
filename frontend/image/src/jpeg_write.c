// Baseline JPEG, as one band. Colour is kept at full resolution, which fine detail needs.
#include "writers.h"

#include <cleave/image.h>
#include <turbojpeg.h>

enum { QUALITY = 92, MAX_SIDE = 65500, MAX_PIXELS = 1 << 28 };

// Of this worst case, only the pages that the picture fills are ever touched.
static size_t capacity(size_t width, size_t height) {
    return tjBufSize((int)width, (int)height, TJSAMP_444);
}

static cleave_status encode_picture(const clv_band_source *source, clv_band *band) {
    tjhandle compressor = tjInitCompress();
    if (!compressor) {
        return CLEAVE_NO_MEMORY;
    }
    unsigned char *bytes = band->bytes;
    unsigned long size = capacity(source->width, source->height);
    int layout = source->format == CLEAVE_RGBA8 ? TJPF_RGBX : TJPF_RGB;
    int failed =
        tjCompress2(compressor, source->pixels, (int)source->width, 0, (int)source->height, layout,
                    &bytes, &size, TJSAMP_444, QUALITY, TJFLAG_NOREALLOC | TJFLAG_ACCURATEDCT);
    tjDestroy(compressor);
    band->size = size;
    return failed ? CLEAVE_KERNEL_FAILED : CLEAVE_OK;
}

bool cleave_file_type_holds(cleave_file_type type, size_t width, size_t height) {
    return type != CLEAVE_FILE_JPEG ||
           (width <= MAX_SIDE && height <= MAX_SIDE && width * height <= MAX_PIXELS);
}

cleave_status clv_write_jpeg(clv_call *call, clv_output *output, const cleave_image *image) {
    if (!cleave_file_type_holds(CLEAVE_FILE_JPEG, image->width, image->height)) {
        return CLV_FAIL(call, CLEAVE_INVALID,
                        "%zux%zu is too large for JPEG, which takes %d pixels a side and %d in all",
                        image->width, image->height, MAX_SIDE, MAX_PIXELS);
    }
    clv_encoder encoder = {.name = "image_encode_jpeg",
                           .encode = encode_picture,
                           .count = 1,
                           .capacity = capacity(image->width, image->height)};
    return clv_write_bands(call, output, image, &encoder);
}
