// What follows from a job's description alone.
#ifndef CLV_JOB_H
#define CLV_JOB_H

#include "work.pb-c.h"
#include <cleave/args.h>

// Null, or what is wrong with a description from another node. The rest expect a sound one.
const char *clv_job_fault(const Clv__Job *job);

// Whether `begin` to `end` is one or more whole blocks of the job.
bool clv_job_has_blocks(const Clv__Job *job, uint64_t begin, uint64_t end);

// An argument in the runtime's terms, but for a reduction's reducer.
cleave_arg clv_job_arg(const Clv__Arg *arg, cleave_buffer *buffer);

// As cleave_ledger_windows().
unsigned clv_job_windows(const Clv__Job *job, const Clv__Arg *arg, cleave_range indices,
                         cleave_range windows[2]);

// The one window of an output.
cleave_range clv_job_output(const Clv__Job *job, const Clv__Arg *arg, cleave_range indices);

// The size of the outputs of `indices`: all of them, or only those that go to the origin.
size_t clv_job_output_size(const Clv__Job *job, cleave_range indices, bool with_kept);

// Whether some output stays on the node that writes it.
bool clv_job_keeps(const Clv__Job *job);

// The bytes that travel for a job.
typedef struct clv_traffic {
    double whole;         // once for each helper
    double source;        // in each loan
    double input, output; // for each index
} clv_traffic;

clv_traffic clv_job_traffic(const Clv__Job *job);

static inline size_t clv_span(cleave_range range) {
    return range.end - range.begin;
}

static inline size_t clv_job_blocks(const Clv__Job *job, cleave_range indices) {
    return (clv_span(indices) + (size_t)job->block - 1) / (size_t)job->block;
}

#endif
