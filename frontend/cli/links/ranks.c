#include "links/ranks.h"

#include <mpi.h>
#include <sys/param.h>
#include <unistd.h>

#define FIRST_NAP_MICROSECONDS 100
#define LONGEST_NAP_MICROSECONDS 20000

int own_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int rank_count(void) {
    int count = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    return count;
}

// MPI_Bcast would spin, and take a core from the workers.
order ranks_share_order(order given) {
    int word = (int)given;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&word, 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
    int done = 0;
    for (useconds_t nap = FIRST_NAP_MICROSECONDS; !done;
         nap = MIN(2 * nap, LONGEST_NAP_MICROSECONDS)) {
        usleep(nap);
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return (order)word;
}
