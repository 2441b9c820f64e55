// Lenstra's method, on Montgomery curves of Suyama's family. A curve finds the factor p if its
// order modulo p is made of small primes, and of one larger at most. A few curves go side by side,
// since one would leave the multiplier waiting for its own results.
#include "divisors.h"

#include <stddef.h>

enum {
    CURVES = 2,
    GIANT_STEP = 90,
    BABY_STEPS = 12, // the numbers below half of that which are prime to it
    MOST_GIANT_STEPS = 50,
    FIRST_SIGMA = 6,
    LAST_SIGMA = 200, // up to which a curve's constants fit in a word
};

// The first stage multiplies by so many of these.
static const uint64_t multipliers[] = {
    64ULL * 27 * 25 * 49 * 11 * 13 * 17 * 19 * 23 * 29 * 31 * 37,
    6ULL * 41 * 43 * 47 * 53 * 59 * 61 * 67 * 71 * 73 * 79,
    55ULL * 83 * 89 * 97 * 101 * 103 * 107 * 109 * 113,
    78ULL * 127 * 131 * 137 * 139 * 149 * 151 * 157 * 163,
};

typedef struct effort {
    unsigned multipliers, giant_steps;
} effort;

// For each round of curves, as most numbers have a small factor. The last goes on.
static const effort efforts[] = {{1, 10}, {2, 24}, {3, 36}, {4, MOST_GIANT_STEPS}};

typedef struct residues {
    uint64_t on[CURVES];
} residues;

typedef struct points {
    residues x, z;
} points;

#define ON_EACH_CURVE(name, operation)                                                             \
    CLV_ALWAYS_INLINE residues name(clv_modulus m, residues a, residues b) {                       \
        for (unsigned curve = 0; curve < CURVES; curve++) {                                        \
            a.on[curve] = operation(m, a.on[curve], b.on[curve]);                                  \
        }                                                                                          \
        return a;                                                                                  \
    }
ON_EACH_CURVE(plus, clv_mod_add)
ON_EACH_CURVE(minus, clv_mod_sub)
ON_EACH_CURVE(times, clv_mod_mul)

CLV_ALWAYS_INLINE residues squared(clv_modulus m, residues a) {
    return times(m, a, a);
}

// `shape` is (A + 2) / 4, for the curve B y^2 = x^3 + A x^2 + x.
CLV_ALWAYS_INLINE points point_twice(clv_modulus m, points p, residues shape) {
    const residues above = squared(m, plus(m, p.x, p.z)), below = squared(m, minus(m, p.x, p.z));
    const residues gap = minus(m, above, below);
    return (points){times(m, above, below), times(m, gap, plus(m, below, times(m, gap, shape)))};
}

CLV_ALWAYS_INLINE points point_sum(clv_modulus m, points p, points q, points difference) {
    const residues u = times(m, minus(m, p.x, p.z), plus(m, q.x, q.z));
    const residues v = times(m, plus(m, p.x, p.z), minus(m, q.x, q.z));
    return (points){times(m, difference.z, squared(m, plus(m, u, v))),
                    times(m, difference.x, squared(m, minus(m, u, v)))};
}

static points point_multiple(clv_modulus m, points p, uint64_t factor, residues shape) {
    points rungs[2] = {p, point_twice(m, p, shape)};
    for (int bit = clv_top_bit(factor); bit-- > 0;) {
        const unsigned set = factor >> bit & 1;
        const points doubled = rungs[set];
        rungs[!set] = point_sum(m, doubled, rungs[!set], p);
        rungs[set] = point_twice(m, doubled, shape);
    }
    return rungs[0];
}

// Of a plain number. If it has none, the result only makes for a useless curve.
static uint64_t modular_inverse(uint64_t a, uint64_t n) {
    uint64_t rests[2] = {n, a % n}, weights[2] = {0, 1};
    bool is_negative = true;
    while (rests[1] > 0) {
        const uint64_t rest = rests[0] % rests[1];
        const uint64_t weight = weights[0] + rests[0] / rests[1] * weights[1];
        rests[0] = rests[1];
        rests[1] = rest;
        weights[0] = weights[1];
        weights[1] = weight;
        is_negative = !is_negative;
    }
    return is_negative ? n - weights[0] : weights[0];
}

