#ifndef BENCH_PRIMES_H
#define BENCH_PRIMES_H

#include <stddef.h>
#include <stdint.h>

// Writes the file "numbers", with a product of two 32-bit primes on each line.
void write_semiprimes(size_t count, uint32_t seed);

#endif
