// The app: it submits a task's rounds one after another, and judges how the task ends.
#include "sim/engine.h"

enum { PARTIAL_SIZE = 24 };

#define APP_SECONDS 1e-4 // between rounds

static clv_sim_task_desc resolve(clv_sim_task_desc desc) {
    desc.count = desc.count ? desc.count : 1000;
    desc.block = MAX(desc.block, 1);
    desc.seconds = desc.seconds > 0 ? desc.seconds : 1;
    desc.input_row = desc.input_row ? desc.input_row : 16;
    desc.output_row = desc.output_row ? desc.output_row : 16;
    desc.indices_per_row = MAX(desc.indices_per_row, 1);
    desc.halo = MAX(desc.halo, 1);
    desc.rounds = MAX(desc.rounds, 1);
    desc.failing_index %= desc.count;
    desc.padding = desc.resident ? 0 : desc.padding;
    if (desc.resident && !desc.in_place) {
        desc.input = desc.input == CLV_SIM_NO_INPUT ? CLV_SIM_SLICE : desc.input;
        desc.input = desc.input == CLV_SIM_WHOLE ? CLV_SIM_CLAMPED : desc.input;
        desc.input_row = desc.output_row;
        desc.indices_per_row = 1;
        desc.rewrites = false;
    }
    return desc;
}

static void write_buffer(clv_sim_task *task, clv_sim_buffer *buffer) {
    if (buffer->bytes) {
        const uint64_t durable = task->desc.durable;
        clv_sim_fill(buffer->bytes, buffer->size,
                     durable ? durable + buffer->size : clv_dice_roll(&task->origin->sim->dice),
                     task->desc.compressible);
        buffer->version++;
    }
}

static void create_buffer(clv_sim_task *task, clv_sim_buffer *buffer, size_t size, bool is_read) {
    buffer->id = clv_dice_roll(&task->origin->sim->dice) | 1;
    buffer->size = size;
    buffer->bytes = is_read ? clv_sim_zeros(size) : NULL;
    write_buffer(task, buffer);
}

static void seed_input(clv_sim_task *task) {
    const clv_sim_buffer *input = &task->input;
    if (input->bytes && task->desc.input_seed) {
        clv_sim_fill(input->bytes, input->size, task->desc.input_seed, task->desc.compressible);
        input->bytes[(task->desc.altered - 1) % input->size] ^= task->desc.altered > 0;
    }
}

static void start_round(clv_sim_task *task) {
    clv_sim_round *round = &task->rounds[task->started];
    if (task->desc.rewrites) {
        write_buffer(task, &task->input);
    }
    if (task->started == 0) {
        seed_input(task);
    }
    clv_sim_plan(task, round);
    task->started++;
    task->round_began_at = task->origin->sim->clock.now;
    task->info.work += clv_sim_cost(round->job, (cleave_range){0, task->desc.count});
    clv_sim_trace(task->origin, "begins round %u of t%u as #%04x", task->started, task->number,
                  clv_sim_short_id(round->job->id));
    clv_sim_round_open(round);
    clv_sim_employ(task->origin);
}

static bool is_right_end(const clv_sim_task *task, cleave_status status) {
    switch (status) {
    case CLEAVE_OK:
        return !task->desc.fails;
    case CLEAVE_KERNEL_FAILED:
        return task->desc.fails;
    case CLEAVE_CANCELLED:
        return task->cancelled;
    case CLEAVE_NODE_LOST:
        return task->desc.resident &&
               !clv_sim_is_quiet_since(task->origin->sim, task->submitted_at);
    case CLEAVE_NO_DEVICE:
        return task->desc.lend_only;
    case CLEAVE_NO_SPACE: // the store's
    case CLEAVE_TIMEOUT:
        return task->desc.durable;
    default:
        return false;
    }
}

static void end(clv_sim_task *task, cleave_status status) {
    clv_sim *sim = task->origin->sim;
    task->info.ended = true;
    task->info.status = status;
    task->info.seconds = sim->clock.now - task->submitted_at;
    clv_sim_unset(&sim->clock, &task->stepping);
    clv_sim_trace(task->origin, "ENDS t%u: %s", task->number, cleave_status_text(status));
    if (!is_right_end(task, status)) {
        clv_sim_fail(sim, CLV_SIM_RESULTS, "t%u of %s ends with \"%s\" for no reason", task->number,
                     task->origin->name, cleave_status_text(status));
    }
}

// Returns the last of the round's outputs that is kept, if any.
static clv_sim_buffer *note_writes(const clv_sim_round *round) {
    clv_sim_buffer *kept = NULL;
    for (size_t i = 0; i < round->job->n_args; i++) {
        const Clv__Arg *arg = round->job->args[i];
        if (arg->output) {
            round->buffers[arg->buffer]->version++;
            kept = arg->kept ? round->buffers[arg->buffer] : kept;
        }
    }
    return kept;
}

