// An argument as the runtime keeps it, and the bytes that a range of indices touches in it.
#ifndef CLV_WINDOWS_H
#define CLV_WINDOWS_H

#include "uses.h"
#include <cleave/kernel.h>

// Any memory is rows of `length` bytes; a whole buffer is one row that every index shares.
typedef struct clv_shape {
    size_t offset, stride, length;
    uint32_t indices_per_row;
    uint32_t halo;
    uint8_t kind; // cleave_arg_kind
    uint8_t mode; // cleave_mode
    bool wraps;
} clv_shape;

typedef struct clv_arg {
    clv_shape shape; // of a value, scratch or one partial of a reduction, only `length`
    cleave_buffer *buffer;
    void *data;                    // a value, or a reduction's partials
    const cleave_reducer *reducer; // the task's own copy
    uint16_t twin;                 // the first argument with the same buffer and shape
    bool fed;                      // an earlier kernel of the task writes all that this reads
    clv_use use;
} clv_arg;

// The bytes that a piece touches. They are in two parts where a halo wraps: then `parts[0]` holds
// the rows that come first for the piece, which are the buffer's last.
typedef struct clv_window {
    cleave_range parts[2];
    unsigned count;
    ptrdiff_t first_row; // below 0 if the piece's own rows are in the second part
    size_t rows;
} clv_window;

// `arg` with its defaults resolved. A reduction's `length` is its buffer's size.
clv_shape clv_shape_of(const cleave_arg *arg);

bool clv_same_rows(const clv_shape *a, const clv_shape *b);

static inline bool clv_writes(const clv_shape *shape) {
    return shape->mode & CLEAVE_WRITE;
}

static inline bool clv_is_scratch(const clv_shape *shape) {
    return shape->kind == CLEAVE_ARG_SCRATCH || shape->kind == CLEAVE_ARG_LOCAL;
}

static inline bool clv_is_padded(const clv_shape *shape) {
    return shape->stride > shape->length;
}

// Whether a device needs the old bytes. A window moves as one run, so its padding must survive.
static inline bool clv_needs_bytes(const clv_arg *arg) {
    return !arg->fed && ((arg->shape.mode & CLEAVE_READ) || clv_is_padded(&arg->shape));
}

// For `indices` of a task with `count`. Not for a reduction.
clv_window clv_window_of(const clv_shape *shape, size_t count, cleave_range indices);

// One run that holds the whole window.
cleave_range clv_extent_of(const clv_shape *shape, size_t count, cleave_range indices);

#endif
