// The host's side of <cleave/portable.h>, on the vector extensions of GCC and Clang.
#ifndef CLEAVE_PORTABLE_HOST_H
#define CLEAVE_PORTABLE_HOST_H

#include <cleave/kernel.h>

#if defined(__AVX512F__)
#define CLEAVE_LANES 16
#elif defined(__AVX2__)
#define CLEAVE_LANES 8
#else
#define CLEAVE_LANES 4
#endif
#ifdef __arm__
#define CLEAVE_LANES_F64 1 // 32-bit ARM has no vectors of doubles
#else
#define CLEAVE_LANES_F64 (CLEAVE_LANES / 2)
#endif

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#define CLEAVE_INLINE static inline __attribute__((always_inline, unused))
#define CLEAVE_GLOBAL
#define CLEAVE_CONSTANT static const
#define CLEAVE_UNROLL _Pragma("GCC unroll 16")
#define CLEAVE_RANK 0
#define CLEAVE_TEAM 1
#define cleave_prefetch(pointer, ahead)                                                            \
    __builtin_prefetch((const void *)((size_t)(pointer) + (ahead)))
#define cleave_sync() ((void)0)
#define cleave_tally(counter) ((void)++*(counter))

typedef struct cleave_span {
    cleave_index begin, end, count;
} cleave_span;

// OpenCL's names, which lanes.h uses on both sides.
typedef uint8_t uchar;
typedef uint16_t ushort;
typedef uint32_t uint;

#define CLEAVE_VECTOR(type, lanes) type __attribute__((vector_size((lanes) * sizeof(type))))
#define CLEAVE_SPLAT(vector, x) ((x) - (vector){0})
#define CLEAVE_CONVERT(type, lanes, v) __builtin_convertvector(v, CLEAVE_VECTOR(type, lanes))
#define CLEAVE_BITS(type, lanes, v) ((CLEAVE_VECTOR(type, lanes))(v))
#define CLEAVE_UNALIGNED(v)                                                                        \
    struct __attribute__((packed, may_alias)) {                                                    \
        __typeof__((void)0, (v)) value;                                                            \
    }
#define CLEAVE_GET(lanes, v, from) ((v) = ((const CLEAVE_UNALIGNED(v) *)(from))->value)
#define CLEAVE_PUT(lanes, v, to) (((CLEAVE_UNALIGNED(v) *)(to))->value = (v))
#define CLEAVE_SELECT(mask, a, b)                                                                  \
    ((__typeof__(a))(((mask) & (__typeof__(mask))(a)) | (~(mask) & (__typeof__(mask))(b))))

typedef CLEAVE_VECTOR(float, CLEAVE_LANES) vf32;
typedef CLEAVE_VECTOR(int, CLEAVE_LANES) vi32;
typedef CLEAVE_VECTOR(uint, CLEAVE_LANES) vu32;
typedef CLEAVE_VECTOR(double, CLEAVE_LANES_F64) vf64;
typedef __typeof__((vf64){0} < (vf64){0}) vmask64;

// The operations that compilers do not find by themselves. CLEAVE_SIGNS is a mask as bits.
#if defined(__AVX512F__)
#define CLEAVE_X86(op) _mm512_##op
#define CLEAVE_SIGNS(mask) _mm512_movepi32_mask((__m512i)(mask))
#elif defined(__AVX2__)
#define CLEAVE_X86(op) _mm256_##op
#elif defined(__SSE2__)
#define CLEAVE_X86(op) _mm_##op
#endif

#ifdef CLEAVE_X86
#ifndef CLEAVE_SIGNS
#define CLEAVE_SIGNS(mask) (unsigned)CLEAVE_X86(movemask_ps)((vf32)(mask))
#endif
#define CLEAVE_ANY(mask) (CLEAVE_SIGNS(mask) != 0)
#define CLEAVE_MIN_vf32(a, b) CLEAVE_X86(min_ps)(a, b)
#define CLEAVE_MAX_vf32(a, b) CLEAVE_X86(max_ps)(a, b)
#define CLEAVE_SQRT(v) CLEAVE_X86(sqrt_ps)(v)
#define CLEAVE_SQRT_F64(v) CLEAVE_X86(sqrt_pd)(v)
#elif defined(__ARM_NEON)
#include <cleave/portable/neon.h>
#endif

#ifndef CLEAVE_ANY
#define CLEAVE_ANY(mask) cleave_any_bit(&(mask), sizeof(mask))
CLEAVE_INLINE int cleave_any_bit(const void *mask, size_t size) {
    uint64_t halves[2] = {0};
    __builtin_memcpy(halves, mask, size);
    return (halves[0] | halves[1]) != 0;
}
#endif
#ifndef CLEAVE_SQRT
#define CLEAVE_SQRT(v)                                                                             \
    ((vf32){__builtin_sqrtf((v)[0]), __builtin_sqrtf((v)[1]), __builtin_sqrtf((v)[2]),             \
            __builtin_sqrtf((v)[3])})
