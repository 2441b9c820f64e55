// An index is an exponent. Most cost nothing, being composite or having a small factor, and the
// rest take a Lucas-Lehmer test. The greatest come first, so that short tests fill the gaps at the
// end.
#include "divisors.h"
#include "kernels.h"
#include "limbs.h"

#include <cleave/cleave.h>
#include <cleave/primes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The time for the exponents up to p grows as p to this power.
#define TOTAL_COST_POWER 3.6

// Any factor of 2^p - 1 is 2kp + 1, and is 1 or 7 modulo 8. The search stops about where going on
// would cost more than the tests that it saves.
static bool has_small_factor(const cleave_piece *piece, uint64_t p) {
    const uint64_t last = 2 * p * (p * p / 1024) + 1;
    for (uint64_t q = 2 * p + 1; q <= last; q += 2 * p) {
        if ((q % 8 == 1 || q % 8 == 7) && q % 3 && q % 5 && q % 7 && q % 11) {
            const clv_modulus m = clv_modulus_of(q);
            if (clv_mod_exp2(m, p) == m.one) {
                return true;
            }
            if (cleave_piece_is_stopped(piece)) {
                break;
            }
        }
    }
    return false;
}

// A number modulo 2^p - 1, and room for its square.
typedef struct lehmer {
    clv_gmp gmp;
    long size;
    unsigned top_bits; // in the last limb: never none, as p is odd
    clv_limb *term, *square, *scratch;
} lehmer;

// Clears the bits from p up in a number of `size` limbs, and returns them.
static clv_limb take_excess(const lehmer *test, clv_limb *number) {
    const clv_limb excess = number[test->size - 1] >> test->top_bits;
    number[test->size - 1] -= excess << test->top_bits;
    return excess;
}

// Squares the term and subtracts 2. Since 2^p is 1, a carry or a borrow comes round to bit 0.
static void next_term(const lehmer *test) {
    const clv_gmp *gmp = &test->gmp;
    clv_limb *term = test->term;
    const long size = test->size;
    clv_limbs_square(gmp, test->square, term, size, test->scratch);
    gmp->rshift(term, test->square + size - 1, size + 1, test->top_bits);
    take_excess(test, test->square);
    gmp->add(term, term, size, test->square, size);
    gmp->add_1(term, term, size, take_excess(test, term));
    if (gmp->sub_1(term, term, size, 2)) {
        take_excess(test, term);
        gmp->sub_1(term, term, size, 1);
    }
}

// For an odd prime p: 2^p - 1 is prime if it divides the term that is p - 2 after 4.
static cleave_status test_exponent(const cleave_piece *piece, uint32_t p, uint8_t *is_prime) {
    const size_t size = p / CLV_LIMB_BITS + 1;
    lehmer test = {.size = (long)size, .top_bits = p % CLV_LIMB_BITS};
    if (clv_gmp_open(&test.gmp)) {
        *piece->why = CLV_NO_GMP;
        return CLEAVE_NO_DEVICE;
    }
    test.term = calloc(3 * size + 1 + clv_limbs_scratch(test.size), sizeof(clv_limb));
    if (!test.term) {
        return CLEAVE_NO_MEMORY;
    }
    test.square = test.term + size + 1;
    test.scratch = test.square + 2 * size;
    test.term[0] = 4;
    uint32_t left = p - 2;
    for (; left > 0 && !cleave_piece_is_stopped(piece); left--) {
        next_term(&test);
    }
    *is_prime = true;
    for (size_t i = 0; i < size; i++) {
        *is_prime &= test.term[i] == 0;
    }
    free(test.term);
    return left == 0 ? CLEAVE_OK : CLEAVE_CANCELLED;
}

static cleave_status test_exponents(const cleave_piece *piece) {
    uint8_t *verdicts = piece->args[0];
    const uint32_t greatest = *(const uint32_t *)piece->args[1];
    cleave_status status = CLEAVE_OK;
    for (size_t i = piece->begin; i < piece->end && !status; i++) {
        const uint32_t p = greatest - (uint32_t)i;
        verdicts[i] = p == 2;
        if (p > 2 && clv_is_prime(p) && !has_small_factor(piece, p)) {
            status = test_exponent(piece, p, &verdicts[i]);
        }
    }
    return status;
}

static size_t cut_exponents(const cleave_launch *range, double share) {
    uint32_t greatest;
    memcpy(&greatest, range->values[1], sizeof greatest);
    const double top = (double)greatest + 1;
    const double with_all = pow(top - (double)range->begin, TOTAL_COST_POWER);
    const double with_none = pow(top - (double)range->end, TOTAL_COST_POWER);
    const double exponent = pow(with_none + share * (with_all - with_none), 1 / TOTAL_COST_POWER);
    return (size_t)fmin(fmax(round(top - exponent), (double)range->begin), (double)range->end);
}

const cleave_kernel clv_mersenne_kernel = {
    .name = "mersenne",
    .version = 1,
    .host = test_exponents,
    .cut = cut_exponents,
    .uneven = true,
};

cleave_status cleave_mersenne(cleave_runtime *runtime, const cleave_mersenne_desc *desc,
                              cleave_task **task) {
    if (desc->to > CLEAVE_MERSENNE_MAX_EXPONENT) {
        return cleave_fail(runtime, CLEAVE_INVALID, "to: %u is more than %u", desc->to,
                           CLEAVE_MERSENNE_MAX_EXPONENT);
    }
    if (desc->from > desc->to) {
        return cleave_fail(runtime, CLEAVE_INVALID, "from: %u is more than to, %u", desc->from,
                           desc->to);
    }
    const char *absence = clv_gmp_open(&(clv_gmp){0});
    if (absence) {
        return cleave_fail(runtime, CLEAVE_NO_DEVICE, CLV_NO_GMP ": %s", absence);
    }
    const cleave_task_desc exponents = {
        .kernel = &clv_mersenne_kernel,
        .count = (size_t)(desc->to - desc->from) + 1,
        .args = {cleave_out_slice(desc->verdicts, 1), cleave_value(desc->to)},
        .priority = desc->priority,
        .durable = desc->durable,
        .finish = desc->finish,
        .user = desc->user,
    };
    return cleave_submit(runtime, &exponents, task);
}
