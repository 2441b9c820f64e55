#include "protocol/core.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

void clv_wake_by(clv_protocol *protocol, double when) {
    protocol->due = MIN(protocol->due, when);
}

// SplitMix64.
uint64_t clv_random(clv_protocol *protocol) {
    uint64_t bits = protocol->random += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

void clv_tell(clv_protocol *protocol, cleave_log_level level, const char *format, ...) {
    if (!protocol->node.log) {
        return;
    }
    char message[512];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    protocol->node.log(protocol->node.user, level, message);
}
