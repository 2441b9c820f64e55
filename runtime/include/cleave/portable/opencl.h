// The OpenCL side of <cleave/portable.h>, in OpenCL C 1.1. The runtime defines CLEAVE_LANES, and
// CLEAVE_LANES_F64 as half of it, or both as 1 on a GPU.
#ifndef CLEAVE_PORTABLE_OPENCL_H
#define CLEAVE_PORTABLE_OPENCL_H

#pragma OPENCL FP_CONTRACT OFF
#ifdef CLEAVE_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// OpenCL C 1.1 has no static functions, and without `static` an inline one may never be emitted.
#if !defined(__OPENCL_C_VERSION__) || __OPENCL_C_VERSION__ < 120
#define static
#undef inline
#define inline
#endif

typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
#if !defined(__EMBEDDED_PROFILE__) || defined(cles_khr_int64)
typedef long int64_t;
typedef ulong uint64_t;
#endif

#include <cleave/portable/random.h>
#include <cleave/portable/rows.h>

#define CLEAVE_INLINE static inline __attribute__((always_inline))
#define CLEAVE_GLOBAL __global
#define CLEAVE_CONSTANT __constant
#define CLEAVE_UNROLL _Pragma("unroll")
#define CLEAVE_MAX_TEAM 256

#define CLEAVE_JOIN(a, b) CLEAVE_JOIN_NOW(a, b)
#define CLEAVE_JOIN_NOW(a, b) a##b
#define CLEAVE_SPLAT(vector, x) ((vector)(x))
#define CLEAVE_CONVERT(type, lanes, v) CLEAVE_JOIN(convert_, CLEAVE_VECTOR(type, lanes))(v)
#define CLEAVE_BITS(type, lanes, v) CLEAVE_JOIN(as_, CLEAVE_VECTOR(type, lanes))(v)
#define CLEAVE_SELECT(mask, a, b) ((mask) ? (a) : (b))
#define CLEAVE_SQRT(v) sqrt(v)
#define CLEAVE_SQRT_F64(v) sqrt(v)
#define CLEAVE_SHUFFLE(a, b, from) shuffle2(a, b, from)

#if CLEAVE_LANES == 1
#define CLEAVE_RANK ((int)get_local_id(0))
#define CLEAVE_TEAM ((int)get_local_size(0))
#define cleave_sync() barrier(CLK_GLOBAL_MEM_FENCE)
#define cleave_tally(counter) ((void)atomic_inc(counter))
#define CLEAVE_VECTOR(type, lanes) type
#define CLEAVE_GET(lanes, v, from) ((v) = *(from))
#define CLEAVE_PUT(lanes, v, to) (*(to) = (v))
#define CLEAVE_ANY(mask) ((mask) != 0)
#define CLEAVE_MAD(a, b, c) mad(a, b, c)
#else
#define CLEAVE_RANK 0
#define CLEAVE_TEAM 1
#define cleave_sync() ((void)0)
#define cleave_tally(counter) ((void)++*(counter))
#define CLEAVE_VECTOR(type, lanes) CLEAVE_JOIN(type, lanes)
#if defined(__clang__) && defined(__x86_64__) // PoCL's vstore moves narrow elements one by one
#define CLEAVE_GET(lanes, v, from) __builtin_memcpy(&(v), from, sizeof(v))
#define CLEAVE_PUT(lanes, v, to) __builtin_memcpy(to, &(v), sizeof(v))
#else
#define CLEAVE_GET(lanes, v, from) ((v) = CLEAVE_JOIN(vload, lanes)(0, from))
#define CLEAVE_PUT(lanes, v, to) CLEAVE_JOIN(vstore, lanes)(v, 0, to)
#endif
#define CLEAVE_ANY(mask) any(mask)
#define CLEAVE_MAD(a, b, c) cleave_mad(a, b, c)
#endif

typedef CLEAVE_VECTOR(float, CLEAVE_LANES) vf32;
typedef CLEAVE_VECTOR(int, CLEAVE_LANES) vi32;
typedef CLEAVE_VECTOR(uint, CLEAVE_LANES) vu32;
#ifdef CLEAVE_FP64
typedef CLEAVE_VECTOR(double, CLEAVE_LANES_F64) vf64;
#if CLEAVE_LANES == 1
typedef int vmask64;
#else
typedef CLEAVE_VECTOR(long, CLEAVE_LANES_F64) vmask64;
#endif
#endif

