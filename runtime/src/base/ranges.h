// Arithmetic on ranges.
#ifndef CLV_RANGES_H
#define CLV_RANGES_H

#include <assert.h>
#include <cleave/ranges.h>

static inline size_t clv_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t clv_max(size_t a, size_t b) {
    return a > b ? a : b;
}

// Unlike fmin and fmax, which must mind NaN, these are single instructions.
static inline double clv_fmin(double a, double b) {
    return a < b ? a : b;
}

static inline double clv_fmax(double a, double b) {
    return a > b ? a : b;
}

static inline size_t clv_divide_up(size_t a, size_t b) {
    assert(b > 0);
    return a == 0 || b == 1 ? a : (a - 1) / b + 1;
}

static inline size_t clv_round_up(size_t a, size_t unit) {
    return clv_divide_up(a, unit) * unit;
}

static inline size_t clv_length(cleave_range range) {
    return range.end - range.begin;
}

static inline bool clv_overlap(cleave_range a, cleave_range b) {
    return clv_max(a.begin, b.begin) < clv_min(a.end, b.end);
}

static inline bool clv_contains(cleave_range outer, cleave_range inner) {
    return outer.begin <= inner.begin && inner.begin <= inner.end && inner.end <= outer.end;
}

// Whether `range` is one or more blocks of `count` indices. The last block of those may be short.
static inline bool clv_is_whole_blocks(cleave_range range, size_t block, size_t count) {
    return range.begin != range.end && range.begin % block == 0 &&
           (range.end % block == 0 || range.end == count);
}

// Adds `range`, and if memory runs out also the gaps between all the set's ranges.
void clv_ranges_add_at_least(cleave_ranges *set, cleave_range range);

#endif
