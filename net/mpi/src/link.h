// A link on which each frame is one MPI message, and rank r is the node with id r + 1.
#ifndef CLV_MPI_LINK_H
#define CLV_MPI_LINK_H

#include "link/link.h"
#include <mpi.h>

typedef struct clv_mpi_link clv_mpi_link;

// Null if memory runs out. Until it has a communicator, free() is enough for it.
clv_mpi_link *clv_mpi_link_create(int rank, int size);

// Takes ownership of `comm`. Every rank must then close its link, itself or through its node.
void clv_mpi_link_connect(clv_mpi_link *link, MPI_Comm comm);

clv_link clv_mpi_link_attach(clv_mpi_link *link, const clv_link_host *host);
void clv_mpi_link_close(void *self);

#endif
