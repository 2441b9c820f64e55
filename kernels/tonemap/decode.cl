// From stored pixels to linear light. A pixel stays three small numbers and a power of two, as in
// RGBE, until the picture's scale has been taken out. So nothing overflows, whatever that scale is.
#ifndef TONEMAP_DECODE_CL
#define TONEMAP_DECODE_CL

#include "../include/cleave/srgb.h"
#include "logs.cl"
#include "shared.h"

#define AHEAD 2048 // bytes to prefetch
#define SMALLEST_NORMAL 0x1p-126F

typedef struct pixels {
    vf32 r, g, b; // times two to the `exponent`; 0 if `infinite`
    vi32 exponent;
    vi32 infinite; // a mask
} pixels;

CLEAVE_INLINE pixels decode_rgbe(vi32 packed) {
    pixels p;
    p.exponent = vi32_byte(packed, 3);
    packed = vi32_select(p.exponent > 0, packed, vi32_splat(0));
    p.r = vf32_from_i32(vi32_byte(packed, 0));
    p.g = vf32_from_i32(vi32_byte(packed, 1));
    p.b = vf32_from_i32(vi32_byte(packed, 2));
    p.infinite = vi32_splat(0);
    return p;
}

// Where a denormal may be taken for 0, these two go by its bits.
CLEAVE_INLINE vi32 positive_bits(vf32 x) {
    const vi32 bits = vi32_as(x);
    return CLEAVE_KEEPS_DENORMALS
               ? vi32_as(positive(x))
               : vi32_select((bits > 0) & (bits <= EXPONENT_BITS), bits, vi32_splat(0));
}

CLEAVE_INLINE vf32 scale_bits(vi32 bits, vf32 scale) {
    const vf32 normal = vf32_as(bits) * scale;
    const vf32 denormal = vf32_from_i32(bits) * (1 / OCTAVE) * (scale * SMALLEST_NORMAL);
    return CLEAVE_KEEPS_DENORMALS ? normal : vf32_select(bits < 1 << 23, denormal, normal);
}

CLEAVE_INLINE pixels decode_float(vf32 red, vf32 green, vf32 blue) {
    const vi32 r = positive_bits(red);
    const vi32 g = positive_bits(green);
    const vi32 b = positive_bits(blue);
    const vi32 largest = vi32_max(r, vi32_max(g, b)) >> 23;
    pixels p;
    p.infinite = largest == 255;
    p.exponent = vi32_min(largest, vi32_splat(253)) - 127;
    const vf32 scale = power_of_two(-p.exponent);
    p.r = vf32_select(p.infinite, vf32_splat(0), scale_bits(r, scale));
    p.g = vf32_select(p.infinite, vf32_splat(0), scale_bits(g, scale));
    p.b = vf32_select(p.infinite, vf32_splat(0), scale_bits(b, scale));
    return p;
}

CLEAVE_INLINE vf32 rough_power(vf32 base, float exponent) {
    return shifted_exp(scaled_log(base, exponent, (1 - exponent) * LOG_OF_ONE, 1), 0, 1);
}

CLEAVE_INLINE vf32 decode_srgb(vi32 level, float top) {
    const vf32 c = vf32_from_i32(level) * (1 / top);
    return CLEAVE_SRGB_LIGHT(float, c, vf32_select, rough_power);
}

CLEAVE_INLINE vf32 mix_channels(pixels p, float r, float g, float b) {
    return vf32_mad(p.r, vf32_splat(r), vf32_mad(p.g, vf32_splat(g), p.b * b));
}

CLEAVE_INLINE vf32 luminance(pixels p) {
    return mix_channels(p, 0.2126F, 0.7152F, 0.0722F);
}

CLEAVE_INLINE vf32 load_channel(CLEAVE_GLOBAL const uint8_t *input, size_t at, cleave_index n,
                                int format) {
    if (format == TONEMAP_FLOAT) {
        return vf32_load_every((CLEAVE_GLOBAL const float *)input + at, 3, n);
    }
    if (format == TONEMAP_SRGB8) {
        return decode_srgb(vi32_load_every_u8(input + at, 3, n), 255);
    }
    return decode_srgb(vi32_load_every_u16((CLEAVE_GLOBAL const uint16_t *)input + at, 3, n),
                       65535);
}

// Lanes past `n` come out black. `plain` promises RGBE with no matrix, which is the common case.
CLEAVE_INLINE pixels load_pixels(CLEAVE_GLOBAL const uint8_t *input, cleave_index i, cleave_index n,
                                 const tonemap_source *source, int plain) {
    pixels p;
    if (plain || source->format == TONEMAP_RGBE) {
        cleave_prefetch(input + (size_t)i * 4, AHEAD);
        p = decode_rgbe(vi32_load((CLEAVE_GLOBAL const int32_t *)input + i, n));
    } else {
        p = decode_float(load_channel(input, (size_t)i * 3, n, source->format),
                         load_channel(input, (size_t)i * 3 + 1, n, source->format),
                         load_channel(input, (size_t)i * 3 + 2, n, source->format));
    }
    if (!plain && source->has_matrix) {
        const pixels raw = p;
        p.r = positive(mix_channels(raw, source->matrix[0], source->matrix[1], source->matrix[2]));
        p.g = positive(mix_channels(raw, source->matrix[3], source->matrix[4], source->matrix[5]));
        p.b = positive(mix_channels(raw, source->matrix[6], source->matrix[7], source->matrix[8]));
    }
    return p;
}

CLEAVE_INLINE int is_plain(const tonemap_source *source) {
    return source->format == TONEMAP_RGBE && !source->has_matrix;
}

#endif
