#include "limbs.h"

#include <dlfcn.h>
#include <string.h>

// Up to here GMP's scratch, about twice the number, is within the 32 KB that it takes from the
// stack.
enum { MOST_LIMBS_ON_STACK = 1024 };

static bool find_function(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

const char *clv_gmp_open(clv_gmp *gmp) {
    void *library = dlopen("libgmp.so.10", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        return dlerror();
    }
    const int *limb_bits = dlsym(library, "__gmp_bits_per_limb");
    const bool is_usable = limb_bits && *limb_bits == CLV_LIMB_BITS &&
                           find_function(library, "__gmpn_sqr", &gmp->sqr) &&
                           find_function(library, "__gmpn_add", &gmp->add) &&
                           find_function(library, "__gmpn_sub", &gmp->sub) &&
                           find_function(library, "__gmpn_add_1", &gmp->add_1) &&
                           find_function(library, "__gmpn_sub_1", &gmp->sub_1) &&
                           find_function(library, "__gmpn_rshift", &gmp->rshift);
    return is_usable ? NULL : "libgmp.so.10 has other functions or limbs than expected";
}

static long lower_half(long size) {
    return (size + 1) / 2;
}

size_t clv_limbs_scratch(long size) {
    size_t limbs = 0;
    for (; size > MOST_LIMBS_ON_STACK; size = lower_half(size) + 1) {
        limbs += 2 * (size_t)(lower_half(size) + 1);
    }
    return limbs;
}

// Karatsuba's method: twice the product of the halves is the square of their sum, less theirs.
// NOLINTNEXTLINE(misc-no-recursion): each level halves the size
void clv_limbs_square(const clv_gmp *gmp, clv_limb *into, const clv_limb *a, long size,
                      clv_limb *scratch) {
    if (size <= MOST_LIMBS_ON_STACK) {
        gmp->sqr(into, a, size);
        return;
    }
    const long low = lower_half(size), high = size - low, middle_size = 2 * (low + 1);
    clv_limb *sum = into, *middle = scratch;
    scratch += middle_size;
    sum[low] = gmp->add(sum, a, low, a + low, high);
    clv_limbs_square(gmp, middle, sum, low + 1, scratch);
    clv_limbs_square(gmp, into, a, low, scratch);
    clv_limbs_square(gmp, into + 2 * low, a + low, high, scratch);
    gmp->sub(middle, middle, middle_size, into, 2 * low);
    gmp->sub(middle, middle, middle_size, into + 2 * low, 2 * high);
    gmp->add(into + low, into + low, 2 * size - low, middle, middle_size);
}
