// An app of the built-in kernels. Prints the Mandelbrot counts at -2, -1, 0 and 1.
#include <cleave/cleave.h>
#include <cleave/mandelbrot.h>
#include <stdio.h>

int main(void) {
    cleave_runtime *runtime = NULL;
    if (cleave_runtime_create(NULL, &runtime)) {
        return 1;
    }
    cleave_image image;
    void *data = NULL;
    if (cleave_image_create(runtime, 4, 1, CLEAVE_COUNTS, &image) ||
        cleave_mandelbrot(runtime, &(cleave_mandelbrot_desc){.counts = &image}, NULL) ||
        cleave_buffer_acquire(image.pixels, CLEAVE_ALL, CLEAVE_READ, &data)) {
        fprintf(stderr, "%s\n", cleave_last_error(runtime));
        return 1;
    }
    const uint32_t *counts = data;
    printf("%u %u %u %u\n", counts[0], counts[1], counts[2], counts[3]);
    cleave_buffer_release(image.pixels, CLEAVE_ALL);
    cleave_runtime_destroy(runtime);
}
