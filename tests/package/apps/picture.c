// picture FILE: an app of the image library. Writes a picture, reads it and prints its size.
#include <cleave/cleave.h>
#include <cleave/image.h>
#include <stdio.h>

int main(int argc, char **argv) {
    cleave_runtime *runtime = NULL;
    if (argc != 2 || cleave_runtime_create(NULL, &runtime)) {
        return 1;
    }
    cleave_image written, read;
    if (cleave_image_create(runtime, 5, 3, CLEAVE_RGB8, &written) ||
        cleave_image_write(runtime, argv[1], &written) ||
        cleave_image_read(runtime, argv[1], &read)) {
        fprintf(stderr, "%s\n", cleave_last_error(runtime));
        return 1;
    }
    printf("%zux%zu\n", read.width, read.height);
    cleave_runtime_destroy(runtime);
}
