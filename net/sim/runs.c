// Work for other nodes. Runs, writes and discards wait in one line, and a piece is computed as it
// starts, which gives the order that the engine promises.
#include "protocol/work/job.h"
#include "protocol/work/sets.h"
#include "sim/engine.h"
#include <stdio.h>

#define WRITING_SECONDS 2e-3 // in which a run waits for its inputs, and cannot be shortened

typedef struct mirror {
    size_t size;
    uint8_t *bytes; // only once something reads or writes them
} mirror;

struct clv_sim_order {
    TAILQ_ENTRY(clv_sim_order) link;
    clv_sim_node *node;
    mirror *mirrors[CLV_SIM_MAX_ARGS];

    // A write to the first mirror, or with no data, its end
    cleave_range bytes;
    void *data;

    // A run
    Clv__Job *job;
    void *token;
    cleave_range given, rest;
    size_t running, finished;
    double seconds, ready_at;
    bool slowed, failed;
    uint8_t *results;
};

static clv_sim_order *add_order(clv_sim_node *node) {
    clv_sim_order *order = clv_sim_zeros(sizeof *order);
    order->node = node;
    TAILQ_INSERT_TAIL(&node->orders, order, link);
    return order;
}

static uint8_t *bytes_of(mirror *copy) {
    return copy->bytes = copy->bytes ? copy->bytes : clv_sim_zeros(copy->size);
}

// Carries out a write or a discard, and ends a run.
static void retire(clv_sim_order *order) {
    clv_sim_node *node = order->node;
    mirror *copy = order->mirrors[0];
    if (order->job) {
        clv_sim_forsake(node, order);
        clv_sim_retract(node, order);
        clv__job__free_unpacked(order->job, NULL);
        free(order->results);
        node->runs--;
    } else if (order->data) {
        memcpy(bytes_of(copy) + order->bytes.begin, order->data, clv_sim_length(order->bytes));
        free(order->data);
    } else {
        free(copy->bytes);
        free(copy);
    }
    TAILQ_REMOVE(&node->orders, order, link);
    free(order);
}

clv_sim_order *clv_sim_next_run(clv_sim_node *node, const Clv__Job **job, cleave_range *rest) {
    for (clv_sim_order *order = TAILQ_FIRST(&node->orders), *next; order; order = next) {
        next = TAILQ_NEXT(order, link);
        if (!order->job) {
            retire(order);
        } else if (clv_sim_length(order->rest) > 0 && !order->failed) {
            *job = order->job;
            *rest = order->rest;
            return order;
        }
    }
    return NULL;
}

void clv_sim_drop_orders(clv_sim_node *node) {
    for (clv_sim_order *order = TAILQ_FIRST(&node->orders), *next; order; order = next) {
        next = TAILQ_NEXT(order, link);
        retire(order);
    }
}

double clv_sim_run_slowdown(const clv_sim_order *run) {
    return run->slowed ? 2 : 1;
}

void clv_sim_forbid(clv_sim *sim, const cleave_ranges *indices) {
    cleave_ranges_clear(&sim->forbidden);
    if (indices) {
        clv_set_unite(&sim->forbidden, indices);
    }
}

void clv_sim_run_take(clv_sim_order *run, cleave_range piece) {
    if (cleave_ranges_measure(&run->node->sim->forbidden, piece) > 0) {
        clv_sim_fail(run->node->sim, CLV_SIM_RESULTS, "%s computes %zu to %zu, which is finished",
                     run->node->name, piece.begin, piece.end);
    }
    uint8_t *buffers[CLV_SIM_MAX_ARGS] = {0};
    for (size_t i = 0; i < run->job->n_args; i++) {
        const Clv__Arg *arg = run->job->args[i];
        if (arg->kind == CLEAVE_ARG_SLICE || arg->kind == CLEAVE_ARG_WHOLE) {
            mirror *copy = run->mirrors[arg->buffer];
            buffers[arg->buffer] = arg->input || arg->kept ? bytes_of(copy) : copy->bytes;
        }
    }
    clv_sim_compute(run->job, buffers, piece, run->given, run->results);
    run->rest.begin = piece.end;
    run->running += clv_sim_length(piece);
}

