#include "stopwatch.h"

#include "base/clock.h"

#include <math.h>
#include <pthread.h>

typedef struct lap {
    double indices[CLEAVE_MAX_DEVICES], seconds[CLEAVE_MAX_DEVICES];
    double count, sum, squares; // for the spread of paces; a piece weighs as much as it has indices
} lap;

static struct {
    pthread_mutex_t lock; // guards the rest
    uint64_t task;
    double block, workers, slowdown;
    lap lap;
    double longest_block;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

// Since this thread last asked.
static double cpu_seconds_spent(void) {
    static _Thread_local double earlier;
    const double now = clock_seconds(CLOCK_THREAD_CPUTIME_ID), spent = now - earlier;
    earlier = now;
    return spent;
}

// Under a limit a worker rests for its CPU time, and what else held it up counts as rest.
static void add_piece(const cleave_event *piece, double busy, double worked) {
    const double indices = (double)(piece->range.end - piece->range.begin);
    const double with_rest = worked * watch.slowdown, seconds = fmax(busy, with_rest);
    const bool is_host = piece->device == CLEAVE_HOST;
    watch.lap.indices[piece->device] += indices;
    watch.lap.seconds[piece->device] += seconds / (is_host ? watch.workers : 1);
    watch.lap.count++;
    watch.lap.sum += seconds;
    watch.lap.squares += seconds * seconds / indices;
    if (is_host) {
        watch.longest_block = fmax(watch.longest_block, with_rest / ceil(indices / watch.block));
    }
}

void stopwatch_observe(void *user, const cleave_event *event) {
    (void)user;
    const double busy = (double)(event->end_ns - event->start_ns + 1) * 1e-9;
    const double worked = event->device == CLEAVE_HOST ? fmin(busy, cpu_seconds_spent()) : busy;
    pthread_mutex_lock(&watch.lock);
    if (event->kind == CLEAVE_EVENT_PIECE && event->task == watch.task) {
        add_piece(event, busy, worked);
    }
    pthread_mutex_unlock(&watch.lock);
}

void stopwatch_start(cleave_runtime *runtime, const cleave_ledger_info *task) {
    const unsigned workers = engine_host_workers(runtime);
    const double slowdown = 100 / cleave_runtime_cpu_limit(runtime);
    pthread_mutex_lock(&watch.lock);
    watch.task = task->id;
    watch.block = (double)task->block;
    watch.workers = workers;
    watch.slowdown = slowdown;
    watch.lap = (lap){0};
    watch.longest_block = 0;
    pthread_mutex_unlock(&watch.lock);
}

pieces stopwatch_lap(void) {
    pthread_mutex_lock(&watch.lock);
    const lap taken = watch.lap;
    watch.lap = (lap){0};
    pthread_mutex_unlock(&watch.lock);
    if (taken.count == 0) {
        return (pieces){0};
    }
    double indices = 0, rate = 0;
    for (unsigned device = 0; device < CLEAVE_MAX_DEVICES; device++) {
        indices += taken.indices[device];
        rate += taken.indices[device] > 0 ? taken.indices[device] / taken.seconds[device] : 0;
    }
    const double spread = fmax(taken.squares * indices / (taken.sum * taken.sum) - 1, 0);
    const double error = taken.count > 1 ? sqrt(spread / (taken.count - 1)) : 1;
    return (pieces){indices, indices / rate, error, indices > taken.indices[CLEAVE_HOST]};
}

double stopwatch_longest_block(void) {
    pthread_mutex_lock(&watch.lock);
    const double seconds = watch.longest_block;
    pthread_mutex_unlock(&watch.lock);
    return seconds;
}
