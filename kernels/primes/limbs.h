// GMP's functions on arrays of limbs, the least first. The library is opened at run time, so a
// program that seeks no Mersenne primes neither needs it nor waits for it to load.
#ifndef CLV_LIMBS_H
#define CLV_LIMBS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define CLV_NO_GMP "Mersenne primes need the GMP library (Debian: libgmp10)"

typedef unsigned long clv_limb;
enum { CLV_LIMB_BITS = sizeof(clv_limb) * CHAR_BIT };

// GMP's mpn_ functions of these names. Those with a result return the carry or borrow.
typedef struct clv_gmp {
    void (*sqr)(clv_limb *into, const clv_limb *a, long size);
    clv_limb (*add)(clv_limb *into, const clv_limb *a, long size, const clv_limb *b, long b_size);
    clv_limb (*sub)(clv_limb *into, const clv_limb *a, long size, const clv_limb *b, long b_size);
    clv_limb (*add_1)(clv_limb *into, const clv_limb *a, long size, clv_limb b);
    clv_limb (*sub_1)(clv_limb *into, const clv_limb *a, long size, clv_limb b);
    clv_limb (*rshift)(clv_limb *into, const clv_limb *a, long size, unsigned bits);
} clv_gmp;

// Null, or why it cannot be had, until this thread's next call to the loader. The library stays
// loaded, so there is nothing to close and later calls are quick.
const char *clv_gmp_open(clv_gmp *gmp);

// As `sqr`, but never on the heap, where GMP would abort if memory ran out.
void clv_limbs_square(const clv_gmp *gmp, clv_limb *into, const clv_limb *a, long size,
                      clv_limb *scratch);

// The limbs of scratch that that takes.
size_t clv_limbs_scratch(long size);

#endif
