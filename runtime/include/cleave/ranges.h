// Sets of indices or bytes. Ledgers, loans and the record of where bytes are all are made of these.
// A set is for one thread at a time.
#ifndef CLEAVE_RANGES_H
#define CLEAVE_RANGES_H

#include <cleave/base.h>

// Sorted ranges that neither touch nor overlap. Zero is the empty set, and one range needs no heap.
typedef struct cleave_ranges {
    cleave_range *heap; // private, as is all but `count`
    uint32_t count, capacity;
    union {
        cleave_range only;
        size_t tail; // with a heap: the ranges that lie at its end, behind the spare room
    };
} cleave_ranges;

// Makes room, so that the next add or remove cannot fail.
CLEAVE_API bool cleave_ranges_reserve(cleave_ranges *set);

// These change nothing, and return false, when memory runs out.
CLEAVE_API bool cleave_ranges_add(cleave_ranges *set, cleave_range range);
CLEAVE_API bool cleave_ranges_remove(cleave_ranges *set, cleave_range range);

// The first part of `within` that is in the set, or that is not. False if there is none.
CLEAVE_API bool cleave_ranges_find(const cleave_ranges *set, cleave_range within,
                                   cleave_range *found);
CLEAVE_API bool cleave_ranges_find_gap(const cleave_ranges *set, cleave_range within,
                                       cleave_range *found);

// How much of `within` is in the set.
CLEAVE_API size_t cleave_ranges_measure(const cleave_ranges *set, cleave_range within);

// The set's first or last range. The set must not be empty.
CLEAVE_API cleave_range cleave_ranges_first(const cleave_ranges *set);
CLEAVE_API cleave_range cleave_ranges_last(const cleave_ranges *set);

// Empties the set and frees its memory.
CLEAVE_API void cleave_ranges_clear(cleave_ranges *set);

#endif
