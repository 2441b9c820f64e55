// Operations on lane types, written once over the primitives of host.h and opencl.h. C's operators
// work too, also with a scalar of the same type on one side. A comparison gives a mask, which is
// for `&`, `|`, select and any: its true value differs between devices.
#ifndef CLEAVE_PORTABLE_LANES_H
#define CLEAVE_PORTABLE_LANES_H

// Whether the source may use <arm_neon.h>.
#ifndef CLEAVE_NEON
#define CLEAVE_NEON 0
#endif

// Whether floats below 2^-126 are sure to count. GPUs and 32-bit NEON take them for zero.
#ifndef CLEAVE_KEEPS_DENORMALS
#define CLEAVE_KEEPS_DENORMALS (CLEAVE_LANES > 1)
#endif

// `name`_load and `name`_store move `n` elements of `type`, at most a vector, converting each to or
// from `lane`. Lanes past `n` load as zero.
#define CLEAVE_DEFINE_ACCESS(load, store, vector, lane, type, lanes)                               \
    CLEAVE_INLINE vector load(CLEAVE_GLOBAL const type *from, cleave_index n) {                    \
        CLEAVE_VECTOR(type, lanes) raw;                                                            \
        if (CLEAVE_IS_WHOLE(n, lanes)) {                                                           \
            CLEAVE_GET(lanes, raw, from);                                                          \
        } else {                                                                                   \
            type tail[lanes];                                                                      \
            for (int k = 0; k < (lanes); k++) {                                                    \
                tail[k] = k < n ? from[k] : (type)0;                                               \
            }                                                                                      \
            CLEAVE_GET(lanes, raw, tail);                                                          \
        }                                                                                          \
        return CLEAVE_CONVERT(lane, lanes, raw);                                                   \
    }                                                                                              \
    CLEAVE_INLINE void store(CLEAVE_GLOBAL type *to, vector v, cleave_index n) {                   \
        const CLEAVE_VECTOR(type, lanes) raw = CLEAVE_CONVERT(type, lanes, v);                     \
        if (CLEAVE_IS_WHOLE(n, lanes)) {                                                           \
            CLEAVE_PUT(lanes, raw, to);                                                            \
        } else {                                                                                   \
            type tail[lanes];                                                                      \
            CLEAVE_PUT(lanes, raw, tail);                                                          \
            for (int k = 0; k < n; k++) {                                                          \
                to[k] = tail[k];                                                                   \
            }                                                                                      \
        }                                                                                          \
    }
#define CLEAVE_IS_WHOLE(n, lanes) __builtin_expect((n) >= (lanes), 1)
#if CLEAVE_LANES == 1 || defined(__EMBEDDED_PROFILE__) // the hint takes a long
#undef CLEAVE_IS_WHOLE
#define CLEAVE_IS_WHOLE(n, lanes) ((n) >= (lanes))
#endif

// Lane k loads from[k * step], for interleaved channels.
#define CLEAVE_DEFINE_STRIDED(load, vector, lane, type)                                            \
    CLEAVE_INLINE vector load(CLEAVE_GLOBAL const type *from, cleave_index step, cleave_index n) { \
        lane picked[CLEAVE_LANES];                                                                 \
        if (CLEAVE_IS_WHOLE(n, CLEAVE_LANES)) {                                                    \
            for (int k = 0; k < CLEAVE_LANES; k++) {                                               \
                picked[k] = from[k * step];                                                        \
            }                                                                                      \
        } else {                                                                                   \
            for (int k = 0; k < CLEAVE_LANES; k++) {                                               \
                picked[k] = k < n ? from[k * step] : (type)0;                                      \
            }                                                                                      \
        }                                                                                          \
        vector v;                                                                                  \
        CLEAVE_GET(CLEAVE_LANES, v, picked);                                                       \
        return v;                                                                                  \
    }

// Combines all lanes of all the team's members into `*into`. The whole team must make the call.
#define CLEAVE_DEFINE_COLLECTIVE(name, vector, lane, lanes, combined)                              \
    CLEAVE_INLINE void name(cleave_span span, CLEAVE_GLOBAL lane *into, vector v) {                \
        lane each[lanes];                                                                          \
        CLEAVE_PUT(lanes, v, each);                                                                \
        lane a = each[0];                                                                          \
        lane b;                                                                                    \
        for (int k = 1; k < (lanes); k++) {                                                        \
            b = each[k];                                                                           \
            a = (combined);                                                                        \
        }                                                                                          \
        CLEAVE_MEET(lane, combined)                                                                \
        if (CLEAVE_RANK == 0) {                                                                    \
            b = *into;                                                                             \
            *into = (combined);                                                                    \
        }                                                                                          \
    }