#endif
#ifndef CLEAVE_SQRT_F64
#define CLEAVE_SQRT_F64 cleave_sqrt_lanes
CLEAVE_INLINE vf64 cleave_sqrt_lanes(vf64 v) {
    for (int k = 0; k < CLEAVE_LANES_F64; k++) {
        v[k] = __builtin_sqrt(v[k]);
    }
    return v;
}
#endif

#if defined(__AVX2__) && defined(__FMA__)
#define CLEAVE_MAD(a, b, c) CLEAVE_X86(fmadd_ps)(a, b, c)
#elif !defined(CLEAVE_MAD)
#define CLEAVE_MAD(a, b, c) ((a) * (b) + (c))
#endif

#ifdef __AVX2__
typedef CLEAVE_VECTOR(long long, CLEAVE_LANES / 2) cleave_x86_integers;
#define CLEAVE_X86_INTEGERS(op, a, b)                                                              \
    ((__typeof__(a))CLEAVE_X86(op)((cleave_x86_integers)(a), (cleave_x86_integers)(b)))
#define CLEAVE_MIN_vi32(a, b) CLEAVE_X86_INTEGERS(min_epi32, a, b)
#define CLEAVE_MAX_vi32(a, b) CLEAVE_X86_INTEGERS(max_epi32, a, b)
#define CLEAVE_BYTE(v, k)                                                                          \
    CLEAVE_X86_INTEGERS(shuffle_epi8, v, (vi32_count_from(0) * 4 + (k)) | -256)

#define CLEAVE_PUT_RGB cleave_put_rgb
CLEAVE_INLINE void cleave_put_rgb(vu32 v, uint8_t *to) {
    const __m128i drop_fourth = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
#ifdef __AVX512F__
    const __m512i close_gaps =
        _mm512_setr_epi32(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    const __m512i twelves = _mm512_shuffle_epi8((__m512i)v, _mm512_broadcast_i32x4(drop_fourth));
    _mm512_mask_storeu_epi32(to, 0x0FFF, _mm512_permutexvar_epi32(close_gaps, twelves));
#else
    const __m256i close_gaps = _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0);
    const __m256i twelves =
        _mm256_shuffle_epi8((__m256i)v, _mm256_broadcastsi128_si256(drop_fourth));
    const __m256i packed = _mm256_permutevar8x32_epi32(twelves, close_gaps);
    _mm_storeu_si128((void *)to, _mm256_castsi256_si128(packed));
    _mm_storel_epi64((void *)(to + 16), _mm256_extracti128_si256(packed, 1));
#endif
}
#endif

#ifdef __AVX512F__
#define CLEAVE_PICK(table, index)                                                                  \
    _mm512_permutex2var_ps(_mm512_loadu_ps(table), (__m512i)(index), _mm512_loadu_ps((table) + 16))
#define CLEAVE_MAP_BYTES cleave_map_bytes
// The table is 128 words in four registers. `index` has a byte in each word, as does the result.
CLEAVE_INLINE __m512i cleave_map_words(__m512i index, const uint8_t *table) {
    const __m512i word = _mm512_srli_epi16(index, 1);
    const __m512i low =
        _mm512_permutex2var_epi16(_mm512_loadu_si512(table), word, _mm512_loadu_si512(table + 64));
    const __m512i high = _mm512_permutex2var_epi16(_mm512_loadu_si512(table + 128), word,
                                                   _mm512_loadu_si512(table + 192));
    const __m512i both =
        _mm512_mask_blend_epi16(_mm512_test_epi16_mask(index, _mm512_set1_epi16(128)), low, high);
    return _mm512_mask_srli_epi16(both, _mm512_test_epi16_mask(index, _mm512_set1_epi16(1)), both,
                                  8);
}

CLEAVE_INLINE vu32 cleave_map_bytes(vu32 v, const uint8_t *table) {
    const __m512i even = cleave_map_words((__m512i)v, table);
    const __m512i odd = cleave_map_words(_mm512_srli_epi16((__m512i)v, 8), table);
    return ((vu32)even & 0x00FF00FFU) | (vu32)_mm512_slli_epi16(odd, 8);
}
#endif

// Lane k is lane `from[k]` of `a` followed by `b`. Compilers make one shuffle of a constant `from`.
#define CLEAVE_SHUFFLE cleave_shuffle
CLEAVE_INLINE vu32 cleave_shuffle(vu32 a, vu32 b, vu32 from) {
#ifdef __clang__
    vu32 picked;
    CLEAVE_UNROLL
    for (int k = 0; k < CLEAVE_LANES; k++) {
        picked[k] = (from[k] < CLEAVE_LANES ? a : b)[from[k] % CLEAVE_LANES];
    }
    return picked;
#else
    return __builtin_shuffle(a, b, from);
#endif
}

// For generated entry points.
#define CLEAVE_ENTER                                                                               \
    const cleave_span span = {(cleave_index)piece->begin, (cleave_index)piece->end,                \
                              (cleave_index)piece->count}
#define CLEAVE_PASS_VALUE(type, arg) (*(const type *)piece->args[arg])
#define CLEAVE_PASS_SHARED(type, arg) (type *)piece->args[arg], piece->rows[arg]
#define CLEAVE_PASS_OWN CLEAVE_PASS_SHARED

#endif
