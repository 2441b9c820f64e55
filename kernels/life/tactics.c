#include "tactics.h"

#include <cleave/reach.h>
#include <math.h>
#include <sys/param.h>

// A band's tiles should stay in a core's cache. Between nodes, a wide halo matters more.
enum { SHORTEST_BAND = 64, LONGEST_BAND = 512, LONGEST_SPREAD_BAND = 2048 };
enum { BANDS_PER_WORKER = 2, BANDS_PER_NODE = 4, HALOS_PER_BAND = 8 };

// What an exchange costs. Copying a row to scratch and back takes as long as a few steps of it, and
// a helper's putting it away and fetching it again as many more.
enum { COPYING_STEPS = 2, KEEPING_STEPS = 40, TRIPS_PER_EXCHANGE = 3 };
#define TASK_SECONDS 5e-6
#define LOAN_SECONDS 300e-6
#define GUESSED_WORD_SECONDS 0.1e-9

enum { FIRST_ROUND = 2, ROUND = 8 }; // passes
enum { FEWEST_SPREAD_PASSES = 4, ROUNDS_AT_HOME_AFTER_A_FAILURE = 16 };
#define LEAST_GAIN 1.1

// Devices that share the host's cores would be counted twice in a sum.
static unsigned workers_of(cleave_runtime *runtime) {
    unsigned workers = 1;
    cleave_device_info info;
    for (unsigned device = 0; device < cleave_device_count(runtime); device++) {
        if (!cleave_device_describe(runtime, device, &info) && info.chosen) {
            workers = MAX(workers, info.units);
        }
    }
    return workers;
}

static size_t band_for(const cleave_life_desc *desc, unsigned nodes, unsigned workers) {
    const size_t height = desc->grid->height;
    const size_t per_node =
        MAX(workers > 1 ? (size_t)BANDS_PER_WORKER * workers : 1, nodes > 1 ? BANDS_PER_NODE : 1);
    const size_t longest = desc->halo  ? MAX(LONGEST_BAND, (size_t)HALOS_PER_BAND * desc->halo)
                           : nodes > 1 ? LONGEST_SPREAD_BAND
                                       : LONGEST_BAND;
    const size_t shortest = desc->halo ? (size_t)2 * desc->halo : SHORTEST_BAND;
    const size_t band = MIN(MAX(howmany(height, per_node * nodes), shortest), longest);
    return howmany(height, howmany(height, band));
}

static clv_life_shape shape_for(const clv_life_tactics *self, cleave_reach reach) {
    const cleave_life_desc *desc = self->desc;
    clv_life_shape shape = {.nodes = reach.others + 1, .workers = workers_of(self->runtime)};
    shape.band = band_for(desc, shape.nodes, shape.workers);
    const size_t bands = howmany(desc->grid->height, shape.band);
    const double turns = ceil((double)bands / shape.nodes / shape.workers);
    const double waiting =
        reach.others ? LOAN_SECONDS + TRIPS_PER_EXCHANGE * reach.round_trip : TASK_SECONDS;
    const double handling = reach.others ? COPYING_STEPS + KEEPING_STEPS : COPYING_STEPS;
    shape.costs = (cleave_halo_costs){
        .rows = (double)shape.band,
        .row_seconds = turns * self->row_seconds,
        .exchange_seconds = waiting + turns * handling * (double)shape.band * self->row_seconds,
    };
    shape.halo = desc->halo ? desc->halo : cleave_halo_best(&shape.costs);
    shape.step_seconds = cleave_halo_step_seconds(&shape.costs, shape.halo);
    return shape;
}

clv_life_tactics clv_life_tactics_start(cleave_runtime *runtime, const cleave_life_desc *desc) {
    clv_life_tactics self = {
        .runtime = runtime,
        .desc = desc,
        .row_seconds = GUESSED_WORD_SECONDS * (double)(cleave_life_row_words(desc->grid) + 16),
    };
    self.shape = shape_for(&self, desc->halo ? cleave_runtime_reach(runtime) : (cleave_reach){0});
    return self;
}

static clv_life_shape best_shape(const clv_life_tactics *self, double now, uint64_t steps_left) {
    const clv_life_shape spread = shape_for(self, cleave_runtime_reach(self->runtime));
    const clv_life_shape home = shape_for(self, (cleave_reach){0});
    const bool is_long = self->shape.nodes > 1 || steps_left / spread.halo >= FEWEST_SPREAD_PASSES;
    const bool pays = LEAST_GAIN * spread.step_seconds < home.step_seconds;
    return self->desc->halo || (pays && is_long && now >= self->spread_at) ? spread : home;
}

// The halo changes with the pace that is sought, so the pace is refined a few times.
cleave_life_forecast cleave_life_foresee(cleave_runtime *runtime, const cleave_life_desc *desc,
                                         double step_seconds, cleave_reach reach) {
    clv_life_tactics self = clv_life_tactics_start(runtime, desc);
    for (unsigned i = 0; i < 4; i++) {
        self.row_seconds *= step_seconds / shape_for(&self, (cleave_reach){0}).step_seconds;
    }
    const clv_life_shape shape = shape_for(&self, reach);
    const bool pays = LEAST_GAIN * shape.step_seconds < step_seconds &&
                      desc->steps / shape.halo >= FEWEST_SPREAD_PASSES;
    return (cleave_life_forecast){shape.halo, shape.costs, pays};
}

// Helpers know their speed only on tasks that are alike, so a shape stays while its nodes do.
static void review(clv_life_tactics *self, double step_seconds, double now, uint64_t steps_left) {
    const bool is_first = self->home_seconds == 0;
    if (is_first) {
        self->row_seconds *= step_seconds / self->shape.step_seconds;
        self->home_seconds = step_seconds;
    } else if (self->shape.nodes == 1) {
        self->home_seconds = fmin(self->home_seconds, step_seconds);
    } else if (step_seconds > self->home_seconds) {
        self->spread_at = now + ROUNDS_AT_HOME_AFTER_A_FAILURE * self->round_seconds;
    }
    const clv_life_shape best = best_shape(self, now, steps_left);
    if (is_first || best.nodes != self->shape.nodes || best.workers != self->shape.workers) {
        self->shape = best;
    }
}

// The first half of a round pays for new memory and for rows that move, so the second is judged.
void clv_life_tactics_learn(clv_life_tactics *self, double seconds, double now,
                            uint64_t steps_left) {
    const unsigned round = self->home_seconds == 0 ? FIRST_ROUND : ROUND;
    self->round_seconds += seconds;
    self->late_seconds += ++self->passes > round / 2 ? seconds : 0;
    if (self->passes == round) {
        review(self, fmax(2 * self->late_seconds / round / self->shape.halo, 1e-12), now,
               steps_left);
        self->passes = 0;
        self->round_seconds = self->late_seconds = 0;
    }
}
