// Many steps of a B/S rule in one pass over the grid, 32 cells to a lane.
//
// A tile is copied to scratch with a margin of as many cells as there are steps, wrapped around the
// torus. The steps then need know nothing of edges: what goes wrong at the outside of the margin
// moves in by one cell a step, and never reaches the tile.
#include "pass.h"
#include <cleave/portable.h>

// The rows that a lane walks down in one go. A GPU wants many short walks.
enum { WALK = CLEAVE_LANES == 1 ? 8 : 32 };

#define ODD(a, b, c) ((a) ^ (b) ^ (c))
#define MOST(a, b, c) (((a) & (b)) | (((a) ^ (b)) & (c)))
#define EITHER(where, a, b) ((b) ^ ((where) & ((a) ^ (b))))
#define MAKE_ONE(a, b, two) (((a) ^ (b)) & ~(two))
#define MAKE_TWO(a, b, two) (~((a) ^ (b)) & ((a) ^ (two)))

// Any of those is one instruction of AVX-512, which GCC does not find where they share terms.
#if defined(__AVX512F__) && !defined(__OPENCL_VERSION__)
#define GATE(logic, a, b, c)                                                                       \
    ((vu32)_mm512_ternarylogic_epi32((__m512i)(a), (__m512i)(b), (__m512i)(c),                     \
                                     logic(0xF0, 0xCC, 0xAA) & 0xFF))
#else
#define GATE(logic, a, b, c) logic(a, b, c)
#endif

// LLVM joins two shifts into a funnel shift, which Oclgrind 21.10 cannot run.
#ifdef CLEAVE_OCLGRIND
#define SHIFT_DOWN(v, by) mul_hi(v, vu32_splat(1U << (32 - (by))))
#else
#define SHIFT_DOWN(v, by) ((v) >> (by))
#endif

// Some cells, and for each the number alive of it and the two beside it.
typedef struct strip {
    vu32 cells, ones, twos;
} strip;

CLEAVE_INLINE strip strip_at(CLEAVE_GLOBAL const uint32_t *at) {
    strip row;
    row.cells = vu32_load(at, CLEAVE_LANES);
    const vu32 west = row.cells << 1 | SHIFT_DOWN(vu32_load(at - 1, CLEAVE_LANES), 31);
    const vu32 east = SHIFT_DOWN(row.cells, 1) | vu32_load(at + 1, CLEAVE_LANES) << 31;
    row.ones = GATE(ODD, west, east, row.cells);
    row.twos = GATE(MOST, west, east, row.cells);
    return row;
}

// Words of all ones or all zeros: what becomes of a cell, by the number alive in its square of 9.
typedef struct fates {
    uint32_t if_dead[10], if_alive[10];
} fates;

CLEAVE_INLINE vu32 fate_of(const fates *rule, int total, vu32 cells) {
    return GATE(EITHER, cells, vu32_splat(rule->if_alive[total]), vu32_splat(rule->if_dead[total]));
}

CLEAVE_INLINE vu32 fate_of_two(const fates *rule, int even, vu32 ones, vu32 cells) {
    return GATE(EITHER, ones, fate_of(rule, even + 1, cells), fate_of(rule, even, cells));
}

// A null `rule` is Conway's.
CLEAVE_INLINE vu32 next_cells(strip above, strip own, strip below, const fates *rule) {
    // The square has ones + 2 * (carry + twos) + 4 * fours alive.
    const vu32 ones = GATE(ODD, above.ones, own.ones, below.ones);
    const vu32 carry = GATE(MOST, above.ones, own.ones, below.ones);
    const vu32 twos = GATE(ODD, above.twos, own.twos, below.twos);
    const vu32 fours = GATE(MOST, above.twos, own.twos, below.twos);
    if (!rule) {
        return GATE(EITHER, ones, GATE(MAKE_ONE, carry, twos, fours),
                    GATE(MAKE_TWO, carry, twos, fours) & own.cells);
    }
    const vu32 has_two = carry ^ twos;
    const vu32 both = carry & twos;
    const vu32 below_four = GATE(EITHER, has_two, fate_of_two(rule, 2, ones, own.cells),
                                 fate_of_two(rule, 0, ones, own.cells));
    const vu32 below_eight = GATE(EITHER, has_two, fate_of_two(rule, 6, ones, own.cells),
                                  fate_of_two(rule, 4, ones, own.cells));
    const vu32 above_three =
        GATE(EITHER, both & fours, fate_of_two(rule, 8, ones, own.cells), below_eight);
    return GATE(EITHER, both | fours, above_three, below_four);
}

// One step of a plane's rows from `top` to `bottom`, in the vectors that hold their first `words`.
CLEAVE_INLINE void step_rows(CLEAVE_GLOBAL const uint32_t *from, CLEAVE_GLOBAL uint32_t *to,
                             int stride, int words, int top, int bottom, const fates *rule) {
    const int columns = (words + CLEAVE_LANES - 1) / CLEAVE_LANES * CLEAVE_LANES;
    const int walks = (bottom - top + WALK - 1) / WALK;
    CLEAVE_EACH (i, n, 0, walks * columns) {
        const int first = top + (int)i / columns * WALK;
        const int rows = bottom - first < WALK ? bottom - first : WALK;
        cleave_index at = first * stride + (int)i % columns;
        strip above = strip_at(from + at - stride);
        strip own = strip_at(from + at);
        for (int row = 0; row < rows; row++, at += stride) {
            const strip below = strip_at(from + at + stride);
            vu32_store(to + at, next_cells(above, own, below, rule), CLEAVE_LANES);
            above = own;
            own = below;
        }
    }
}

