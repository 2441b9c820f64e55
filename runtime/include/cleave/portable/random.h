// Counter-based random numbers (Threefry-2x32, 20 rounds): a pure function of seed, index and draw,
// so no result depends on how a task was cut. This file is both C and OpenCL C.
#ifndef CLEAVE_PORTABLE_RANDOM_H
#define CLEAVE_PORTABLE_RANDOM_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#define CLEAVE_ROTATE(v, by) rotate(v, ((v)&0U) + (uint)(by))
#else
#include <stdint.h>
#define CLEAVE_ROTATE(v, by) ((v) << (by) | (v) >> (32 - (by)))
#endif

// Enciphers `x` and `y`, scalars or vectors, in place. It only adds, rotates and xors, which every
// vector unit and GPU does at full speed.
#define CLEAVE_THREEFRY(x, y, key0, key1)                                                          \
    do {                                                                                           \
        const uint32_t key2 = 0x1BD11BDAU ^ (key0) ^ (key1);                                       \
        (x) += (key0), (y) += (key1);                                                              \
        CLEAVE_THREEFRY_ROUNDS(x, y, 13, 15, 26, 6), (x) += (key1), (y) += key2 + 1U;              \
        CLEAVE_THREEFRY_ROUNDS(x, y, 17, 29, 16, 24), (x) += key2, (y) += (key0) + 2U;             \
        CLEAVE_THREEFRY_ROUNDS(x, y, 13, 15, 26, 6), (x) += (key0), (y) += (key1) + 3U;            \
        CLEAVE_THREEFRY_ROUNDS(x, y, 17, 29, 16, 24), (x) += (key1), (y) += key2 + 4U;             \
        CLEAVE_THREEFRY_ROUNDS(x, y, 13, 15, 26, 6), (x) += key2, (y) += (key0) + 5U;              \
    } while (0)
#define CLEAVE_THREEFRY_ROUNDS(x, y, a, b, c, d)                                                   \
    CLEAVE_THREEFRY_MIX(x, y, a), CLEAVE_THREEFRY_MIX(x, y, b), CLEAVE_THREEFRY_MIX(x, y, c),      \
        CLEAVE_THREEFRY_MIX(x, y, d)
#define CLEAVE_THREEFRY_MIX(x, y, by) (x) += (y), (y) = CLEAVE_ROTATE(y, by) ^ (x)

// The `draw`th 32 random bits of `index`.
static inline uint32_t cleave_random(uint32_t seed, size_t index, uint32_t draw) {
    uint32_t low = (uint32_t)index;
    const uint32_t high = (uint32_t)(index >> 16 >> 16); // in two steps, for a 32-bit size_t
    CLEAVE_THREEFRY(low, draw, seed, high);
    return low;
}

#endif
