#include "reduce.h"

#include "buffer.h"
#include "coherence.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define DEFINE_REDUCER(name, type, identity, combined)                                             \
    static void combine_##name(void *into, const void *next, size_t elements) {                    \
        for (size_t i = 0; i < elements; i++) {                                                    \
            const type a = ((type *)into)[i];                                                      \
            const type b = ((const type *)next)[i];                                                \
            ((type *)into)[i] = (combined);                                                        \
        }                                                                                          \
    }                                                                                              \
    static const type identity_##name = (identity);                                                \
    const cleave_reducer cleave_##name = {sizeof(type), &identity_##name, combine_##name};

// Signed sums are made as `summed`, which is unsigned, so that they wrap.
#define DEFINE_REDUCERS(suffix, type, summed, least, greatest)                                     \
    DEFINE_REDUCER(sum_##suffix, summed, 0, a + b)                                                 \
    DEFINE_REDUCER(min_##suffix, type, greatest, b < a ? b : a)                                    \
    DEFINE_REDUCER(max_##suffix, type, least, b > a ? b : a)
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_REDUCERS(i32, int32_t, uint32_t, INT32_MIN, INT32_MAX)
DEFINE_REDUCERS(u32, uint32_t, uint32_t, 0, UINT32_MAX)
DEFINE_REDUCERS(i64, int64_t, uint64_t, INT64_MIN, INT64_MAX)
DEFINE_REDUCERS(u64, uint64_t, uint64_t, 0, UINT64_MAX)
DEFINE_REDUCERS(f32, float, float, -INFINITY, INFINITY)
DEFINE_REDUCERS(f64, double, double, -INFINITY, INFINITY)

cleave_range clv_partials_window(const cleave_task *task, const clv_arg *arg,
                                 cleave_range indices) {
    return (cleave_range){indices.begin / task->block * arg->shape.length,
                          clv_divide_up(indices.end, task->block) * arg->shape.length};
}

bool clv_partials_allocate(cleave_task *task) {
    for (clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (arg->reducer && !(arg->data = clv_allocate_aligned(
                                  clv_length(clv_partials_window(task, arg, task->part))))) {
            return false;
        }
    }
    return true;
}

void clv_partials_free(cleave_task *task) {
    for (clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (arg->reducer) {
            free(arg->data);
            arg->data = NULL;
        }
    }
}

void *clv_partials_of(const cleave_task *task, const clv_arg *arg, cleave_range indices) {
    return (char *)arg->data + (indices.begin - task->part.begin) / task->block * arg->shape.length;
}

static void fill_with_identity(char *bytes, size_t size, const cleave_reducer *reducer) {
    memcpy(bytes, reducer->identity, reducer->size);
    for (size_t filled = reducer->size; filled < size; filled *= 2) {
        memcpy(bytes + filled, bytes, clv_min(filled, size - filled));
    }
}

void clv_partials_reset(const cleave_task *task, const clv_arg *arg, cleave_range indices) {
    fill_with_identity(clv_partials_of(task, arg, indices),
                       clv_length(clv_partials_window(task, arg, indices)), arg->reducer);
}

static void fold_into_buffer(const cleave_task *task, const clv_arg *arg) {
    char *result = arg->buffer->memory;
    if (task->borrowed) {
        memcpy(result, arg->data, arg->buffer->size);
        return;
    }
    const size_t size = arg->shape.length;
    const size_t elements = size / arg->reducer->size;
    const size_t end = clv_partials_window(task, arg, task->part).end;
    fill_with_identity(result, size, arg->reducer);
    for (size_t at = 0; at < end; at += size) {
        arg->reducer->combine(result, (const char *)arg->data + at, elements);
    }
}

cleave_status clv_partials_fold(cleave_task *task) {
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (!arg->reducer) {
            continue;
        }
        const cleave_status status = clv_coherence_bring_home(
            arg->buffer, (cleave_range){0, arg->buffer->size}, CLEAVE_WRITE);
        if (status) {
            return status;
        }
        fold_into_buffer(task, arg);
    }
    return CLEAVE_OK;
}
