// A task's arguments say what each index touches. The order between tasks, whether a task can be
// cut and which bytes must move all follow from that.
#ifndef CLEAVE_ARGS_H
#define CLEAVE_ARGS_H

#include <cleave/base.h>

#define CLEAVE_MAX_ARGS 16        // for each kernel
#define CLEAVE_MAX_VALUE_SIZE 256 // bytes; larger values belong in a buffer

// Index i touches `length` bytes from `offset + (i / indices_per_row) * stride`: its row.
typedef struct cleave_slice {
    size_t offset;
    size_t stride;            // default: `length`
    size_t length;            // at least 1, and at most `stride`
    uint32_t indices_per_row; // default 1
} cleave_slice;

// What an index beyond either end of the task stands for.
typedef enum cleave_edge { CLEAVE_CLAMP, CLEAVE_WRAP } cleave_edge;

// A reduction treats its buffer as an array of elements of `size` bytes. Every block of the task
// gets a partial of the buffer's size, filled with `identity`. The partials are folded in index
// order, so `combine` must be associative but need not be commutative.
typedef struct cleave_reducer {
    size_t size;
    const void *identity;                                           // one element
    void (*combine)(void *into, const void *next, size_t elements); // into = into . next
} cleave_reducer;

// Integer sums wrap around.
CLEAVE_API const cleave_reducer cleave_sum_i32, cleave_min_i32, cleave_max_i32;
CLEAVE_API const cleave_reducer cleave_sum_u32, cleave_min_u32, cleave_max_u32;
CLEAVE_API const cleave_reducer cleave_sum_i64, cleave_min_i64, cleave_max_i64;
CLEAVE_API const cleave_reducer cleave_sum_u64, cleave_min_u64, cleave_max_u64;
CLEAVE_API const cleave_reducer cleave_sum_f32, cleave_min_f32, cleave_max_f32;
CLEAVE_API const cleave_reducer cleave_sum_f64, cleave_min_f64, cleave_max_f64;

typedef enum cleave_arg_kind {
    CLEAVE_ARG_NONE, // ends the list
    CLEAVE_ARG_VALUE,
    CLEAVE_ARG_SCRATCH,
    CLEAVE_ARG_LOCAL,
    CLEAVE_ARG_WHOLE,
    CLEAVE_ARG_SLICE,
    CLEAVE_ARG_REDUCTION,
} cleave_arg_kind;

// Made by the functions below.
typedef struct cleave_arg {
    uint8_t kind; // cleave_arg_kind
    uint8_t mode; // cleave_mode
    uint8_t edge; // cleave_edge
    uint32_t halo;
    cleave_buffer *buffer;
    union {
        cleave_slice slice;
        const cleave_reducer *reducer;
        struct {
            const void *data; // values only
            size_t size;
        } bytes;
    } as;
} cleave_arg;

static inline cleave_arg cleave_arg_of(cleave_arg_kind kind, cleave_mode mode,
                                       cleave_buffer *buffer) {
    cleave_arg arg = {(uint8_t)kind, (uint8_t)mode, CLEAVE_CLAMP, 0, buffer, {{0, 0, 0, 0}}};
    return arg;
}

static inline cleave_arg cleave_arg_of_size(cleave_arg_kind kind, const void *data, size_t size) {
    cleave_arg arg = cleave_arg_of(kind, CLEAVE_READ, NULL);
    arg.as.bytes.data = data;
    arg.as.bytes.size = size;
    return arg;
}

// A copy, taken at submit, of a variable or compound literal: cleave_value((float){2}).
#define cleave_value(...) cleave_arg_of_size(CLEAVE_ARG_VALUE, &(__VA_ARGS__), sizeof(__VA_ARGS__))

// Uninitialised memory that one piece has to itself while the kernel runs.
static inline cleave_arg cleave_scratch(size_t size) {
    return cleave_arg_of_size(CLEAVE_ARG_SCRATCH, NULL, size);
}

// An OpenCL __local array. On the host it is scratch.
static inline cleave_arg cleave_local(size_t size) {
    return cleave_arg_of_size(CLEAVE_ARG_LOCAL, NULL, size);
}

// Any index may touch any byte. A task that writes a whole buffer is not cut.
static inline cleave_arg cleave_in(cleave_buffer *buffer) {
    return cleave_arg_of(CLEAVE_ARG_WHOLE, CLEAVE_READ, buffer);
}
static inline cleave_arg cleave_out(cleave_buffer *buffer) {
    return cleave_arg_of(CLEAVE_ARG_WHOLE, CLEAVE_WRITE, buffer);
}
static inline cleave_arg cleave_inout(cleave_buffer *buffer) {
    return cleave_arg_of(CLEAVE_ARG_WHOLE, CLEAVE_READ_WRITE, buffer);
}

// Each index touches only its row. Padding between rows keeps its contents.
static inline cleave_arg cleave_sliced(cleave_buffer *buffer, cleave_mode mode,
                                       cleave_slice slice) {
    cleave_arg arg = cleave_arg_of(CLEAVE_ARG_SLICE, mode, buffer);
    arg.as.slice = slice;
    return arg;
}

// The common slice: rows of `length` bytes, one after another, one for each index.
static inline cleave_arg cleave_in_slice(cleave_buffer *buffer, size_t length) {
    cleave_slice slice = {0, length, length, 1};
    return cleave_sliced(buffer, CLEAVE_READ, slice);
}
static inline cleave_arg cleave_out_slice(cleave_buffer *buffer, size_t length) {
    cleave_slice slice = {0, length, length, 1};
    return cleave_sliced(buffer, CLEAVE_WRITE, slice);
}
static inline cleave_arg cleave_inout_slice(cleave_buffer *buffer, size_t length) {
    cleave_slice slice = {0, length, length, 1};
    return cleave_sliced(buffer, CLEAVE_READ_WRITE, slice);
}

// Lets each index of a read-only `slice` also read the rows of `indices` more on each side.
static inline cleave_arg cleave_halo(cleave_arg slice, uint32_t indices, cleave_edge edge) {
    slice.halo = indices;
    slice.edge = (uint8_t)edge;
    return slice;
}

// The folded result replaces the contents of `buffer`.
static inline cleave_arg cleave_reduce(cleave_buffer *buffer, const cleave_reducer *reducer) {
    cleave_arg arg = cleave_arg_of(CLEAVE_ARG_REDUCTION, CLEAVE_WRITE, buffer);
    arg.as.reducer = reducer;
    return arg;
}

#endif
