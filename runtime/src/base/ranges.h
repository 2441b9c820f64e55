// Sets of indices or bytes. Ledgers, the record of where bytes are, and the record of which bytes a
// failure left unwritten are all made of these.
#ifndef CLV_RANGES_H
#define CLV_RANGES_H

#include <assert.h>
#include <cleave/base.h>

// Sorted ranges that neither touch nor overlap. Zero is the empty set, and one range needs no heap.
typedef struct clv_ranges {
    cleave_range *heap;
    uint32_t count, capacity;
    cleave_range only;
} clv_ranges;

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

// Makes room, so that the next add or remove cannot fail.
bool clv_ranges_reserve(clv_ranges *set);

// These change nothing, and return false, when memory runs out.
bool clv_ranges_add(clv_ranges *set, cleave_range range);
bool clv_ranges_remove(clv_ranges *set, cleave_range range);

// Adds `range`, and if memory runs out also the gaps between all the set's ranges.
void clv_ranges_add_at_least(clv_ranges *set, cleave_range range);

// The first part of `within` that is in the set, or that is not. False if there is none.
bool clv_ranges_find(const clv_ranges *set, cleave_range within, cleave_range *found);
bool clv_ranges_find_gap(const clv_ranges *set, cleave_range within, cleave_range *found);

// How much of `within` is in the set.
size_t clv_ranges_measure(const clv_ranges *set, cleave_range within);

// The set's first or last range. The set must not be empty.
cleave_range clv_ranges_first(const clv_ranges *set);
cleave_range clv_ranges_last(const clv_ranges *set);

void clv_ranges_clear(clv_ranges *set);

#endif
