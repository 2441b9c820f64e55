// Taking a piece back from a device that is late with it, or whose speed is unknown, when another
// would be done sooner. So trying a device costs nothing, however slow it turns out to be, and one
// that hangs holds no task up.
#ifndef CLV_OPENCL_OVERTAKE_H
#define CLV_OPENCL_OVERTAKE_H

#include "opencl/flight.h"

// For a thread that has nothing to do. Returns when to call again, or CLV_NEVER.
uint64_t clv_overtake_stragglers(cleave_runtime *rt);

// Sees to it that some thread keeps an eye on a new flight.
void clv_overtake_watch(const clv_flight *flight);

#endif
