// How far a runtime's tasks can spread. A workload that can trade computing for messages, as a
// stencil does with its halo, shapes its tasks by it. Any thread may make these calls.
#ifndef CLEAVE_REACH_H
#define CLEAVE_REACH_H

#include <cleave/base.h>

typedef struct cleave_reach {
    unsigned others;   // nodes in the tree; 0 without one
    double round_trip; // seconds to a typical neighbour; 0 until measured
} cleave_reach;

CLEAVE_API cleave_reach cleave_runtime_reach(cleave_runtime *runtime);

// For the runtime's node, which keeps it up to date.
CLEAVE_API void cleave_runtime_set_reach(cleave_runtime *runtime, cleave_reach reach);

#endif
