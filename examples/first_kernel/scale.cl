#include <cleave/portable.h>

CLEAVE_KERNEL void by(cleave_span span, CLEAVE_INOUT(float, x), float gain) {
    CLEAVE_EACH (i, n, span.begin, span.end) {
        vf32_store(x + i, vf32_load(x + i, n) * gain, n);
    }
}
