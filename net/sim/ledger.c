// A plain ledger, which means what <cleave/ledger.h> says and checks how it is used.
#include "protocol/work/sets.h"
#include "sim/engine.h"

#define FETCH_SECONDS 0.02
#define AT_HOME_SECONDS 0.2

static clv_sim_node *origin_of(const clv_sim_round *round) {
    return round->task->origin;
}

static void tell_stir(clv_sim_node *node, const clv_sim_news *news) {
    (void)news;
    clv_protocol_stir(node->protocol);
}

static void stir(void *round) {
    if (origin_of(round)->protocol) {
        clv_sim_post(origin_of(round), (clv_sim_news){.tell = tell_stir});
    }
}

static void tell_offer(clv_sim_node *node, const clv_sim_news *news) {
    clv_sim_round *round = news->subject;
    if (!round->closed) {
        node->offers++;
        round->offered = clv_sim_copy_job(round->job);
        clv_protocol_offer(node->protocol, clv_sim_time_at(node), round, round->offered);
    }
}

static bool reads_kept_bytes(const clv_sim_round *round) {
    for (size_t i = 0; i < round->job->n_args; i++) {
        const Clv__Arg *arg = round->job->args[i];
        if (arg->input && round->buffers[arg->buffer]->kept.count > 0) {
            return true;
        }
    }
    return false;
}

void clv_sim_round_open(clv_sim_round *round) {
    const bool starts_lent = round->task->desc.durable || reads_kept_bytes(round);
    clv_sim_include(starts_lent ? &round->lent : &round->open,
                    (cleave_range){0, round->job->count});
    *(starts_lent ? &round->lent_count : &round->open_count) = round->job->count;
    round->fetching = (clv_sim_timer){.fire = stir, .owner = round};
    TAILQ_INSERT_TAIL(&origin_of(round)->rounds, round, link);
    clv_sim_post(origin_of(round), (clv_sim_news){.tell = tell_offer, .subject = round});
}

void clv_sim_round_close(clv_sim_round *round, cleave_status status) {
    if (!round->closed) {
        round->closed = true;
        round->status = status;
        TAILQ_REMOVE(&origin_of(round)->rounds, round, link);
        clv_sim_unset(&origin_of(round)->sim->clock, &round->fetching);
        stir(round);
        clv_sim_task_notify(round->task);
    }
}

// Notes who has the bytes that `indices` have written, and counts those.
static void settle(clv_sim_round *round, cleave_range indices, bool elsewhere) {
    for (size_t i = 0; i < round->job->n_args; i++) {
        const Clv__Arg *arg = round->job->args[i];
        if (arg->kept) {
            const cleave_range bytes = {indices.begin * arg->length, indices.end * arg->length};
            (elsewhere ? clv_sim_include : clv_sim_exclude)(&round->buffers[arg->buffer]->kept,
                                                            bytes);
            (elsewhere ? clv_sim_include : clv_sim_exclude)(&round->buffers[arg->buffer]->away,
                                                            bytes);
        }
    }
    clv_sim_digest(origin_of(round)->sim, &indices, sizeof indices);
    *(elsewhere ? &round->task->info.away : &round->task->info.here) += clv_sim_length(indices);
    round->committed += clv_sim_length(indices);
    round->committed_at = origin_of(round)->sim->clock.now;
    if (round->committed == round->job->count) {
        clv_sim_round_close(round, CLEAVE_OK);
    }
}

void clv_sim_round_take(clv_sim_round *round, cleave_range piece) {
    clv_sim_exclude(&round->open, piece);
    round->open_count -= clv_sim_length(piece);
    round->running += clv_sim_length(piece);
}

void clv_sim_round_finish(clv_sim_round *round, cleave_range piece, cleave_status status) {
    round->running -= clv_sim_length(piece);
    if (round->closed) {
        clv_sim_task_notify(round->task);
    } else if (status || clv_sim_fails(round->job, piece)) {
        clv_sim_round_close(round, status ? status : CLEAVE_KERNEL_FAILED);
    } else {
        clv_sim_compute(round->job, round->bytes, piece, piece, NULL);
        settle(round, piece, false);
    }
}

// The engine's calls

