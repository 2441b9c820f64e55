// Seeded randomness and hashing, both from SplitMix64.
#ifndef CLV_SIM_DICE_H
#define CLV_SIM_DICE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct clv_dice {
    uint64_t state;
} clv_dice;

static inline uint64_t clv_dice_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

static inline uint64_t clv_dice_hash(uint64_t hash, const void *bytes, size_t size) {
    const uint8_t *at = bytes;
    for (uint64_t word; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = ((hash << 23 | hash >> 41) ^ word) * 0x9E3779B97F4A7C15U;
    }
    for (; size > 0; size--) {
        hash = (hash ^ *at++) * 0x9E3779B97F4A7C15U;
    }
    return clv_dice_mix(hash);
}

static inline uint64_t clv_dice_roll(clv_dice *dice) {
    return clv_dice_mix(dice->state += 0x9E3779B97F4A7C15U);
}

// From `least` to `most`, both included.
static inline unsigned clv_dice_pick(clv_dice *dice, unsigned least, unsigned most) {
    return least + (unsigned)(clv_dice_roll(dice) % (most - least + 1));
}

static inline double clv_dice_between(clv_dice *dice, double low, double high) {
    return low + (high - low) * (double)(clv_dice_roll(dice) >> 11) * 0x1p-53;
}

// Each order of magnitude is as likely as any other.
static inline double clv_dice_scale(clv_dice *dice, double low, double high) {
    return low * pow(high / low, clv_dice_between(dice, 0, 1));
}

static inline bool clv_dice_chance(clv_dice *dice, double probability) {
    return clv_dice_between(dice, 0, 1) < probability;
}

#endif
