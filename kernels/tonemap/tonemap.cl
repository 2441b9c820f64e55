// Reinhard's global operator in two passes: measure the luminance, then map each pixel.
//
// A pixel stays three small numbers and a power of two, as in RGBE, until the picture's scale has
// been taken out. So nothing overflows, whatever that scale is.
#include "shared.h"
#include <cleave/portable.h>

typedef struct pixels {
    vf32 r, g, b; // times two to the `exponent`; 0 if `infinite`
    vi32 exponent;
    vi32 infinite; // a mask
} pixels;

// Read as an integer, a float's bits are nearly (127 + log2 x) * 2^23. Logarithms stay in that form
// here, since it makes both directions a conversion and a short polynomial in the mantissa.
#define OCTAVE 8388608.0F
#define LOG_OF_ONE (127 * OCTAVE)
#define EXPONENT_BITS 0x7F800000

CLEAVE_INLINE vf32 mantissa(vi32 bits) {
    return vf32_as((bits & 0x007FFFFF) | 0x3F800000);
}

CLEAVE_INLINE vf32 power_of_two(vi32 exponent) {
    return vf32_as((exponent + 127) << 23);
}

CLEAVE_INLINE vf32 horner(vf32 sum, vf32 m, float coefficient) {
    return vf32_mad(sum, m, vf32_splat(coefficient));
}

// Within 7e-4 of an octave, or 1e-5 if `fine`.
CLEAVE_INLINE vf32 to_log(vf32 x, int fine) {
    const vf32 m = mantissa(vi32_as(x));
    vf32 error;
    if (fine) {
        error = horner(vf32_splat(-0.0256910862F * OCTAVE), m, 0.275148763F * OCTAVE);
        error = horner(horner(error, m, -1.2669183F * OCTAVE), m, 3.28652897F * OCTAVE);
        error = horner(horner(error, m, -5.34198957F * OCTAVE), m, 5.11296342F * OCTAVE);
        error = horner(error, m, -2.04004036F * OCTAVE);
    } else {
        error = horner(vf32_splat(0.15824869F * OCTAVE), m, -1.05187506F * OCTAVE);
        error = horner(horner(error, m, 2.04788434F * OCTAVE), m, -1.15362087F * OCTAVE);
    }
    return vf32_from_i32(vi32_as(x)) + error;
}

// Within a factor of 8e-5, or 1e-5 if `fine`.
CLEAVE_INLINE vf32 from_log(vf32 logarithm, int fine) {
    const vi32 bits = vi32_from_f32(logarithm);
    const vf32 m = mantissa(bits);
    vf32 rise;
    if (fine) {
        rise = horner(vf32_splat(0.00187757667F), m, -0.000398543013F);
        rise = horner(horner(rise, m, 0.0386447229F), m, 0.10783494F);
        rise = horner(horner(rise, m, 0.353755313F), m, 0.498285915F);
    } else {
        rise = horner(vf32_splat(0.0780245222F), m, -0.00800639561F);
        rise = horner(horner(rise, m, 0.477772751F), m, 0.452134343F);
    }
    return vf32_as(bits & EXPONENT_BITS) * rise;
}

CLEAVE_INLINE vf32 plain_log2(vf32 x) {
    return (to_log(x, 1) - LOG_OF_ONE) * (1 / OCTAVE);
}

CLEAVE_INLINE vf32 plain_exp2(float x) {
    return from_log(vf32_splat(x * OCTAVE + LOG_OF_ONE), 1);
}

CLEAVE_INLINE vf32 positive(vf32 x) {
    return vf32_max(x, vf32_splat(0));
}

CLEAVE_INLINE pixels decode_rgbe(vi32 packed) {
    pixels p;
    p.exponent = (packed >> 24) & 255;
    packed = vi32_select(p.exponent > 0, packed, vi32_splat(0));
    p.r = vf32_from_i32(packed & 255);
    p.g = vf32_from_i32((packed >> 8) & 255);
    p.b = vf32_from_i32((packed >> 16) & 255);
    p.infinite = vi32_splat(0);
    return p;
}

CLEAVE_INLINE pixels decode_float(vf32 r, vf32 g, vf32 b) {
    r = positive(r);
    g = positive(g);
    b = positive(b);
    const vi32 largest = vi32_as(vf32_max(r, vf32_max(g, b))) >> 23;
    pixels p;
    p.infinite = largest == 255;
    p.exponent = vi32_min(largest, vi32_splat(253)) - 127;
    const vf32 scale = power_of_two(-p.exponent);
    p.r = vf32_select(p.infinite, vf32_splat(0), r * scale);
    p.g = vf32_select(p.infinite, vf32_splat(0), g * scale);
    p.b = vf32_select(p.infinite, vf32_splat(0), b * scale);
    return p;
}

