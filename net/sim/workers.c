// Workers take short pieces: of the node's own tasks first, and else of its oldest run.
#include "protocol/work/job.h"
#include "sim/engine.h"

enum { MOST_PIECE_BLOCKS = 64 };

#define PIECE_SECONDS 0.01
#define SMOOTHING 0.3

typedef struct clv_sim_worker {
    clv_sim_node *node;
    bool busy;
    bool repaid; // the thread's debt, once for each piece
    clv_sim_round *round;
    clv_sim_order *run; // with neither, the piece is for nothing
    cleave_range piece;
    double seconds;
    clv_sim_errand recalling;
    clv_sim_timer working;
    double due; // while the node is frozen
} worker;

static void finish_piece(void *owner) {
    worker *self = owner;
    clv_sim_node *node = self->node;
    clv_sim_clock *clock = &node->sim->clock;
    if (node->debt > 0 && !self->repaid) {
        clv_sim_set(clock, &self->working, clock->now + node->debt);
        self->seconds += node->debt;
        self->repaid = true;
        node->debt = 0;
        return;
    }
    const double seconds = self->seconds / node->desc.width;
    if (self->round) {
        const double measured = seconds / (double)clv_sim_length(self->piece);
        double *pace = &self->round->seconds_per_index;
        *pace += (*pace > 0 ? SMOOTHING : 1) * (measured - *pace);
        clv_sim_round_finish(self->round, self->piece, self->recalling.status);
    } else if (self->run) {
        clv_sim_run_finish(self->run, self->piece, seconds);
    }
    self->busy = false;
    self->round = NULL;
    self->run = NULL;
    clv_sim_employ(node);
}

static void start_piece(void *owner) {
    worker *self = owner;
    clv_sim_clock *clock = &self->node->sim->clock;
    clv_sim_set(clock, &self->working, clock->now + (self->recalling.status ? 0 : self->seconds));
}

static void cut_piece(worker *self, const Clv__Job *job, cleave_range from) {
    const size_t last = MIN(from.end, from.begin + MOST_PIECE_BLOCKS * job->block);
    self->busy = true;
    self->repaid = false;
    self->seconds = 0;
    self->recalling.status = CLEAVE_OK;
    self->piece = (cleave_range){from.begin, from.begin};
    while (self->piece.end < last && self->seconds < PIECE_SECONDS) {
        const cleave_range block = {self->piece.end, MIN(self->piece.end + job->block, last)};
        self->seconds += clv_sim_cost(job, block) / self->node->desc.speed;
        self->piece.end = block.end;
    }
}

static bool take_own_piece(worker *self) {
    clv_sim_round *round = TAILQ_FIRST(&self->node->rounds);
    while (round && (round->open_count == 0 || round->task->desc.lend_only)) {
        round = TAILQ_NEXT(round, link);
    }
    if (!round) {
        return false;
    }
    self->round = round;
    cut_piece(self, round->job, cleave_ranges_first(&round->open));
    clv_sim_round_take(round, self->piece);
    for (size_t i = 0; i < round->job->n_args; i++) {
        const Clv__Arg *arg = round->job->args[i];
        cleave_range windows[2];
        const unsigned count =
            arg->input ? clv_job_windows(round->job, arg, self->piece, windows) : 0;
        for (unsigned j = 0; j < count; j++) {
            clv_sim_bring_home(self->node, round->buffers[arg->buffer], windows[j],
                               &self->recalling);
        }
    }
    return true;
}

static bool take_borrowed_piece(worker *self) {
    const Clv__Job *job;
    cleave_range rest;
    self->run = clv_sim_next_run(self->node, &job, &rest);
    if (self->run) {
        cut_piece(self, job, rest);
        self->seconds *= clv_sim_run_slowdown(self->run);
        clv_sim_run_take(self->run, self->piece);
    }
    return self->run != NULL;
}

void clv_sim_employ(clv_sim_node *node) {
    for (worker *self = node->workers; self < node->workers + node->desc.width; self++) {
        if (self->busy) {
            continue;
        }
        if (!take_own_piece(self) && !take_borrowed_piece(self)) {
            node->debt = 0; // the thread has had a core to itself
            return;
        }
        node->idle_since = node->sim->clock.now;
        if (self->recalling.pending == 0) {
            start_piece(self);
        }
    }
}

bool clv_sim_is_idle(const clv_sim_node *node) {
    bool idle = true;
    for (unsigned i = 0; i < node->desc.width; i++) {
        idle &= !node->workers[i].busy;
    }
    return idle;
}

void clv_sim_forsake(clv_sim_node *node, const clv_sim_order *run) {
    for (worker *self = node->workers; self < node->workers + node->desc.width; self++) {
        self->run = self->run == run ? NULL : self->run;
    }
}

void clv_sim_delay_workers(clv_sim_node *node, double seconds) {
    for (worker *self = node->workers; self < node->workers + node->desc.width; self++) {
        if (self->working.slot) {
            self->due = isinf(seconds) ? self->working.when : self->due;
            clv_sim_set(&node->sim->clock, &self->working, self->due + seconds);
        }
    }
}

clv_engine clv_sim_engine_open(clv_sim_node *node) {
    node->workers = clv_sim_zeros(node->desc.width * sizeof(worker));
    for (worker *self = node->workers; self < node->workers + node->desc.width; self++) {
        self->node = node;
        self->working = (clv_sim_timer){.fire = finish_piece, .owner = self};
        self->recalling = (clv_sim_errand){.done = start_piece, .owner = self};
    }
    TAILQ_INIT(&node->orders);
    TAILQ_INIT(&node->rounds);
    TAILQ_INIT(&node->recalls);
    node->runs = node->mirrors = node->offers = 0;

    clv_engine engine = {.self = node, .width = node->desc.width, .slowdown = 1};
    clv_sim_appraisal_calls(&engine);
    clv_sim_ledger_calls(&engine);
    clv_sim_resident_calls(&engine);
    clv_sim_run_calls(&engine);
    return engine;
}

void clv_sim_engine_close(clv_sim_node *node) {
    clv_sim_task *task;
    TAILQ_FOREACH (task, &node->sim->tasks, link) {
        if (task->origin == node && !task->info.ended) {
            clv_sim_task_abandon(task);
        }
    }
    clv_sim_drop_recalls(node);
    clv_sim_drop_orders(node);
    for (unsigned i = 0; i < node->desc.width; i++) {
        clv_sim_unset(&node->sim->clock, &node->workers[i].working);
    }
    free(node->workers);
    node->workers = NULL;
}
