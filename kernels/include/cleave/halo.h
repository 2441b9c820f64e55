// The cost model of a stencil that is cut into bands. With a halo of B rows a band can take B steps
// between two exchanges, and pays for that by also computing its neighbours' edges.
//
// These are pure functions, for any thread.
#ifndef CLEAVE_HALO_H
#define CLEAVE_HALO_H

#include <cleave/base.h>

#define CLEAVE_MAX_HALO 4096U

typedef struct cleave_halo_costs {
    double rows;             // of one band
    double row_seconds;      // to compute one step of one row
    double exchange_seconds; // that an exchange takes, however few rows it moves
    double transfer_seconds; // to move one row of a halo
} cleave_halo_costs;

// The time of one step, averaged over the `halo` steps between two exchanges.
CLEAVE_API double cleave_halo_step_seconds(const cleave_halo_costs *costs, unsigned halo);

// The halo with which that is least: from 1 to the band's rows, and at most CLEAVE_MAX_HALO.
CLEAVE_API unsigned cleave_halo_best(const cleave_halo_costs *costs);

#endif