CLEAVE_INLINE vf32 decode_srgb(vi32 level, float top) {
    const vf32 c = vf32_from_i32(level) * (1 / top);
    const vf32 base = to_log((c + 0.055F) * (1 / 1.055F), 1);
    const vf32 curved = from_log((base - LOG_OF_ONE) * 2.4F + LOG_OF_ONE, 1);
    return vf32_select(c <= 0.04045F, c * (1 / 12.92F), curved);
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

// The sum of logarithms is the logarithm of a product, so no pixel needs its own: exponents are
// added, and mantissas multiplied.
CLEAVE_INLINE void measure_span(cleave_span span, CLEAVE_GLOBAL const uint8_t *input,
                                CLEAVE_GLOBAL tonemap_stats *stats, const tonemap_source *source,
                                int plain) {
    const int none = -(1 << 30);
    vf32 product = vf32_splat(1);
    vi32 exponents = vi32_splat(0);
    vi32 peak = vi32_splat(none); // the bits of Y, two places right to fit its wider exponent
    vi32 count = vi32_splat(0);
    int rounds = 0;
    CLEAVE_EACH (i, n, span.begin, span.end) {
        const pixels p = load_pixels(input, i, n, source, plain);
        const vi32 y = vi32_as(luminance(p));
        const vi32 lit = y > 0x007FFFFF;
        const vi32 wide = ((y - 0x3F800000) >> 2) + p.exponent * (1 << 21);
        peak = vi32_select(lit, vi32_max(peak, wide), peak);
        count = vi32_select(lit, count + 1, count);
        exponents = vi32_select(lit, exponents + (wide >> 21), exponents);
        product *= mantissa(y);
        if (++rounds % 64 == 0) {
            exponents += (vi32_as(product) >> 23) - 127;
            product = mantissa(vi32_as(product));
        }
    }
    const vf32 log2_peak = vf32_from_i32(peak >> 21) + plain_log2(mantissa((peak & 0x1FFFFF) << 2));
    vf32_sum_into(span, &stats->log2_sum, vf32_from_i32(exponents) + plain_log2(product));
    vf32_max_into(span, &stats->log2_peak, log2_peak);
    vu32_sum_into(span, &stats->count, vu32_as(count));
}

CLEAVE_KERNEL void measure(cleave_span span, CLEAVE_IN(uint8_t, input),
                           CLEAVE_PARTIAL(tonemap_stats, stats), tonemap_source source) {
    if (is_plain(&source)) {
        measure_span(span, input, stats, &source, 1);
    } else {
        measure_span(span, input, stats, &source, 0);
    }
}

// round(255 * min(c, 1) ^ inverse_gamma)
CLEAVE_INLINE vi32 encode(vf32 c, float inverse_gamma, int fine) {
    const float log_of_255 = LOG_OF_ONE + 7.99435344F * OCTAVE;
    const vf32 raised =
        horner(to_log(c, fine), vf32_splat(inverse_gamma), log_of_255 - LOG_OF_ONE * inverse_gamma);
    const vf32 bounded =
        vf32_min(vf32_max(raised, vf32_splat(LOG_OF_ONE - 2 * OCTAVE)), vf32_splat(log_of_255));
    return vi32_from_f32(from_log(bounded, fine) + 0.5F);
}

CLEAVE_INLINE void map_span(cleave_span span, CLEAVE_GLOBAL const uint8_t *input,
                            CLEAVE_GLOBAL uint8_t *output, tonemap_stats stats,
                            const tonemap_source *source, tonemap_curve curve, int plain) {
    const float mean = stats.count ? stats.log2_sum / (float)stats.count : 0;
    const float log2_scale = curve.log2_key - mean;
    const int octaves = (int)(log2_scale + 1024) - 1024;
    const vf32 fraction = plain_exp2(log2_scale - (float)octaves);
    float log2_white = curve.white_is_peak ? stats.log2_peak + log2_scale : curve.log2_white;
    log2_white = log2_white < -20 ? -20 : log2_white > 60 ? 60 : log2_white;
    const vf32 per_white_squared = plain_exp2(-2 * log2_white);

    CLEAVE_EACH (i, n, span.begin, span.end) {
        const pixels p = load_pixels(input, i, n, source, plain);
        // Beyond these exponents the result no longer changes.
        const vi32 exponent =
            vi32_min(vi32_max(p.exponent + octaves, vi32_splat(-100)), vi32_splat(60));
        const vf32 scale = power_of_two(exponent) * fraction;
        const vf32 l = luminance(p) * scale;
        const vf32 gain = scale * (horner(l, per_white_squared, 1) / (l + 1));
        const vi32 r = encode(p.r * gain, curve.inverse_gamma, !plain);
        const vi32 g = encode(p.g * gain, curve.inverse_gamma, !plain);
        const vi32 b = encode(p.b * gain, curve.inverse_gamma, !plain);
        const vi32 rgb = vi32_select(p.infinite, vi32_splat(0xFFFFFF), r | g << 8 | b << 16);
        vu32_store_rgb(output + (size_t)i * 3, vu32_as(rgb), n);
    }
}

CLEAVE_KERNEL void map(cleave_span span, CLEAVE_IN(uint8_t, input), CLEAVE_OUT(uint8_t, output),
                       CLEAVE_IN(tonemap_stats, stats), tonemap_source source,
                       tonemap_curve curve) {
    // A gamma below 1 magnifies the short polynomials' error.
    if (is_plain(&source) && curve.inverse_gamma <= 1) {
        map_span(span, input, output, *stats, &source, curve, 1);
    } else {
        map_span(span, input, output, *stats, &source, curve, 0);
    }
}
