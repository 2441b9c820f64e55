// Reinhard's global operator in two passes: measure the luminance, then map each pixel.
//
// A pixel stays three small numbers and a power of two, as in RGBE, until the picture's scale has
// been taken out. So nothing overflows, whatever that scale is.
#include "shared.h"
#include <cleave/portable.h>

#define AHEAD 2048 // bytes to prefetch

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

// log(x) * slope + offset. Within 7e-4 of an octave, or 1e-5 if `fine`.
CLEAVE_INLINE vf32 scaled_log(vf32 x, float slope, float offset, int fine) {
    const vf32 m = mantissa(vi32_as(x));
    const float unit = OCTAVE * slope;
    vf32 rest;
    if (fine) {
        rest = horner(vf32_splat(-0.0256910862F * unit), m, 0.275148763F * unit);
        rest = horner(horner(rest, m, -1.2669183F * unit), m, 3.28652897F * unit);
        rest = horner(horner(rest, m, -5.34198957F * unit), m, 5.11296342F * unit);
        rest = horner(rest, m, -2.04004036F * unit + offset);
    } else {
        rest = horner(vf32_splat(0.15824869F * unit), m, -1.05187506F * unit);
        rest = horner(horner(rest, m, 2.04788434F * unit), m, -1.15362087F * unit + offset);
    }
    return vf32_mad(vf32_from_i32(vi32_as(x)), vf32_splat(slope), rest);
}

// exp(logarithm) + offset. Within a factor of 8e-5, or 1e-5 if `fine`.
CLEAVE_INLINE vf32 shifted_exp(vf32 logarithm, float offset, int fine) {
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
    return horner(vf32_as(bits & EXPONENT_BITS), rise, offset);
}

CLEAVE_INLINE vf32 plain_log2(vf32 x) {
    return scaled_log(x, 1 / OCTAVE, -127, 1);
}

CLEAVE_INLINE vf32 plain_exp2(vf32 x) {
    return shifted_exp(x * OCTAVE + LOG_OF_ONE, 0, 1);
}

CLEAVE_INLINE vf32 positive(vf32 x) {
    return vf32_max(x, vf32_splat(0));
}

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
    const vf32 base = (c + 0.055F) * (1 / 1.055F);
    const vf32 curved = shifted_exp(scaled_log(base, 2.4F, -1.4F * LOG_OF_ONE, 1), 0, 1);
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

