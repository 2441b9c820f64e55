#include "check.h"

#include "buffer.h"
#include "errors.h"
#include "windows.h"
#include <cleave/ledger.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Blocks in a task: many, so that it can be shared finely, but fewer when each has a partial.
enum { MOST_BLOCKS = 65536, MOST_PARTIALS = 1024, FEW_PARTIALS = 64 };
#define PARTIALS_BYTES ((size_t)256 << 10)
#define FEW_PARTIALS_BYTES ((size_t)64 << 20)

// An argument under scrutiny.
typedef struct place {
    cleave_runtime *rt;
    const cleave_task_desc *desc;
    unsigned step, position;
} place;

static const cleave_arg *arg_at(place at) {
    return &clv_step_at(at.desc, at.step).args[at.position];
}

static const char *name_of(place at, char name[32]) {
    if (at.step == 0) {
        snprintf(name, 32, "args[%u]", at.position);
    } else {
        snprintf(name, 32, "then[%u].args[%u]", at.step - 1, at.position);
    }
    return name;
}

__attribute__((cold, format(printf, 3, 4))) static cleave_status
reject(place at, cleave_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *fault = clv_vformat(format, arguments);
    va_end(arguments);
    char name[32];
    cleave_fail(at.rt, status, "%s: %s: %s", clv_step_at(at.desc, at.step).kernel->name,
                name_of(at, name), clv_message_or(fault, status));
    free(fault);
    return status;
}

static bool merge_grain(size_t *grain, size_t also) {
    size_t a = *grain;
    for (size_t b = also; b;) {
        const size_t rest = a % b;
        a = b;
        b = rest;
    }
    return !__builtin_mul_overflow(*grain / a, also, grain);
}

static cleave_status check_slice(place at, const cleave_arg *arg, clv_plan *plan) {
    const clv_shape shape = clv_shape_of(arg);
    if (shape.length == 0 || shape.length > shape.stride) {
        return reject(at, CLEAVE_INVALID, "the slice's length, %zu, is not from 1 to its stride",
                      shape.length);
    }
    if (shape.halo && clv_writes(&shape)) {
        return reject(at, CLEAVE_INVALID, "a slice with a halo is read only");
    }
    if (arg->edge > CLEAVE_WRAP || shape.indices_per_row > INT32_MAX) {
        return reject(at, CLEAVE_INVALID, "its edge or indices_per_row is out of range");
    }
    const size_t rows = clv_divide_up(plan->count, shape.indices_per_row);
    const size_t size = arg->buffer->size;
    if (!cleave_rows_fit(rows, shape.offset, shape.stride, shape.length, size)) {
        return reject(at, CLEAVE_OUT_OF_BOUNDS,
                      "the slice's %zu rows (offset %zu, stride %zu, length %zu) do not fit its "
                      "buffer of %zu bytes",
                      rows, shape.offset, shape.stride, shape.length, size);
    }
    // No two pieces may write the same row.
    if (clv_writes(&shape) && shape.indices_per_row > 1 &&
        !merge_grain(&plan->grain, shape.indices_per_row)) {
        return reject(at, CLEAVE_INVALID, "indices_per_row and grain have no common multiple");
    }
    return CLEAVE_OK;
}

static cleave_status check_reduction(place at, const cleave_arg *arg, clv_plan *plan) {
    const cleave_reducer *reducer = arg->as.reducer;
    const size_t size = arg->buffer->size;
    if (!reducer || !reducer->size || !reducer->identity || !reducer->combine) {
        return reject(at, CLEAVE_INVALID, "a reducer needs a size, an identity and a combine");
    }
    if (size == 0 || size % reducer->size) {
        return reject(at, CLEAVE_INVALID,
                      "a buffer of %zu bytes is no whole number of the reducer's %zu-byte elements",
                      size, reducer->size);
    }
    plan->reduces = true;
    plan->largest_partial = clv_max(plan->largest_partial, size);
    plan->copied_bytes += clv_pad_value(sizeof *reducer) + clv_pad_value(reducer->size);
    return CLEAVE_OK;
}

