// A node whose peers are the ranks of an MPI communicator. Its frames are not encrypted.
#ifndef CLEAVE_MPI_H
#define CLEAVE_MPI_H

#include <cleave/node.h>
#include <mpi.h>

// Collective: it succeeds on every rank or on none. Rank 0 founds a tree and the others join it.
// MPI must have been started with MPI_THREAD_MULTIPLE. `desc` may be null; it needs no `group`, and
// must leave `listen`, `join`, `discover` and `visitor` unset. The default name is "HOST/RANK".
//
// Ranks call cleave_node_destroy() in any order, and before MPI_Finalize(). It leaves nothing
// pending, and so waits for a word from the node's thread on each rank that is still there.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_node_create_mpi(cleave_runtime *runtime,
                                                               const cleave_node_desc *desc,
                                                               MPI_Comm comm, cleave_node **node);

#endif
