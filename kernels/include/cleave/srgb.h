// The sRGB curve. This file is both C and OpenCL C.
#ifndef CLEAVE_SRGB_H
#define CLEAVE_SRGB_H

// The light of a level `c` from 0 to 1, which may be a vector of `real`. The caller picks its
// precision by `power(base, exponent)`, and `select(condition, a, b)` is its conditional. Constants
// are ratios, since a device without doubles takes no double literal.
#define CLEAVE_SRGB_LIGHT(real, c, select, power)                                                  \
    select((c) <= (real)4045 / 100000, (c) * ((real)100 / 1292),                                   \
           power(((c) + (real)55 / 1000) * ((real)1000 / 1055), (real)24 / 10))

#endif
