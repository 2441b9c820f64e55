// What lending costs, for the lender's decisions and for forecasts alike.
#ifndef CLV_COSTS_H
#define CLV_COSTS_H

#include <math.h>
#include <stdbool.h>

// CPU time that a transfer takes at the origin, which its workers then lack.
#define CLV_SECONDS_PER_BYTE 1.5e-9
#define CLV_SECONDS_PER_LOAN 100e-6
#define CLV_SECONDS_PER_CONNECTION 1e-3

#define CLV_SECONDS_PER_SQUEEZED_BYTE 4e-9 // to compress it and to expand it

#define CLV_PROBE_SECONDS 5e-3 // the least that a helper is lent before it has been timed

// Round trips until a stranger is of use: to connect, to answer a probe and to ask again.
enum { CLV_TRIPS_FOR_A_PROBE = 5, CLV_TRIPS_TO_BE_FOUND = 3 };

// Below, `toll` is the seconds by which a second of CPU time holds up a node's workers.

// A helper's transfers overlap its computing.
static inline double clv_pace_over_link(double pace, double bytes, double bandwidth) {
    return fmax(pace, bytes / bandwidth);
}

// What lending an index saves its origin.
static inline double clv_saved_by_lending(double pace, double bytes, double toll) {
    return pace - toll * bytes * CLV_SECONDS_PER_BYTE;
}

// The indices to lend so that both end together.
static inline double clv_level(double alone, double pace, double their_delay, double their_pace) {
    return (alone - their_delay) / (pace + their_pace);
}

// Whether a backlog is long enough, and heavy enough for its bytes, for others to hear of.
static inline bool clv_is_worth_offering(double backlog, double pace, double saved, double trip,
                                         double toll, bool is_shared) {
    const double least = is_shared ? trip + toll * 4 * CLV_SECONDS_PER_LOAN
                                   : (CLV_TRIPS_TO_BE_FOUND + CLV_TRIPS_FOR_A_PROBE) * trip +
                                         toll * 4 * CLV_SECONDS_PER_CONNECTION;
    return backlog > least && saved > pace / 4;
}

static inline bool clv_is_worth_squeezing(double saving, double bandwidth, double slowdown) {
    return saving / bandwidth > CLV_SECONDS_PER_SQUEEZED_BYTE * slowdown;
}

#endif
