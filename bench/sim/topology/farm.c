// Workers at one distance keep in step, and their requests come at fixed times. So it is enough to
// find the moment at which the tasks run out.
#include "farm.h"

#include <math.h>
#include <sys/param.h>

typedef struct rhythm {
    int64_t first, period; // of one worker's requests at the master
} rhythm;

static rhythm rhythm_at(size_t distance, int64_t cost) {
    const int64_t way = (int64_t)distance * TICKS_PER_HOP;
    return (rhythm){way, 2 * way + cost};
}

static int64_t requests_by(rhythm worker, int64_t time) {
    return time < worker.first ? 0 : (time - worker.first) / worker.period + 1;
}

static int64_t all_requests_by(const int64_t *workers, size_t reach, int64_t cost, int64_t time) {
    int64_t count = 0;
    for (size_t distance = 1; distance <= reach; distance++) {
        count += workers[distance] * requests_by(rhythm_at(distance, cost), time);
    }
    return count;
}

double estimate_farm(workload work, const int64_t *workers, size_t reach) {
    double rate = 0;
    for (size_t distance = 1; distance <= reach; distance++) {
        rate += (double)workers[distance] / (2 * (double)distance + work.cost);
    }
    return (double)work.tasks / rate;
}

double simulate_farm(workload work, const int64_t *workers, size_t reach) {
    const int64_t cost = llround(work.cost * TICKS_PER_HOP);
    // Tasks are left at `early` and none at `late`, by when even the farthest has kept up its rate.
    int64_t early = 0;
    int64_t late =
        (int64_t)(2 * (estimate_farm(work, workers, reach) + (double)reach) * TICKS_PER_HOP);
    while (late - early > 1) {
        const int64_t middle = early + (late - early) / 2;
        *(all_requests_by(workers, reach, cost, middle) < work.tasks ? &early : &late) = middle;
    }

    int64_t left = work.tasks - all_requests_by(workers, reach, cost, early), end = 0;
    for (size_t distance = 1; distance <= reach; distance++) {
        const rhythm worker = rhythm_at(distance, cost);
        const int64_t served = requests_by(worker, left > 0 ? late : early);
        left -= workers[distance] * (served - requests_by(worker, early));
        end = served > 0 && workers[distance] > 0 ? MAX(end, worker.first + served * worker.period)
                                                  : end;
    }
    return (double)end / TICKS_PER_HOP;
}
