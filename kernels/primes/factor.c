// Trial division takes out the small primes, and what is left is split until it is prime.
#include "divisors.h"
#include "kernels.h"
#include "small_primes.h"

#include <cleave/cleave.h>
#include <cleave/primes.h>
#include <math.h>

enum { FEWEST_BITS_FOR_CURVES = 38, MOST_LARGE_FACTORS = 5, TRIALS_AT_ONCE = 4 };
enum { TRIALS = sizeof clv_small_primes / sizeof *clv_small_primes };
_Static_assert(TRIALS % TRIALS_AT_ONCE == 0, "the trials come in whole groups");

#define LEAST_LARGE_SQUARE ((uint64_t)CLV_SMALL_PRIME_BOUND * CLV_SMALL_PRIME_BOUND)

// They must come in ascending order.
static void append_factor(cleave_factors *factors, uint64_t prime) {
    const int used = factors->ends ? clv_top_bit(factors->ends) + 1 : 0;
    const uint64_t leading = (uint64_t)1 << clv_top_bit(prime);
    factors->digits |= (prime - leading) << used;
    factors->ends |= leading / 2 << used;
}

// Returns what is left: 1, a prime, or a number without small factors.
static uint64_t divide_by_small_primes(uint64_t n, cleave_factors *factors) {
    const int twos = __builtin_ctzll(n);
    *factors = (cleave_factors){.ends = ((uint64_t)1 << twos) - 1};
    n >>= twos;
    for (const clv_small_prime *group = clv_small_primes;
         group < clv_small_primes + TRIALS && group->prime * group->prime <= n;
         group += TRIALS_AT_ONCE) {
        for (const clv_small_prime *trial = group; trial < group + TRIALS_AT_ONCE; trial++) {
            while (__builtin_expect(n * trial->inverse <= trial->most, false)) {
                n *= trial->inverse;
                append_factor(factors, trial->prime);
            }
        }
    }
    return n;
}

static uint64_t find_divisor(uint64_t composite) {
    const uint64_t root = (uint64_t)(sqrt((double)composite) + 0.5);
    if (root * root == composite) {
        return root;
    }
    const uint64_t divisor =
        composite >> FEWEST_BITS_FOR_CURVES ? clv_divisor_by_curves(composite) : 0;
    return divisor ? divisor : clv_divisor_by_rho(composite);
}

static void split_into_large_primes(uint64_t n, cleave_factors *factors) {
    uint64_t parts[MOST_LARGE_FACTORS] = {n};
    size_t count = 1;
    for (size_t done = 0; done < count; done++) {
        uint64_t part = parts[done];
        while (part >= LEAST_LARGE_SQUARE && !clv_is_prime(part)) {
            parts[count] = find_divisor(part);
            part /= parts[count++];
        }
        size_t place = done;
        for (; place > 0 && parts[place - 1] > part; place--) {
            parts[place] = parts[place - 1];
        }
        parts[place] = part;
    }
    for (size_t i = 0; i < count; i++) {
        append_factor(factors, parts[i]);
    }
}

static cleave_status factor_numbers(const cleave_piece *piece) {
    const uint64_t *numbers = piece->args[0];
    cleave_factors *results = piece->args[1];
    for (size_t i = piece->begin; i < piece->end; i++) {
        cleave_factors factors = {0};
        const uint64_t rest = numbers[i] ? divide_by_small_primes(numbers[i], &factors) : 1;
        if (rest > 1) {
            split_into_large_primes(rest, &factors);
        }
        results[i] = factors;
    }
    return CLEAVE_OK;
}

const cleave_kernel clv_factor_kernel = {.name = "factor", .version = 1, .host = factor_numbers};

cleave_status cleave_factor(cleave_runtime *runtime, const cleave_factor_desc *desc,
                            cleave_task **task) {
    const cleave_task_desc numbers = {
        .kernel = &clv_factor_kernel,
        .count = desc->count,
        .args = {cleave_in_slice(desc->numbers, sizeof(uint64_t)),
                 cleave_out_slice(desc->factors, sizeof(cleave_factors))},
        .priority = desc->priority,
        .durable = desc->durable,
        .finish = desc->finish,
        .user = desc->user,
    };
    return cleave_submit(runtime, &numbers, task);
}
