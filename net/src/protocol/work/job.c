#include "protocol/work/job.h"

#include "ship/shipment.h"
#include <cleave/ledger.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_BLOCKS = 65536, LONGEST_NAME = 255, LARGEST_JOB = 128 << 10, LARGEST_BLOCK = 64 << 20 };
#define LARGEST_SIZE ((uint64_t)1 << 60)

static const char *fault_in_slice(const Clv__Job *job, const Clv__Arg *arg, uint64_t size) {
    if (arg->length == 0 || arg->length > arg->stride || arg->indices_per_row == 0) {
        return "a slice has no shape";
    }
    const uint64_t rows = howmany(job->count, arg->indices_per_row);
    if (!cleave_rows_fit(rows, arg->offset, arg->stride, arg->length, size)) {
        return "a slice leaves its buffer";
    }
    if (arg->output && (arg->halo || job->block % arg->indices_per_row)) {
        return "two blocks write the same row";
    }
    return NULL;
}

static const char *fault_in_arg(const Clv__Job *job, const Clv__Arg *arg) {
    if (arg->kind == CLEAVE_ARG_NONE || arg->kind > CLEAVE_ARG_REDUCTION || arg->mode == 0 ||
        arg->mode > CLEAVE_READ_WRITE || arg->length > LARGEST_SIZE) {
        return "an argument is of no known kind";
    }
    const bool is_slice = arg->kind == CLEAVE_ARG_SLICE;
    if ((arg->input && !is_slice && arg->kind != CLEAVE_ARG_WHOLE) ||
        (arg->output && !is_slice && arg->kind != CLEAVE_ARG_REDUCTION) ||
        (arg->kept && !(is_slice && arg->output))) {
        return "an argument travels the wrong way";
    }
    if (arg->kind < CLEAVE_ARG_WHOLE) {
        return NULL;
    }
    if (arg->buffer >= job->n_buffers) {
        return "an argument has no buffer";
    }
    const uint64_t size = job->buffers[arg->buffer]->size;
    return size > LARGEST_SIZE ? "a buffer is too large"
           : is_slice          ? fault_in_slice(job, arg, size)
                               : NULL;
}

static const char *fault_in_steps(const Clv__Job *job) {
    size_t args = 0;
    for (size_t i = 0; i < job->n_steps; i++) {
        const Clv__Step *step = job->steps[i];
        if (step->arg_count > CLEAVE_MAX_ARGS || (step->n_work != 0 && step->n_work != 6) ||
            strlen(step->kernel) > LONGEST_NAME ||
            (step->shipment && !clv_shipment_is_sound(step->shipment))) {
            return "a step is malformed";
        }
        args += step->arg_count;
    }
    return job->n_steps == 0 || job->n_steps > CLEAVE_MAX_STEPS || args != job->n_args ||
                   job->n_buffers > args
               ? "the steps and arguments do not agree"
               : NULL;
}

const char *clv_job_fault(const Clv__Job *job) {
    if (!job || job->count == 0 || job->count > LARGEST_SIZE || job->block == 0 ||
        job->block > LARGEST_SIZE || (job->count - 1) / job->block >= MOST_BLOCKS) {
        return "a job has no blocks, or too many";
    }
    const char *fault = fault_in_steps(job);
    double block_size = 0;
    for (size_t i = 0; i < job->n_args && !fault; i++) {
        const Clv__Arg *arg = job->args[i];
        if (!(fault = fault_in_arg(job, arg)) && arg->output) {
            const uint64_t rows = MIN(job->block, job->count) / MAX(arg->indices_per_row, 1);
            block_size += arg->kind == CLEAVE_ARG_SLICE ? (double)MAX(rows, 1) * (double)arg->stride
                                                        : (double)job->buffers[arg->buffer]->size;
        }
    }
    if (!fault && (block_size > LARGEST_BLOCK || clv__job__get_packed_size(job) > LARGEST_JOB)) {
        return "a job's description, or the result of one block, is too large";
    }
    return fault;
}

bool clv_job_has_blocks(const Clv__Job *job, uint64_t begin, uint64_t end) {
    return begin < end && end <= job->count && begin % job->block == 0 &&
           (end % job->block == 0 || end == job->count);
}

cleave_arg clv_job_arg(const Clv__Arg *arg, cleave_buffer *buffer) {
    if (arg->kind < CLEAVE_ARG_WHOLE) {
        const bool is_value = arg->kind == CLEAVE_ARG_VALUE;
        return cleave_arg_of_size(arg->kind, is_value ? arg->data.data : NULL,
                                  is_value ? arg->data.len : (size_t)arg->length);
    }
    if (arg->kind != CLEAVE_ARG_SLICE) {
        return cleave_arg_of(arg->kind, arg->mode, buffer);
    }
    const cleave_slice slice = {(size_t)arg->offset, (size_t)arg->stride, (size_t)arg->length,
                                arg->indices_per_row};
    return cleave_halo(cleave_sliced(buffer, arg->mode, slice), arg->halo,
                       arg->wraps ? CLEAVE_WRAP : CLEAVE_CLAMP);
}

unsigned clv_job_windows(const Clv__Job *job, const Clv__Arg *arg, cleave_range indices,
                         cleave_range windows[2]) {
    if (arg->kind < CLEAVE_ARG_WHOLE) {
        return 0;
    }
    if (arg->kind == CLEAVE_ARG_SLICE) {
        const cleave_arg slice = clv_job_arg(arg, NULL);
        return cleave_slice_windows(&slice, (size_t)job->count, indices, windows);
    }
    const size_t size = (size_t)job->buffers[arg->buffer]->size;
    const size_t first = indices.begin / (size_t)job->block;
    windows[0] = arg->kind == CLEAVE_ARG_WHOLE
                     ? (cleave_range){0, size}
                     : (cleave_range){first * size, (first + clv_job_blocks(job, indices)) * size};
    return size > 0;
}

cleave_range clv_job_output(const Clv__Job *job, const Clv__Arg *arg, cleave_range indices) {
    cleave_range windows[2] = {{0}};
    clv_job_windows(job, arg, indices, windows);
    return windows[0];
}

size_t clv_job_output_size(const Clv__Job *job, cleave_range indices, bool with_kept) {
    size_t size = 0;
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        if (arg->output && (with_kept || !arg->kept)) {
            size += clv_span(clv_job_output(job, arg, indices));
        }
    }
    return size;
}

bool clv_job_keeps(const Clv__Job *job) {
    bool keeps = false;
    for (size_t i = 0; i < job->n_args; i++) {
        keeps |= job->args[i]->kept;
    }
    return keeps;
}

clv_traffic clv_job_traffic(const Clv__Job *job) {
    clv_traffic traffic = {0};
    for (size_t i = 0; i < job->n_steps; i++) {
        const Clv__Shipment *shipment = job->steps[i]->shipment;
        traffic.source += shipment ? (double)shipment->contents.len : 0;
    }
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        if (arg->kind == CLEAVE_ARG_SLICE) {
            const double bytes = (double)arg->stride / arg->indices_per_row;
            traffic.input += arg->input ? bytes : 0;
            traffic.output += arg->output && !arg->kept ? bytes : 0;
        } else if (arg->input) {
            traffic.whole += (double)job->buffers[arg->buffer]->size;
        } else if (arg->output) {
            traffic.output += (double)job->buffers[arg->buffer]->size / (double)job->block;
        }
    }
    return traffic;
}
