// The entry points, and the clock that each of them sets.
#include "protocol/check.h"
#include "protocol/durable/durable.h"
#include "protocol/notes.h"
#include "protocol/recruit/recruit.h"
#include "protocol/relay.h"
#include "protocol/store/store.h"
#include "protocol/tree/survey.h"
#include "protocol/tree/tree.h"
#include "protocol/work/work.h"
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

clv_protocol *clv_protocol_create(const clv_protocol_desc *desc, double now) {
    clv_protocol *protocol = malloc(sizeof *protocol);
    if (!protocol) {
        return NULL;
    }
    *protocol = (clv_protocol){
        .id = desc->contact->id,
        .node = *desc->node,
        .engine = desc->engine,
        .now = now,
        .transport = desc->transport,
        .incarnation = desc->incarnation,
        .random = desc->seed,
        .due = INFINITY,
        .resumed = -INFINITY,
    };
    STAILQ_INIT(&protocol->notes);
    protocol->node.group = NULL;
    protocol->node.state = NULL;
    protocol->node.listen = protocol->node.join = protocol->node.name = protocol->node.power.sysfs =
        NULL;
    // Nodes and lives that are given one seed must still name their cells differently.
    protocol->random = clv_random(protocol) ^ protocol->id;
    protocol->random = clv_random(protocol) ^ protocol->incarnation;
    if (!clv_peers_create(protocol, desc->contact) || !clv_tree_create(protocol, desc) ||
        !clv_recruit_create(protocol, desc) || !clv_work_create(protocol, desc) ||
        !clv_store_create(protocol, desc) || !clv_durable_create(protocol)) {
        clv_protocol_destroy(protocol);
        return NULL;
    }
    return protocol;
}

void clv_protocol_destroy(clv_protocol *protocol) {
    if (!protocol) {
        return;
    }
    clv_durable_destroy(protocol);
    clv_store_destroy(protocol);
    clv_work_destroy(protocol);
    clv_recruit_destroy(protocol);
    clv_notes_take(protocol, false);
    clv_survey_destroy(protocol);
    clv_tree_destroy(protocol);
    clv_peers_destroy(protocol);
    free(protocol);
}

// A call that comes well after the last deadline means that the process stood still. A node with
// neighbours never sets a deadline much more than an interval ahead, so no long stop goes unseen.
static void set_clock(clv_protocol *protocol, double driver_now) {
    const double expected = MAX(protocol->due, protocol->now);
    const double gap = driver_now - (expected + protocol->skipped);
    if (gap <= clv_interval(protocol) / 2) {
        // Rounding must not leave the clock just short of a deadline that the driver has met.
        protocol->now = MAX(gap >= 0 ? expected : protocol->now, driver_now - protocol->skipped);
        return;
    }
    protocol->skipped += gap;
    protocol->now = protocol->resumed = expected;
    if (gap + clv_interval(protocol) > protocol->timeout) {
        clv_tell(protocol, CLEAVE_LOG_INFO, "this node stood still for %.1f s, and joins anew",
                 gap);
        protocol->incarnation++;
        clv_tree_start_anew(protocol);
    }
}

double clv_protocol_tick(clv_protocol *protocol, double now) {
    set_clock(protocol, now);
    protocol->due = INFINITY;
    clv_peers_tick(protocol);
    clv_tree_tick(protocol);
    clv_survey_tick(protocol);
    clv_notes_take(protocol, true);
    clv_work_tick(protocol);
    clv_recruit_tick(protocol);
    clv_store_tick(protocol);
    clv_durable_tick(protocol);
    if (!STAILQ_EMPTY(&protocol->notes)) {
        clv_wake_by(protocol, protocol->now);
    }
    return MAX(protocol->due, protocol->now) + protocol->skipped;
}

const char *clv_protocol_receive(clv_protocol *protocol, double now, clv_id from, const void *frame,
                                 size_t size) {
    set_clock(protocol, now);
    return clv_wire_receive(protocol, from, frame, size);
}

void clv_protocol_found(clv_protocol *protocol, double now, const Clv__Contact *contact) {
    set_clock(protocol, now);
    if (clv_peers_confirm(protocol, contact) && contact->id != protocol->id) {
        clv_tree_found(protocol, contact->id);
    }
}

void clv_protocol_unreachable(clv_protocol *protocol, double now, clv_id peer) {
    set_clock(protocol, now);
    clv_relay_unreachable(protocol, peer);
}

void clv_protocol_broken(clv_protocol *protocol, double now, clv_id peer) {
    set_clock(protocol, now);
    clv_work_lose(protocol, peer);
    clv_store_lose(protocol, peer);
    clv_durable_lose(protocol, peer);
}

void clv_protocol_found_tree(clv_protocol *protocol, double now) {
    set_clock(protocol, now);
    clv_tree_become_member(protocol);
}

bool clv_protocol_hand_over(clv_protocol *protocol, double now) {
    set_clock(protocol, now);
    return clv_work_hand_over(protocol);
}

void clv_protocol_leave(clv_protocol *protocol, double now) {
    set_clock(protocol, now);
    clv_work_leave(protocol);
    clv_store_leave(protocol);
    clv_tree_leave(protocol);
}

void clv_protocol_offer(clv_protocol *protocol, double now, void *task, const Clv__Job *job) {
    set_clock(protocol, now);
    cleave_ledger_info ledger;
    protocol->engine.describe(protocol->engine.self, task, &ledger);
    if (ledger.durable && ledger.lent == ledger.count) {
        clv_durable_offer(protocol, task, job, ledger.durable);
    } else {
        clv_work_offer(protocol, task, job);
    }
}

void clv_protocol_restrain(clv_protocol *protocol, double now, cleave_lending lending,
                           const char *why) {
    set_clock(protocol, now);
    clv_work_restrain(protocol, lending, why);
}

void clv_protocol_stir(clv_protocol *protocol) {
    clv_work_stir(protocol);
}

void clv_protocol_ran(clv_protocol *protocol, double now, void *token, const clv_outcome *outcome) {
    set_clock(protocol, now);
    clv_work_ran(protocol, token, outcome);
}

void clv_protocol_recall(clv_protocol *protocol, double now, const clv_recall *recall) {
    set_clock(protocol, now);
    clv_work_recall(protocol, recall);
}

void clv_protocol_done(clv_protocol *protocol, double now, clv_deed *deed) {
    set_clock(protocol, now);
    clv_store_done(protocol, deed);
}

void clv_protocol_survey(clv_protocol *protocol, double now) {
    set_clock(protocol, now);
    clv_survey_start(protocol);
}