static bool is_held(clv_sim_round *round, const char *call) {
    if (!round->offered) {
        clv_sim_fail(origin_of(round)->sim, CLV_SIM_CONTRACT, "%s calls %s on a released task",
                     origin_of(round)->name, call);
    }
    return round->offered != NULL;
}

static cleave_status check_call(clv_sim_round *round, const char *call, cleave_range indices) {
    const Clv__Job *job = round->job;
    if (!is_held(round, call)) {
        return CLEAVE_INVALID;
    }
    if (indices.begin > indices.end || indices.end > job->count || indices.begin % job->block ||
        (indices.end % job->block && indices.end != job->count)) {
        clv_sim_fail(origin_of(round)->sim, CLV_SIM_CONTRACT,
                     "%s calls %s on %zu to %zu, which is not whole blocks of its task",
                     origin_of(round)->name, call, indices.begin, indices.end);
        return CLEAVE_INVALID;
    }
    return round->closed ? CLEAVE_STALE : CLEAVE_OK;
}

// As when the bytes are on a device. A stir follows.
static bool is_busy(clv_sim_round *round) {
    clv_sim *sim = origin_of(round)->sim;
    if (sim->clock.now >= round->busy_from && clv_dice_chance(&sim->dice, sim->desc.busy_chance)) {
        const double until = sim->clock.now + clv_dice_between(&sim->dice, 0, FETCH_SECONDS);
        clv_sim_set(&sim->clock, &round->fetching, until);
        round->busy_from = until + AT_HOME_SECONDS;
    }
    return round->fetching.slot != 0;
}

static void describe(void *self, void *task, cleave_ledger_info *info) {
    (void)self;
    clv_sim_round *round = task;
    is_held(round, "describe");
    *info = (cleave_ledger_info){
        .id = round->task->number,
        .durable = round->task->desc.durable,
        .count = round->job->count,
        .grain = round->job->block,
        .block = round->job->block,
        .open = round->open_count,
        .lent = round->lent_count,
        .committed = round->committed,
        .last_open = round->open_count ? cleave_ranges_last(&round->open) : (cleave_range){0},
        .step_count = 1,
        .arg_count = (unsigned)round->job->n_args,
        .lend_only = round->task->desc.lend_only,
        .closed = round->closed,
        .seconds_per_index = round->seconds_per_index,
    };
}

static cleave_status claim(void *self, void *task, cleave_range within, size_t wanted,
                           cleave_range *indices) {
    clv_sim_round *round = task;
    within.end = MIN(within.end, round->job->count);
    const cleave_status status = check_call(round, "claim", within);
    *indices = status ? (cleave_range){0} : clv_set_last_in(&round->open, within);
    if (clv_sim_length(*indices) == 0) {
        return status ? status : CLEAVE_BUSY;
    }
    const size_t begin = indices->end - MIN(MAX(wanted, 1), clv_sim_length(*indices));
    indices->begin = begin - begin % round->job->block;
    clv_sim_exclude(&round->open, *indices);
    clv_sim_include(&round->lent, *indices);
    round->open_count -= clv_sim_length(*indices);
    round->lent_count += clv_sim_length(*indices);
    clv_sim_trace(self, "lends %zu to %zu of t%u", indices->begin, indices->end,
                  round->task->number);
    return CLEAVE_OK;
}

static bool is_in_window(const Clv__Job *job, unsigned arg, cleave_range indices,
                         cleave_range bytes) {
    cleave_range windows[2];
    const unsigned count = arg < job->n_args && job->args[arg]->input
                               ? clv_job_windows(job, job->args[arg], indices, windows)
                               : 0;
    for (unsigned i = 0; i < count; i++) {
        if (windows[i].begin <= bytes.begin && bytes.begin <= bytes.end &&
            bytes.end <= windows[i].end) {
            return true;
        }
    }
    return false;
}

