// A device's worker keeps two pieces in the device's queue, and moves the bytes of one while the
// other runs. Tiny pieces go in by the hundred, and a task may follow the tasks it waits for into
// the queue, whose order then stands in for the round trip.
#ifndef CLV_OPENCL_FEEDER_H
#define CLV_OPENCL_FEEDER_H

#include "opencl/flight.h"

enum { CLV_MOST_FLIGHTS = 1024 };

typedef struct clv_feeder {
    clv_opencl *device;
    cleave_runtime *runtime;
    clv_flight flights[CLV_MOST_FLIGHTS]; // a ring
    unsigned oldest, count;
    double queued;                    // predicted seconds
    bool launching;                   // a flight beyond `count` is on its way in
    bool full;                        // nothing more goes in until a flight lands
    uint64_t landed_ns, rested_at_ns; // the worker's own
} clv_feeder;

static inline clv_flight *clv_flight_at(clv_feeder *feeder, unsigned position) {
    return &feeder->flights[(feeder->oldest + position) % CLV_MOST_FLIGHTS];
}

// These three drop the lock meanwhile.

// Claims and launches one more piece. False if there is none, or no room for it.
bool clv_take_off(clv_feeder *feeder);

// Waits for the oldest flight, or for several, and commits them.
void clv_land(clv_feeder *feeder);

// Passes the device over, and lets another have the piece unless the task is beyond saving.
void clv_recover(clv_feeder *feeder, clv_flight *flight, clv_fault fault);

#endif
