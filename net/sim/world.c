#include "sim/disk.h"
#include "sim/engine.h"
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#define POLL_SECONDS 0.01

#define SETTLING_LOSSES 2 // times `loss_seconds`, for the tree to settle after the link has

static const char *const rule_names[] = {"results",  "contract", "limits",    "queues",
                                         "frames",   "idleness", "evictions", "leaks",
                                         "progress", "store",    "steadiness"};

clv_sim *clv_sim_create(const clv_sim_desc *desc) {
    clv_sim *sim = clv_sim_zeros(sizeof *sim);
    sim->desc = *desc;
    sim->desc.delay = desc->delay > 0 ? desc->delay : 1e-3;
    sim->dice.state = clv_dice_mix(desc->seed);
    sim->air.bandwidth = desc->shared_bandwidth > 0 ? desc->shared_bandwidth : INFINITY;
    sim->coordinators = CLEAVE_MAX_CELL_SIZE;
    sim->disturbed_at = -INFINITY;
    sim->patrol = (clv_sim_timer){.fire = clv_sim_patrol, .owner = sim};
    clv_sim_set(&sim->clock, &sim->patrol, 0);
    TAILQ_INIT(&sim->tasks);
    return sim;
}

void clv_sim_stop(clv_sim *sim) {
    for (unsigned i = 0; i < sim->node_count; i++) {
        clv_sim_unplug(sim->nodes[i]);
    }
}

void clv_sim_destroy(clv_sim *sim) {
    sim->desc.trace = NULL;
    clv_sim_stop(sim);
    for (clv_sim_task *task = TAILQ_FIRST(&sim->tasks), *next; task; task = next) {
        next = TAILQ_NEXT(task, link);
        clv_sim_task_free(task);
    }
    clv_sim_free_calls(sim);
    for (unsigned i = 0; i < sim->node_count; i++) {
        clv_sim_disk_free(sim->nodes[i]);
        clv_table_clear(&sim->nodes[i]->barriers);
        free(sim->nodes[i]);
    }
    free(sim->nodes);
    free(sim->clock.heap);
    cleave_ranges_clear(&sim->forbidden);
    free(sim);
}

double clv_sim_now(const clv_sim *sim) {
    return sim->clock.now;
}

clv_sim_totals clv_sim_total(const clv_sim *sim) {
    return sim->totals;
}

unsigned clv_sim_node_count(const clv_sim *sim) {
    return sim->node_count;
}

clv_sim_node *clv_sim_node_at(const clv_sim *sim, unsigned position) {
    return position < sim->node_count ? sim->nodes[position] : NULL;
}

clv_sim_node *clv_sim_find(const clv_sim *sim, clv_id id) {
    clv_sim_node *node = clv_sim_node_at(sim, id % CLV_SIM_MAX_NODES);
    return node && node->contact.id == id ? node : NULL;
}

bool clv_sim_run(clv_sim *sim, double seconds) {
    const double limit = sim->clock.now + seconds;
    while (!sim->failure[0] && clv_sim_step(&sim->clock, limit)) {
    }
    return !sim->failure[0];
}

bool clv_sim_run_until(clv_sim *sim, bool (*holds)(void *subject), void *subject, double seconds) {
    const double limit = sim->clock.now + seconds;
    while (!holds(subject)) {
        if (sim->clock.now >= limit || !clv_sim_run(sim, POLL_SECONDS)) {
            return false;
        }
    }
    return !sim->failure[0];
}

const char *clv_sim_failure(const clv_sim *sim) {
    return sim->failure[0] ? sim->failure : NULL;
}

// Writes after the `used` characters that `text` has.
__attribute__((format(printf, 4, 0))) static void finish_line(char *text, size_t size, int used,
                                                              const char *format, va_list values) {
    vsnprintf(text + used, size - (size_t)used, format, values);
}

void clv_sim_fail(clv_sim *sim, clv_sim_rule rule, const char *format, ...) {
    if (sim->failure[0] || (sim->desc.waived & rule)) {
        return;
    }
    const int used = snprintf(sim->failure, sizeof sim->failure,
                              "%s at %.6f: ", rule_names[ffs((int)rule) - 1], sim->clock.now);
    va_list values;
    va_start(values, format);
    finish_line(sim->failure, sizeof sim->failure, used, format, values);
    va_end(values);
}

void clv_sim_trace(const clv_sim_node *node, const char *format, ...) {
    const clv_sim *sim = node->sim;
    if (!sim->desc.trace || sim->failure[0]) {
        return;
    }
    char line[1024];
    const int used = snprintf(line, sizeof line, "%10.6f %-4s", sim->clock.now, node->name);
    va_list values;
    va_start(values, format);
    finish_line(line, sizeof line, used, format, values);
    va_end(values);
    sim->desc.trace(sim->desc.user, line);
}

const char *clv_sim_remark(clv_sim *sim, const char *format, ...) {
    va_list values;
    va_start(values, format);
    finish_line(sim->remark, sizeof sim->remark, 0, format, values);
    va_end(values);
    return sim->remark;
}

void clv_sim_disturb(clv_sim *sim, int lasting) {
    sim->lasting_faults += (unsigned)lasting;
    sim->disturbed_at = sim->clock.now;
}

bool clv_sim_is_quiet_since(const clv_sim *sim, double when) {
    return sim->lasting_faults == 0 &&
           sim->disturbed_at + clv_sim_stall_seconds(sim) + SETTLING_LOSSES * sim->loss_seconds <
               when;
}

void clv_sim_digest(clv_sim *sim, const void *bytes, size_t size) {
    const uint64_t timed = clv_dice_hash(sim->totals.digest, &sim->clock.now, sizeof(double));
    sim->totals.digest = clv_dice_hash(timed, bytes, size);
}

bool clv_sim_is_quiet(void *sim) {
    return clv_sim_is_quiet_since(sim, clv_sim_now(sim));
}