// The sum of logarithms is the logarithm of a product, so no pixel needs its own: exponents are
// added, and mantissas multiplied.
CLEAVE_INLINE void measure_span(cleave_span span, CLEAVE_GLOBAL const uint8_t *input,
                                CLEAVE_GLOBAL tonemap_stats *stats, const tonemap_source *source,
                                int plain) {
    const int bias = 127 + 127; // keeps every exponent above 0
    vf32 product = vf32_splat(1);
    vi32 exponents = vi32_splat(0);
    vi32 peak = vi32_splat(0);
    vi32 count = vi32_splat(0);
    int rounds = 0;
    CLEAVE_EACH (i, n, span.begin, span.end) {
        const pixels p = load_pixels(input, i, n, source, plain);
        const vi32 y = vi32_as(luminance(p));
        // The bits of Y, two places right to fit its wider exponent; 0 if it does not count.
        const vi32 wide =
            vi32_select(y > 0, (y >> 2) + (p.exponent + (bias - 127)) * (1 << 21), vi32_splat(0));
        peak = vi32_max(peak, wide);
        count += vi32_min(wide, vi32_splat(1));
        exponents += wide >> 21;
        product *= mantissa(y);
        if (++rounds % 64 == 0) {
            exponents += (vi32_as(product) >> 23) - 127;
            product = mantissa(vi32_as(product));
        }
    }
    const vf32 log2_peak =
        vf32_from_i32((peak >> 21) - bias) + plain_log2(mantissa((peak & 0x1FFFFF) << 2));
    vf32_sum_into(span, &stats->log2_sum,
                  vf32_from_i32(exponents - count * bias) + plain_log2(product));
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

// round(255 * min(c, 1) ^ inverse_gamma), in the low byte: adding 2^23 leaves just the integer
// there.
CLEAVE_INLINE vu32 encode(vf32 c, float inverse_gamma, int fine) {
    const float log_of_255 = LOG_OF_ONE + 7.99435344F * OCTAVE;
    vf32 raised = scaled_log(c, inverse_gamma, log_of_255 - LOG_OF_ONE * inverse_gamma, fine);
    if (fine) {
        raised = positive(raised); // only a gamma below 1 can take it lower
    }
    return vu32_as(vi32_as(shifted_exp(vf32_min(raised, vf32_splat(log_of_255)), OCTAVE, fine)));
}

typedef struct exposure {
    int octaves;
    vf32 fraction; // of an octave
    vf32 per_white_squared;
} exposure;

CLEAVE_INLINE exposure expose(tonemap_stats stats, tonemap_curve curve) {
    const float mean = stats.count ? stats.log2_sum / (float)stats.count : 0;
    const float log2_scale = curve.log2_key - mean;
    const float log2_white = curve.white_is_peak ? stats.log2_peak + log2_scale : curve.log2_white;
    exposure by;
    by.octaves = (int)(log2_scale + 1024) - 1024;
    by.fraction = plain_exp2(vf32_splat(log2_scale - (float)by.octaves));
    by.per_white_squared = plain_exp2(vf32_splat(log2_white < -20  ? 40
                                                 : log2_white > 60 ? -120
                                                                   : -2 * log2_white));
    return by;
}

// Where a look-up is cheap, a parabola for each octave from 2^-31 to 1 encodes in half the work. It
// is within 0.15 of a level, which it leaves in the second byte by adding 2^15.
typedef struct parabolas {
    float square[32], linear[32], base[32];
} parabolas;

#define LOWEST_OCTAVE 4.656612873e-10F

CLEAVE_INLINE int suits_parabolas(float inverse_gamma) {
    return CLEAVE_PICKS_FAST && inverse_gamma >= 1 / 2.42F; // or that octave would not be black
}

// Each is the parabola for 1 to 2, through three Chebyshev nodes, stretched.
CLEAVE_INLINE void fit_parabolas(parabolas *by, float inverse_gamma) {
    const float apart = 0.4330127F;
    const vf32 low = plain_exp2(vf32_splat(0.093543F * inverse_gamma)); // log2(1.5 - apart)
    const vf32 middle = plain_exp2(vf32_splat(0.5849625F * inverse_gamma));
    const vf32 high = plain_exp2(vf32_splat(0.9508511F * inverse_gamma));
    const vf32 square = (low + high - middle - middle) * (0.5F / (apart * apart));
    const vf32 linear = (high - low) * (0.5F / apart) - square * 3;
    const vf32 base = middle - square * 2.25F - linear * 1.5F;
    for (int first = 0; first < 32; first += CLEAVE_LANES) {
        const vi32 octave = vi32_count_from(first - 31);
        const vf32 top = plain_exp2(vf32_from_i32(octave) * inverse_gamma) * 255;
        vf32_unpack(by->square + first, square * top * power_of_two(-2 * octave));
        vf32_unpack(by->linear + first, linear * top * power_of_two(-octave));
        vf32_unpack(by->base + first, base * top + 32768.5F);
    }
}

CLEAVE_INLINE vu32 encode_by_parabola(vf32 c, const parabolas *by) {
    c = vf32_min(c, vf32_splat(1));
    const vi32 octave = vi32_as(c) >> 23;
    const vf32 slope = vf32_mad(vf32_pick(by->square, octave), c, vf32_pick(by->linear, octave));
    return vu32_as(vi32_as(vf32_mad(slope, c, vf32_pick(by->base, octave))));
}

// What the pixels' channels are multiplied by.
CLEAVE_INLINE vf32 gain_for(pixels p, exposure by) {
    // Beyond these exponents the result no longer changes.
    const vi32 exponent =
        vi32_min(vi32_max(p.exponent + by.octaves, vi32_splat(-100)), vi32_splat(60));
    const vf32 scale = vf32_as(exponent * (1 << 23) + vi32_as(by.fraction));
    const vf32 l = luminance(p) * scale;
    return scale * (horner(l, by.per_white_squared, 1) / (l + 1));
}

// From the most general to the fastest. The last two are for plain RGBE and a gamma of 1 or more,
// below which the errors of short polynomials are magnified.
enum { FINE, ROUGH, PARABOLAS };

CLEAVE_INLINE vu32 encode_rgb(const vf32 c[3], float inverse_gamma, const parabolas *by,
                              int method) {
    if (method == PARABOLAS) {
        return (encode_by_parabola(c[0], by) >> 8 & 0xFFU) |
               (encode_by_parabola(c[1], by) & 0xFF00U) |
               (encode_by_parabola(c[2], by) << 8 & 0xFF0000U);
    }
    return encode(c[0], inverse_gamma, method == FINE) |
           encode(c[1], inverse_gamma, method == FINE) << 8 |
           encode(c[2], inverse_gamma, method == FINE) << 16;
}

CLEAVE_INLINE void store_pixels(CLEAVE_GLOBAL uint8_t *output, cleave_index i, cleave_index n,
                                vu32 rgb, uint32_t output_size) {
    CLEAVE_GLOBAL uint8_t *to = output + (size_t)i * output_size;
    cleave_prefetch(to, AHEAD);
    if (output_size == 4) {
        vu32_store((CLEAVE_GLOBAL uint32_t *)to, rgb | 0xFF000000U, n);
    } else {
        vu32_store_rgb(to, rgb, n);
    }
}

// As one loop this is a longer chain of operations than a CPU can look ahead through.
#define BATCH (CLEAVE_LANES > 1 ? 16 : 1)

CLEAVE_INLINE void map_span(cleave_span span, CLEAVE_GLOBAL const uint8_t *input,
                            CLEAVE_GLOBAL uint8_t *output, uint32_t output_size, exposure by,
                            const tonemap_source *source, float inverse_gamma, int method) {
    parabolas curve;
    if (method == PARABOLAS) {
        fit_parabolas(&curve, inverse_gamma);
    }
    CLEAVE_EACH_RUN (first, left, span.begin, span.end, BATCH * CLEAVE_LANES) {
        vf32 linear[BATCH][3];
        for (int k = 0, i = 0; k < BATCH && i < left; k++, i += CLEAVE_LANES) {
            const pixels p = load_pixels(input, first + i, left - i, source, method != FINE);
            vf32 gain = gain_for(p, by);
            gain = method == PARABOLAS ? vf32_max(gain, vf32_splat(LOWEST_OCTAVE)) : gain;
            linear[k][0] = vf32_select(p.infinite, vf32_splat(1), p.r * gain);
            linear[k][1] = vf32_select(p.infinite, vf32_splat(1), p.g * gain);
            linear[k][2] = vf32_select(p.infinite, vf32_splat(1), p.b * gain);
        }
        for (int k = 0, i = 0; k < BATCH && i < left; k++, i += CLEAVE_LANES) {
            const vu32 rgb = encode_rgb(linear[k], inverse_gamma, &curve, method);
            store_pixels(output, first + i, left - i, rgb, output_size);
        }
    }
}

// `output` may be `input`: each pixel is read before it is written, and by the same lane.
CLEAVE_KERNEL void map(cleave_span span, CLEAVE_IN(uint8_t, input), CLEAVE_OUT(uint8_t, output),
                       CLEAVE_IN(tonemap_stats, stats), tonemap_source source, tonemap_curve curve,
                       uint32_t output_size) {
    const exposure by = expose(*stats, curve);
    if (!is_plain(&source) || curve.inverse_gamma > 1) {
        map_span(span, input, output, output_size, by, &source, curve.inverse_gamma, FINE);
    } else if (suits_parabolas(curve.inverse_gamma)) {
        map_span(span, input, output, output_size, by, &source, curve.inverse_gamma, PARABOLAS);
    } else {
        map_span(span, input, output, output_size, by, &source, curve.inverse_gamma, ROUGH);
    }
}