#if CLEAVE_LANES == 1
#define CLEAVE_MEET(lane, combined)                                                                \
    __local lane *seats = (__local lane *)span.meeting;                                            \
    for (int apart = CLEAVE_TEAM / 2; apart > 0; apart /= 2) {                                     \
        if (CLEAVE_RANK >= apart && CLEAVE_RANK < 2 * apart) {                                     \
            seats[CLEAVE_RANK] = a;                                                                \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (CLEAVE_RANK < apart) {                                                                 \
            b = seats[CLEAVE_RANK + apart];                                                        \
            a = (combined);                                                                        \
        }                                                                                          \
    }                                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);
#else
#define CLEAVE_MEET(lane, combined) (void)span;
#endif

// min and max give `b` if either is NaN.
#define CLEAVE_DEFINE_TYPE(vector, mask, lane, lanes, least, greatest)                             \
    CLEAVE_DEFINE_ACCESS(vector##_load, vector##_store, vector, lane, lane, lanes)                 \
    CLEAVE_DEFINE_COLLECTIVE(vector##_min_into, vector, lane, lanes, b < a ? b : a)                \
    CLEAVE_DEFINE_COLLECTIVE(vector##_max_into, vector, lane, lanes, b > a ? b : a)                \
    CLEAVE_INLINE vector vector##_splat(lane x) {                                                  \
        return CLEAVE_SPLAT(vector, x);                                                            \
    }                                                                                              \
    CLEAVE_INLINE vector vector##_count_from(lane first) {                                         \
        lane steps[lanes];                                                                         \
        for (int k = 0; k < (lanes); k++) {                                                        \
            steps[k] = (lane)k;                                                                    \
        }                                                                                          \
        vector v;                                                                                  \
        CLEAVE_GET(lanes, v, steps);                                                               \
        return v + first;                                                                          \
    }                                                                                              \
    CLEAVE_INLINE void vector##_unpack(lane to[lanes], vector v) {                                 \
        CLEAVE_PUT(lanes, v, to);                                                                  \
    }                                                                                              \
    CLEAVE_INLINE vector vector##_pack(const lane from[lanes]) {                                   \
        vector v;                                                                                  \
        CLEAVE_GET(lanes, v, from);                                                                \
        return v;                                                                                  \
    }                                                                                              \
    CLEAVE_INLINE vector vector##_select(mask where, vector a, vector b) {                         \
        return CLEAVE_SELECT(where, a, b);                                                         \
    }                                                                                              \
    CLEAVE_INLINE vector vector##_min(vector a, vector b) {                                        \
        return least(a, b);                                                                        \
    }                                                                                              \
    CLEAVE_INLINE vector vector##_max(vector a, vector b) {                                        \
        return greatest(a, b);                                                                     \
    }
#define CLEAVE_MIN(a, b) CLEAVE_SELECT((a) < (b), a, b)
#define CLEAVE_MAX(a, b) CLEAVE_SELECT((a) > (b), a, b)
#ifndef CLEAVE_MIN_vf32
#define CLEAVE_MIN_vf32 CLEAVE_MIN
#define CLEAVE_MAX_vf32 CLEAVE_MAX
#endif
#ifndef CLEAVE_MIN_vi32
#define CLEAVE_MIN_vi32 CLEAVE_MIN
#define CLEAVE_MAX_vi32 CLEAVE_MAX
#endif

CLEAVE_DEFINE_TYPE(vf32, vi32, float, CLEAVE_LANES, CLEAVE_MIN_vf32, CLEAVE_MAX_vf32)
CLEAVE_DEFINE_TYPE(vi32, vi32, int, CLEAVE_LANES, CLEAVE_MIN_vi32, CLEAVE_MAX_vi32)
CLEAVE_DEFINE_TYPE(vu32, vi32, uint, CLEAVE_LANES, CLEAVE_MIN, CLEAVE_MAX)
CLEAVE_DEFINE_COLLECTIVE(vi32_sum_into, vi32, int, CLEAVE_LANES, (int)((uint)a + (uint)b))
CLEAVE_DEFINE_COLLECTIVE(vu32_sum_into, vu32, uint, CLEAVE_LANES, a + b)

