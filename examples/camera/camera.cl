// A camera's frame, from NV12 to blurred RGBA with its contrast equalised. An index is a row.
#include <cleave/portable.h>

#define OPAQUE 0xFF000000U
#define RED_AND_BLUE 0x00FF00FFU
#define LINE 16  // pixels in a cache line
#define COPIES 4 // of the histogram

CLEAVE_INLINE vu32 channel(vi32 fixed_point) {
    return vu32_as(vi32_min(vi32_max(fixed_point >> 20, vi32_splat(0)), vi32_splat(255)));
}

CLEAVE_INLINE vu32 pixel(vi32 luma, vi32 red, vi32 green, vi32 blue) {
    const vi32 grey = vi32_max(luma - 16, vi32_splat(0)) * 1220542 + (1 << 19);
    return channel(grey + red) | channel(grey + green) << 8 | channel(grey + blue) << 16 | OPAQUE;
}

// BT.601 in 20-bit fixed point. A lane takes the two pixels that share a chroma sample.
CLEAVE_KERNEL void convert(cleave_span span, CLEAVE_IN(uint16_t, luma), CLEAVE_IN(uint16_t, chroma),
                           CLEAVE_OUT(uint32_t, rgba), int32_t width) {
    for (cleave_index y = span.begin; y < span.end; y++) {
        CLEAVE_GLOBAL const uint16_t *lumas = cleave_row(const uint16_t, luma, y);
        CLEAVE_GLOBAL const uint16_t *chromas = cleave_row(const uint16_t, chroma, y);
        CLEAVE_GLOBAL uint32_t *out = cleave_row(uint32_t, rgba, y);
        CLEAVE_EACH (pair, n, 0, width / 2) {
            const vi32 both = vi32_load_u16(lumas + pair, n);
            const vi32 uv = vi32_load_u16(chromas + pair, n);
            const vi32 u = (uv & 255) - 128;
            const vi32 v = (uv >> 8) - 128;
            const vi32 red = v * 1673527;
            const vi32 green = v * -852492 + u * -409993;
            const vi32 blue = u * 2116026;
            vu32_store_pairs(out + 2 * pair, pixel(both & 255, red, green, blue),
                             pixel(both >> 8, red, green, blue), n);
        }
    }
}

CLEAVE_INLINE vu32 weigh(vu32 a, vu32 b, vu32 c, vu32 d, vu32 e) {
    return a + e + ((b + c + d) << 2) + c + c;
}

CLEAVE_INLINE vu32 weigh_along(CLEAVE_GLOBAL const uint32_t *sums, cleave_index n) {
    return weigh(vu32_load(sums, n), vu32_load(sums + 1, n), vu32_load(sums + 2, n),
                 vu32_load(sums + 3, n), vu32_load(sums + 4, n));
}

// Neighbours tend to be alike, and would wait for each other's count in the same copy.
CLEAVE_INLINE void count_greens(CLEAVE_GLOBAL const uint32_t *rgba, cleave_index n,
                                CLEAVE_GLOBAL uint32_t *histogram) {
    CLEAVE_UNROLL
    for (int k = 0; k < LINE; k++) {
        if (k < n) {
            const size_t level = ((CLEAVE_GLOBAL const uint8_t *)(rgba + k))[1];
            cleave_tally(histogram + k % COPIES * 256 + level);
        }
    }
}

// 1 4 6 4 1 down, then across. Red and blue share a word, as neither sum needs more than 16 bits.
// `sums` has a row for those and a row for green, each with a line to spare at either end.
CLEAVE_KERNEL void blur(cleave_span span, CLEAVE_IN(uint32_t, sharp), CLEAVE_OUT(uint32_t, soft),
                        CLEAVE_PARTIAL(uint32_t, histogram), CLEAVE_SCRATCH(uint32_t, sums),
                        int32_t width) {
    CLEAVE_GLOBAL uint32_t *red_blue = sums + LINE;
    CLEAVE_GLOBAL uint32_t *green = red_blue + width + 2 * (cleave_index)LINE;
    for (cleave_index y = span.begin; y < span.end; y++) {
        CLEAVE_GLOBAL const uint32_t *rows[5];
        for (int k = 0; k < 5; k++) {
            rows[k] = cleave_row(const uint32_t, sharp, y + k - 2);
        }
        CLEAVE_EACH (x, n, 0, width) {
            const vu32 a = vu32_load(rows[0] + x, n), b = vu32_load(rows[1] + x, n);
            const vu32 c = vu32_load(rows[2] + x, n), d = vu32_load(rows[3] + x, n);
            const vu32 e = vu32_load(rows[4] + x, n);
            const vu32 outer = weigh(a & RED_AND_BLUE, b & RED_AND_BLUE, c & RED_AND_BLUE,
                                     d & RED_AND_BLUE, e & RED_AND_BLUE);
            vu32_store(red_blue + x, outer, n);
            vu32_store(green + x, (weigh(a, b, c, d, e) - outer) & ~OPAQUE, n);
        }
        cleave_sync();
        CLEAVE_EACH_ONE (beyond, 1, 3) {
            red_blue[-beyond] = red_blue[0];
            green[-beyond] = green[0];
            red_blue[width - 1 + beyond] = red_blue[width - 1];
            green[width - 1 + beyond] = green[width - 1];
        }
        cleave_sync();
        CLEAVE_GLOBAL uint32_t *out = cleave_row(uint32_t, soft, y);
        CLEAVE_EACH (x, n, 0, width) {
            const vu32 outer = (weigh_along(red_blue + x - 2, n) + 0x00800080U) >> 8;
            const vu32 inner = (weigh_along(green + x - 2, n) + 0x8000U) >> 8;
            vu32_store(out + x, (outer & RED_AND_BLUE) | (inner & 0xFF00U) | OPAQUE, n);
        }
        cleave_sync();
        // Counting leaves the memory idle, so the next round's rows are fetched meanwhile.
        CLEAVE_EACH_RUN (x, n, 0, width, LINE) {
            cleave_prefetch(rows[4] + x, 4 * (size_t)width);
            cleave_prefetch(out + x, 4 * (size_t)width);
            if (n >= LINE) { // a constant spares the tests
                count_greens(out + x, LINE, histogram);
            } else {
                count_greens(out + x, n, histogram);
            }
        }
    }
}

// Each level becomes the share of the pixels that are no brighter.
CLEAVE_KERNEL void equalise(cleave_span span, CLEAVE_IN(uint32_t, histogram),
                            CLEAVE_OUT(uint8_t, table), uint32_t pixels) {
    CLEAVE_EACH_ONE (index, span.begin, span.end) {
        uint32_t no_brighter = 0;
        for (int level = 0; level < 256; level++) {
            for (int copy = 0; copy < COPIES; copy++) {
                no_brighter += histogram[copy * 256 + level];
            }
            table[level] = (uint8_t)(no_brighter * 255 / pixels);
        }
    }
}

CLEAVE_KERNEL void look_up(cleave_span span, CLEAVE_INOUT(uint32_t, rgba),
                           CLEAVE_IN(uint8_t, table), int32_t width) {
    for (cleave_index y = span.begin; y < span.end; y++) {
        CLEAVE_GLOBAL uint32_t *row = cleave_row(uint32_t, rgba, y);
        CLEAVE_EACH (x, n, 0, width) {
            vu32_store(row + x, vu32_map_bytes(vu32_load(row + x, n), table), n);
        }
    }
}