static cleave_status check_arg(place at, clv_plan *plan) {
    const cleave_arg *arg = arg_at(at);
    if (arg->kind > CLEAVE_ARG_REDUCTION || !arg->mode || arg->mode > CLEAVE_READ_WRITE) {
        return reject(at, CLEAVE_INVALID, "its kind or mode is unknown");
    }
    if (arg->halo && arg->kind != CLEAVE_ARG_SLICE) {
        return reject(at, CLEAVE_INVALID, "only a slice can have a halo");
    }
    if (arg->kind == CLEAVE_ARG_VALUE) {
        const size_t size = arg->as.bytes.size;
        if (!arg->as.bytes.data || size == 0 || size > CLEAVE_MAX_VALUE_SIZE) {
            return reject(at, CLEAVE_INVALID, "a value needs from 1 to %d bytes of data, not %zu",
                          CLEAVE_MAX_VALUE_SIZE, arg->as.bytes.data ? size : 0);
        }
        plan->copied_bytes += clv_pad_value(size);
    }
    if (arg->kind < CLEAVE_ARG_WHOLE) {
        return CLEAVE_OK;
    }
    if (!arg->buffer || arg->buffer->runtime != at.rt) {
        return reject(at, CLEAVE_INVALID, "the buffer is %s",
                      arg->buffer ? "another runtime's" : "null");
    }
    plan->buffer_count++;
    if (arg->kind == CLEAVE_ARG_WHOLE) {
        plan->uncut |= (arg->mode & CLEAVE_WRITE) != 0;
        return CLEAVE_OK;
    }
    return arg->kind == CLEAVE_ARG_SLICE ? check_slice(at, arg, plan)
                                         : check_reduction(at, arg, plan);
}

// A portable kernel declares its parameters, so a wrong argument is caught before it does harm.
static cleave_status check_against(place at, const cleave_param *param) {
    static const char *const accesses[] = {NULL, "read", "written", "read and written"};
    const cleave_arg *arg = arg_at(at);
    const cleave_arg_kind kind = arg->kind == CLEAVE_ARG_WHOLE ? CLEAVE_ARG_SLICE : arg->kind;
    if (kind != param->kind) {
        return reject(at, CLEAVE_INVALID, "%s must be %s", param->name,
                      param->kind == CLEAVE_ARG_VALUE     ? "a value"
                      : param->kind == CLEAVE_ARG_SCRATCH ? "scratch"
                      : param->kind == CLEAVE_ARG_SLICE   ? "a whole buffer or a slice"
                                                          : "a reduction");
    }
    const clv_shape shape = clv_shape_of(arg);
    if (kind == CLEAVE_ARG_VALUE && shape.length != param->size) {
        return reject(at, CLEAVE_INVALID, "%s takes %zu bytes, but the value has %zu", param->name,
                      param->size, shape.length);
    }
    if (param->mode & ~(unsigned)arg->mode) {
        return reject(at, CLEAVE_INVALID, "%s is %s by the kernel, but is passed as only %s",
                      param->name, accesses[param->mode], accesses[arg->mode]);
    }
    if (kind != CLEAVE_ARG_SCRATCH && shape.length < param->size) {
        return reject(at, CLEAVE_OUT_OF_BOUNDS, "%s has elements of %zu bytes, but is given %zu",
                      param->name, param->size, shape.length);
    }
    if ((shape.offset | shape.stride) & (param->alignment - 1)) {
        return reject(at, CLEAVE_INVALID,
                      "%s needs an offset and a stride that are multiples of %zu", param->name,
                      param->alignment);
    }
    return CLEAVE_OK;
}

cleave_status clv_check_kernel(cleave_runtime *rt, const cleave_kernel *kernel) {
    if (!kernel || !kernel->name) {
        return cleave_fail(rt, CLEAVE_INVALID, kernel ? "kernel: it has no name" : "kernel: null");
    }
    if (!kernel->host && !kernel->opencl) {
        return cleave_fail(rt, CLEAVE_INVALID, "%s: the kernel has neither host nor opencl code",
                           kernel->name);
    }
    return CLEAVE_OK;
}

const char *clv_fault_in_work(const cleave_work *work, size_t indices, bool uncut) {
    if (work->dimensions > 3) {
        return "work.dimensions is not from 1 to 3";
    }
    const unsigned last = work->dimensions ? work->dimensions - 1 : 0;
    for (unsigned d = 0; d < last; d++) {
        if (!work->local[d] != !work->local[last]) {
            return "work.local is set for some dimensions only";
        }
    }
    if (!uncut && work->global[last] && work->global[last] != indices) {
        return "the last size in work.global must be 0 or the count, since the task can be cut";
    }
    return NULL;
}

static size_t last_of(const cleave_work *work, const size_t sizes[3]) {
    return work->dimensions > 3 ? 0 : sizes[work->dimensions ? work->dimensions - 1 : 0];
}

