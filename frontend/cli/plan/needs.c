#include "needs.h"

#include <math.h>

cleave_demand needs_in_all(const needs *self) {
    cleave_demand all = {.seconds = self->rounds * self->home_seconds};
    double saved = 0;
    for (size_t i = 0; i < self->task_count; i++) {
        const cleave_demand *task = &self->tasks[i];
        all.seconds += self->rounds * task->seconds;
        all.whole_bytes += self->rounds * task->whole_bytes;
        all.slice_bytes += self->rounds * task->slice_bytes;
        saved += self->rounds * (task->whole_bytes + task->slice_bytes) * task->saving;
    }
    all.saving = saved > 0 ? saved / (all.whole_bytes + all.slice_bytes) : 0;
    return all;
}

double needs_timed_share(const needs *self) {
    return fmin(self->timed_seconds / needs_in_all(self).seconds, 1);
}

double needs_margin(const needs *self) {
    return 2 * self->rounds * sqrt(self->variance) / needs_in_all(self).seconds;
}
