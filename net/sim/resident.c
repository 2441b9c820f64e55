// The origin's side of bytes that other nodes keep.
#include "sim/engine.h"

typedef struct clv_sim_recall {
    TAILQ_ENTRY(clv_sim_recall) link;
    clv_sim_buffer *buffer;
    cleave_range bytes;
    clv_sim_errand *errand;
    uint8_t into[];
} recall;

static void tell_recall(clv_sim_node *node, const clv_sim_news *news) {
    recall *asked = news->subject;
    clv_sim_trace(node, "recalls bytes %zu to %zu", asked->bytes.begin, asked->bytes.end);
    clv_protocol_recall(node->protocol, clv_sim_time_at(node),
                        &(clv_recall){asked->buffer->id, asked->bytes, asked->into, asked});
}

void clv_sim_bring_home(clv_sim_node *node, clv_sim_buffer *buffer, cleave_range bytes,
                        clv_sim_errand *errand) {
    for (cleave_range run; cleave_ranges_find(&buffer->away, bytes, &run); bytes.begin = run.end) {
        recall *asked = clv_sim_zeros(sizeof *asked + clv_sim_length(run));
        *asked = (recall){.buffer = buffer, .bytes = run, .errand = errand};
        TAILQ_INSERT_TAIL(&node->recalls, asked, link);
        errand->pending++;
        clv_sim_post(node, (clv_sim_news){.tell = tell_recall, .subject = asked});
    }
}

static void recalled(void *self, void *token, cleave_status status) {
    clv_sim_node *node = self;
    recall *asked = TAILQ_FIRST(&node->recalls);
    while (asked && asked != token) {
        asked = TAILQ_NEXT(asked, link);
    }
    if (!asked) {
        clv_sim_fail(node->sim, CLV_SIM_CONTRACT, "%s answers a recall twice", node->name);
        return;
    }
    const cleave_range bytes = asked->bytes;
    clv_sim_errand *errand = asked->errand;
    if (status) {
        errand->status = status;
    } else if (memcmp(asked->into, asked->buffer->bytes + bytes.begin, clv_sim_length(bytes)) ==
               0) {
        clv_sim_exclude(&asked->buffer->away, bytes);
    } else {
        clv_sim_fail(node->sim, CLV_SIM_RESULTS, "%s recalls wrong bytes for %zu to %zu",
                     node->name, bytes.begin, bytes.end);
    }
    TAILQ_REMOVE(&node->recalls, asked, link);
    free(asked);
    if (--errand->pending == 0 && node->protocol) {
        errand->done(errand->owner);
    }
}

void clv_sim_drop_recalls(clv_sim_node *node) {
    for (recall *asked = TAILQ_FIRST(&node->recalls), *next; asked; asked = next) {
        next = TAILQ_NEXT(asked, link);
        free(asked);
    }
}

// A task's buffers go when it ends.
static bool find_kept(void *self, uint64_t buffer, cleave_range within, cleave_range *found) {
    const clv_sim_node *node = self;
    const clv_sim_task *task;
    TAILQ_FOREACH (task, &node->sim->tasks, link) {
        const clv_sim_buffer *named = task->input.id == buffer ? &task->input : &task->output;
        if (task->origin == node && !task->info.ended && named->id == buffer) {
            return cleave_ranges_find(&named->kept, within, found);
        }
    }
    return false;
}

void clv_sim_resident_calls(clv_engine *engine) {
    engine->find_kept = find_kept;
    engine->recalled = recalled;
}
