#include "stencil.h"

#include "base/clock.h"
#include "base/interrupt.h"

static cleave_status stop_at_deadline(void *deadline, const cleave_life_progress *progress) {
    (void)progress;
    interrupt_yield();
    return now_seconds() < *(const double *)deadline ? CLEAVE_OK : CLEAVE_CANCELLED;
}

uint64_t stencil_time(cleave_runtime *runtime, cleave_life_desc desc, double *seconds,
                      cleave_status *status) {
    const double start = now_seconds();
    double deadline = start + *seconds;
    desc.observe = stop_at_deadline;
    desc.user = &deadline;
    cleave_life_progress progress;
    *status = cleave_life_run(runtime, &desc, &progress);
    *seconds = now_seconds() - start;
    return *status == CLEAVE_OK || *status == CLEAVE_CANCELLED ? progress.steps : 0;
}

// The helpers' rows go out and come back once, and in each step a node gets two more for its halo.
static double bytes_moved(const stencil *self, double nodes) {
    const double rows = (double)self->grid.height * (nodes - 1) / nodes + (double)self->steps;
    return 2 * rows * (double)(cleave_life_row_words(&self->grid) * sizeof(uint32_t));
}

stencil_forecast stencil_predict(const stencil *self, double seconds, const cleave_pool *pool) {
    const double steps = (double)self->steps, nodes = pool->helpers + 1.0;
    const double speed = (pool->origin_speed + pool->helpers * pool->helper_speed) / nodes;
    const cleave_life_desc desc = {&self->grid, self->steps, .halo = self->halo};
    const cleave_life_forecast life =
        cleave_life_foresee(self->runtime, &desc, seconds / speed / steps,
                            (cleave_reach){pool->helpers, pool->round_trip});
    stencil_forecast run = {{.compute = seconds / speed}, life.halo, life.costs};
    run.costs.row_seconds *= steps;
    run.costs.exchange_seconds *= steps;
    if (pool->helpers > 0) {
        const double exchanges = run.costs.exchange_seconds / run.halo;
        run.parts.compute = cleave_halo_step_seconds(&run.costs, run.halo) - exchanges;
        run.parts.send = exchanges + bytes_moved(self, nodes) / pool->bandwidth;
        run.parts.pays = (self->halo || life.pays) &&
                         run.parts.compute + run.parts.send < seconds / pool->origin_speed;
    }
    return run;
}