// Returns their shapes. Only the ratio of x to z counts, so those need no conversion.
static residues choose_curves(clv_modulus m, uint64_t sigma, points *start) {
    const uint64_t to_residue = clv_mod_exp2(m, 64);
    residues shape;
    for (unsigned curve = 0; curve < CURVES; curve++, sigma++) {
        const uint64_t u = sigma * sigma - 5, v = 4 * sigma;
        const uint64_t above = (u - v) * (u - v) * (u - v) * (3 * u + v);
        const uint64_t below = modular_inverse(16 * u * u * u * v, m.n);
        const uint64_t ratio =
            clv_mod_mul(m, clv_mod_mul(m, above, to_residue), clv_mod_mul(m, below, to_residue));
        shape.on[curve] = clv_mod_sub(m, 0, ratio);
        start->x.on[curve] = u * u * u % m.n;
        start->z.on[curve] = v * v * v % m.n;
    }
    return shape;
}

// Scales each x as if all had the same z, so that points compare by a subtraction.
static void level_points(clv_modulus m, points *all, size_t count) {
    residues before = all[0].z, after = all[count - 1].z;
    for (size_t i = 1, k = count - 2; i < count; i++, k--) {
        all[i].x = times(m, all[i].x, before);
        all[k].x = times(m, all[k].x, after);
        before = times(m, before, all[i].z);
        after = times(m, after, all[k].z);
    }
}

// The multiples of p up to half a giant step that are prime to it, and then the giant steps.
static void list_steps(clv_modulus m, points p, residues shape, points *steps, size_t count) {
    const points two = point_twice(m, p, shape);
    points before = p, odd = p;
    size_t listed = 0;
    for (unsigned k = 1; k < GIANT_STEP / 2; k += 2) {
        if (k % 3 && k % 5) {
            steps[listed++] = odd;
        }
        const points next = point_sum(m, odd, two, before);
        before = odd;
        odd = next;
    }
    const points giant = steps[listed++] = point_twice(m, odd, shape);
    for (steps[listed++] = point_twice(m, giant, shape); listed < count; listed++) {
        steps[listed] = point_sum(m, steps[listed - 1], giant, steps[listed - 2]);
    }
}

// Zero modulo a factor for which the order of p is a giant step plus or minus a baby step.
static residues second_stage(clv_modulus m, points p, residues shape, size_t giant_steps) {
    points steps[BABY_STEPS + MOST_GIANT_STEPS];
    const size_t count = BABY_STEPS + giant_steps;
    list_steps(m, p, shape, steps, count);
    level_points(m, steps, count);
    residues products[BABY_STEPS];
    for (size_t baby = 0; baby < BABY_STEPS; baby++) {
        products[baby] = minus(m, steps[BABY_STEPS].x, steps[baby].x);
    }
    for (size_t giant = BABY_STEPS + 1; giant < count; giant++) {
        for (size_t baby = 0; baby < BABY_STEPS; baby++) {
            products[baby] = times(m, products[baby], minus(m, steps[giant].x, steps[baby].x));
        }
    }
    for (size_t baby = 1; baby < BABY_STEPS; baby++) {
        products[0] = times(m, products[0], products[baby]);
    }
    return products[0];
}

// 1 if no curve has found a factor, and n if those that have found them all.
static uint64_t divisor_among(clv_modulus m, residues found) {
    uint64_t product = found.on[0];
    for (unsigned curve = 1; curve < CURVES; curve++) {
        product = clv_mod_mul(m, product, found.on[curve]);
    }
    uint64_t divisor = clv_mod_gcd(m, product);
    for (unsigned curve = 0; curve < CURVES && divisor == m.n; curve++) {
        const uint64_t own = clv_mod_gcd(m, found.on[curve]);
        divisor = own > 1 ? own : divisor;
    }
    return divisor;
}

static uint64_t try_curves(clv_modulus m, uint64_t sigma, effort spent) {
    points p;
    const residues shape = choose_curves(m, sigma, &p);
    for (unsigned i = 0; i < spent.multipliers; i++) {
        p = point_multiple(m, p, multipliers[i], shape);
    }
    const uint64_t divisor = divisor_among(m, p.z);
    return divisor > 1 ? divisor : divisor_among(m, second_stage(m, p, shape, spent.giant_steps));
}

uint64_t clv_divisor_by_curves(uint64_t n) {
    const clv_modulus m = clv_modulus_of(n);
    const effort *spent = efforts, *most = efforts + sizeof efforts / sizeof *efforts - 1;
    for (uint64_t sigma = FIRST_SIGMA; sigma + CURVES <= LAST_SIGMA; sigma += CURVES) {
        const uint64_t divisor = try_curves(m, sigma, *spent);
        if (divisor > 1 && divisor < n) {
            return divisor;
        }
        if (divisor == n && spent == efforts) {
            break; // greater efforts would only find them all again
        }
        spent += spent < most && divisor == 1;
    }
    return 0;
}
