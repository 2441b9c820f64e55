// How long borrowed work takes on this node.
#ifndef CLV_PACE_H
#define CLV_PACE_H

#include "protocol/work/borrower.h"

// Null if none of the job's bites is with the engine.
const clv_bite *clv_first_running(const clv_borrowed *borrowed);

double clv_bite_began_at(const clv_protocol *protocol, const clv_bite *bite);

// The indices that it counts for.
double clv_bite_weight(const clv_protocol *protocol, const clv_bite *bite);

// Seconds per index on the link: for the inputs, and for those and the results.
double clv_input_pace(const clv_protocol *protocol, const clv_borrowed *borrowed);
double clv_transfer_pace(const clv_protocol *protocol, const clv_borrowed *borrowed);

// Until the results that are ready have all arrived.
double clv_sending_seconds(const clv_protocol *protocol, const clv_borrowed *borrowed);

// From a bite that has just ended.
void clv_pace_learn(clv_protocol *protocol, const clv_bite *bite, double engine_pace);

// Seconds per index to expect now, transfers included.
double clv_bites_pace(const clv_protocol *protocol, const clv_borrowed *borrowed);

// Seconds until the job's bites have all run, and until the first has.
double clv_bites_seconds(const clv_protocol *protocol, const clv_borrowed *borrowed, double *first);

// This node's entry for such jobs, in place of the oldest if there is none.
clv_speed *clv_speed_of(const clv_protocol *protocol, uint64_t signature);

static inline double clv_speed_pace(const clv_speed *speed) {
    return fmax(speed->seconds / speed->indices, speed->transfer);
}

#endif
