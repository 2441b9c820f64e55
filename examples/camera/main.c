// Plays a file of raw NV12 frames through the pipeline, as a camera would deliver them. Prints each
// frame's time in milliseconds, and saves the last as raw RGBA.
#include "pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RING = 8 }; // like a camera, it goes round a few buffers

static double now_ms(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static cleave_status show_frame(pipeline *camera, void *frame, FILE *save) {
    const double start = now_ms();
    void *rgba = NULL;
    cleave_status status = pipeline_submit(camera, frame);
    if (status ||
        (status = cleave_buffer_acquire(camera->result, CLEAVE_ALL, CLEAVE_READ, &rgba))) {
        return status;
    }
    printf("%.3f\n", now_ms() - start);
    if (save && (!fwrite(rgba, cleave_buffer_size(camera->result), 1, save) || fflush(save))) {
        status = cleave_fail(camera->runtime, CLEAVE_SYSTEM, "cannot write the last frame");
    }
    cleave_buffer_release(camera->result, CLEAVE_ALL);
    return status;
}

static bool play(pipeline *camera, const char *devices, FILE *in, FILE *out, size_t frames) {
    char *ring = malloc(RING * frame_size(camera));
    const size_t filled = ring ? fread(ring, frame_size(camera), RING, in) : 0;
    if (filled == 0) {
        fprintf(stderr, "cannot read a frame of %zu bytes\n", frame_size(camera));
        free(ring);
        return false;
    }
    cleave_status status =
        cleave_runtime_create(&(cleave_runtime_desc){.devices = devices}, &camera->runtime);
    status = status ? status : pipeline_start(camera, ring);
    for (size_t i = 0; i < frames && !status; i++) {
        status = show_frame(camera, ring + i % filled * frame_size(camera),
                            i + 1 == frames ? out : NULL);
    }
    if (status) {
        fprintf(stderr, "%s\n", cleave_last_error(camera->runtime));
    }
    cleave_runtime_destroy(camera->runtime);
    free(ring);
    return !status;
}

static size_t even_size(const char *text) {
    const unsigned long size = strtoul(text, NULL, 10);
    return size % 2 == 0 && size <= 4096 ? size : 0;
}

int main(int argc, char **argv) {
    pipeline camera = {0};
    if (argc < 7 || !(camera.width = even_size(argv[2])) || !(camera.height = even_size(argv[3])) ||
        (camera.stride = even_size(argv[4])) < camera.width) {
        fputs("usage: camera IN.nv12 WIDTH HEIGHT STRIDE FRAMES OUT.rgba [DEVICES]\n"
              "The three sizes are even and at most 4096.\n",
              stderr);
        return 2;
    }
    FILE *in = fopen(argv[1], "rb");
    FILE *out = in ? fopen(argv[6], "wb") : NULL;
    if (!out) {
        perror(in ? argv[6] : argv[1]);
        return 1;
    }
    return !play(&camera, argv[7], in, out, strtoul(argv[5], NULL, 10));
}
