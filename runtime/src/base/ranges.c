#include "base/ranges.h"

#include <stdlib.h>
#include <string.h>

// The spare room stays where the set was last changed, so a change nearby moves little.
static cleave_range item_at(const cleave_ranges *set, size_t position) {
    if (!set->heap) {
        return set->only;
    }
    return set->heap[position < set->count - set->tail ? position
                                                       : position + set->capacity - set->count];
}

static void move_room_to(cleave_ranges *set, size_t position) {
    const size_t head = set->count - set->tail, room = set->capacity - set->count;
    if (position < head) {
        memmove(set->heap + position + room, set->heap + position,
                (head - position) * sizeof *set->heap);
    } else if (position > head) {
        memmove(set->heap + head, set->heap + head + room, (position - head) * sizeof *set->heap);
    }
    set->tail = set->count - position;
}

// The position of the first range that ends after `point`.
static size_t first_ending_after(const cleave_ranges *set, size_t point) {
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (item_at(set, middle).end > point) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

bool cleave_ranges_reserve(cleave_ranges *set) {
    if (set->count < (set->heap ? set->capacity : 1)) {
        return true;
    }
    const uint32_t capacity = set->count * 2 + 2;
    cleave_range *heap =
        set->count < UINT32_MAX / 64 ? realloc(set->heap, capacity * sizeof *heap) : NULL;
    if (!heap) {
        return false;
    }
    if (!set->heap) {
        heap[0] = set->only;
    }
    set->tail = 0; // with no room, all were side by side
    set->heap = heap;
    set->capacity = capacity;
    return true;
}

// Puts `count` ranges, at most one more than they replace, where `first` to `last` were.
static bool splice_ranges(cleave_ranges *set, size_t first, size_t last, const cleave_range *with,
                          size_t count) {
    if (count > last - first && !cleave_ranges_reserve(set)) {
        return false;
    }
    if (set->heap) {
        move_room_to(set, last);
    }
    cleave_range *items = set->heap ? set->heap : &set->only;
    for (size_t i = 0; i < count; i++) {
        items[first + i] = with[i];
    }
    set->count = (uint32_t)(set->count - (last - first) + count);
    return true;
}

bool cleave_ranges_add(cleave_ranges *set, cleave_range range) {
    if (range.begin == range.end) {
        return true;
    }
    const size_t first = range.begin ? first_ending_after(set, range.begin - 1) : 0;
    size_t last = first;
    for (; last < set->count && item_at(set, last).begin <= range.end; last++) {
        range.begin = clv_min(range.begin, item_at(set, last).begin);
        range.end = clv_max(range.end, item_at(set, last).end);
    }
    return splice_ranges(set, first, last, &range, 1);
}

void clv_ranges_add_at_least(cleave_ranges *set, cleave_range range) {
    if (!cleave_ranges_add(set, range)) {
        range.begin = clv_min(range.begin, cleave_ranges_first(set).begin);
        range.end = clv_max(range.end, cleave_ranges_last(set).end);
        cleave_ranges_add(set, range);
    }
}

bool cleave_ranges_remove(cleave_ranges *set, cleave_range range) {
    const size_t first = first_ending_after(set, range.begin);
    size_t last = first;
    while (last < set->count && clv_overlap(item_at(set, last), range)) {
        last++;
    }
    if (first == last) {
        return true;
    }
    cleave_range kept[2];
    size_t count = 0;
    if (item_at(set, first).begin < range.begin) {
        kept[count++] = (cleave_range){item_at(set, first).begin, range.begin};
    }
    if (item_at(set, last - 1).end > range.end) {
        kept[count++] = (cleave_range){range.end, item_at(set, last - 1).end};
    }
    return splice_ranges(set, first, last, kept, count);
}

bool cleave_ranges_find(const cleave_ranges *set, cleave_range within, cleave_range *found) {
    const size_t position = first_ending_after(set, within.begin);
    if (position == set->count || !clv_overlap(item_at(set, position), within)) {
        return false;
    }
    const cleave_range item = item_at(set, position);
    *found = (cleave_range){clv_max(item.begin, within.begin), clv_min(item.end, within.end)};
    return true;
}

bool cleave_ranges_find_gap(const cleave_ranges *set, cleave_range within, cleave_range *found) {
    cleave_range held;
    if (cleave_ranges_find(set, within, &held) && held.begin == within.begin) {
        within.begin = held.end;
    }
    *found = within;
    if (cleave_ranges_find(set, within, &held)) {
        found->end = held.begin;
    }
    return found->begin < found->end;
}

size_t cleave_ranges_measure(const cleave_ranges *set, cleave_range within) {
    size_t total = 0;
    for (cleave_range part; cleave_ranges_find(set, within, &part); within.begin = part.end) {
        total += clv_length(part);
    }
    return total;
}

cleave_range cleave_ranges_first(const cleave_ranges *set) {
    return item_at(set, 0);
}

cleave_range cleave_ranges_last(const cleave_ranges *set) {
    return item_at(set, set->count - 1);
}

void cleave_ranges_clear(cleave_ranges *set) {
    if (set->heap) {
        free(set->heap);
        set->heap = NULL;
    }
    set->count = 0;
}
