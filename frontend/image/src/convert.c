#include "convert.h"
#include "primaries.h"

#include <cleave/collections.h>
#include <cleave/srgb.h>

#include <math.h>
#include <stdlib.h>

typedef struct rgba16 {
    uint16_t r, g, b, a;
} rgba16;

static const void *pixel_in(clv_strip strip, size_t i) {
    return strip.first + (ptrdiff_t)i * strip.step;
}

// 65535 is 257 times 255.
static uint8_t nearest_byte(uint16_t level) {
    return (uint8_t)((level + 128U) / 257);
}

static void round_to_bytes(const clv_conversion *how, clv_strip from, void *restrict to) {
    (void)how;
    cleave_rgba8 *out = to;
    for (size_t i = 0; i < from.count; i++) {
        const rgba16 *p = pixel_in(from, i);
        out[i] = (cleave_rgba8){nearest_byte(p->r), nearest_byte(p->g), nearest_byte(p->b),
                                nearest_byte(p->a)};
    }
}

cleave_status clv_convert_to_bytes(clv_call *call, const clv_stored *stored, cleave_buffer *to) {
    clv_conversion how = clv_plain_copy(sizeof(cleave_rgba8));
    if (stored->image.format == CLEAVE_RGB16) {
        how = (clv_conversion){round_to_bytes, sizeof(rgba16), sizeof(cleave_rgba8), NULL};
    }
    return clv_turn(call, &stored->image, stored->orientation, how, to);
}

static void decode_floats(const clv_conversion *how, clv_strip from, void *restrict to) {
    (void)how;
    cleave_rgba32f *out = to;
    for (size_t i = 0; i < from.count; i++) {
        const float *p = pixel_in(from, i);
        out[i] = (cleave_rgba32f){clv_positive(p[0]), clv_positive(p[1]), clv_positive(p[2]), 1};
    }
}

static void decode_rgbe(const clv_conversion *how, clv_strip from, void *restrict to) {
    const float *to_rgb = how->table;
    cleave_rgba32f *out = to;
    for (size_t i = 0; i < from.count; i++) {
        cleave_rgba32f p = cleave_rgbe_decode(*(const uint32_t *)pixel_in(from, i));
        out[i] =
            (cleave_rgba32f){clv_mix(p, to_rgb), clv_mix(p, to_rgb + 3), clv_mix(p, to_rgb + 6), 1};
    }
}

static void decode_srgb8(const clv_conversion *how, clv_strip from, void *restrict to) {
    const float *light = how->table;
    cleave_rgba32f *out = to;
    for (size_t i = 0; i < from.count; i++) {
        const cleave_rgba8 *p = pixel_in(from, i);
        out[i] = (cleave_rgba32f){light[p->r], light[p->g], light[p->b], (float)p->a / UINT8_MAX};
    }
}

static void decode_srgb16(const clv_conversion *how, clv_strip from, void *restrict to) {
    const float *light = how->table;
    cleave_rgba32f *out = to;
    for (size_t i = 0; i < from.count; i++) {
        const rgba16 *p = pixel_in(from, i);
        out[i] = (cleave_rgba32f){light[p->r], light[p->g], light[p->b], (float)p->a / UINT16_MAX};
    }
}

static double either(bool condition, double a, double b) {
    return condition ? a : b;
}

// The light of each level from 0 to `top`, which the caller frees. Tone mapping's power
// is made for results of 8 bits, and is too coarse for floats that an app keeps.
static float *tabulate_srgb(unsigned top) {
    float *light = malloc((top + 1) * sizeof *light);
    for (unsigned level = 0; light && level <= top; level++) {
        double c = (double)level / top;
        light[level] = (float)CLEAVE_SRGB_LIGHT(double, c, either, pow);
    }
    return light;
}

cleave_status clv_convert_to_light(clv_call *call, const clv_stored *stored, cleave_buffer *to) {
    static const clv_conversion conversions[] = {
        [CLEAVE_RGBE] = {decode_rgbe, sizeof(uint32_t), sizeof(cleave_rgba32f), NULL},
        [CLEAVE_RGB_FLOAT] = {decode_floats, 3 * sizeof(float), sizeof(cleave_rgba32f), NULL},
        [CLEAVE_RGB8] = {decode_srgb8, sizeof(cleave_rgba8), sizeof(cleave_rgba32f), NULL},
        [CLEAVE_RGB16] = {decode_srgb16, sizeof(rgba16), sizeof(cleave_rgba32f), NULL},
    };
    const cleave_image *image = &stored->image;
    bool is_srgb = image->format == CLEAVE_RGB8 || image->format == CLEAVE_RGB16;
    float *light = NULL;
    if (is_srgb &&
        !(light = tabulate_srgb(image->format == CLEAVE_RGB8 ? UINT8_MAX : UINT16_MAX))) {
        return CLV_FAIL(call, CLEAVE_NO_MEMORY, "out of memory");
    }
    clv_conversion how = conversions[image->format];
    how.table = is_srgb ? light : image->to_rgb;
    cleave_status status = clv_turn(call, image, stored->orientation, how, to);
    free(light);
    return status;
}
