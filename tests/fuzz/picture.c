// Radiance and PFM. The other formats are decoded by libraries.
#include "harness.h"

#include <cleave/image.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && (data[0] == 0x89 || data[0] == 0xff || data[0] == 0x76)) { // PNG, JPEG, OpenEXR
        return -1;
    }
    cleave_image image;
    if (fuzz_is_accepted(cleave_image_read(fuzz_runtime(), fuzz_file(data, size), &image))) {
        fuzz_require(cleave_image_check(fuzz_runtime(), &image, "image") == CLEAVE_OK,
                     "the pixels fit their buffer");
        cleave_buffer_destroy(image.pixels);
    }
    return 0;
}
