// The one EXIF tag that changes the pixels: Orientation, in the first directory.
#include "orientation.h"

enum { HEADER_SIZE = 8, ENTRY_SIZE = 12, TAG_ORIENTATION = 0x112, TYPE_SHORT = 3 };

static const clv_orientation by_value[] = {
    [2] = {.right_to_left = true},
    [3] = {.right_to_left = true, .bottom_to_top = true},
    [4] = {.bottom_to_top = true},
    [5] = {.by_columns = true},
    [6] = {.by_columns = true, .right_to_left = true},
    [7] = {.by_columns = true, .right_to_left = true, .bottom_to_top = true},
    [8] = {.by_columns = true, .bottom_to_top = true},
};

static size_t get(const uint8_t *at, size_t size, bool big_endian) {
    size_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value = value << 8 | at[big_endian ? i : size - 1 - i];
    }
    return value;
}

// Returns 0 if there is no such tag.
static size_t orientation_value(clv_bytes exif) {
    size_t size = clv_left(exif);
    bool big_endian = clv_starts_with(exif, "MM");
    if (size < HEADER_SIZE || !(big_endian || clv_starts_with(exif, "II"))) {
        return 0;
    }
    size_t directory = get(exif.at + 4, 4, big_endian);
    if (directory > size - 2) {
        return 0;
    }
    size_t entries = get(exif.at + directory, 2, big_endian);
    for (exif.at += directory + 2; entries > 0 && clv_left(exif) >= ENTRY_SIZE; entries--) {
        if (get(exif.at, 2, big_endian) == TAG_ORIENTATION) {
            bool is_short = get(exif.at + 2, 2, big_endian) == TYPE_SHORT;
            return get(exif.at + 8, is_short ? 2 : 4, big_endian);
        }
        exif.at += ENTRY_SIZE;
    }
    return 0;
}

clv_orientation clv_exif_orientation(clv_bytes exif) {
    size_t value = orientation_value(exif);
    return by_value[value < sizeof by_value / sizeof *by_value ? value : 0];
}
