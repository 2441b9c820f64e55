// The pictures that are tone-mapped, and the right result for them.
#ifndef BENCH_PICTURE_H
#define BENCH_PICTURE_H

#include "driver/options.h"

struct picture {
    size_t width, height;
    uint8_t (*rgbe)[4]; // for the caller to free
};

// A made-up scene with a photograph's range of light, edges, texture and noise.
struct picture picture_generate(size_t width, size_t height, uint32_t seed);

// The picture that the options ask for. Without a file or a size there, it has the size given.
struct picture picture_choose(const struct options *options, size_t width, size_t height);

void picture_write_radiance(const struct picture *picture, const char *path);

// The reference: Reinhard's operator as it is defined, in doubles. Gives three bytes a pixel.
void picture_tonemap(const struct picture *picture, uint8_t *out);

// Writes the pixels to the file "picture" and their tone mapping to "expected", at the `place`
// among others of that size, and sets WIDTH, HEIGHT and PICTURES.
void picture_stage(const struct picture *picture, size_t place);

#endif
