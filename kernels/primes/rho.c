// Pollard's rho method with Brent's search for a cycle. Each step of a walk waits for the one
// before, so several walks take little longer than one, and the first to close ends the search.
#include "divisors.h"

enum { WALKS = 2, STRIDE = 32 }; // steps from one gcd to the next

typedef struct walks {
    uint64_t at[WALKS], anchor[WALKS];
} walks;

// Walk number w is x -> x^2 - (constant + w). Returns its distance from the anchor.
CLV_ALWAYS_INLINE uint64_t walk_on(clv_modulus m, walks *all, unsigned w, uint64_t constant) {
    const clv_wide square = clv_wide_product(all->at[w], all->at[w]);
    all->at[w] = clv_mod_sub(m, clv_mod_sub(m, square.high, constant + w),
                             clv_wide_product(square.low * m.inverse, m.n).high);
    return clv_mod_sub(m, all->at[w], all->anchor[w]);
}

// For a stride that has found all the factors at once. 0 if a single step did.
static uint64_t retrace(clv_modulus m, walks all, uint64_t constant) {
    for (unsigned step = 0; step < STRIDE * WALKS; step++) {
        const uint64_t divisor = clv_mod_gcd(m, walk_on(m, &all, step % WALKS, constant));
        if (divisor > 1 && divisor < m.n) {
            return divisor;
        }
    }
    return 0;
}

static uint64_t search_walks(clv_modulus m, uint64_t constant) {
    walks all = {0};
    for (uint64_t strides = 1;; strides++) {
        const walks before = all;
        uint64_t products[WALKS];
        for (unsigned w = 0; w < WALKS; w++) {
            products[w] = m.one;
        }
        for (unsigned step = 0; step < STRIDE; step++) {
            for (unsigned w = 0; w < WALKS; w++) {
                products[w] = clv_mod_mul(m, products[w], walk_on(m, &all, w, constant));
            }
        }
        for (unsigned w = 1; w < WALKS; w++) {
            products[0] = clv_mod_mul(m, products[0], products[w]);
        }
        const uint64_t divisor = clv_mod_gcd(m, products[0]);
        if (divisor > 1) {
            return divisor < m.n ? divisor : retrace(m, before, constant);
        }
        for (unsigned w = 0; w < WALKS && (strides & (strides - 1)) == 0; w++) {
            all.anchor[w] = all.at[w];
        }
    }
}

uint64_t clv_divisor_by_rho(uint64_t n) {
    const clv_modulus m = clv_modulus_of(n);
    uint64_t divisor = 0;
    for (uint64_t constant = 1; !divisor; constant += WALKS) {
        divisor = search_walks(m, constant);
    }
    return divisor;
}
