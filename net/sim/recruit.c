// What a node offers as a helper, and the rule that only chosen helpers commit.
#include "protocol/recruit/recruit.h"
#include "sim/engine.h"

#define FLOPS 1e9 // of a worker of speed 1

static void appraise(void *self, bool finds_devices, double amounts[CLEAVE_RESOURCES]) {
    (void)finds_devices;
    amounts[CLEAVE_RESOURCE_MEMORY] = ((const clv_sim_node *)self)->desc.free_memory;
}

static double time_speed(void *self) {
    const clv_sim_node *node = self;
    return FLOPS * node->desc.speed * node->desc.width;
}

static unsigned list_devices(void *self, cleave_device_brief *devices) {
    *devices = (cleave_device_brief){.units = ((const clv_sim_node *)self)->desc.width};
    return 1;
}

void clv_sim_appraisal_calls(clv_engine *engine) {
    engine->list_devices = list_devices;
    engine->appraise = appraise;
    engine->time_speed = time_speed;
}

void clv_sim_recruit(clv_sim_node *node, const cleave_recruit_desc *desc) {
    if (node->protocol && !node->frozen) {
        clv_sim_trace(node, "RECRUITS %u", desc ? desc->helpers : 0);
        clv_team_form(clv_sim_protocol(node, NULL), desc, false);
    }
}

bool clv_sim_has_recruited(void *node) {
    return clv_team_is_formed(((clv_sim_node *)node)->protocol);
}

bool clv_sim_recruits(const clv_sim_node *node) {
    return node->protocol && clv_team_own(node->protocol);
}

void clv_sim_check_committer(const clv_sim_node *origin, const cleave_node_event *event) {
    if (!clv_sim_recruits(origin) || event->kind != CLEAVE_NODE_COMMITTED ||
        event->node_id == origin->contact.id ||
        clv_team_has_had(clv_team_own(origin->protocol), event->node_id)) {
        return;
    }
    const clv_sim_task *task;
    TAILQ_FOREACH (task, &origin->sim->tasks, link) {
        if (task->number == event->task && task->is_for_team) {
            clv_sim_fail(origin->sim, CLV_SIM_RESULTS, "%s commits part of t%u, but was not chosen",
                         event->node, task->number);
        }
    }
}
