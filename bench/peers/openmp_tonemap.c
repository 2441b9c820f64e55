// Tone mapping in two fused passes. With -ffast-math the compiler calls libmvec's vector functions.
#include "peers/openmp.h"

#include "job/workloads.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 1024 }; // pixels, few enough to sum as floats and to stay in the nearest cache

#define INLINE static inline __attribute__((always_inline))

struct frame {
    uint32_t *rgbe;
    void *out;
    size_t count;
    bool by_pow;
};

struct colour {
    float r, g, b, luminance;
};

struct curve {
    float scale, inverse_white_squared;
};

INLINE struct colour decode(uint32_t rgbe) {
    const int32_t biased = (int32_t)(rgbe >> 24) - 136 + 127;
    const int32_t bits = (biased > 0 ? biased : 0) << 23;
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    const float r = (float)(int32_t)(rgbe & 255) * scale;
    const float g = (float)(int32_t)(rgbe >> 8 & 255) * scale;
    const float b = (float)(int32_t)(rgbe >> 16 & 255) * scale;
    return (struct colour){
        r, g, b, (float)RED_WEIGHT * r + (float)GREEN_WEIGHT * g + (float)BLUE_WEIGHT * b};
}

static size_t block_end(const struct frame *frame, size_t begin) {
    return begin + BLOCK < frame->count ? begin + BLOCK : frame->count;
}

static struct curve measure(const struct frame *frame) {
    const uint32_t *rgbe = frame->rgbe;
    double log_sum = 0, lit = 0;
    float brightest = 0;
#pragma omp parallel for schedule(runtime) reduction(+ : log_sum, lit) reduction(max : brightest)
    for (size_t begin = 0; begin < frame->count; begin += BLOCK) {
        const size_t end = block_end(frame, begin);
        float block_sum = 0, block_lit = 0;
#pragma omp simd reduction(+ : block_sum, block_lit) reduction(max : brightest)
        for (size_t i = begin; i < end; i++) {
            const float luminance = decode(rgbe[i]).luminance;
            const float is_lit = luminance > 0 ? 1.0F : 0.0F;
            block_sum += log2f(luminance + (1 - is_lit));
            block_lit += is_lit;
            brightest = fmaxf(brightest, luminance);
        }
        log_sum += block_sum;
        lit += block_lit;
    }
    const double scale = TONEMAP_KEY / exp2(log_sum / lit), white = scale * brightest;
    return (struct curve){(float)scale, (float)(1 / (white * white))};
}

// The floor keeps black away from libmvec's slow path for zeros.
INLINE uint8_t encode(float linear, bool by_pow) {
    const float x = fminf(fmaxf(linear, 1e-10F), 1), power = (float)(1 / TONEMAP_GAMMA);
    const float level = by_pow ? powf(x, power) : exp2f(log2f(x) * power);
    return (uint8_t)(int32_t)(255 * level + 0.5F);
}

// Two loops are faster than one: the calls then have no colours to keep in registers around them.
INLINE void map_block(const struct frame *frame, size_t begin, struct curve curve, bool by_pow) {
    const uint32_t *rgbe = frame->rgbe + begin;
    uint8_t *out = (uint8_t *)frame->out + 3 * begin;
    const size_t count = block_end(frame, begin) - begin;
    _Alignas(64) float linear[3 * BLOCK];
    for (size_t i = 0; i < count; i++) {
        const struct colour c = decode(rgbe[i]);
        const float level = curve.scale * c.luminance;
        const float gain = curve.scale * (1 + level * curve.inverse_white_squared) / (1 + level);
        linear[3 * i] = c.r * gain;
        linear[3 * i + 1] = c.g * gain;
        linear[3 * i + 2] = c.b * gain;
    }
#pragma omp simd
    for (size_t i = 0; i < 3 * count; i++) {
        out[i] = encode(linear[i], by_pow);
    }
}

static void tonemap(void *context) {
    const struct frame *frame = context;
    const struct curve curve = measure(frame);
#pragma omp parallel for schedule(runtime)
    for (size_t begin = 0; begin < frame->count; begin += BLOCK) {
        if (frame->by_pow) {
            map_block(frame, begin, curve, true);
        } else {
            map_block(frame, begin, curve, false);
        }
    }
}

static void move_bytes(void *context) {
    const struct frame *frame = context;
    const uint32_t *in = frame->rgbe;
    uint32_t *out = frame->out, sum = 0;
    const size_t count = frame->count;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += in[i];
    }
#pragma omp parallel for schedule(static) firstprivate(sum)
    for (size_t group = 0; group < count / TRAFFIC_IN; group++) {
        traffic_fold(in + group * TRAFFIC_IN, out + group * TRAFFIC_OUT, sum);
    }
}

static void time_frame(void (*run)(void *), size_t count, bool by_pow) {
    struct frame frame = {job_load("picture", count * 4), job_allocate(count * 3), count, by_pow};
    job_time(
        &(struct trial){run, .context = &frame, .output = frame.out, .output_size = count * 3});
    free(frame.rgbe);
    free(frame.out);
}

void openmp_tonemap(void) {
    time_frame(tonemap, pixels_from_settings(), job_is("POWER", "pow"));
}

void openmp_traffic(void) {
    time_frame(move_bytes, pixels_from_settings() / TRAFFIC_IN * TRAFFIC_IN, false);
}
