// A row's contenders take turns, round after round, in every combination of their settings.
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include "driver/settings.h"
#include "driver/turn.h"

// How a contender did with its best settings.
struct standing {
    const struct contender *contender;
    char settings[SETTINGS_SIZE];
    struct turn result; // medians, or why there are none
    double spread;      // the range of the middle half of the times, over their median
    size_t turns;
};

struct standings {
    struct standing ours, peers[MOST_PEERS];
    size_t peer_count;
};

// With 0 rounds, runs for as long as a row is given.
struct standings race(const struct row *row, size_t rounds);

#endif
