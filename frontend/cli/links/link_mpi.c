#include "links/link_mpi.h"

#include "base/memory.h"
#include "harness/link.h"
#include "links/ranks.h"
#include "session/engine.h"
#include "session/signing.h"

#include <cleave/mpi.h>
#include <stdlib.h>

const option link_options[] = {{0}};

bool link_options_agree(path_list outputs) {
    (void)outputs;
    return true;
}

// It succeeds on every rank or on none.
static cleave_status start_node(cleave_runtime *runtime, cleave_node_desc desc,
                                cleave_node **node) {
    char *name = desc.name ? format_text("%s/%d", desc.name, own_rank()) : NULL;
    desc.name = name;
    cleave_status status = cleave_node_create_mpi(runtime, &desc, MPI_COMM_WORLD, node);
    free(name);
    return status;
}

int link_open(cleave_runtime *runtime, const cleave_node_desc *desc, cleave_node **node) {
    ranks_share_order(ORDER_TO_LEND);
    int status = member_check(runtime, start_node(runtime, *desc, node));
    if (status != EXIT_SUCCESS) {
        return status;
    }
    return member_wait(runtime, *node, (unsigned)rank_count() - 1) ? EXIT_SUCCESS : EXIT_FAILURE;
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
        engine_check(runtime, signing_load(runtime)); // a rank without the key declines
        start_node(runtime, member_desc(), &node);    // rank 0 tells of a failure
        link_close(node);
        engine_stop(runtime);
    }
    return status;
}
