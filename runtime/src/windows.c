#include "windows.h"

#include "base/ranges.h"
#include "buffer.h"

clv_shape clv_shape_of(const cleave_arg *arg) {
    clv_shape shape = {.indices_per_row = 1, .kind = arg->kind, .mode = arg->mode};
    if (arg->kind == CLEAVE_ARG_SLICE) {
        const cleave_slice *slice = &arg->as.slice;
        shape.offset = slice->offset;
        shape.stride = slice->stride ? slice->stride : slice->length;
        shape.length = slice->length;
        shape.indices_per_row = slice->indices_per_row ? slice->indices_per_row : 1;
        shape.halo = arg->halo;
        shape.wraps = arg->halo && arg->edge == CLEAVE_WRAP;
    } else {
        shape.length = arg->kind >= CLEAVE_ARG_WHOLE ? arg->buffer->size : arg->as.bytes.size;
    }
    return shape;
}

bool clv_same_rows(const clv_shape *a, const clv_shape *b) {
    return a->kind == b->kind && a->offset == b->offset && a->stride == b->stride &&
           a->length == b->length && a->indices_per_row == b->indices_per_row &&
           a->halo == b->halo && a->wraps == b->wraps;
}

static cleave_range rows_of(const clv_shape *shape, size_t begin, size_t end) {
    const size_t per_row = shape->indices_per_row;
    return (cleave_range){per_row == 1 ? begin : begin / per_row, clv_divide_up(end, per_row)};
}

static cleave_range bytes_of(const clv_shape *shape, cleave_range rows) {
    return (cleave_range){shape->offset + rows.begin * shape->stride,
                          shape->offset + (rows.end - 1) * shape->stride + shape->length};
}

static clv_window window_of_rows(const clv_shape *shape, cleave_range rows) {
    return (clv_window){{bytes_of(shape, rows)}, 1, (ptrdiff_t)rows.begin, clv_length(rows)};
}

// For a halo that runs off one end of the task or both.
static clv_window wrapped_window(const clv_shape *shape, size_t count, cleave_range indices) {
    const size_t halo = shape->halo;
    const cleave_range all = rows_of(shape, 0, count);
    if (halo > (count - clv_length(indices)) / 2) {
        return window_of_rows(shape, all);
    }
    const bool off_the_start = indices.begin < halo;
    const cleave_range high =
        rows_of(shape, indices.begin - halo + (off_the_start ? count : 0), count);
    const cleave_range low = rows_of(shape, 0, indices.end + halo - (off_the_start ? 0 : count));
    if (low.end >= high.begin) {
        return window_of_rows(shape, all);
    }
    return (clv_window){
        .parts = {bytes_of(shape, high), bytes_of(shape, low)},
        .count = 2,
        .first_row = (ptrdiff_t)high.begin - (off_the_start ? (ptrdiff_t)all.end : 0),
        .rows = clv_length(high) + clv_length(low),
    };
}

clv_window clv_window_of(const clv_shape *shape, size_t count, cleave_range indices) {
    if (indices.begin == indices.end || shape->length == 0) {
        return (clv_window){0};
    }
    if (shape->kind != CLEAVE_ARG_SLICE) {
        return window_of_rows(shape, (cleave_range){0, 1});
    }
    const size_t before = clv_min(shape->halo, indices.begin);
    const size_t after = clv_min(shape->halo, count - indices.end);
    if (shape->wraps && (before < shape->halo || after < shape->halo)) {
        return wrapped_window(shape, count, indices);
    }
    return window_of_rows(shape, rows_of(shape, indices.begin - before, indices.end + after));
}

cleave_range clv_extent_of(const clv_shape *shape, size_t count, cleave_range indices) {
    const clv_window window = clv_window_of(shape, count, indices);
    return window.count == 2 ? (cleave_range){window.parts[1].begin, window.parts[0].end}
                             : window.parts[0];
}
