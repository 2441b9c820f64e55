// The lender's rule, applied to a whole task as one index and to all helpers as one.
#include "protocol/work/costs.h"
#include "protocol/work/payload.h"
#include <cleave/forecast.h>

// Loans shrink as a task nears its end, so each helper takes several.
enum { LOANS_PER_HELPER = 4 };

// On a full link, results wait in queues and are computed and sent again near the end.
enum { BYTES_SENT_TWICE = CLV_CHUNK }; // for each helper

static cleave_pool pool_with_defaults(cleave_pool pool) {
    pool.origin_speed = pool.origin_speed > 0 ? pool.origin_speed : 1;
    pool.helper_speed = pool.helper_speed > 0 ? pool.helper_speed : pool.origin_speed;
    pool.workers = pool.workers ? pool.workers : 1;
    pool.cpu_limit = pool.cpu_limit > 0 ? pool.cpu_limit : 100;
    pool.bandwidth =
        pool.bandwidth > 0 ? pool.bandwidth : cleave_assumed_bandwidth(pool.round_trip);
    return pool;
}

static double toll_in(const cleave_pool *pool) {
    return 100 / pool->cpu_limit / pool->workers / pool->origin_speed;
}

// Workers take whole blocks, so there is a last round that leaves some of them idle.
static double seconds_in_blocks(const cleave_demand *demand, const cleave_pool *pool,
                                unsigned helpers) {
    const double speed = pool->origin_speed + helpers * pool->helper_speed;
    const double rounds = demand->blocks / ((helpers + 1.0) * pool->workers);
    const double level = demand->seconds / speed * (rounds > 0 ? ceil(rounds) / rounds : 1);
    return fmax(level, demand->longest_block * (helpers + 1) / speed);
}

// One helper is found and set to work. More of them also lend to each other, and beyond a cell
// the work has to be found anew for each doubling.
static double trips_to_start(unsigned helpers) {
    const double doublings = log2(fmax((helpers + 1.0) / CLEAVE_DEFAULT_CELL_SIZE, 1));
    return (helpers > 1 ? CLV_TRIPS_FOR_A_PROBE : CLV_TRIPS_TO_BE_FOUND) +
           CLV_TRIPS_TO_BE_FOUND * doublings;
}

// When all would end if the origin spent `chores` on its helpers, and blocks were no constraint.
static double level_end(const cleave_demand *demand, const cleave_pool *pool, double chores) {
    const double toll = toll_in(pool), repeats = fmax(demand->repeats, 1);
    const double alone = demand->seconds / pool->origin_speed;
    const bool is_squeezed =
        clv_is_worth_squeezing(demand->saving, pool->bandwidth, toll * pool->workers);
    const double travelling = is_squeezed ? 1 - demand->saving : 1;

    const double squeezing = is_squeezed ? CLV_SECONDS_PER_SQUEEZED_BYTE : 0;
    const double handling = toll * demand->slice_bytes * (CLV_SECONDS_PER_BYTE + squeezing);
    const double bytes = demand->slice_bytes * travelling;
    const double twice = fmin(pool->helpers * (double)BYTES_SENT_TWICE, bytes);
    const double their_pace = clv_pace_over_link((alone + handling) * pool->origin_speed /
                                                     (pool->helpers * pool->helper_speed),
                                                 bytes + twice, pool->bandwidth);

    const double once = toll * CLV_SECONDS_PER_CONNECTION +
                        pool->helpers * demand->whole_bytes * travelling / pool->bandwidth;
    const double their_delay =
        once / repeats + CLV_PROBE_SECONDS + trips_to_start(pool->helpers) * pool->round_trip;

    const double saved = clv_saved_by_lending(alone, demand->slice_bytes, toll);
    const double share = clv_level(alone + chores, saved, their_delay, their_pace);
    return alone + chores - fmin(fmax(share, 0), 1) * saved;
}

cleave_forecast cleave_forecast_task(const cleave_demand *demand, const cleave_pool *given) {
    const cleave_pool pool = pool_with_defaults(*given);
    cleave_forecast forecast = {.compute = seconds_in_blocks(demand, &pool, pool.helpers)};
    if (pool.helpers == 0) {
        return forecast;
    }
    const double toll = toll_in(&pool), alone = demand->seconds / pool.origin_speed;
    const double chores = pool.helpers * toll *
                          (CLV_SECONDS_PER_CONNECTION / fmax(demand->repeats, 1) +
                           LOANS_PER_HELPER * CLV_SECONDS_PER_LOAN);
    const double ideal = demand->seconds / (pool.origin_speed + pool.helpers * pool.helper_speed);
    const double sent = level_end(demand, &pool, 0);
    forecast.send = fmax(sent - ideal, 0);
    forecast.delay = level_end(demand, &pool, chores) - sent;

    const double saved = clv_saved_by_lending(alone, demand->slice_bytes, toll);
    forecast.pays =
        clv_is_worth_offering(alone, alone, saved, pool.round_trip, toll, false) &&
        forecast.compute + forecast.send + forecast.delay < seconds_in_blocks(demand, &pool, 0);
    return forecast;
}