// Narrow stores keep the low bits of each lane.
CLEAVE_DEFINE_ACCESS(vi32_load_u8, vi32_store_u8, vi32, int, uchar, CLEAVE_LANES)
CLEAVE_DEFINE_ACCESS(vi32_load_u16, vi32_store_u16, vi32, int, ushort, CLEAVE_LANES)
CLEAVE_DEFINE_STRIDED(vf32_load_every, vf32, float, float)
CLEAVE_DEFINE_STRIDED(vi32_load_every_u8, vi32, int, uchar)
CLEAVE_DEFINE_STRIDED(vi32_load_every_u16, vi32, int, ushort)

// Byte `k` of each lane, counted from the low end.
CLEAVE_INLINE vi32 vi32_byte(vi32 v, int k) {
#ifdef CLEAVE_BYTE
    return CLEAVE_BYTE(v, k);
#else
    return (v >> (8 * k)) & 255;
#endif
}

// Stores the low three bytes of each lane, packed.
CLEAVE_INLINE void vu32_store_rgb(CLEAVE_GLOBAL uint8_t *to, vu32 v, cleave_index n) {
#ifdef CLEAVE_PUT_RGB
    if (CLEAVE_IS_WHOLE(n, CLEAVE_LANES)) {
        CLEAVE_PUT_RGB(v, to);
        return;
    }
#endif
    uint each[CLEAVE_LANES];
    CLEAVE_PUT(CLEAVE_LANES, v, each);
    for (int k = 0; k < CLEAVE_LANES && k < n; k++, to += 3) {
        to[0] = (uchar)each[k];
        to[1] = (uchar)(each[k] >> 8);
        to[2] = (uchar)(each[k] >> 16);
    }
}

// Stores `n` pairs, at most a vector of them: a lane of `first`, then that lane of `second`.
CLEAVE_INLINE void vu32_store_pairs(CLEAVE_GLOBAL uint32_t *to, vu32 first, vu32 second,
                                    cleave_index n) {
#if CLEAVE_LANES == 1
    vu32_store(to, first, n);
    vu32_store(to + 1, second, n);
#else
    const cleave_index words = n < CLEAVE_LANES ? 2 * n : 2 * CLEAVE_LANES;
    const vu32 lane = vu32_count_from(0);
    const vu32 zipped = (lane >> 1) + (lane & 1U) * (uint)CLEAVE_LANES;
    vu32_store(to, CLEAVE_SHUFFLE(first, second, zipped), words);
    vu32_store(to + CLEAVE_LANES, CLEAVE_SHUFFLE(first, second, zipped + (uint)CLEAVE_LANES / 2),
               words - CLEAVE_LANES);
#endif
}

// table[index % 32] for each lane. CLEAVE_PICKS_FAST says whether that is one instruction.
#ifdef CLEAVE_PICK
#define CLEAVE_PICKS_FAST 1
#else
#define CLEAVE_PICKS_FAST 0
#endif
CLEAVE_INLINE vf32 vf32_pick(const float table[32], vi32 index) {
#if CLEAVE_PICKS_FAST
    return CLEAVE_PICK(table, index);
#else
    int at[CLEAVE_LANES];
    float picked[CLEAVE_LANES];
    vi32_unpack(at, index & 31);
    for (int k = 0; k < CLEAVE_LANES; k++) {
        picked[k] = table[at[k]];
    }
    return vf32_pack(picked);
#endif
}

// Replaces each of the four bytes of every lane by its entry in a `table` of 256.
CLEAVE_INLINE vu32 vu32_map_bytes(vu32 v, CLEAVE_GLOBAL const uint8_t *table) {
#ifdef CLEAVE_MAP_BYTES
    return CLEAVE_MAP_BYTES(v, table);
#else
    uint each[CLEAVE_LANES];
    CLEAVE_PUT(CLEAVE_LANES, v, each);
    for (int k = 0; k < CLEAVE_LANES; k++) {
        const uint word = each[k];
        each[k] = table[word & 255] | (uint)table[word >> 8 & 255] << 8 |
                  (uint)table[word >> 16 & 255] << 16 | (uint)table[word >> 24] << 24;
    }
    CLEAVE_GET(CLEAVE_LANES, v, each);
    return v;
#endif
}

