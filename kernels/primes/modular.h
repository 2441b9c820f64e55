// Arithmetic modulo an odd 64-bit number, without division. A residue x is kept in Montgomery's
// form, as x * 2^64 mod n.
#ifndef CLV_MODULAR_H
#define CLV_MODULAR_H

#include <stdbool.h>
#include <stdint.h>

// For code that is fast only while its values stay in registers.
#define CLV_ALWAYS_INLINE static inline __attribute__((always_inline))

// 1 / n modulo 2^64, for odd n. The first guess has 5 bits right, and each step doubles them.
#define CLV_REFINE(x, n) ((x) * (2 - (n) * (x)))
#define CLV_WORD_INVERSE(n) CLV_REFINE(CLV_REFINE(CLV_REFINE(CLV_REFINE(3 * (n) ^ 2, n), n), n), n)

typedef struct clv_modulus {
    uint64_t n, inverse;
    uint64_t one; // as a residue
} clv_modulus;

typedef struct clv_wide {
    uint64_t low, high;
} clv_wide;

static inline clv_modulus clv_modulus_of(uint64_t n) {
    return (clv_modulus){n, CLV_WORD_INVERSE(n), -n % n};
}

CLV_ALWAYS_INLINE clv_wide clv_wide_product(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
    __extension__ const unsigned __int128 product = (unsigned __int128)a * b;
    return (clv_wide){(uint64_t)product, (uint64_t)(product >> 64)};
#else
    const uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    const uint64_t lower = a1 * b0 + (a0 * b0 >> 32), upper = a0 * b1 + (uint32_t)lower;
    return (clv_wide){a * b, a1 * b1 + (lower >> 32) + (upper >> 32)};
#endif
}

// A mask, since a branch here would be mispredicted half the time.
CLV_ALWAYS_INLINE uint64_t clv_mod_sub(clv_modulus m, uint64_t a, uint64_t b) {
    return a - b + (m.n & -(uint64_t)(a < b));
}

CLV_ALWAYS_INLINE uint64_t clv_mod_add(clv_modulus m, uint64_t a, uint64_t b) {
    return clv_mod_sub(m, a, m.n - b);
}

// One of the two may be any word.
CLV_ALWAYS_INLINE uint64_t clv_mod_mul(clv_modulus m, uint64_t a, uint64_t b) {
    const clv_wide product = clv_wide_product(a, b);
    return clv_mod_sub(m, product.high, clv_wide_product(product.low * m.inverse, m.n).high);
}

// The number of the highest bit that is set.
static inline int clv_top_bit(uint64_t nonzero) {
    return 63 - __builtin_clzll(nonzero);
}

// 2 to a positive power.
static inline uint64_t clv_mod_exp2(clv_modulus m, uint64_t exponent) {
    uint64_t power = clv_mod_add(m, m.one, m.one);
    for (int bit = clv_top_bit(exponent); bit-- > 0;) {
        power = clv_mod_mul(m, power, clv_mod_add(m, power, power & -(exponent >> bit & 1)));
    }
    return power;
}

// The greatest common divisor of n and a residue, which its form does not change.
static inline uint64_t clv_mod_gcd(clv_modulus m, uint64_t residue) {
    if (residue == 0) {
        return m.n;
    }
    uint64_t a = m.n, b = residue >> __builtin_ctzll(residue);
    while (a != b) {
        const int zeros = __builtin_ctzll(a - b);
        const uint64_t less = a < b ? a : b, more = a < b ? b : a;
        a = less;
        b = (more - less) >> zeros;
    }
    return a;
}

#endif
