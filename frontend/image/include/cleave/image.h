// Image files. Decoding and encoding run as tasks on the host's workers, and these calls wait for
// them, so they are not for kernels or callbacks. Every error message starts with the file's path.
#ifndef CLEAVE_IMAGE_H
#define CLEAVE_IMAGE_H

#include <cleave/pixels.h>

// Reads Radiance, PFM, OpenEXR, PNG or JPEG, told apart by content, and turns it upright. The
// caller destroys `image->pixels`.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_image_read(cleave_runtime *runtime, const char *path,
                                                          cleave_image *image);

typedef enum cleave_file_type {
    CLEAVE_FILE_UNKNOWN,
    CLEAVE_FILE_PNG,  // from CLEAVE_RGB8 or CLEAVE_RGBA8
    CLEAVE_FILE_JPEG, // from CLEAVE_RGB8 or CLEAVE_RGBA8
    CLEAVE_FILE_PPM,  // from CLEAVE_RGB8 or CLEAVE_RGBA8
    CLEAVE_FILE_PGM,  // 16 bits, from CLEAVE_COUNTS of at most 65535
} cleave_file_type;

// By the ending of `path`, in either case: .png, .jpg, .jpeg, .ppm or .pgm.
CLEAVE_API cleave_file_type cleave_file_type_of(const char *path);

// Whether a file of that type can hold so large a picture. Only JPEG has limits of its own.
CLEAVE_API bool cleave_file_type_holds(cleave_file_type type, size_t width, size_t height);

// Finds out early, leaving nothing behind, whether a file could be written at `path`.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_image_check_writable(cleave_runtime *runtime,
                                                                    const char *path);

// Writes the type that `path` names, once earlier tasks have written the pixels. The file appears
// whole or not at all, and a file that was there stays as it was unless the call succeeds.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_image_write(cleave_runtime *runtime,
                                                           const char *path,
                                                           const cleave_image *image);

// Writes any bytes to `path`, whole or not at all in the same way.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_file_write(cleave_runtime *runtime, const char *path,
                                                          const void *bytes, size_t size);

// The same for content that does not fit in memory, which `fill` writes to `fd`. It is synced
// before it appears. A failure of `fill` is passed on, with the last error as it has set it.
typedef cleave_status cleave_fill_fn(void *user, int fd);
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_file_fill(cleave_runtime *runtime, const char *path,
                                                         cleave_fill_fn *fill, void *user);

#endif
