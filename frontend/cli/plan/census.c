#include "census.h"

#include "base/console.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "session/engine.h"
#include "session/member.h"
#include "session/tls.h"

#include <cleave/monitor.h>
#include <cleave/reach.h>
#include <cleave/recruit.h>
#include <stdlib.h>

static int descending(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    return (a < b) - (a > b);
}

// A node that is too hot or too low on charge to help offers no speed.
static void count_helpers(const cleave_candidate *nodes, size_t count, double own_speed,
                          census *found) {
    double *bandwidths = allocate((count + 1) * sizeof *bandwidths);
    found->speeds = allocate((count + 1) * sizeof *found->speeds);
    for (const cleave_candidate *node = nodes; node < nodes + count; node++) {
        if (node->amounts[CLEAVE_RESOURCE_SPEED] > 0) {
            bandwidths[found->count] = node->amounts[CLEAVE_RESOURCE_BANDWIDTH];
            found->speeds[found->count++] = node->amounts[CLEAVE_RESOURCE_SPEED] / own_speed;
        }
    }
    qsort(found->speeds, found->count, sizeof(double), descending);
    qsort(bandwidths, found->count, sizeof(double), descending);
    found->bandwidth = bandwidths[found->count / 2];
    free(bandwidths);
}

static bool ask_around(cleave_runtime *runtime, cleave_node *node, census *found) {
    cleave_profile own = {.id = member_describe(node).id};
    cleave_candidate *candidates = NULL;
    size_t count = 0;
    interrupt_hold();
    cleave_status status = cleave_node_recruit(node, &(cleave_recruit_desc){0});
    status = status ? status : cleave_node_candidates(node, &candidates, &count);
    status = status ? status : cleave_node_profiles(node, &own, 1);
    interrupt_release();
    const cleave_node_info info = member_describe(node);
    if (status == CLEAVE_OK) {
        count_helpers(candidates, count, own.speed, found);
        found->round_trip = cleave_runtime_reach(runtime).round_trip;
    }
    if (status == CLEAVE_OK && found->count + 1 < info.nodes) {
        complain("%u of the other %u nodes offer no help now, and are left out",
                 info.nodes - 1 - found->count, info.nodes - 1);
    }
    free(candidates);
    return engine_check(runtime, status);
}

// With no kernels it is lent nothing. Its speed is that of an origin, which no heat holds back.
int census_take(cleave_runtime *runtime, unsigned others, census *found) {
    const cleave_node_desc desc = {.power = {.ignore_heat = true, .ignore_charge = true},
                                   .log = member_desc().log};
    cleave_node *node = NULL;
    int status = tls_start(runtime, desc, &node);
    if (status == EXIT_SUCCESS &&
        !(member_wait(runtime, node, others) && ask_around(runtime, node, found))) {
        status = EXIT_FAILURE;
    }
    tls_stop(node);
    return status;
}
