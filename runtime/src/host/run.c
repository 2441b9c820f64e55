#include "host/run.h"

#include "bundle.h"
#include "coherence.h"
#include "configure.h"
#include "errors.h"
#include "reduce.h"
#include <stdlib.h>

void clv_bench_clear(clv_bench *bench) {
    free(bench->scratch);
    bench->scratch = NULL;
    bench->scratch_size = 0;
}

// Points the scratch arguments into the bench's memory, which grows to hold them all.
static bool place_scratch(clv_bench *bench, const clv_step *step, const cleave_launch *launch,
                          cleave_piece *piece) {
    size_t offsets[CLEAVE_MAX_ARGS + 1] = {0};
    for (unsigned i = 0; i < step->arg_count; i++) {
        const size_t size = clv_is_scratch(&step->args[i].shape) ? launch->sizes[i] : 0;
        if (size > PTRDIFF_MAX / CLEAVE_MAX_ARGS) {
            return false;
        }
        offsets[i + 1] = offsets[i] + clv_round_up(size, CLV_BUFFER_ALIGNMENT);
    }
    if (!bench->scratch || offsets[step->arg_count] > bench->scratch_size) {
        clv_bench_clear(bench);
        if (!(bench->scratch = clv_allocate_aligned(offsets[step->arg_count]))) {
            return false;
        }
        bench->scratch_size = offsets[step->arg_count];
    }
    for (unsigned i = 0; i < step->arg_count; i++) {
        if (clv_is_scratch(&step->args[i].shape)) {
            piece->args[i] = bench->scratch + offsets[i];
        }
    }
    return true;
}

bool cleave_piece_is_stopped(const cleave_piece *piece) {
    return clv_is_stopped(piece->task);
}

cleave_status clv_call_kernel(const clv_step *step, cleave_piece *piece, char **why) {
    const char *reason = NULL;
    piece->why = &reason;
    const cleave_status status = step->kernel->host(piece);
    if (status) {
        *why = clv_format("%s failed on indices %zu to %zu: %s", step->kernel->def.name,
                          piece->begin, piece->end, reason ? reason : cleave_status_text(status));
    }
    return status;
}

// Apart from run_step, which would otherwise pay for this large frame on every call.
__attribute__((noinline)) static cleave_status configure_and_call(clv_bench *bench,
                                                                  const cleave_task *task,
                                                                  const clv_step *step,
                                                                  cleave_piece *piece, char **why) {
    clv_settings settings;
    const cleave_range indices = {piece->begin, piece->end};
    const cleave_status status = clv_configure(task, step, CLEAVE_HOST, indices, &settings, why);
    if (status) {
        return status;
    }
    if (!place_scratch(bench, step, &settings.launch, piece)) {
        *why = clv_format("%s: out of memory for scratch", step->kernel->def.name);
        return CLEAVE_NO_MEMORY;
    }
    for (unsigned i = 0; i < step->arg_count; i++) {
        if (step->args[i].shape.kind == CLEAVE_ARG_VALUE) {
            piece->args[i] = settings.values[i];
        }
    }
    return clv_call_kernel(step, piece, why);
}

static cleave_status run_step(clv_bench *bench, cleave_task *task, const clv_step *step,
                              cleave_range indices, char **why) {
    cleave_piece piece; // not zeroed: it is large, and a kernel reads only its own arguments
    piece.begin = indices.begin;
    piece.end = indices.end;
    piece.count = task->count;
    piece.worker = bench->number;
    piece.task = task;
    bool has_scratch = false;
    for (unsigned i = 0; i < step->arg_count; i++) {
        const clv_arg *arg = &step->args[i];
        const clv_shape *shape = &arg->shape;
        if (arg->reducer) {
            clv_partials_reset(task, arg, indices);
            piece.args[i] = clv_partials_of(task, arg, indices);
        } else {
            piece.args[i] = arg->buffer ? arg->buffer->memory + shape->offset : arg->data;
        }
        piece.rows[i] = (cleave_rows){shape->stride, (cleave_index)task->count,
                                      (cleave_index)shape->indices_per_row, 0, shape->wraps};
        has_scratch |= clv_is_scratch(shape);
    }
    if (task->is_bundle) {
        return clv_bundle_run(bench, task, indices, &piece, why);
    }
    return has_scratch || step->kernel->def.configure
               ? configure_and_call(bench, task, step, &piece, why)
               : clv_call_kernel(step, &piece, why);
}

cleave_status clv_host_run(clv_bench *bench, cleave_task *task, cleave_range indices,
                           bool on_devices, char **why) {
    cleave_runtime *rt = task->runtime;
    cleave_status status =
        on_devices ? clv_coherence_bring_piece_home(task, indices, false) : CLEAVE_OK;
    if (status) {
        *why = clv_task_explain(task, status);
        return status;
    }
    const uint64_t start_ns = rt->desc.observe ? clv_now_ns() : 0;
    const size_t span = task->reduces ? task->block : clv_length(indices);
    for (size_t begin = indices.begin; begin < indices.end && !status; begin += span) {
        const cleave_range part = {begin, clv_min(begin + span, indices.end)};
        for (unsigned i = 0; i < task->step_count && !status; i++) {
            status = run_step(bench, task, &task->steps[i], part, why);
        }
    }
    if (rt->desc.observe && !status) {
        clv_observe(rt, &(cleave_event){CLEAVE_EVENT_PIECE, CLEAVE_HOST, bench->number, task->id,
                                        clv_task_name(task), indices, start_ns, clv_now_ns(),
                                        task->borrowed});
    }
    return status;
}
