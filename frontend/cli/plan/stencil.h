// Life's steps are many short tasks whose rows stay on their nodes. So it is timed as a whole, and
// predicted by the model with which it chooses its own halo.
#ifndef CLI_STENCIL_H
#define CLI_STENCIL_H

#include <cleave/forecast.h>
#include <cleave/life.h>

typedef struct stencil {
    cleave_runtime *runtime;
    cleave_life_grid grid; // with no cells
    uint64_t steps;        // 0 for other work
    unsigned halo;         // 0 for the best
} stencil;

// Takes steps for about `*seconds`, which becomes the time that they took. Returns how many, or 0
// with a `status`.
uint64_t stencil_time(cleave_runtime *runtime, cleave_life_desc desc, double *seconds,
                      cleave_status *status);

typedef struct stencil_forecast {
    cleave_forecast parts;
    unsigned halo;
    cleave_halo_costs costs; // with which one "step" is the whole run
} stencil_forecast;

// For a run that takes this machine `seconds`.
stencil_forecast stencil_predict(const stencil *self, double seconds, const cleave_pool *pool);

#endif