// On CPUs mad() may never fuse and fma() may be emulated; this fuses just where that is fast.
CLEAVE_INLINE vf32 cleave_mad(vf32 a, vf32 b, vf32 c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

// A driver that is Clang compiling for an x86 CPU has instructions that OpenCL C has no words for.
#if defined(__clang__) && defined(__x86_64__) && CLEAVE_LANES > 1
#define cleave_prefetch(pointer, ahead)                                                            \
    __builtin_prefetch((const void *)((size_t)(pointer) + (ahead)))
#if defined(__AVX512F__) && CLEAVE_LANES == 16
#define CLEAVE_PICK(table, index)                                                                  \
    __builtin_ia32_vpermi2varps512(vload16(0, table), index, vload16(1, table))
#endif
#else
#define cleave_prefetch(pointer, ahead) ((void)0)
#endif

#if CLEAVE_LANES >= 8
#define CLEAVE_PUT_RGB cleave_put_rgb
CLEAVE_INLINE void cleave_put_rgb8(uint8 v, __global uchar *to) {
    const uchar16 low = as_uchar16(v.lo);
    const uchar16 high = as_uchar16(v.hi);
    const uchar16 first = (uchar16)(low.s0124, low.s5689, low.sacde, high.s0124);
    const uchar8 rest = high.s5689acde;
    CLEAVE_PUT(16, first, to);
    CLEAVE_PUT(8, rest, to + 16);
}

CLEAVE_INLINE void cleave_put_rgb(vu32 v, __global uchar *to) {
#if CLEAVE_LANES == 8
    cleave_put_rgb8(v, to);
#else
    cleave_put_rgb8(v.lo, to);
    cleave_put_rgb8(v.hi, to + 24);
#endif
}
#endif

typedef struct cleave_span {
    cleave_index begin, end, count;
    __local void *meeting; // where a team combines its members' values
} cleave_span;

// A member's place at the meeting. All the places fit the 1 KB that an embedded device must have,
// unless lanes can be doubles.
#ifdef CLEAVE_FP64
typedef uint2 cleave_seat;
#else
typedef uint cleave_seat;
#endif

// For generated entry points. `cut` holds the piece's begin and end, the task's count, and the
// indices in a span. A layout holds the offset of the window, its stride, its first row, and the
// indices in a row above a bit that says whether the halo wraps.
#define CLEAVE_ENTER                                                                               \
    __local cleave_seat meeting[CLEAVE_MAX_TEAM];                                                  \
    cleave_span span;                                                                              \
    span.begin = cut.x + (int)get_group_id(0) * cut.w;                                             \
    span.end = span.begin + min(cut.w, cut.y - span.begin);                                        \
    span.count = cut.z;                                                                            \
    span.meeting = meeting;                                                                        \
    if (span.begin >= span.end) {                                                                  \
        return;                                                                                    \
    }

CLEAVE_INLINE cleave_rows cleave_rows_of(uint4 layout, cleave_index count) {
    cleave_rows rows;
    rows.stride = layout.y;
    rows.count = count;
    rows.indices_per_row = (int)(layout.w >> 1);
    rows.first = (int)layout.z;
    rows.wraps = (int)(layout.w & 1);
    return rows;
}

#define CLEAVE_PASS_VALUE(type, arg) value##arg
#define CLEAVE_PASS_ROW(type, arg, row)                                                            \
    (__global type *)(memory##arg + layout##arg.x + (row) * (ptrdiff_t)layout##arg.y),             \
        cleave_rows_of(layout##arg, cut.z)
#define CLEAVE_PASS_SHARED(type, arg) CLEAVE_PASS_ROW(type, arg, -(ptrdiff_t)(int)layout##arg.z)
#define CLEAVE_PASS_OWN(type, arg) CLEAVE_PASS_ROW(type, arg, (ptrdiff_t)get_group_id(0))

#endif
