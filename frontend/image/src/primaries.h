// From other primaries to those of sRGB. Matrices are row by row.
#ifndef CLV_IMAGE_PRIMARIES_H
#define CLV_IMAGE_PRIMARIES_H

#include <cleave/collections.h>

#include <float.h>
#include <math.h>

extern const double clv_xyz_to_rgb[9];

// CIE x and y of red, green, blue and white.
typedef struct clv_primaries {
    double xy[4][2];
} clv_primaries;

bool clv_primaries_are_srgb(const clv_primaries *primaries);

// Keeps each colour's XYZ, so another white stays tinted. False if they make no colour space.
bool clv_primaries_to_rgb(const clv_primaries *primaries, float to_rgb[9]);

// By its bits: on ARM a comparison with 0 becomes a maximum, which lets a signalling NaN through.
static inline float clv_positive(float channel) {
    return cleave_bits_of(channel) <= cleave_bits_of(INFINITY) ? channel : 0;
}

// In doubles, since the terms may each be too large for a float.
static inline float clv_mix(cleave_rgba32f p, const float weights[3]) {
    double sum = (double)p.r * weights[0] + (double)p.g * weights[1] + (double)p.b * weights[2];
    return clv_positive(sum < FLT_MAX ? (float)sum : FLT_MAX);
}

#endif
