#include "protocol/work/affinity.h"

// The largest slice that the job only reads, or null. A job that keeps its results is not to be
// scattered, since every piece of it would have halos to exchange.
static const Clv__Arg *leading_input(const Clv__Job *job) {
    const Clv__Arg *leading = NULL;
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        if (arg->kind == CLEAVE_ARG_SLICE && arg->input && !arg->output &&
            (!leading || job->buffers[arg->buffer]->size > job->buffers[leading->buffer]->size)) {
            leading = arg;
        }
    }
    return leading && !clv_job_keeps(job) ? leading : NULL;
}

// What earlier runs have kept counts for as long as each run finds some of it on the disk.
static void turn_to(clv_affinity *affinity, const clv_mirror *mirror) {
    cleave_ranges_clear(&affinity->familiar);
    if (affinity->size == mirror->size) {
        clv_set_unite(&affinity->familiar, &affinity->lasting);
    }
    cleave_ranges_clear(&affinity->lasting);
    affinity->buffer = mirror->buffer;
    affinity->size = mirror->size;
}

void clv_affinity_note(clv_protocol *protocol, const clv_borrowed *borrowed) {
    clv_affinity *affinity = &protocol->work->affinity;
    const Clv__Arg *input = leading_input(borrowed->job);
    const clv_mirror *mirror = input ? borrowed->mirrors[input->buffer] : NULL;
    if (!mirror || !mirror->stash.is_open) {
        return;
    }
    if (affinity->buffer != mirror->buffer || affinity->size != mirror->size) {
        turn_to(affinity, mirror);
    }
    const size_t chunk = protocol->work->chunk;
    CLV_EACH_RUN (run, &mirror->current, CLEAVE_ALL) {
        const cleave_range whole = {roundup(run.begin, chunk),
                                    run.end == mirror->size ? run.end : run.end / chunk * chunk};
        if (whole.begin < whole.end) {
            cleave_ranges_add(&affinity->familiar, whole);
            cleave_ranges_add(&affinity->lasting, whole);
        }
    }
    if (mirror->stash.spared > 0) {
        clv_set_unite(&affinity->lasting, &affinity->familiar);
    }
}

// Of too many runs the last are told, since origins compute from the start.
void clv_affinity_tell(const clv_protocol *protocol, Clv__Ask *ask,
                       uint64_t numbers[2 * CLV_MOST_PLACES]) {
    const clv_affinity *affinity = &protocol->work->affinity;
    size_t left = affinity->familiar.count;
    ask->input_size = affinity->size;
    ask->familiar = numbers;
    CLV_EACH_RUN (run, &affinity->familiar, CLEAVE_ALL) {
        if (left-- <= CLV_MOST_PLACES) {
            numbers[ask->n_familiar++] = run.begin;
            numbers[ask->n_familiar++] = run.end;
        }
    }
}

// The blocks whose windows lie between those two bytes, if any.
static cleave_range blocks_within(const Clv__Job *job, const Clv__Arg *input, uint64_t begin,
                                  uint64_t end) {
    const uint64_t size = job->buffers[input->buffer]->size;
    const uint64_t rows = howmany(job->count, input->indices_per_row);
    const uint64_t first_row = howmany(MIN(begin, size) - MIN(begin, input->offset), input->stride);
    const uint64_t end_row = (end - MIN(end, input->offset)) / input->stride;
    const uint64_t from = MIN(first_row, rows) * input->indices_per_row;
    const uint64_t to = MIN(MIN(end_row, rows) * input->indices_per_row, job->count);
    const uint64_t halo = MIN(input->halo, to);
    return (cleave_range){
        from > 0 ? (size_t)MIN(roundup(from + halo, job->block), job->count) : 0,
        (size_t)(end >= size ? job->count : (to - halo) / job->block * job->block)};
}

unsigned clv_affinity_places(const Clv__Ask *ask, const Clv__Job *job,
                             cleave_range places[CLV_MOST_PLACES]) {
    const Clv__Arg *input = ask->n_familiar > 0 ? leading_input(job) : NULL;
    if (!input || job->buffers[input->buffer]->size != ask->input_size) {
        return 0;
    }
    unsigned count = 0;
    for (size_t i = MIN(ask->n_familiar / 2, CLV_MOST_PLACES); i-- > 0;) {
        places[count] = blocks_within(job, input, ask->familiar[2 * i], ask->familiar[2 * i + 1]);
        count += places[count].begin < places[count].end;
    }
    return count;
}
