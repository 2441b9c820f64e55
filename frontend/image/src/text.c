#include "text.h"

#include <math.h>

bool clv_is_space(uint8_t character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

void clv_skip_spaces(clv_bytes *text) {
    while (text->at < text->end && clv_is_space(*text->at)) {
        text->at++;
    }
}

bool clv_take_line(clv_bytes *text, clv_bytes *line) {
    const uint8_t *feed = memchr(text->at, '\n', clv_left(*text));
    if (!feed) {
        return false;
    }
    *line = (clv_bytes){text->at, feed > text->at && feed[-1] == '\r' ? feed - 1 : feed};
    text->at = feed + 1;
    return true;
}

// Appends digits to `value` and returns how many there were.
static size_t take_digits(clv_bytes *text, double *value) {
    const uint8_t *first = text->at;
    for (; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++) {
        *value = *value * 10 + (*text->at - '0');
    }
    return (size_t)(text->at - first);
}

static double take_sign(clv_bytes *text) {
    return !clv_take(text, "+") && clv_take(text, "-") ? -1 : 1;
}

bool clv_take_count(clv_bytes *text, size_t *count) {
    clv_skip_spaces(text);
    double value = 0;
    size_t digits = take_digits(text, &value);
    *count = value < (double)SIZE_MAX ? (size_t)value : SIZE_MAX;
    return digits > 0;
}

bool clv_take_real(clv_bytes *text, double *real) {
    clv_skip_spaces(text);
    double sign = take_sign(text);
    double mantissa = 0;
    size_t whole_digits = take_digits(text, &mantissa);
    size_t decimals = clv_take(text, ".") ? take_digits(text, &mantissa) : 0;
    double exponent = 0;
    if (clv_take(text, "e") || clv_take(text, "E")) {
        double exponent_sign = take_sign(text);
        if (take_digits(text, &exponent) == 0) {
            return false;
        }
        exponent *= exponent_sign;
    }
    *real = sign * mantissa * pow(10, exponent - (double)decimals);
    return whole_digits + decimals > 0 && isfinite(*real);
}
