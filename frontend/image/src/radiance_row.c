// The two encodings of a row, between which a file may switch at any row.
//
// Planar: the bytes 2, 2 and the width, then all the reds, greens, blues and exponents, in packets.
// A packet's first byte n is followed by n bytes, or if n > 128 by one byte to repeat n - 128
// times.
//
// Flat: whole pixels. Before 1991, the pixel 1, 1, 1, n repeated the one before it n times, and in
// a series of these each counted for 256 times as much as the last.
#include "radiance.h"

enum { MIN_PLANAR_WIDTH = 8, MAX_PLANAR_WIDTH = 0x7fff, MAX_LITERALS = 128, MAX_REPEAT_SHIFT = 24 };

// Photographs have millions of packets, most of a few bytes, of either kind and in no pattern. They
// are all stored a stride at a time, past their end if need be, to spare the branches.
typedef uint8_t vector __attribute__((vector_size(16)));
enum { STRIDE = 2 * sizeof(vector) };
_Static_assert(STRIDE <= CLV_INPUT_SLACK, "the last packet is read past the end of the file");

static bool is_planar(const uint8_t *row, size_t width) {
    return width >= MIN_PLANAR_WIDTH && width <= MAX_PLANAR_WIDTH && row[0] == 2 && row[1] == 2 &&
           row[2] < 0x80;
}

static bool is_repeat(const uint8_t *pixel) {
    return pixel[0] == 1 && pixel[1] == 1 && pixel[2] == 1;
}

// All ones for a packet that repeats a byte, else zero.
static size_t run_mask(size_t code) {
    return -(size_t)(code > MAX_LITERALS);
}

static size_t unpacked_size(size_t code) {
    return code - (run_mask(code) & MAX_LITERALS);
}

static size_t packed_size(size_t code) {
    return 1 + (code > MAX_LITERALS ? 1 : code);
}

static clv_row_fault skip_planar(clv_bytes *file, size_t width) {
    if (clv_get_be16(file->at + 2) != width) {
        return CLV_ROW_DAMAGED;
    }
    size_t size = clv_left(*file);
    size_t at = 4;
    size_t unpacked = 0;
    while (unpacked < CLV_RGBE_SIZE * width && at < size) {
        size_t code = file->at[at];
        if (code == 0) {
            return CLV_ROW_DAMAGED;
        }
        unpacked += unpacked_size(code);
        at += packed_size(code);
    }
    if (unpacked > CLV_RGBE_SIZE * width) {
        return CLV_ROW_DAMAGED;
    }
    if (unpacked < CLV_RGBE_SIZE * width || at > size) {
        return CLV_ROW_TRUNCATED;
    }
    file->at += at;
    return CLV_ROW_SOUND;
}

static void unpack(const uint8_t *packet, uint8_t *planes, const uint8_t *end) {
    while (planes < end) {
        size_t code = packet[0];
        size_t size = unpacked_size(code);
        size_t run = run_mask(code);
        vector keep = (vector){0} + (uint8_t)~run;
        vector fill = (vector){0} + (uint8_t)(packet[1] & run);
        size_t done = 0;
        do {
            for (size_t i = 0; i < STRIDE; i += sizeof(vector)) {
                vector bytes;
                memcpy(&bytes, packet + 1 + (done & ~run) + i, sizeof bytes);
                bytes = (bytes & keep) | fill;
                memcpy(planes + done + i, &bytes, sizeof bytes);
            }
            done += STRIDE;
        } while (done < size);
        planes += size;
        packet += packed_size(code);
    }
}

static void interleave(const uint8_t *restrict planes, size_t width, uint8_t *restrict pixels) {
    for (size_t x = 0; x < width; x++) {
        pixels[4 * x] = planes[x];
        pixels[4 * x + 1] = planes[width + x];
        pixels[4 * x + 2] = planes[2 * width + x];
        pixels[4 * x + 3] = planes[3 * width + x];
    }
}

// Whether the next `width` pixels stand for themselves. Without an early exit, this vectorises.
static bool has_no_repeats(const uint8_t *pixels, size_t width) {
    static const union {
        uint8_t bytes[CLV_RGBE_SIZE];
        uint32_t word;
    } mantissas = {{0xff, 0xff, 0xff, 0}}, repeat = {{1, 1, 1, 0}};
    uint32_t repeats = 0;
    for (size_t x = 0; x < width; x++) {
        uint32_t pixel;
        memcpy(&pixel, pixels + CLV_RGBE_SIZE * x, sizeof pixel);
        repeats |= (pixel & mantissas.word) == repeat.word;
    }
    return !repeats;
}

// Checks a flat row, and unless `pixels` is null decodes it.
static clv_row_fault take_flat(clv_bytes *file, size_t width, uint8_t *pixels) {
    if (clv_left(*file) / CLV_RGBE_SIZE >= width && has_no_repeats(file->at, width)) {
        if (pixels) {
            memcpy(pixels, file->at, CLV_RGBE_SIZE * width);
        }
        file->at += CLV_RGBE_SIZE * width;
        return CLV_ROW_SOUND;
    }
    const uint8_t *colour = NULL;
    unsigned shift = 0;
    for (size_t x = 0; x < width; file->at += CLV_RGBE_SIZE) {
        if (clv_left(*file) < CLV_RGBE_SIZE) {
            return CLV_ROW_TRUNCATED;
        }
        size_t count = 1;
        if (!is_repeat(file->at)) {
            colour = file->at;
            shift = 0;
        } else if (colour && shift <= MAX_REPEAT_SHIFT) {
            count = (size_t)file->at[3] << shift;
            shift += 8;
        } else {
            return CLV_ROW_DAMAGED;
        }
        if (count > width - x) {
            return CLV_ROW_DAMAGED;
        }
        for (size_t i = 0; pixels && i < count; i++) {
            memcpy(pixels + CLV_RGBE_SIZE * (x + i), colour, CLV_RGBE_SIZE);
        }
        x += count;
    }
    return CLV_ROW_SOUND;
}

clv_row_fault clv_radiance_skip_row(clv_bytes *file, size_t width) {
    if (clv_left(*file) < CLV_RGBE_SIZE) {
        return CLV_ROW_TRUNCATED;
    }
    return is_planar(file->at, width) ? skip_planar(file, width) : take_flat(file, width, NULL);
}

size_t clv_radiance_scratch_size(size_t width) {
    return CLV_RGBE_SIZE * clv_least(width, MAX_PLANAR_WIDTH) + STRIDE;
}

void clv_radiance_decode_row(clv_bytes row, size_t width, uint8_t *scratch, uint8_t *pixels) {
    if (is_planar(row.at, width)) {
        unpack(row.at + 4, scratch, scratch + CLV_RGBE_SIZE * width);
        interleave(scratch, width, pixels);
    } else {
        take_flat(&row, width, pixels);
    }
}
