#include "outlook.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define JOULES_IN_A_KILOWATT_HOUR 3.6e6
enum { FEWEST_SHOWN = 8 };

// With typed costs there is no lender to decide that helpers do not pay.
static bool has_typed_costs(const scenario *given) {
    return !isnan(given->send) || !isnan(given->delay);
}

static cleave_pool without_helpers(cleave_pool pool) {
    pool.helpers = 0;
    return pool;
}

static prediction predict_stencil(const scenario *given, const cleave_pool *pool) {
    const needs *run = &given->needs;
    const cleave_pool alone = without_helpers(*pool);
    stencil_forecast life = stencil_predict(&run->stencil, run->home_seconds, pool);
    if (!life.parts.pays && !has_typed_costs(given)) {
        life = stencil_predict(&run->stencil, run->home_seconds, &alone);
    }
    return (prediction){.compute = life.parts.compute,
                        .send = life.parts.send,
                        .halo = life.halo,
                        .halo_costs = life.costs};
}

static prediction predict_tasks(const scenario *given, const cleave_pool *pool) {
    const needs *run = &given->needs;
    const cleave_pool alone = without_helpers(*pool);
    prediction sum = {.compute = run->rounds * run->home_seconds / pool->origin_speed};
    for (size_t i = 0; i < run->task_count; i++) {
        cleave_demand task = run->tasks[i];
        task.repeats = given->repeats * run->rounds * (double)run->task_count;
        cleave_forecast parts = cleave_forecast_task(&task, pool);
        parts = parts.pays || has_typed_costs(given) ? parts : cleave_forecast_task(&task, &alone);
        sum.compute += run->rounds * parts.compute;
        sum.send += run->rounds * parts.send;
        sum.delay += run->rounds * parts.delay;
    }
    return sum;
}

static prediction predict(const scenario *given, const cleave_pool *pool) {
    prediction all = (given->needs.stencil.steps ? predict_stencil : predict_tasks)(given, pool);
    all.nodes = pool->helpers + 1;
    all.send = isnan(given->send) || pool->helpers == 0 ? all.send : given->send;
    all.delay = isnan(given->delay) ? all.delay : pool->helpers * given->delay;
    all.compute *= given->repeats;
    all.send *= given->repeats;
    all.delay *= given->repeats;
    all.seconds = all.compute + all.send + all.delay;
    return all;
}

// The tree's fastest helpers come first. With a `kind`, every node is of that.
static cleave_pool pool_of(const scenario *given, const hardware *kind, unsigned nodes) {
    cleave_pool pool = given->pool;
    pool.helpers = nodes - 1;
    if (kind) {
        pool.origin_speed = pool.helper_speed = kind->speed;
    } else if (pool.helpers > 0) {
        const unsigned known = MIN(pool.helpers, given->tree.count);
        double speeds = (pool.helpers - known) * pool.helper_speed;
        for (unsigned i = 0; i < known; i++) {
            speeds += given->tree.speeds[i];
        }
        pool.helper_speed = speeds / pool.helpers;
    }
    return pool;
}

static prediction predict_for(const scenario *given, const hardware *kind, unsigned nodes) {
    const cleave_pool pool = pool_of(given, kind, nodes);
    return predict(given, &pool);
}

double outlook_seconds_alone(const scenario *given) {
    return predict_for(given, NULL, 1).seconds / given->repeats;
}

// Eight counts in each doubling.
static bool is_round(unsigned nodes) {
    return nodes <= 32 || nodes / (nodes & -nodes) < 16;
}

static void trace(const scenario *given, const hardware *kind, unsigned most, curve *result) {
    if (most == 0) {
        return;
    }
    prediction *all = reallocate(NULL, most, sizeof *all);
    const prediction *best = all, *enough = all;
    for (unsigned i = 0; i < most; i++) {
        all[i] = predict_for(given, kind, i + 1);
        best = all[i].seconds < best->seconds * (1 - 1e-9) ? &all[i] : best;
    }
    while (enough->seconds > NEAR_ENOUGH * best->seconds) {
        enough++;
    }
    result->best = *best;
    result->enough = *enough;
    const unsigned present = given->tree.count + 1;
    const unsigned telling = MAX(MAX(2 * best->nodes, FEWEST_SHOWN), present + 1);
    const prediction *last = all + (given->shows_all ? most : MIN(most, telling)) - 1;
    for (const prediction *at = all; at <= last; at++) {
        if (is_round(at->nodes) || at == best || at == enough || at == last ||
            at->nodes == present) {
            result->points[result->count++] = *at;
        }
    }
    free(all);
}

static double cost_of(const purchase *offer) {
    return offer->node_cost * offer->curve.best.nodes;
}

// Of two that are equally fast, the cheaper.
static bool is_better(const purchase *offer, const purchase *than) {
    return offer->curve.best.seconds == than->curve.best.seconds
               ? cost_of(offer) < cost_of(than)
               : offer->curve.best.seconds < than->curve.best.seconds;
}

void outlook_work_out(const scenario *given, outlook *result) {
    result->scenario = given;
    trace(given, NULL, given->most_nodes, &result->curve);
    result->tree = predict_for(given, NULL, given->tree.count + 1);
    result->one_more = predict_for(given, NULL, given->tree.count + 2);
    for (size_t i = 0; i < given->kind_count; i++) {
        const hardware *kind = &given->kinds[i];
        purchase *offer = &result->purchases[i];
        offer->node_cost =
            kind->price + kind->watts * given->lifetime / JOULES_IN_A_KILOWATT_HOUR * given->tariff;
        const double affordable = given->budget / offer->node_cost + 1e-9;
        trace(given, kind, (unsigned)fmin(affordable, given->most_nodes), &offer->curve);
        if (offer->curve.count > 0 && (!result->best_buy || is_better(offer, result->best_buy))) {
            result->best_buy = offer;
        }
    }
}

double outlook_seconds_with_halo(const outlook *self, unsigned halo) {
    const prediction *best = &self->curve.best;
    const double more = cleave_halo_step_seconds(&best->halo_costs, halo) -
                        cleave_halo_step_seconds(&best->halo_costs, best->halo);
    return best->seconds + self->scenario->repeats * more;
}
