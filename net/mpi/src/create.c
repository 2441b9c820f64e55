#include <cleave/mpi.h>

#include "link.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static cleave_status check_mpi(cleave_runtime *rt, MPI_Comm comm) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended) {
        return cleave_fail(rt, CLEAVE_INVALID, "MPI is not running: call MPI_Init_thread() first");
    }
    int between_groups = 0;
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &between_groups) != MPI_SUCCESS ||
        between_groups) {
        return cleave_fail(rt, CLEAVE_INVALID, "`comm` is null or an intercommunicator");
    }
    return CLEAVE_OK;
}

static cleave_status check_rank(cleave_runtime *rt, const cleave_node_desc *desc) {
    int threading = MPI_THREAD_SINGLE;
    MPI_Query_thread(&threading);
    if (threading != MPI_THREAD_MULTIPLE) {
        return cleave_fail(rt, CLEAVE_INVALID,
                           "a node needs MPI_THREAD_MULTIPLE, which MPI_Init_thread() was not "
                           "asked for or could not provide");
    }
    const char *field = desc->listen     ? "listen"
                        : desc->join     ? "join"
                        : desc->discover ? "discover"
                        : desc->visitor  ? "visitor"
                                         : NULL;
    return field ? cleave_fail(rt, CLEAVE_INVALID, "a node on MPI cannot have `%s`", field)
                 : CLEAVE_OK;
}

// Collective. A rank that has failed keeps its own status and message.
static cleave_status agree(cleave_runtime *rt, MPI_Comm comm, int rank, cleave_status status) {
    const int own[2] = {(int)status, rank};
    int worst[2] = {0};
    if (MPI_Allreduce(own, worst, 1, MPI_2INT, MPI_MAXLOC, comm) != MPI_SUCCESS) {
        return cleave_fail(rt, CLEAVE_SYSTEM, "MPI_Allreduce() failed");
    }
    if (status != CLEAVE_OK || worst[0] == CLEAVE_OK) {
        return status;
    }
    const cleave_status theirs = (cleave_status)worst[0];
    return cleave_fail(rt, theirs, "rank %d could not start its node: %s", worst[1],
                       cleave_status_text(theirs));
}

// `how` points to the link, until the node has taken it.
static cleave_status hand_over(void *how, cleave_runtime *runtime, const cleave_node_desc *desc,
                               const clv_link_host *host, clv_link *link) {
    (void)runtime, (void)desc;
    clv_mpi_link **offered = how;
    *link = clv_mpi_link_attach(*offered, host);
    *offered = NULL;
    return CLEAVE_OK;
}

static cleave_status start_node(cleave_runtime *rt, cleave_node_desc desc, int rank,
                                clv_mpi_link *link, cleave_node **node) {
    char host[CLEAVE_MAX_NAME + 1 - sizeof "/2147483647"] = "";
    char name[CLEAVE_MAX_NAME + 1];
    gethostname(host, sizeof host - 1);
    snprintf(name, sizeof name, "%s/%d", host, rank);
    desc.name = desc.name && *desc.name ? desc.name : name;
    const cleave_status status = cleave_node_create_on_link(rt, &desc, hand_over, &link, node);
    if (link) {
        clv_mpi_link_close(link);
    }
    return status;
}

cleave_status cleave_node_create_mpi(cleave_runtime *runtime, const cleave_node_desc *desc,
                                     MPI_Comm comm, cleave_node **node) {
    if (node) {
        *node = NULL;
    }
    cleave_status status = check_mpi(runtime, comm);
    if (status != CLEAVE_OK) {
        return status;
    }
    const cleave_node_desc wishes = desc ? *desc : (cleave_node_desc){0};
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    clv_mpi_link *link = clv_mpi_link_create(rank, size);
    status = link ? check_rank(runtime, &wishes)
                  : cleave_fail(runtime, CLEAVE_NO_MEMORY, "out of memory for a node");
    status = agree(runtime, comm, rank, status);
    MPI_Comm own = MPI_COMM_NULL;
    if (status == CLEAVE_OK && MPI_Comm_dup(comm, &own) != MPI_SUCCESS) {
        status = cleave_fail(runtime, CLEAVE_SYSTEM, "MPI_Comm_dup() failed");
    }
    if (status != CLEAVE_OK) {
        free(link);
        return status;
    }
    clv_mpi_link_connect(link, own);
    status = agree(runtime, comm, rank, start_node(runtime, wishes, rank, link, node));
    if (status != CLEAVE_OK && node) {
        cleave_node_destroy(*node);
        *node = NULL;
    }
    return status;
}
