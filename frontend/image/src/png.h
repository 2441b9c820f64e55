// A PNG file is a signature and then chunks: length, type, data, and a CRC of type and data.
#ifndef CLV_IMAGE_PNG_H
#define CLV_IMAGE_PNG_H

#include <isa-l/crc.h>
#include <stddef.h>

#define CLV_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

enum { CLV_PNG_DATA_OFFSET = 8, CLV_PNG_CHUNK_OVERHEAD = 12, CLV_PNG_IHDR_SIZE = 13 };

static inline uint32_t clv_png_crc(const uint8_t *chunk, size_t data_size) {
    return crc32_gzip_refl(0, chunk + 4, 4 + data_size);
}

#endif
