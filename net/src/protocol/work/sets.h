// Whole sets of ranges at a time. Where memory runs out a result lacks some ranges, which costs
// only time: the origin lends again whatever nobody answers for.
#ifndef CLV_SETS_H
#define CLV_SETS_H

#include "protocol/work/job.h"
#include <cleave/buffer.h>
#include <cleave/ranges.h>

enum { CLV_MOST_RANGES = 1024 }; // of a set in a message

// Each run of `within` that is in the set, or that is not. The body may change the set.
// NOLINTBEGIN(bugprone-macro-parentheses): `run` is declared here
#define CLV_EACH_FOUND(find, run, set, within)                                                     \
    for (cleave_range run, run##_rest = (within);                                                  \
         find((set), run##_rest, &run) && (run##_rest.begin = run.end, true);)
// NOLINTEND(bugprone-macro-parentheses)
#define CLV_EACH_RUN(run, set, within) CLV_EACH_FOUND(cleave_ranges_find, run, set, within)
#define CLV_EACH_GAP(run, set, within) CLV_EACH_FOUND(cleave_ranges_find_gap, run, set, within)

static inline size_t clv_set_size(const cleave_ranges *set) {
    return cleave_ranges_measure(set, CLEAVE_ALL);
}

static inline bool clv_set_covers(const cleave_ranges *set, cleave_range range) {
    return cleave_ranges_measure(set, range) == clv_span(range);
}

// Empty if there is none.
static inline cleave_range clv_set_last_in(const cleave_ranges *set, cleave_range within) {
    cleave_range last = {0};
    CLV_EACH_RUN (run, set, within) {
        last = run;
    }
    return last;
}

void clv_set_unite(cleave_ranges *set, const cleave_ranges *other);
void clv_set_subtract(cleave_ranges *set, const cleave_ranges *other);
void clv_set_intersect(cleave_ranges *set, const cleave_ranges *other);

// Writes the first CLV_MOST_RANGES as pairs, and returns how many numbers that took.
size_t clv_set_pack(const cleave_ranges *set, uint64_t numbers[2 * CLV_MOST_RANGES]);

// Adds pairs to `set`. False if they are too many, or are not all whole blocks of `job`.
bool clv_set_unpack(cleave_ranges *set, const Clv__Job *job, const uint64_t *numbers, size_t count);

#endif
