// The cleave-mpi program. The other ranks look at their words only once rank 0 has found them
// sound, so help and mistakes are printed once.
#include "base/console.h"
#include "base/interrupt.h"
#include "links/link_mpi.h"
#include "links/ranks.h"
#include "program.h"

#include <mpi.h>
#include <stdlib.h>

// The launcher passes on the status of rank 0. Were another to fail first, it would kill that one.
static int run_rank(int argc, char **argv) {
    program cleave_mpi = {
        .name = "cleave-mpi",
        .invocation = "mpirun -n 4 cleave-mpi",
        .summary = "Runs one piece of work on every core and GPU of a cluster.",
        .commands = (const command *[]){WORKLOAD_COMMANDS, NULL},
    };
    if (own_rank() == 0) {
        int status = program_run(&cleave_mpi, argc, argv);
        ranks_share_order(ORDER_TO_END);
        return status;
    }
    interrupt_quietly();
    cleave_mpi.stand_in = link_lend;
    while (ranks_share_order(ORDER_TO_END) == ORDER_TO_LEND) {
        if (program_run(&cleave_mpi, argc, argv) != EXIT_SUCCESS) {
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE); // or the others would wait for this rank
        }
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    if (!interrupt_start()) { // before MPI starts its threads
        return EXIT_FAILURE;
    }
    int threading = MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
    int status = EXIT_FAILURE;
    if (threading == MPI_THREAD_MULTIPLE) {
        status = run_rank(argc, argv);
    } else if (own_rank() == 0) {
        complain("this MPI library does not give MPI_THREAD_MULTIPLE");
    }
    MPI_Finalize();
    return status;
}