static void tell_ran(clv_sim_node *node, const clv_sim_news *news) {
    clv_sim_order *run = news->subject;
    void *token = run->token;
    const clv_outcome outcome = {
        .status = run->failed ? CLEAVE_KERNEL_FAILED : CLEAVE_OK,
        .why = run->failed ? "the kernel met its failing index" : NULL,
        .seconds_per_index = run->seconds / (double)run->finished,
        .memory = run->results,
    };
    clv_sim_trace(node, "has run %zu to %zu of #%04x%s", run->given.begin, run->rest.end,
                  clv_sim_short_id(run->job->id), run->failed ? ", and failed" : "");
    run->results = NULL;
    retire(run);
    clv_protocol_ran(node->protocol, clv_sim_time_at(node), token, &outcome);
}

static void report_if_over(clv_sim_order *run) {
    if (run->running == 0 && (run->failed || clv_sim_length(run->rest) == 0)) {
        clv_sim_post(run->node, (clv_sim_news){.tell = tell_ran, .subject = run});
    }
}

void clv_sim_run_finish(clv_sim_order *run, cleave_range piece, double seconds) {
    run->running -= clv_sim_length(piece);
    run->finished += clv_sim_length(piece);
    run->seconds += seconds;
    run->failed |= clv_sim_fails(run->job, piece);
    report_if_over(run);
}

// The engine's calls

static bool obeys(clv_sim_node *node, bool holds, const char *breach) {
    if (!holds) {
        clv_sim_fail(node->sim, CLV_SIM_CONTRACT, "%s %s", node->name, breach);
    }
    return holds;
}

static bool accepts(void *self, const Clv__Job *job, char *why, size_t why_size) {
    const clv_sim_node *node = self;
    const char *objection = clv_sim_objection(job, node->desc.kernel_version);
    if (objection) {
        snprintf(why, why_size, "%s", objection);
    }
    return !objection && (!job->steps[0]->shipment ||
                          clv_sim_admits(job->steps[0], node->desc.trusts, why, why_size));
}

static size_t cut(void *self, const Clv__Job *job, cleave_range indices, double share) {
    if (!obeys(self, !isnan(share) && indices.begin <= indices.end, "asks for a senseless cut")) {
        return indices.end;
    }
    const double front = (double)clv_sim_length(indices) * (1 - fmin(fmax(share, 0), 1));
    return MIN(indices.begin + (size_t)(front / (double)job->block + 0.5) * job->block,
               indices.end);
}

static void *create_mirror(void *self, size_t size) {
    clv_sim_node *node = self;
    if (size > node->desc.memory) {
        return NULL;
    }
    mirror *copy = clv_sim_zeros(sizeof *copy);
    copy->size = size;
    node->mirrors++;
    return copy;
}

static bool write_mirror(void *self, void *to, cleave_range bytes, void *data) {
    mirror *copy = to;
    if (!obeys(self, data && bytes.begin <= bytes.end && bytes.end <= copy->size,
               "writes outside a mirror")) {
        free(data);
        return false;
    }
    clv_sim_order *order = add_order(self);
    order->mirrors[0] = copy;
    order->bytes = bytes;
    order->data = data;
    return true;
}

static void discard_mirror(void *self, void *copy) {
    clv_sim_node *node = self;
    add_order(node)->mirrors[0] = copy;
    node->mirrors--;
}

static bool has_mirrors(const Clv__Job *job, mirror *const *mirrors) {
    bool all = true;
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        if (arg->kind == CLEAVE_ARG_SLICE || arg->kind == CLEAVE_ARG_WHOLE) {
            const mirror *copy = mirrors[arg->buffer];
            all &= copy && copy->size >= job->buffers[arg->buffer]->size;
        }
    }
    return all;
}