static cleave_status check_step(place at, clv_plan *plan) {
    const clv_step_view step = clv_step_at(at.desc, at.step);
    const cleave_kernel *kernel = step.kernel;
    cleave_status status = clv_check_kernel(at.rt, kernel);
    if (status) {
        return at.step == 0 ? status
                            : cleave_fail(at.rt, status, "then[%u]: %s", at.step - 1,
                                          cleave_last_error(at.rt));
    }
    const unsigned count = clv_count_args(step.args);
    if (kernel->portable && count != kernel->portable->param_count) {
        return cleave_fail(at.rt, CLEAVE_INVALID, "%s: args: the kernel takes %u, but is given %u",
                           kernel->name, kernel->portable->param_count, count);
    }
    if (kernel->portable && plan->count > CLEAVE_MAX_PORTABLE_COUNT) {
        return cleave_fail(at.rt, CLEAVE_INVALID, "%s: count: %zu is more than %u", kernel->name,
                           plan->count, CLEAVE_MAX_PORTABLE_COUNT);
    }
    for (at.position = 0; at.position < count && !status; at.position++) {
        status = check_arg(at, plan);
        if (!status && kernel->portable) {
            status = check_against(at, &kernel->portable->params[at.position]);
        }
    }
    plan->arg_count += count;
    plan->has_host_code &= kernel->host != NULL;
    plan->has_opencl_code &= kernel->opencl != NULL;
    plan->can_travel &= cleave_kernel_can_travel(kernel);
    plan->exact &= kernel->exact;
    plan->portable &= kernel->portable != NULL;
    plan->uncut |= kernel->opencl && !kernel->cuttable;
    if (clv_has_work(step.work)) {
        plan->copied_bytes += clv_pad_value(sizeof *step.work);
        // A piece must be whole work-groups.
        const size_t group = last_of(step.work, step.work->local);
        if (group > 1 && !merge_grain(&plan->grain, group)) {
            return cleave_fail(at.rt, CLEAVE_INVALID, "%s: work.local is too large", kernel->name);
        }
    }
    return status;
}

// Pieces run in any order, so none may touch what another writes. A reduction is written last.
static bool pieces_clash(const cleave_arg *a, const cleave_arg *b, const clv_plan *plan) {
    if (b->kind < CLEAVE_ARG_WHOLE || a->buffer != b->buffer ||
        !((a->mode | b->mode) & CLEAVE_WRITE)) {
        return false;
    }
    if (a->kind == CLEAVE_ARG_REDUCTION || b->kind == CLEAVE_ARG_REDUCTION) {
        return true;
    }
    const clv_shape first = clv_shape_of(a);
    const clv_shape second = clv_shape_of(b);
    const cleave_range all = {0, plan->count};
    return !plan->uncut && !clv_same_rows(&first, &second) &&
           clv_overlap(clv_extent_of(&first, plan->count, all),
                       clv_extent_of(&second, plan->count, all));
}

// Steps to the next argument of the task. False after the last.
static bool next_arg(place *at) {
    for (at->position++; at->step <= at->desc->then_count; at->step++, at->position = 0) {
        if (at->position < CLEAVE_MAX_ARGS && arg_at(*at)->kind != CLEAVE_ARG_NONE) {
            return true;
        }
    }
    return false;
}

static cleave_status check_sharing(place a, const clv_plan *plan) {
    for (a.position = (unsigned)-1; next_arg(&a);) {
        for (place b = a; arg_at(a)->kind >= CLEAVE_ARG_WHOLE && next_arg(&b);) {
            char name[32];
            if (pieces_clash(arg_at(a), arg_at(b), plan)) {
                return reject(b, CLEAVE_CONFLICT,
                              "it overlaps %s, one of them is written, and they are not the same "
                              "slice; that takes two tasks",
                              name_of(a, name));
            }
        }
    }
    return CLEAVE_OK;
}

// Nothing here depends on the devices, so neither does any reduction.
static size_t block_for(const clv_plan *plan) {
    if (plan->uncut) {
        return clv_max(plan->count, 1);
    }
    size_t most = plan->reduces ? MOST_PARTIALS : MOST_BLOCKS;
    if (plan->reduces && !plan->borrowed) {
        const size_t few = clv_min(FEW_PARTIALS, FEW_PARTIALS_BYTES / plan->largest_partial);
        most = clv_min(most, clv_max(clv_max(PARTIALS_BYTES / plan->largest_partial, few), 1));
    }
    size_t block = 1;
    while (plan->count > 0 && block * most < plan->count && block < plan->count) {
        block *= 2;
    }
    return clv_round_up(block, plan->grain);
}

