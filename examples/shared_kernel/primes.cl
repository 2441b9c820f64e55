#include <cleave/portable.h>

CLEAVE_INLINE int is_prime(uint32_t number) {
    for (uint32_t divisor = 2; divisor * divisor <= number; divisor += 1 + divisor % 2) {
        if (number % divisor == 0) {
            return 0;
        }
    }
    return number > 1;
}

CLEAVE_KERNEL void count(cleave_span span, CLEAVE_PARTIAL(uint32_t, found)) {
    CLEAVE_EACH_ONE (number, span.begin, span.end) {
        if (is_prime((uint32_t)number)) {
            cleave_tally(found);
        }
    }
}