static bool heeds_restraint(const clv_sim_node *node, const Clv__Job *job, bool slowed) {
    const clv_sim_round *round = TAILQ_FIRST(&node->rounds);
    while (round && round->job->id != job->id) {
        round = TAILQ_NEXT(round, link);
    }
    const cleave_lending lending = round ? CLEAVE_LENDING_FULL : node->lending;
    return lending == (slowed ? CLEAVE_LENDING_SLOWED : CLEAVE_LENDING_FULL);
}

static void *start_run(void *self, const Clv__Job *job, void *const *mirrors, cleave_range indices,
                       bool slowed, void *token) {
    clv_sim_node *node = self;
    if (!obeys(node, !clv_sim_objection(job, node->desc.kernel_version),
               "runs a job it declines") ||
        !obeys(node, heeds_restraint(node, job, slowed), "runs more than it may, or less") ||
        !obeys(node, clv_job_has_blocks(job, indices.begin, indices.end), "runs part of a block") ||
        !obeys(node, has_mirrors(job, (mirror *const *)mirrors), "runs without a mirror")) {
        return NULL;
    }
    const size_t size = clv_job_output_size(job, indices, true);
    const size_t blocks = howmany(clv_sim_length(indices), job->block);
    if (size > node->desc.memory || blocks > node->desc.memory) {
        return NULL;
    }
    clv_sim_trace(node, "runs %zu to %zu of #%04x", indices.begin, indices.end,
                  clv_sim_short_id(job->id));
    clv_sim_order *run = add_order(node);
    for (size_t i = 0; i < job->n_buffers; i++) {
        run->mirrors[i] = mirrors[i];
    }
    run->job = clv_sim_copy_job(job);
    run->token = token;
    run->slowed = slowed;
    run->given = run->rest = indices;
    run->ready_at = clv_sim_time_at(node) + (clv_job_traffic(job).input > 0 ? WRITING_SECONDS : 0);
    run->results = clv_sim_zeros(size + blocks);
    node->runs++;
    return run;
}

static bool is_live(clv_sim_node *node, const clv_sim_order *run) {
    const clv_sim_order *order = TAILQ_FIRST(&node->orders);
    while (order && order != run) {
        order = TAILQ_NEXT(order, link);
    }
    return obeys(node, order && order->job, "uses the handle of a run that has ended");
}

static void cancel_run(void *self, void *handle) {
    clv_sim_order *run = handle;
    if (is_live(self, run)) {
        clv_sim_trace(self, "cancels its run from %zu", run->given.begin);
        retire(run);
    }
}

static cleave_range shorten_run(void *self, void *handle) {
    clv_sim_order *run = handle;
    if (!is_live(self, run)) {
        return (cleave_range){0};
    }
    const size_t begin = MAX(run->rest.begin, run->given.begin + run->job->block);
    const bool refuses = run->failed || clv_sim_time_at(self) < run->ready_at;
    const cleave_range spared = {refuses ? run->rest.end : MIN(begin, run->rest.end),
                                 run->rest.end};
    if (clv_sim_length(spared) > 0) {
        clv_sim_trace(self, "spares %zu to %zu of its run", spared.begin, spared.end);
        run->rest.end = spared.begin;
        report_if_over(run);
    }
    return spared;
}

static size_t unstarted(void *self, void *handle) {
    const clv_sim_order *run = handle;
    return is_live(self, handle) ? clv_sim_length(run->rest) : 0;
}

void clv_sim_run_calls(clv_engine *engine) {
    engine->accepts = accepts;
    engine->cut = cut;
    engine->mirror = create_mirror;
    engine->write = write_mirror;
    engine->discard = discard_mirror;
    engine->run = start_run;
    engine->cancel = cancel_run;
    engine->unstarted = unstarted;
    engine->shorten = shorten_run;
}
