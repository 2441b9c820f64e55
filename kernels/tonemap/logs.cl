// Logarithms and powers, as short polynomials.
#ifndef TONEMAP_LOGS_CL
#define TONEMAP_LOGS_CL

#include <cleave/portable.h>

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

#endif
