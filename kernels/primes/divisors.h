// Whether a number has a divisor, and two ways to find one.
#ifndef CLV_DIVISORS_H
#define CLV_DIVISORS_H

#include "modular.h"

// Exact for every 64-bit number.
bool clv_is_prime(uint64_t n);

// A divisor of the odd composite n, other than 1 and n. The time grows with the root of its least.
uint64_t clv_divisor_by_rho(uint64_t n);

// The same, and quicker for large divisors. But it returns 0 when it gives up, as it does on a
// square or where all the factors are small.
uint64_t clv_divisor_by_curves(uint64_t n);

#endif
