// The Baillie-PSW test. All strong pseudoprimes to base 2 below 2^64 have been listed, and none of
// them passes the extra strong Lucas test with these parameters.
#include "divisors.h"

static bool passes_base_two(clv_modulus m) {
    const uint64_t minus_one = m.n - m.one;
    int twos = __builtin_ctzll(m.n - 1);
    uint64_t power = clv_mod_exp2(m, (m.n - 1) >> twos);
    if (power == m.one) {
        return true;
    }
    while (power != minus_one && --twos > 0) {
        power = clv_mod_mul(m, power, power);
    }
    return power == minus_one;
}

static int jacobi_symbol(uint64_t a, uint64_t n) {
    int sign = 1;
    while (a > 0) {
        const int twos = __builtin_ctzll(a);
        const uint64_t odd = a >> twos;
        const bool by_twos = twos % 2 && (n % 8 == 3 || n % 8 == 5);
        const bool by_reciprocity = odd % 4 == 3 && n % 4 == 3;
        sign = by_twos == by_reciprocity ? sign : -sign;
        a = n % odd;
        n = odd;
    }
    return n == 1 ? sign : 0;
}

// On the sequence V(0) = 2, V(1) = p, V(k + 1) = p V(k) - V(k - 1).
static bool passes_lucas(clv_modulus m, uint64_t p) {
    const uint64_t two = clv_mod_add(m, m.one, m.one), half = m.n / 2 + 1;
    int twos = __builtin_ctzll(half);
    const uint64_t odd = half >> twos;
    uint64_t v = two, next = p;
    for (int bit = clv_top_bit(odd); bit >= 0; bit--) {
        const uint64_t is_set = -(odd >> bit & 1), halfway = v ^ ((v ^ next) & is_set);
        const uint64_t at_odd = clv_mod_sub(m, clv_mod_mul(m, v, next), p);
        const uint64_t at_even = clv_mod_sub(m, clv_mod_mul(m, halfway, halfway), two);
        v = at_even ^ ((at_even ^ at_odd) & is_set);
        next = v ^ at_even ^ at_odd;
    }
    if ((v == two && next == p) || (v == m.n - two && next == m.n - p)) {
        return true;
    }
    for (; twos > 0 && v != 0; twos--) {
        v = clv_mod_sub(m, clv_mod_mul(m, v, v), two);
    }
    return twos > 0;
}

bool clv_is_prime(uint64_t n) {
    enum { LEAST_PSEUDOPRIME = 2047 };
    if (n < 3 || n % 2 == 0) {
        return n == 2;
    }
    const clv_modulus m = clv_modulus_of(n);
    if (!passes_base_two(m)) {
        return false;
    }
    if (n < LEAST_PSEUDOPRIME) {
        return true;
    }
    // A square never gives -1. But those that come this far have the factor 1093 or 3511, and so 0.
    uint64_t residue = clv_mod_add(m, m.one, m.one);
    for (uint64_t p = 3;; p++) {
        residue = clv_mod_add(m, residue, m.one);
        const int symbol = jacobi_symbol(p * p - 4, n);
        if (symbol != 1) {
            return symbol == -1 && passes_lucas(m, residue);
        }
    }
}
