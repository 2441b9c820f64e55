// What tonemap.c and the kernels agree on.
#ifndef CLV_TONEMAP_SHARED_H
#define CLV_TONEMAP_SHARED_H

#include <stdint.h>

enum { TONEMAP_RGBE, TONEMAP_FLOAT, TONEMAP_SRGB8, TONEMAP_SRGB16 };

typedef struct tonemap_source {
    int32_t format;
    int32_t has_matrix;
    float matrix[9];
} tonemap_source;

typedef struct tonemap_curve {
    float log2_key;
    float log2_white;
    int32_t white_is_peak;
    float inverse_gamma;
} tonemap_curve;

// Of the pixels whose luminance Y is neither 0 nor infinite. Phone GPUs have no doubles, so the sum
// of log2 Y keeps its precision as two floats.
typedef struct tonemap_stats {
    float log2_sum;
    float log2_sum_rest;
    float log2_peak;
    uint32_t count;
} tonemap_stats;

#endif
