// How a run shapes its passes: the halo, and the bands that a pass is cut into. The cost model
// proposes, and the clock has the last word on whether other nodes are worth their halo.
#ifndef CLV_LIFE_TACTICS_H
#define CLV_LIFE_TACTICS_H

#include "grid.h"

typedef struct clv_life_shape {
    unsigned halo;
    size_t band;             // rows
    unsigned nodes, workers; // that it is meant for; the latter on each
    cleave_halo_costs costs; // of a worker for all its bands
    double step_seconds;     // predicted
} clv_life_shape;

typedef struct clv_life_tactics {
    cleave_runtime *runtime;
    const cleave_life_desc *desc;
    clv_life_shape shape; // for the next pass

    double row_seconds;  // for one step on one worker; a guess until `home_seconds` is known
    double home_seconds; // the quickest step of a shape for this node alone; 0 until timed
    double spread_at;    // the time before which other nodes are not tried again
    unsigned passes;     // of this round, after which the shape is reviewed
    double round_seconds, late_seconds; // of all of those, and of their second half
} clv_life_tactics;

clv_life_tactics clv_life_tactics_start(cleave_runtime *runtime, const cleave_life_desc *desc);

// A full pass has taken `seconds`, and ended at `now`.
void clv_life_tactics_learn(clv_life_tactics *self, double seconds, double now,
                            uint64_t steps_left);

#endif
