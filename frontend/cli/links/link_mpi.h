// The side of the MPI link that is not rank 0's.
#ifndef CLI_LINK_MPI_H
#define CLI_LINK_MPI_H

// Lends this rank's devices until rank 0 is done. Returns an exit status.
int link_lend(void);

#endif
