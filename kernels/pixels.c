#include <cleave/cleave.h>
#include <cleave/pixels.h>

size_t cleave_pixel_size(cleave_pixel_format format) {
    static const size_t sizes[] = {
        [CLEAVE_RGBE] = 4,  [CLEAVE_RGB_FLOAT] = 12, [CLEAVE_RGB8] = 3,
        [CLEAVE_RGB16] = 6, [CLEAVE_COUNTS] = 4,     [CLEAVE_RGBA8] = 4,
    };
    return (size_t)format < sizeof sizes / sizeof *sizes ? sizes[format] : 0;
}

static cleave_status measure(cleave_runtime *runtime, const cleave_image *image, const char *name,
                             size_t *bytes) {
    const size_t pixel_size = cleave_pixel_size(image->format);
    if (pixel_size == 0) {
        return cleave_fail(runtime, CLEAVE_INVALID, "%s: %d is not a pixel format", name,
                           (int)image->format);
    }
    if (image->width == 0 || image->height == 0 ||
        image->width > CLEAVE_MAX_PIXELS / image->height) {
        return cleave_fail(runtime, CLEAVE_INVALID, "%s: %zux%zu is not from 1 to %zu pixels", name,
                           image->width, image->height, CLEAVE_MAX_PIXELS);
    }
    if (__builtin_mul_overflow(image->width * image->height, pixel_size, bytes)) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "%s: %zux%zu exceeds the address space", name,
                           image->width, image->height);
    }
    return CLEAVE_OK;
}

cleave_status cleave_image_create(cleave_runtime *runtime, size_t width, size_t height,
                                  cleave_pixel_format format, cleave_image *image) {
    *image = (cleave_image){.width = width, .height = height, .format = format};
    size_t bytes = 0;
    const cleave_status status = measure(runtime, image, "image", &bytes);
    return status ? status : cleave_buffer_create(runtime, bytes, &image->pixels);
}

cleave_status cleave_image_check(cleave_runtime *runtime, const cleave_image *image,
                                 const char *name) {
    if (!image || !image->pixels) {
        return cleave_fail(runtime, CLEAVE_INVALID, "%s: there are no pixels", name);
    }
    size_t bytes = 0;
    const cleave_status status = measure(runtime, image, name, &bytes);
    if (!status && cleave_buffer_size(image->pixels) < bytes) {
        return cleave_fail(runtime, CLEAVE_OUT_OF_BOUNDS,
                           "%s: %zux%zu pixels take %zu bytes, but the buffer has %zu", name,
                           image->width, image->height, bytes, cleave_buffer_size(image->pixels));
    }
    return status;
}
