// Hands ticks and tasks to the parts of durable tasks; see state.h.
#include "protocol/durable/state.h"
#include <stdlib.h>

bool clv_durable_create(clv_protocol *protocol) {
    clv_durable *durable = protocol->durable = calloc(1, sizeof *durable);
    if (durable) {
        TAILQ_INIT(&durable->papers);
    }
    return durable;
}

void clv_durable_destroy(clv_protocol *protocol) {
    clv_durable *durable = protocol->durable;
    if (!durable) {
        return;
    }
    for (clv_paper *paper = TAILQ_FIRST(&durable->papers), *next; paper; paper = next) {
        next = TAILQ_NEXT(paper, link);
        clv_paper_free(paper);
    }
    clv_sweeps_clear(protocol);
    clv_watches_clear(protocol);
    free(durable);
    protocol->durable = NULL;
}

void clv_durable_tick(clv_protocol *protocol) {
    for (clv_paper *paper = TAILQ_FIRST(&protocol->durable->papers), *next; paper; paper = next) {
        next = TAILQ_NEXT(paper, link);
        clv_paper_tick(paper);
        if (paper->stage == CLV_PAPER_OVER) {
            clv_paper_free(paper);
        }
    }
    clv_watches_tick(protocol);
    clv_sweeps_tick(protocol);
}

void clv_durable_offer(clv_protocol *protocol, void *task, const Clv__Job *job, uint64_t id) {
    const clv_engine *engine = &protocol->engine;
    if (clv_job_keeps(job)) {
        engine->fail(engine->self, task, CLEAVE_INVALID,
                     "a durable task cannot write a resident buffer");
    } else if (clv_paper_start(protocol, (clv_task_key){.id = id}, task, job)) {
        return;
    } else {
        engine->fail(engine->self, task, CLEAVE_NO_MEMORY, "out of memory for a durable task");
    }
    engine->release(engine->self, task);
}

bool clv_durable_forget(clv_protocol *protocol, uint64_t id) {
    clv_paper *paper = NULL;
    TAILQ_FOREACH (paper, &protocol->durable->papers, link) {
        if (paper->is_origin && paper->key.id == id) {
            paper->is_forgotten = true;
            clv_journal_discard(paper);
        }
    }
    return clv_sweep_start(protocol, (clv_task_key){.id = id}, CLV_SWEEP_ID);
}
