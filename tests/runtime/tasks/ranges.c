#include "support/rig.h"

#include <cleave/ranges.h>

enum { SIZE = 300, EDITS = 3000 };

Test(ranges, hold_what_an_array_of_flags_does) {
    bool flags[SIZE] = {0};
    cleave_ranges set = {0};
    for (uint32_t edit = 0; edit < EDITS; edit++) {
        const size_t length = cleave_random(1, edit, 0) % (edit % 50 ? 5 : 100);
        const size_t begin = cleave_random(1, edit, 1) % (SIZE - length);
        const bool adds = cleave_random(1, edit, 2) % 2;
        const cleave_range range = {begin, begin + length};
        cr_assert((adds ? cleave_ranges_add : cleave_ranges_remove)(&set, range));
        memset(flags + begin, adds, length);
        size_t runs = 0, wrong = 0;
        for (size_t i = 0; i < SIZE; i++) {
            runs += flags[i] && (i == 0 || !flags[i - 1]);
            wrong += cleave_ranges_measure(&set, (cleave_range){i, i + 1}) != flags[i];
        }
        cr_assert(wrong == 0 && set.count == runs, "after edit %u", edit);
        if (edit % 1000 == 999) {
            cleave_ranges_clear(&set);
            memset(flags, 0, sizeof flags);
        }
    }
}
