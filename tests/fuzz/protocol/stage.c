#include "stage.h"

#include "sim/store.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_SECONDS 12
#define CLOSING_SECONDS 0.3

static void start_calls(clv_sim *sim) {
    static const char data[3 * CLV_SIM_CHUNK] = "no two chunks are alike";
    clv_sim_call_desc desc = {.call = {.kind = CLV_PUT, .name = "a", .size = sizeof data - 1},
                              .data = data};
    clv_sim_perform(clv_sim_node_at(sim, 3), &desc);
    desc.call = (clv_call_desc){.kind = CLV_PUT, .name = "b", .size = 2 * CLV_SIM_CHUNK - 2};
    desc.pause = 0.1;
    clv_sim_start_call(clv_sim_node_at(sim, 1), &desc);
    static const clv_call_kind kinds[] = {CLV_GET, CLV_LIST, CLV_DELETE};
    for (unsigned i = 0; i < 3; i++) {
        desc.call = (clv_call_desc){.kind = kinds[i], .name = "a"};
        clv_sim_start_call(clv_sim_node_at(sim, 1 + i), &desc);
    }
}

// Members trust each other, so one that lies can spoil results and the tree, and get others to pass
// on its lies. It must not be able to corrupt memory, leak it, or misuse the engine.
struct stage stage_open(clv_sim_desc desc) {
    desc.seed = 1;
    desc.busy_chance = 0.1;
    desc.waived = ~(unsigned)(CLV_SIM_CONTRACT | CLV_SIM_LEAKS);
    struct stage stage = {.sim = clv_sim_create(&desc)};
    clv_sim_node_desc node = {.node = {.cell_size = 2, .eager = true, .quota = 1 << 10},
                              .memory = 1 << 20,
                              .trusts = true};
    for (unsigned i = 0; i < STAGE_NODES; i++) {
        clv_sim_add(stage.sim, &node);
        node.join[0] = clv_sim_node_at(stage.sim, 0);
    }
    clv_sim_run_until(stage.sim, clv_sim_is_one_tree, stage.sim, LONGEST_SECONDS);

    start_calls(stage.sim);
    const clv_sim_task_desc tasks[] = {
        {.count = 47,
         .block = 2,
         .input = CLV_SIM_WRAPPED,
         .reduces = true,
         .seconds = 3,
         .shipping = CLV_SIM_SIGNED},
        {.count = 12, .input = CLV_SIM_CLAMPED, .resident = true, .rounds = 3, .seconds = 1},
    };
    for (unsigned i = 0; i < 2; i++) {
        stage.tasks[i] = clv_sim_submit(clv_sim_node_at(stage.sim, 2 * i), &tasks[i]);
    }
    stage.closes_at = clv_sim_now(stage.sim) + LONGEST_SECONDS;
    return stage;
}

struct cue cue_of(enum action action, unsigned node, unsigned other, size_t size) {
    return (struct cue){
        (uint8_t)action, (uint8_t)node, (uint8_t)other, {(uint8_t)size, (uint8_t)(size >> 8)}};
}

bool cue_read(const uint8_t *script, size_t size, size_t *at, struct cue *cue, size_t *bytes) {
    if (size - *at < sizeof *cue) {
        return false;
    }
    memcpy(cue, script + *at, sizeof *cue);
    cue->action %= ACTIONS;
    *at += sizeof *cue;
    *bytes = MIN(cue->size[0] + 256U * cue->size[1], size - *at);
    *at += *bytes;
    return true;
}

// In memory of its own, so that a read past its end is seen.
static void inject(clv_sim_node *node, clv_id from, const uint8_t *bytes, size_t size) {
    uint8_t *frame = malloc(MAX(size, 1));
    if (frame) {
        clv_sim_inject(node, from, memcpy(frame, bytes, size), size);
    }
    free(frame);
}

static void tell(clv_sim_node *node, enum action action, clv_id peer, unsigned position) {
    double now;
    clv_protocol *protocol = clv_sim_protocol(node, &now);
    if (!protocol) {
        return;
    }
    char address[8], *addresses[] = {address};
    snprintf(address, sizeof address, "n%u", position);
    Clv__Contact contact = CLV__CONTACT__INIT;
    contact.id = peer;
    contact.n_addresses = 1;
    contact.addresses = addresses;
    if (action == ACT_BROKEN) {
        clv_protocol_broken(protocol, now, peer);
    } else if (action == ACT_UNREACHABLE) {
        clv_protocol_unreachable(protocol, now, peer);
    } else if (action == ACT_FOUND) {
        clv_protocol_found(protocol, now, &contact);
    } else {
        clv_protocol_survey(protocol, now);
    }
}

static void act(struct stage *stage, struct cue cue, const uint8_t *bytes, size_t size) {
    clv_sim_node *node = clv_sim_node_at(stage->sim, cue.node % STAGE_NODES);
    const unsigned position = cue.other % (STAGE_NODES + 1);
    clv_sim_node *other = clv_sim_node_at(stage->sim, position);
    const clv_id peer = other && other != node ? clv_sim_id(other) : UINT64_MAX; // a stranger
    const double left = stage->closes_at - clv_sim_now(stage->sim);
    switch (cue.action) {
    case ACT_FRAME:
        inject(node, peer, bytes, size);
        break;
    case ACT_WAIT:
        clv_sim_run(stage->sim, fmin((256 * cue.node + cue.other) * 1e-3, fmax(left, 0)));
        break;
    case ACT_LEAVE:
        clv_sim_leave(node);
        break;
    case ACT_UNPLUG:
        clv_sim_unplug(node);
        break;
    case ACT_RESTART:
        clv_sim_crash(node);
        clv_sim_restart(node);
        break;
    case ACT_FREEZE:
        (cue.other % 2 ? clv_sim_thaw : clv_sim_freeze)(node);
        break;
    case ACT_BAR:
        if (other) {
            clv_sim_bar(node, other);
            clv_sim_bar(other, node);
            clv_sim_reset(node, other);
        }
        break;
    case ACT_CANCEL:
        clv_sim_cancel(stage->tasks[cue.node % 2]);
        break;
    case ACT_RECRUIT:
        if (!clv_sim_recruits(node)) {
            clv_sim_recruit(node, &(cleave_recruit_desc){2, .least[CLEAVE_RESOURCE_CORES] = 1});
            clv_sim_submit(node, &(clv_sim_task_desc){.count = 30, .seconds = 2});
        }
        break;
    default:
        tell(node, cue.action, peer, position);
    }
}

void stage_play(struct stage *stage, const uint8_t *script, size_t size) {
    struct cue cue;
    for (size_t at = 0, bytes; cue_read(script, size, &at, &cue, &bytes);) {
        act(stage, cue, script + at - bytes, bytes);
    }
}

void stage_close(struct stage *stage) {
    clv_sim_run(stage->sim, CLOSING_SECONDS);
    clv_sim_stop(stage->sim);
    if (clv_sim_failure(stage->sim)) {
        fprintf(stderr, "%s\n", clv_sim_failure(stage->sim));
        abort();
    }
    clv_sim_destroy(stage->sim);
}