static cleave_status read_input(void *self, void *task, unsigned arg, cleave_range indices,
                                cleave_range bytes, void *into) {
    clv_sim_node *node = self;
    clv_sim_round *round = task;
    const cleave_status status = check_call(round, "read", indices);
    if (status) {
        return status;
    }
    if (!is_in_window(round->job, arg, indices, bytes)) {
        clv_sim_fail(node->sim, CLV_SIM_FRAMES, "%s reads outside the windows of argument %u",
                     node->name, arg);
        return CLEAVE_OUT_OF_BOUNDS;
    }
    const clv_sim_buffer *buffer = round->buffers[round->job->args[arg]->buffer];
    if (cleave_ranges_measure(&round->lent, indices) < clv_sim_length(indices) ||
        cleave_ranges_measure(&buffer->away, bytes) > 0) {
        return CLEAVE_STALE;
    }
    if (is_busy(round)) {
        return CLEAVE_BUSY;
    }
    memcpy(into, buffer->bytes + bytes.begin, clv_sim_length(bytes));
    return CLEAVE_OK;
}

static cleave_status peek(void *self, void *task, unsigned arg, cleave_range bytes, void *into) {
    (void)self;
    clv_sim_round *round = task;
    const Clv__Job *job = round->job;
    const cleave_status status = check_call(round, "peek", (cleave_range){0});
    if (status) {
        return status;
    }
    if (!is_in_window(job, arg, (cleave_range){0, job->count}, bytes) || job->args[arg]->output) {
        return CLEAVE_STALE;
    }
    const clv_sim_buffer *buffer = round->buffers[job->args[arg]->buffer];
    if (cleave_ranges_measure(&buffer->away, bytes) > 0) {
        return CLEAVE_STALE;
    }
    memcpy(into, buffer->bytes + bytes.begin, clv_sim_length(bytes));
    return CLEAVE_OK;
}

static cleave_status commit(void *self, void *task, cleave_range indices, const void *results,
                            cleave_ranges *taken) {
    clv_sim_node *node = self;
    clv_sim_round *round = task;
    const cleave_status status = check_call(round, "commit", indices);
    for (cleave_range gap; !status && !round->closed;) {
        const bool was_lent = cleave_ranges_find(&round->lent, indices, &gap);
        if (!was_lent && !cleave_ranges_find(&round->open, indices, &gap)) {
            break;
        }
        if (is_busy(round)) {
            return CLEAVE_BUSY;
        }
        clv_sim_trace(node, "commits %zu to %zu of t%u", gap.begin, gap.end, round->task->number);
        if (!clv_sim_verify(round->job, round->bytes, gap, indices, results) ||
            clv_sim_fails(round->job, gap)) {
            clv_sim_fail(node->sim, CLV_SIM_RESULTS, "%s commits wrong bytes for %zu to %zu of t%u",
                         node->name, gap.begin, gap.end, round->task->number);
        }
        clv_sim_exclude(was_lent ? &round->lent : &round->open, gap);
        *(was_lent ? &round->lent_count : &round->open_count) -= clv_sim_length(gap);
        if (taken) {
            clv_sim_include(taken, gap);
        }
        node->taken += clv_sim_length(gap);
        settle(round, gap, true);
    }
    return status;
}

static void give_back(void *self, void *task, cleave_range indices) {
    clv_sim_round *round = task;
    if (check_call(round, "give_back", indices)) {
        return;
    }
    for (cleave_range lent; cleave_ranges_find(&round->lent, indices, &lent);) {
        clv_sim_trace(self, "opens %zu to %zu of t%u", lent.begin, lent.end, round->task->number);
        clv_sim_exclude(&round->lent, lent);
        clv_sim_include(&round->open, lent);
        round->lent_count -= clv_sim_length(lent);
        round->open_count += clv_sim_length(lent);
        stir(round);
    }
}

static void fail(void *self, void *task, cleave_status status, const char *why) {
    clv_sim_round *round = task;
    if (is_held(round, "fail")) {
        clv_sim_trace(self, "fails t%u: %s", round->task->number, why ? why : "");
        clv_sim_round_close(round, status ? status : CLEAVE_KERNEL_FAILED);
    }
}

static void release(void *self, void *task) {
    clv_sim_node *node = self;
    clv_sim_round *round = task;
    if (is_held(round, "release")) {
        clv__job__free_unpacked(round->offered, NULL);
        round->offered = NULL;
        node->offers--;
    }
}

void clv_sim_ledger_calls(clv_engine *engine) {
    engine->describe = describe;
    engine->claim = claim;
    engine->read = read_input;
    engine->peek = peek;
    engine->commit = commit;
    engine->give_back = give_back;
    engine->fail = fail;
    engine->release = release;
}
