// A row's contenders take turns, round after round, in every combination of their settings.
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include "driver/settings.h"
#include "driver/turn.h"

enum { FEWEST_ROUNDS = 3 };

// How a contender did with its best settings.
struct standing {
    const struct contender *contender;
    char settings[SETTINGS_SIZE];
    struct turn result; // medians, or why there are none
    double spread;      // the range of the middle half of the times, over their median
    size_t turns;
    double by_round[MOST_ROUNDS]; // seconds
};

struct standings {
    struct standing ours, peers[MOST_PEERS];
    size_t peer_count;
};

struct standings race(const struct row *row, const struct options *options);

#endif
