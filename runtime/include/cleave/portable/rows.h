// Finding the row of an index. This file is both C and OpenCL C.
#ifndef CLEAVE_PORTABLE_ROWS_H
#define CLEAVE_PORTABLE_ROWS_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
typedef int cleave_index;
#else
#include <stddef.h>
typedef ptrdiff_t cleave_index;
#endif

typedef struct cleave_rows {
    size_t stride;
    cleave_index count; // the task's
    cleave_index indices_per_row;
    cleave_index first; // the row where this device's window starts; below 0 if it wraps there
    int wraps;
} cleave_rows;

// The distance in bytes from row 0 to the row of `index`, which may lie in a halo.
static inline ptrdiff_t cleave_row_offset(cleave_rows rows, cleave_index index) {
    if (index < 0 || index >= rows.count) {
        cleave_index turned = index % rows.count;
        cleave_index wrapped = turned < 0 ? turned + rows.count : turned;
        cleave_index clamped = index < 0 ? 0 : rows.count - 1;
        index = rows.wraps ? wrapped : clamped;
    }
    cleave_index row = rows.indices_per_row == 1 ? index : index / rows.indices_per_row;
    if (rows.wraps && rows.first != 0) {
        cleave_index row_count = (rows.count - 1) / rows.indices_per_row + 1;
        if (row < rows.first) {
            return ((ptrdiff_t)row + row_count) * (ptrdiff_t)rows.stride;
        }
        row -= row - row_count >= rows.first ? row_count : 0;
    }
    return (ptrdiff_t)row * (ptrdiff_t)rows.stride;
}

#endif