static void step(void *owner) {
    clv_sim_task *task = owner;
    clv_sim_clock *clock = &task->origin->sim->clock;
    const clv_sim_round *round = &task->rounds[task->started - 1];
    if (task->origin->frozen) {
        clv_sim_set(clock, &task->stepping, clock->now + 0.1);
        return;
    }
    if (round->running > 0) {
        return;
    }
    if (task->reading_back || round->status || task->cancelled) {
        end(task, task->reading_back ? task->reading.status
                  : round->status    ? round->status
                                     : CLEAVE_CANCELLED);
        return;
    }
    clv_sim_buffer *kept = note_writes(round);
    if (task->started < task->desc.rounds) {
        start_round(task);
    } else if (kept && kept->away.count > 0) {
        task->reading_back = true;
        clv_sim_bring_home(task->origin, kept, (cleave_range){0, kept->size}, &task->reading);
    } else {
        end(task, CLEAVE_OK);
    }
}

void clv_sim_task_notify(void *owner) {
    clv_sim_task *task = owner;
    clv_sim_clock *clock = &task->origin->sim->clock;
    clv_sim_set(clock, &task->stepping, clock->now + APP_SECONDS);
}

static void trace_submission(const clv_sim_task *task) {
    static const char *const inputs[] = {"none", "slice", "clamped", "wrapped", "whole"};
    const clv_sim_task_desc *desc = &task->desc;
    clv_sim_trace(task->origin,
                  "SUBMITS t%u: %u x %.3g s, %zu indices in blocks of %zu, input %s of %zu B, "
                  "output of %zu B%s%s%s%s%s",
                  task->number, desc->rounds, desc->seconds, desc->count, desc->block,
                  inputs[desc->input], desc->input_row, desc->output_row,
                  desc->in_place ? ", in place" : "", desc->resident ? ", resident" : "",
                  desc->reduces ? ", reduces" : "", desc->rewrites ? ", rewrites" : "",
                  desc->fails ? ", fails" : "");
}

clv_sim_task *clv_sim_submit(clv_sim_node *origin, const clv_sim_task_desc *desc) {
    if (!origin->protocol || origin->frozen) {
        return NULL;
    }
    clv_sim *sim = origin->sim;
    clv_sim_task *task = clv_sim_zeros(sizeof *task);
    TAILQ_INSERT_TAIL(&sim->tasks, task, link);
    task->origin = origin;
    task->is_for_team = clv_sim_recruits(origin);
    task->number = sim->task_count++;
    task->desc = resolve(*desc);
    task->submitted_at = sim->clock.now;
    task->stepping = (clv_sim_timer){.fire = step, .owner = task};
    task->reading = (clv_sim_errand){.done = clv_sim_task_notify, .owner = task};

    desc = &task->desc;
    const size_t input_rows = howmany(desc->count, desc->indices_per_row);
    task->rounds = clv_sim_zeros(desc->rounds * sizeof *task->rounds);
    create_buffer(task, &task->input, input_rows * (desc->padding + desc->input_row),
                  desc->input != CLV_SIM_NO_INPUT);
    create_buffer(task, &task->output, desc->count * (desc->padding + desc->output_row),
                  desc->in_place || desc->resident);
    create_buffer(task, &task->sum, PARTIAL_SIZE, false);
    trace_submission(task);
    start_round(task);
    return task;
}

void clv_sim_cancel(clv_sim_task *task) {
    if (!task->info.ended && !task->origin->frozen) {
        clv_sim_trace(task->origin, "CANCELS t%u", task->number);
        task->cancelled = true;
        clv_sim_round_close(&task->rounds[task->started - 1], CLEAVE_CANCELLED);
    }
}

void clv_sim_task_abandon(clv_sim_task *task) {
    task->cancelled = true;
    clv_sim_round_close(&task->rounds[task->started - 1], CLEAVE_CANCELLED);
    end(task, CLEAVE_CANCELLED);
}

clv_sim_task_info clv_sim_describe(const clv_sim_task *task) {
    return task->info;
}

bool clv_sim_has_ended(void *task) {
    return clv_sim_describe(task).ended;
}

static void free_buffer(clv_sim_buffer *buffer) {
    free(buffer->bytes);
    cleave_ranges_clear(&buffer->kept);
    cleave_ranges_clear(&buffer->away);
}

void clv_sim_task_free(clv_sim_task *task) {
    for (clv_sim_round *round = task->rounds; round < task->rounds + task->started; round++) {
        clv__job__free_unpacked(round->job, NULL);
        clv__job__free_unpacked(round->offered, NULL);
        cleave_ranges_clear(&round->open);
        cleave_ranges_clear(&round->lent);
    }
    free_buffer(&task->input);
    free_buffer(&task->output);
    free(task->rounds);
    free(task);
}
