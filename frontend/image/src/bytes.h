// Reading and writing integers at any alignment, and walking through bytes.
#ifndef CLV_IMAGE_BYTES_H
#define CLV_IMAGE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The bytes that are still to be read.
typedef struct clv_bytes {
    const uint8_t *at, *end;
} clv_bytes;

static inline size_t clv_left(clv_bytes bytes) {
    return (size_t)(bytes.end - bytes.at);
}

static inline bool clv_starts_with(clv_bytes bytes, const char *prefix) {
    return clv_left(bytes) >= strlen(prefix) && memcmp(bytes.at, prefix, strlen(prefix)) == 0;
}

// Steps over `prefix` if it comes next.
static inline bool clv_take(clv_bytes *bytes, const char *prefix) {
    bool found = clv_starts_with(*bytes, prefix);
    bytes->at += found ? strlen(prefix) : 0;
    return found;
}

static inline uint32_t clv_get_be16(const uint8_t *at) {
    return (uint32_t)at[0] << 8 | at[1];
}

static inline uint32_t clv_get_be32(const uint8_t *at) {
    return clv_get_be16(at) << 16 | clv_get_be16(at + 2);
}

static inline void clv_put_be16(uint8_t *at, uint32_t value) {
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

static inline void clv_put_be32(uint8_t *at, uint32_t value) {
    clv_put_be16(at, value >> 16);
    clv_put_be16(at + 2, value);
}

static inline size_t clv_least(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t clv_parts(size_t total, size_t part) {
    return (total + part - 1) / part;
}

#endif
