// How long a task would take on a tree, by the costs that nodes go by when they lend. These are
// pure functions, for any thread.
#ifndef CLEAVE_FORECAST_H
#define CLEAVE_FORECAST_H

#include <cleave/base.h>

// What a task needs. Zero selects the default of every field but `seconds`.
typedef struct cleave_demand {
    double seconds;       // of all its indices, on the origin's workers together
    double blocks;        // default: it can be cut anywhere
    double longest_block; // in seconds on one worker
    double whole_bytes;   // that each helper reads, whichever indices it has
    double slice_bytes;   // that all the indices together read and write
    double saving;        // the share of its bytes that compression saves
    double repeats;       // how often it runs on the same connections; default 1
} cleave_demand;

// The nodes that it runs on. Zero selects the default of every field.
typedef struct cleave_pool {
    unsigned helpers;
    double origin_speed; // relative to the node of `demand.seconds`; default 1
    double helper_speed; // their mean, likewise; default: the origin's
    unsigned workers;    // on each node; default 1
    double cpu_limit;    // theirs, in percent; default 100
    double round_trip;   // in seconds
    double bandwidth;    // bytes a second at the origin; default: cleave_assumed_bandwidth()
} cleave_pool;

// The seconds of one run, in parts that add up to it.
typedef struct cleave_forecast {
    double compute; // if lending cost nothing
    double send;    // what round trips and bytes add
    double delay;   // what the origin's work for each helper adds
    bool pays;      // or else the origin keeps it all, and takes as long as with no helpers
} cleave_forecast;

CLEAVE_API cleave_forecast cleave_forecast_task(const cleave_demand *demand,
                                                const cleave_pool *pool);

// The bytes a second that a node expects of a link until it has measured it.
CLEAVE_API double cleave_assumed_bandwidth(double round_trip);

// The share of these bytes that compression would save on the way; 0 if memory runs out.
CLEAVE_API double cleave_compression_saving(const void *bytes, size_t size);

#endif
