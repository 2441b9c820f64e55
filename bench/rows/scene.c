// Surfaces with sharp edges and texture at every scale, under uneven light, seen by a noisy sensor.
// The strengths are set so that Radiance and PNG files of it are as large as those of photographs:
// about 3.2 and 1.4 bytes a pixel.
#include "rows/picture.h"

#include <math.h>

// In stops.
#define LIGHT 7.0F
#define SURFACES 0.9F
#define TEXTURE 0.3F
#define TINT 0.6F
#define GRAIN 0.07F

enum { SURFACE_LEVELS = 6, TEXTURE_OCTAVES = 4 };

// From -1 to 1.
static float noise(uint32_t key, uint32_t x, uint32_t y) {
    uint32_t bits = key * 0x9E3779B9U + x * 0x85EBCA6BU + y * 0xC2B2AE35U;
    bits = (bits ^ bits >> 16) * 0x7FEB352DU;
    bits = (bits ^ bits >> 15) * 0x846CA68BU;
    return (float)(bits >> 8) * 0x1p-23F - 1;
}

static float blend(float from, float to, float t) {
    return from + (to - from) * t * t * (3 - 2 * t);
}

// Noise with features of about one unit.
static float smooth_noise(uint32_t key, float x, float y) {
    const uint32_t i = (uint32_t)x, j = (uint32_t)y;
    const float right = x - (float)i, down = y - (float)j;
    return blend(blend(noise(key, i, j), noise(key, i + 1, j), right),
                 blend(noise(key, i, j + 1), noise(key, i + 1, j + 1), right), down);
}

// The layout scales with the picture's `side`, while texture and grain belong to its pixels.
static void shade(uint32_t key, uint32_t x, uint32_t y, float side, float rgb[3]) {
    const float u = (float)x / side, v = (float)y / side;
    const float outline = smooth_noise(key++, 7 * u, 7 * v);
    const float ragged = outline + smooth_noise(key++, 40 * u, 40 * v) / 8;
    const uint32_t surface = (uint32_t)((ragged + 2) * SURFACE_LEVELS / 2);
    float stops = LIGHT * smooth_noise(key++, 3 * u, 3 * v);
    stops += SURFACES * noise(key++, surface, 0);

    const float roughness = TEXTURE * (1 + noise(key++, surface, 0));
    float period = 2;
    for (int octave = 0; octave < TEXTURE_OCTAVES; octave++) {
        stops += roughness * smooth_noise(key++, (float)x / period, (float)y / period);
        period *= 3;
    }
    for (uint32_t channel = 0; channel < 3; channel++) {
        const float tint = TINT * noise(key, surface, channel);
        rgb[channel] = exp2f(stops + tint + GRAIN * noise(key + 1 + channel, x, y));
    }
}

static void encode(const float rgb[3], uint8_t rgbe[4]) {
    int exponent = 0;
    frexpf(fmaxf(rgb[0], fmaxf(rgb[1], rgb[2])), &exponent);
    const float scale = ldexpf(256, -exponent);
    for (int channel = 0; channel < 3; channel++) {
        rgbe[channel] = (uint8_t)(rgb[channel] * scale);
    }
    rgbe[3] = (uint8_t)(exponent + 128);
}

struct picture picture_generate(size_t width, size_t height, uint32_t seed) {
    enum { KEYS_PER_SEED = 32 };
    const struct picture picture = {width, height, job_allocate(width * height * 4)};
    const float side = (float)(width > height ? width : height);
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++) {
            float rgb[3];
            shade(seed * KEYS_PER_SEED, x, y, side, rgb);
            encode(rgb, picture.rgbe[y * width + x]);
        }
    }
    return picture;
}