// The 32 cells from `x` on, going round the row as often as that takes.
CLEAVE_INLINE uint32_t cells_around(CLEAVE_GLOBAL const uint32_t *row, int width, int x) {
    uint32_t cells = 0;
    for (int got = 0; got < 32;) {
        const int in_word = 32 - (x & 31);
        const int run = width - x < in_word ? width - x : in_word;
        cells |= (row[x >> 5] >> (x & 31) & 0xFFFFFFFFU >> (32 - run)) << got;
        got += run;
        x = x + run < width ? x + run : 0;
    }
    return cells;
}

// Copies `count` words, from one that may lie before the row's first, to beyond its last.
CLEAVE_INLINE void load_row(CLEAVE_GLOBAL const uint32_t *row, int width, int first, int count,
                            CLEAVE_GLOBAL uint32_t *to) {
    const int begin = first < 0 ? -first : 0;
    const int end = width / 32 - first < count ? width / 32 - first : count;
    CLEAVE_EACH (i, n, begin, end) {
        const cleave_index at = n < CLEAVE_LANES && i > begin ? end - CLEAVE_LANES : i;
        vu32_store(to + at, vu32_load(row + (first + at), end - at), end - at);
    }
    CLEAVE_EACH_ONE (k, 0, begin + count - end) {
        const int i = (int)(k < begin ? k : k - begin + end);
        const int x = (first + i) * 32 % width;
        to[i] = cells_around(row, width, x < 0 ? x + width : x);
    }
}

// The reverse, within the row. Its bits beyond the width become 0.
CLEAVE_INLINE void store_row(CLEAVE_GLOBAL uint32_t *row, int width, int first, int count,
                             CLEAVE_GLOBAL const uint32_t *from) {
    const int end = width / 32 - first < count ? width / 32 - first : count;
    CLEAVE_EACH (i, n, 0, end) {
        const cleave_index at = n < CLEAVE_LANES && i > 0 ? end - CLEAVE_LANES : i;
        vu32_store(row + first + at, vu32_load(from + at, end - at), end - at);
    }
    CLEAVE_EACH_ONE (i, end, count) {
        row[first + i] = from[i] & ((1U << (width & 31)) - 1);
    }
}

// Returns the plane that has the result.
CLEAVE_INLINE CLEAVE_GLOBAL uint32_t *step_tile(const life_pass *pass, int rows,
                                                CLEAVE_GLOBAL uint32_t *from, const fates *rule) {
    const int is_conway = pass->born == LIFE_CONWAY_BORN && pass->survives == LIFE_CONWAY_SURVIVES;
    const int words = pass->tile_words + 2 * pass->margin_words;
    CLEAVE_GLOBAL uint32_t *to = from + pass->plane;
    for (int step = 1; step <= pass->steps; step++) {
        const int bottom = rows + 2 * pass->steps - step;
        if (is_conway) {
            step_rows(from, to, pass->stride, words, step, bottom, 0);
        } else {
            step_rows(from, to, pass->stride, words, step, bottom, rule);
        }
        cleave_sync();
        CLEAVE_GLOBAL uint32_t *written = to;
        to = from;
        from = written;
    }
    return from;
}

CLEAVE_KERNEL void advance(cleave_span span, CLEAVE_IN(uint32_t, before),
                           CLEAVE_OUT(uint32_t, after), CLEAVE_SCRATCH(uint32_t, planes),
                           life_pass pass) {
    fates rule;
    for (int total = 0; total < 10; total++) {
        rule.if_dead[total] = 0U - (pass.born >> total & 1);
        rule.if_alive[total] = 0U - (pass.survives << 1 >> total & 1);
    }
    CLEAVE_GLOBAL uint32_t *plane = planes + LIFE_WIDEST_VECTOR;
    const int words = (pass.width + 31) / 32;
    for (cleave_index top = span.begin; top < span.end; top += pass.tile_rows) {
        const int rows = (int)(span.end - top < pass.tile_rows ? span.end - top : pass.tile_rows);
        for (int first = 0; first < words; first += pass.tile_words) {
            const int count = words - first < pass.tile_words ? words - first : pass.tile_words;
            for (cleave_index y = 0; y < rows + 2 * pass.steps; y++) {
                load_row(cleave_row(const uint32_t, before, top + y - pass.steps), pass.width,
                         first - pass.margin_words, count + 2 * pass.margin_words,
                         plane + y * pass.stride);
            }
            cleave_sync();
            CLEAVE_GLOBAL const uint32_t *result = step_tile(&pass, rows, plane, &rule);
            for (cleave_index y = 0; y < rows; y++) {
                store_row(cleave_row(uint32_t, after, top + y), pass.width, first, count,
                          result + (y + pass.steps) * pass.stride + pass.margin_words);
            }
            cleave_sync();
        }
    }
}