static cleave_status check_part(place at, const clv_plan *plan) {
    const cleave_range part = plan->part;
    const char *name = at.desc->kernel->name;
    if (!clv_contains((cleave_range){0, plan->count}, part)) {
        return cleave_fail(at.rt, CLEAVE_OUT_OF_BOUNDS, "%s: part: %zu to %zu is not within %zu",
                           name, part.begin, part.end, plan->count);
    }
    if (plan->uncut) {
        return cleave_fail(at.rt, CLEAVE_INVALID, "%s: part: the task cannot be cut", name);
    }
    if (!clv_is_whole_blocks(part, plan->block, plan->count)) {
        return cleave_fail(at.rt, CLEAVE_INVALID, "%s: part: %zu to %zu is not whole blocks of %zu",
                           name, part.begin, part.end, plan->block);
    }
    const size_t blocks = clv_divide_up(clv_length(part), plan->block);
    for (at.position = (unsigned)-1; next_arg(&at);) {
        const cleave_arg *arg = arg_at(at);
        if (arg->kind == CLEAVE_ARG_REDUCTION &&
            (arg->buffer->size / arg->as.reducer->size) % blocks) {
            return reject(at, CLEAVE_INVALID, "%zu bytes cannot be the part's %zu partials",
                          arg->buffer->size, blocks);
        }
    }
    return CLEAVE_OK;
}

static cleave_status check_fields(cleave_runtime *rt, const cleave_task_desc *desc) {
    if (desc->then_count >= CLEAVE_MAX_STEPS || (desc->then_count && !desc->then)) {
        return cleave_fail(rt, CLEAVE_INVALID, "then_count: %u is more than %s", desc->then_count,
                           desc->then ? "a task can have" : "a null `then` holds");
    }
    if (desc->priority < CLEAVE_PRIORITY_LOW || desc->priority > CLEAVE_PRIORITY_HIGH) {
        return cleave_fail(rt, CLEAVE_INVALID, "priority: %d is not low, normal or high",
                           (int)desc->priority);
    }
    const cleave_cost cost = desc->cost;
    if ((cost.cpu != 0 || cost.gpu != 0) &&
        !(cost.cpu > 0 && cost.gpu > 0 && isfinite(cost.cpu + cost.gpu))) {
        return cleave_fail(rt, CLEAVE_INVALID, "cost: %g and %g are not both positive and finite",
                           cost.cpu, cost.gpu);
    }
    if (desc->count > PTRDIFF_MAX / 2 || desc->grain > PTRDIFF_MAX / 2) {
        return cleave_fail(rt, CLEAVE_INVALID, "count or grain: more than %td", PTRDIFF_MAX / 2);
    }
    return CLEAVE_OK;
}

static cleave_status check_whole_task(place at, const clv_plan *plan) {
    for (unsigned position = 0; position <= at.desc->then_count; position++) {
        const clv_step_view step = clv_step_at(at.desc, position);
        const char *fault = clv_fault_in_work(step.work, plan->count, plan->uncut);
        if (fault) {
            return cleave_fail(at.rt, CLEAVE_INVALID, "%s: %s", step.kernel->name, fault);
        }
    }
    if (!plan->has_host_code && !plan->has_opencl_code) {
        return cleave_fail(at.rt, CLEAVE_INVALID,
                           "%s: then: a piece runs all its kernels on one device, but some have "
                           "only host code and some only OpenCL",
                           at.desc->kernel->name);
    }
    if (at.desc->lend_only && (plan->uncut || !plan->can_travel || plan->borrowed)) {
        return cleave_fail(at.rt, CLEAVE_INVALID, "%s: lend_only: the task cannot travel",
                           at.desc->kernel->name);
    }
    const cleave_status status = plan->buffer_count > 1 ? check_sharing(at, plan) : CLEAVE_OK;
    return status || !plan->borrowed ? status : check_part(at, plan);
}

cleave_status clv_check_task(cleave_runtime *rt, const cleave_task_desc *desc, clv_plan *plan) {
    cleave_status status = check_fields(rt, desc);
    if (status) {
        return status;
    }
    *plan = (clv_plan){
        .count = desc->count ? desc->count : last_of(&desc->work, desc->work.global),
        .grain = desc->grain ? desc->grain : 1,
        .borrowed = desc->part.begin || desc->part.end,
        .can_travel = true,
        .exact = true,
        .portable = true,
        .has_host_code = true,
        .has_opencl_code = true,
    };
    plan->part = plan->borrowed ? desc->part : (cleave_range){0, plan->count};
    for (unsigned step = 0; step <= desc->then_count; step++) {
        if ((status = check_step((place){rt, desc, step, 0}, plan))) {
            return status;
        }
    }
    plan->block = block_for(plan);
    return check_whole_task((place){rt, desc, 0, 0}, plan);
}
