#include "link_mpi.h"

#include "engine.h"
#include "link.h"
#include "ranks.h"

#include <cleave/mpi.h>
#include <stdio.h>
#include <stdlib.h>

const option link_options[] = {{0}};

bool link_options_agree(void) {
    return member_options_agree();
}

// It succeeds on every rank or on none.
static cleave_status start_node(cleave_runtime *runtime, cleave_node_desc desc,
                                cleave_node **node) {
    char name[CLEAVE_MAX_NAME + 1];
    if (desc.name) {
        snprintf(name, sizeof name, "%.50s/%d", desc.name, own_rank());
        desc.name = name;
    }
    return cleave_node_create_mpi(runtime, &desc, MPI_COMM_WORLD, node);
}

int link_open(cleave_runtime *runtime, const cleave_node_desc *desc, cleave_node **node) {
    ranks_share_order(ORDER_TO_LEND);
    bool ready = engine_check(runtime, start_node(runtime, *desc, node)) &&
                 member_wait(runtime, *node, (unsigned)rank_count() - 1);
    return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

void link_close(cleave_node *node) {
    ranks_share_order(ORDER_TO_LEAVE);
    cleave_node_destroy(node);
}

int link_lend(void) {
    cleave_runtime *runtime = NULL;
    int status = engine_start(NULL, NULL, &runtime);
    if (status == EXIT_SUCCESS) {
        cleave_node *node = NULL;
        start_node(runtime, member_desc(), &node); // rank 0 tells of a failure
        link_close(node);
        engine_stop(runtime);
    }
    return status;
}
