#include "traffic.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_ARGS = CLEAVE_MAX_STEPS * CLEAVE_MAX_ARGS, BYTES_OF_A_SAMPLE = 32 << 10 };

typedef struct cargo {
    size_t size;  // for all indices
    unsigned arg; // counted over all steps
    bool is_whole, goes_out, is_written, comes_back;
} cargo;

static cleave_range window_of(cleave_task *task, unsigned arg, cleave_range indices) {
    cleave_range windows[2] = {{0}};
    return cleave_ledger_windows(task, arg, indices, windows) ? windows[0] : (cleave_range){0};
}

static cleave_range indices_of(cleave_task *task) {
    cleave_ledger_info ledger;
    cleave_ledger_describe(task, &ledger);
    return (cleave_range){0, ledger.count};
}

// One for each argument that is a buffer. Returns their count.
static size_t list_cargo(cleave_task *task, cargo list[static MOST_ARGS]) {
    cleave_ledger_info ledger;
    cleave_ledger_describe(task, &ledger);
    cleave_step step;
    size_t count = 0;
    unsigned arg = 0;
    for (unsigned at = 0; at < ledger.step_count && !cleave_ledger_step(task, at, &step); at++) {
        for (unsigned i = 0; i < CLEAVE_MAX_ARGS && step.args[i].kind; i++, arg++) {
            cleave_ledger_bytes bytes;
            if (cleave_ledger_buffer(task, arg, &bytes)) {
                const cleave_range all = window_of(task, arg, (cleave_range){0, ledger.count});
                const bool is_written = step.args[i].mode & CLEAVE_WRITE;
                list[count++] = (cargo){.arg = arg,
                                        .size = all.end - all.begin,
                                        .is_whole = step.args[i].kind == CLEAVE_ARG_WHOLE,
                                        .goes_out = bytes.input,
                                        .is_written = is_written,
                                        .comes_back = is_written && !bytes.twin};
            }
        }
    }
    return count;
}

static double saving_in(cleave_task *task, unsigned arg, const cleave_range *samples,
                        size_t count) {
    char *copy = allocate(count * BYTES_OF_A_SAMPLE + 1);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        cleave_range bytes = window_of(task, arg, samples[i]);
        bytes.end = MIN(bytes.end, bytes.begin + BYTES_OF_A_SAMPLE);
        if (cleave_ledger_review(task, arg, bytes, copy + size) == CLEAVE_OK) {
            size += bytes.end - bytes.begin;
        }
    }
    const double saving = cleave_compression_saving(copy, size);
    free(copy);
    return saving;
}

void traffic_weigh(cleave_task *task, const cleave_range *samples, size_t count,
                   cleave_demand *demand) {
    cargo list[MOST_ARGS];
    double whole = 0, slices = 0, saved = 0;
    for (const cargo *each = list, *end = list + list_cargo(task, list); each < end; each++) {
        const double bytes = (each->goes_out + each->comes_back) * (double)each->size;
        *(each->is_whole ? &whole : &slices) += bytes;
        saved += bytes * saving_in(task, each->arg, samples, count);
    }
    if (whole + slices > 0) {
        demand->whole_bytes = whole;
        demand->slice_bytes = slices;
        demand->saving = saved / (whole + slices);
    }
}

cleave_status traffic_commit_zeros(cleave_task *task) {
    cargo list[MOST_ARGS];
    const size_t count = list_cargo(task, list);
    size_t largest = 1;
    for (size_t i = 0; i < count; i++) {
        largest = MAX(largest, list[i].is_written ? list[i].size : 0);
    }
    void *zeros = allocate(largest);
    cleave_result results[MOST_ARGS] = {{0}};
    for (size_t i = 0; i < count; i++) {
        if (list[i].is_written && list[i].size > 0) {
            results[list[i].arg] = (cleave_result){.data = zeros, .size = list[i].size};
        }
    }
    const cleave_status status = cleave_ledger_commit(task, indices_of(task), results, NULL);
    free(zeros);
    return status;
}
