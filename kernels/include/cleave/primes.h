// Two workloads in plain C, for the host: the prime factors of 64-bit numbers, and the search for
// Mersenne primes. Any thread may call these. The buffers stay the caller's, and `task` is as in
// cleave_submit().
#ifndef CLEAVE_PRIMES_H
#define CLEAVE_PRIMES_H

#include <cleave/task.h>

#define CLEAVE_MERSENNE_MAX_EXPONENT 10000000U

// The prime factors of one number, packed so that up to 63 of them travel in 16 bytes.
typedef struct cleave_factors {
    uint64_t digits; // from bit 0 up: each factor in binary, without its leading 1
    uint64_t ends;   // a 1 at the last of each factor's digits
} cleave_factors;

// Removes the least factor and returns it, or 0 once none is left. 0 and 1 have none.
static inline uint64_t cleave_factors_take(cleave_factors *factors) {
    if (!factors->ends) {
        return 0;
    }
    const int width = __builtin_ctzll(factors->ends) + 1;
    const uint64_t leading = (uint64_t)1 << width;
    const uint64_t prime = leading | (factors->digits & (leading - 1));
    factors->digits >>= width;
    factors->ends >>= width;
    return prime;
}

typedef struct cleave_factor_desc {
    cleave_buffer *numbers; // a uint64_t for each
    cleave_buffer *factors; // gets a cleave_factors for each
    size_t count;
    cleave_priority priority;
    uint64_t durable; // as in a task
    cleave_finish_fn *finish;
    void *user;
} cleave_factor_desc;

// Submits one task over the numbers, whose kernel is "factor".
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_factor(cleave_runtime *runtime,
                                                      const cleave_factor_desc *desc,
                                                      cleave_task **task);

typedef struct cleave_mersenne_desc {
    uint32_t from, to; // exponents, both included

    // Gets a byte for each exponent p, the greatest first: at `to - p`, 1 if 2^p - 1 is prime and
    // otherwise 0.
    cleave_buffer *verdicts;

    cleave_priority priority;
    uint64_t durable; // as in a task
    cleave_finish_fn *finish;
    void *user;
} cleave_mersenne_desc;

// Submits one task over the exponents, whose kernel is "mersenne". It opens the GMP library, which
// then stays loaded, and fails with CLEAVE_NO_DEVICE where there is none.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_mersenne(cleave_runtime *runtime,
                                                        const cleave_mersenne_desc *desc,
                                                        cleave_task **task);

#endif
