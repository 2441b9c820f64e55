#include <cleave/portable.h>

CLEAVE_KERNEL void in_place(cleave_span span, CLEAVE_INOUT(float, x)) {
    CLEAVE_EACH (i, n, span.begin, span.end) {
        vf32 value = vf32_load(x + i, n);
        vf32_store(x + i, value * value, n);
    }
}
