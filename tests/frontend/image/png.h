// Walking the chunks of a PNG file.
#ifndef TEST_IMAGE_PNG_H
#define TEST_IMAGE_PNG_H

#include "fixture.h"

#include <zlib.h>

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

enum { FIRST_CHUNK = 8, CHUNK_OVERHEAD = 12 };

static inline size_t get_be32(const uint8_t *at) {
    return (size_t)at[0] << 24 | (size_t)at[1] << 16 | (size_t)at[2] << 8 | at[3];
}

static inline size_t chunk_crc(const uint8_t *chunk) {
    return crc32(0, chunk + 4, (uInt)(4 + get_be32(chunk)));
}

#endif