// Whether any lane of a mask is true, and how many are.
#define CLEAVE_DEFINE_MASK(mask, lanes)                                                            \
    CLEAVE_INLINE int mask##_any(mask where) {                                                     \
        return CLEAVE_ANY(where);                                                                  \
    }                                                                                              \
    CLEAVE_INLINE int mask##_count(mask where) {                                                   \
        CLEAVE_RETURN_COUNT(where, lanes);                                                         \
    }
#if defined(CLEAVE_SIGNS) && defined(__POPCNT__)
#define CLEAVE_RETURN_COUNT(where, lanes)                                                          \
    return __builtin_popcount(CLEAVE_SIGNS(where)) / (CLEAVE_LANES / (lanes))
#elif !defined(CLEAVE_RETURN_COUNT)
#define CLEAVE_RETURN_COUNT(where, lanes)                                                          \
    const CLEAVE_VECTOR(int, lanes) narrow = CLEAVE_CONVERT(int, lanes, where);                    \
    int each[lanes];                                                                               \
    int count = 0;                                                                                 \
    CLEAVE_PUT(lanes, narrow, each);                                                               \
    for (int k = 0; k < (lanes); k++) {                                                            \
        count += each[k] & 1;                                                                      \
    }                                                                                              \
    return count
#endif
CLEAVE_DEFINE_MASK(vi32, CLEAVE_LANES)

// `from` converts the number, toward zero; `as` keeps the bits.
CLEAVE_INLINE vf32 vf32_from_i32(vi32 v) {
    return CLEAVE_CONVERT(float, CLEAVE_LANES, v);
}
CLEAVE_INLINE vi32 vi32_from_f32(vf32 v) {
    return CLEAVE_CONVERT(int, CLEAVE_LANES, v);
}
CLEAVE_INLINE vf32 vf32_as(vi32 v) {
    return CLEAVE_BITS(float, CLEAVE_LANES, v);
}
CLEAVE_INLINE vu32 vu32_as(vi32 v) {
    return CLEAVE_BITS(uint, CLEAVE_LANES, v);
}
#define vi32_as(v) CLEAVE_BITS(int, CLEAVE_LANES, v)

CLEAVE_INLINE vf32 vf32_abs(vf32 v) {
    return vf32_as(vi32_as(v) & 0x7FFFFFFF);
}
CLEAVE_INLINE vf32 vf32_sqrt(vf32 v) {
    return CLEAVE_SQRT(v);
}

// cleave_random() for the lanes' indices, from `first` up.
CLEAVE_INLINE vu32 vu32_random(uint32_t seed, cleave_index first, uint32_t draw) {
    vu32 x = vu32_count_from((uint)first);
    vu32 y = vu32_splat(draw);
    CLEAVE_THREEFRY(x, y, seed, 0U);
    return x;
}

#ifdef CLEAVE_FP64
// A vector of doubles has CLEAVE_LANES_F64 lanes, and its comparisons give a vmask64.
CLEAVE_DEFINE_TYPE(vf64, vmask64, double, CLEAVE_LANES_F64, CLEAVE_MIN, CLEAVE_MAX)
CLEAVE_DEFINE_ACCESS(vf64_load_i32, vf64_store_i32, vf64, double, int, CLEAVE_LANES_F64)
CLEAVE_DEFINE_MASK(vmask64, CLEAVE_LANES_F64)

// Correctly rounded on every device.
CLEAVE_INLINE vf64 vf64_sqrt(vf64 v) {
    return CLEAVE_SQRT_F64(v);
}
#endif

// These round differently from one device to the next, so an EXACT source cannot have them.
#ifndef CLEAVE_EXACT
CLEAVE_DEFINE_COLLECTIVE(vf32_sum_into, vf32, float, CLEAVE_LANES, a + b)
#ifdef CLEAVE_FP64
CLEAVE_DEFINE_COLLECTIVE(vf64_sum_into, vf64, double, CLEAVE_LANES_F64, a + b)
#endif

// a * b + c, fused where that is faster. Nothing else is ever fused.
CLEAVE_INLINE vf32 vf32_mad(vf32 a, vf32 b, vf32 c) {
    return CLEAVE_MAD(a, b, c);
}

// a / b to 15 bits, where that is faster, for a `b` of magnitude 2^-125 to 2^125.
CLEAVE_INLINE vf32 vf32_quotient(vf32 a, vf32 b) {
#ifdef CLEAVE_QUOTIENT
    return CLEAVE_QUOTIENT(a, b);
#else
    return a / b;
#endif
}
#endif

#endif
