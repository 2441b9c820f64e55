// Flies a rocket in each lane, by Albrecht's Runge-Kutta-Nystrom method of order six.
//
// Each rocket picks a step of some power of two days, and ends it on a multiple of that. Rockets on
// like paths thus meet at the same times, and share one look-up of the planets. Yet no rocket's
// steps depend on another's, so a flight is the same at any vector width and under any cut.
#include <cleave/portable.h>

#include "../include/cleave/flight.h" // only quoted includes reach OpenCL
#include "table.h"

#define LANES CLEAVE_LANES_F64
#define EACH_AXIS(c) CLEAVE_UNROLL for (int c = 0; (c) < 3; (c)++)
#define EACH_BODY(b, sky)                                                                          \
    for (int b = 0; (b) < CLEAVE_BODIES; (b)++)                                                    \
        if ((sky)[b] > 0)

#define LONGEST_STEP 128.0
#define SHORTEST_STEP 0x1p-30
#define STAGES 5
#define FAR 1e60 // km²

typedef CLEAVE_GLOBAL const double *sky_table;

// Each stage is a quarter of the step later than the last.
CLEAVE_CONSTANT double stage_weights[STAGES][STAGES - 1] = {
    {0},
    {1.0 / 32},
    {-1.0 / 24, 4.0 / 24},
    {3.0 / 32, 4.0 / 32, 2.0 / 32},
    {0, 6.0 / 14, -1.0 / 14, 2.0 / 14},
};
CLEAVE_CONSTANT double position_weights[STAGES] = {7.0 / 90, 24.0 / 90, 6.0 / 90, 8.0 / 90, 0};
CLEAVE_CONSTANT double velocity_weights[STAGES] = {7.0 / 90, 32.0 / 90, 12.0 / 90, 32.0 / 90,
                                                   7.0 / 90};

typedef struct triple {
    vf64 at[3];
} triple;

// The square of a distance, and its change in a second.
typedef struct range {
    vf64 squared, rate;
} range;

typedef struct fleet {
    vf64 day, step, steps, hit;
    triple position, velocity, pull;
    vf64 haste; // 1 / the square of the shortest time in which a body's pull changes
    range now[CLEAVE_BODIES];
    vf64 closest_squared[CLEAVE_BODIES], closest_day[CLEAVE_BODIES];
} fleet;

// Where all bodies are on `day`, and if `velocity` is not null how they move.
CLEAVE_INLINE void look_up(sky_table sky, double day, double *position, double *velocity) {
    const int stretch = (int)(day / SKY_STRETCH_DAYS);
    const double x = (day / SKY_STRETCH_DAYS - stretch) * (SKY_TERMS - 1);
    sky_table terms = sky + (1 + stretch * SKY_TERMS) * SKY_ROW;
    for (int i = 0; i < SKY_ROW; i += LANES) {
        vf64 value = vf64_load(terms + (SKY_TERMS - 1) * SKY_ROW + i, LANES);
        vf64 slope = vf64_splat(0);
        CLEAVE_UNROLL
        for (int k = SKY_TERMS - 2; k >= 0; k--) {
            slope = slope * (x - k) + value;
            value = value * (x - k) + vf64_load(terms + k * SKY_ROW + i, LANES);
        }
        vf64_unpack(position + i, value);
        if (velocity) {
            vf64_unpack(velocity + i, slope * ((SKY_TERMS - 1) / SKY_STRETCH_DAYS / SECONDS_A_DAY));
        }
    }
}

CLEAVE_INLINE vf64 inner(triple a, triple b) {
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

CLEAVE_INLINE triple seen_from(const double *body, triple rocket) {
    EACH_AXIS (c) {
        rocket.at[c] -= body[c];
    }
    return rocket;
}

CLEAVE_INLINE triple plus(triple a, triple b, vf64 times) {
    EACH_AXIS (c) {
        a.at[c] += b.at[c] * times;
    }
    return a;
}

CLEAVE_INLINE triple pick(vmask64 where, triple a, triple b) {
    EACH_AXIS (c) {
        a.at[c] = vf64_select(where, a.at[c], b.at[c]);
    }
    return a;
}

CLEAVE_INLINE triple nothing(void) {
    triple zero;
    zero.at[0] = zero.at[1] = zero.at[2] = vf64_splat(0);
    return zero;
}

CLEAVE_INLINE triple pull_at(sky_table sky, double day, triple position) {
    double bodies[SKY_ROW];
    look_up(sky, day, bodies, 0);
    triple pull = nothing();
    EACH_BODY (b, sky) {
        const triple away = seen_from(bodies + 3 * b, position);
        const vf64 squared = inner(away, away);
        pull = plus(pull, away, -sky[b] / (squared * vf64_sqrt(squared)));
    }
    return pull;
}

// Notes an approach to body `b` during a step of `days` that ended on `day`. Where the distance
// turned within the step, its least is that of the cubic through both ends' values and rates.
CLEAVE_INLINE void note_approach(fleet *f, int b, vmask64 closing, range end, double day,
                                 double days) {
    const range start = f->now[b];
    const vf64 rise = end.squared - start.squared;
    const vf64 linear = start.rate * (days * SECONDS_A_DAY);
    const vf64 cubic = linear + end.rate * (days * SECONDS_A_DAY) - 2.0 * rise;
    const vf64 square = rise - linear - cubic;
    const vf64 root = -linear / (square + vf64_sqrt(square * square - 3.0 * cubic * linear));
    const vmask64 turned = end.rate > 0.0;
    const vf64 share = vf64_select(turned, root, vf64_splat(1));
    const vf64 least = start.squared + share * (linear + share * (square + share * cubic));
    const vmask64 closer = closing & (least < f->closest_squared[b]);
    f->closest_squared[b] = vf64_select(closer, least, f->closest_squared[b]);
    f->closest_day[b] = vf64_select(closer, day - (1.0 - share) * days, f->closest_day[b]);
}

// Takes the bearings of the rockets in `moved`, which have come to `day` by a step of `days`.
CLEAVE_INLINE void survey(sky_table sky, fleet *f, vmask64 moved, double day, double days) {
    double positions[SKY_ROW], velocities[SKY_ROW];
    look_up(sky, day, positions, velocities);
    triple pull = nothing();
    vf64 haste = vf64_splat(0);
    EACH_BODY (b, sky) {
        const triple away = seen_from(positions + 3 * b, f->position);
        const triple drift = seen_from(velocities + 3 * b, f->velocity);
        const range end = {inner(away, away), 2.0 * inner(away, drift)};
        const vf64 distance = vf64_sqrt(end.squared);
        const vf64 per_cube = 1.0 / (end.squared * distance);
        pull = plus(pull, away, -sky[b] * per_cube);
        haste = vf64_max(haste, (inner(drift, drift) * distance + sky[b]) * per_cube);

        // No step is so long that a rocket could come twice as near within it, and leave again.
        const vmask64 closing =
            moved & (f->now[b].rate < 0.0) & (end.squared < 4.0 * f->closest_squared[b]);
        if (vmask64_any(closing)) {
            note_approach(f, b, closing, end, day, days);
        }
        const double radius = sky[CLEAVE_BODIES + b];
        const vmask64 inside = vf64_min(end.squared, f->closest_squared[b]) <= radius * radius;
        f->hit = vf64_select(moved & inside, vf64_splat(b), f->hit);
        f->now[b].squared = vf64_select(moved, end.squared, f->now[b].squared);
        f->now[b].rate = vf64_select(moved, end.rate, f->now[b].rate);
    }
    f->pull = pick(moved, pull, f->pull);
    f->haste = vf64_select(moved, haste, f->haste);
}

CLEAVE_INLINE void advance(sky_table sky, fleet *f, vmask64 movers, double from, double to) {
    const double h = (to - from) * SECONDS_A_DAY;
    triple pulls[STAGES];
    pulls[0] = f->pull;
    for (int s = 1; s < STAGES; s++) {
        triple position = plus(f->position, f->velocity, vf64_splat(h * s / 4));
        for (int k = 0; k < s; k++) {
            position = plus(position, pulls[k], vf64_splat(h * h * stage_weights[s][k]));
        }
        pulls[s] = pull_at(sky, from + (to - from) * s / 4, position);
    }
    triple mean_velocity = f->velocity;
    triple velocity = f->velocity;
    for (int s = 0; s < STAGES; s++) {
        mean_velocity = plus(mean_velocity, pulls[s], vf64_splat(h * position_weights[s]));
        velocity = plus(velocity, pulls[s], vf64_splat(h * velocity_weights[s]));
    }
    f->position = pick(movers, plus(f->position, mean_velocity, vf64_splat(h)), f->position);
    f->velocity = pick(movers, velocity, f->velocity);
    f->day = vf64_select(movers, vf64_splat(to), f->day);
    f->steps = vf64_select(movers, f->steps + 1.0, f->steps);
}

// Sets each rocket's step from its haste alone, and returns the day on which that would end.
CLEAVE_INLINE vf64 plan(fleet *f, double share) {
    const vf64 load = f->haste * (SECONDS_A_DAY * SECONDS_A_DAY / (share * share));
    for (;;) {
        const vf64 used = f->step * f->step * load;
        const vmask64 shrinks = (used > 1.0) & (f->step > SHORTEST_STEP);
        const vmask64 grows = (used <= 0.25) & (f->step < LONGEST_STEP);
        if (!vmask64_any(shrinks | grows)) {
            break;
        }
        f->step = vf64_select(shrinks, f->step * 0.5, vf64_select(grows, f->step * 2.0, f->step));
    }
    const vf64 nearest = ((f->day / f->step + 0x1p52) - 0x1p52) * f->step;
    return vf64_select(nearest > f->day, nearest, nearest + f->step);
}

CLEAVE_INLINE double least_where(vmask64 where, vf64 v) {
    double lanes[LANES];
    vf64_unpack(lanes, vf64_select(where, v, vf64_splat(FAR)));
    double least = lanes[0];
    for (int k = 1; k < LANES; k++) {
        least = lanes[k] < least ? lanes[k] : least;
    }
    return least;
}

// The rockets that lag most go first, so that the others wait for their company. The first step of
// each is of no length, and only takes its bearings.
CLEAVE_INLINE void cruise(sky_table sky, fleet *f, double until, double share) {
    vmask64 flying = (f->day >= 0.0) & (f->day <= until);
    while (vmask64_any(flying)) {
        const vf64 next =
            vf64_select(f->haste > 0.0, vf64_min(plan(f, share), vf64_splat(until)), f->day);
        const double from = least_where(flying, f->day);
        const double to = least_where(flying & (f->day == from), next);
        const vmask64 movers = flying & (f->day == from) & (next == to);
        if (to > from) {
            advance(sky, f, movers, from, to);
        }
        survey(sky, f, movers, to, to - from);
        // A rocket that is not a number, or is infinitely far, has no haste.
        const vmask64 goes_on = (f->day < until) & (f->hit < 0.0) & (f->haste > 0.0);
        flying ^= movers ^ (movers & goes_on);
    }
}

#define DOUBLES_IN(type) ((int)(sizeof(type) / sizeof(double)))

// Lanes past `n` copy the first, and so cost no steps of their own.
CLEAVE_INLINE vf64 gather(CLEAVE_GLOBAL const double *first, cleave_index n) {
    double lanes[LANES];
    for (int k = 0; k < LANES; k++) {
        lanes[k] = first[k < n ? k * DOUBLES_IN(cleave_motion) : 0];
    }
    return vf64_pack(lanes);
}

CLEAVE_INLINE void scatter(CLEAVE_GLOBAL double *first, vf64 v, cleave_index n) {
    double lanes[LANES];
    vf64_unpack(lanes, v);
    for (int k = 0; k < LANES && k < n; k++) {
        first[k * DOUBLES_IN(cleave_flight)] = lanes[k];
    }
}

CLEAVE_INLINE void board(fleet *f, CLEAVE_GLOBAL const cleave_motion *rockets, cleave_index n) {
    f->day = gather(&rockets->day, n);
    EACH_AXIS (c) {
        f->position.at[c] = gather(rockets->position + c, n);
        f->velocity.at[c] = gather(rockets->velocity + c, n);
    }
    f->pull = nothing();
    f->haste = f->steps = vf64_splat(0);
    f->step = vf64_splat(LONGEST_STEP);
    f->hit = vf64_splat(CLEAVE_NO_BODY);
    for (int b = 0; b < CLEAVE_BODIES; b++) {
        f->now[b].squared = f->closest_squared[b] = vf64_splat(FAR);
        f->now[b].rate = f->closest_day[b] = vf64_splat(0);
    }
}

CLEAVE_INLINE void report(const fleet *f, CLEAVE_GLOBAL cleave_flight *flights, cleave_index n) {
    scatter(&flights->end.day, f->day, n);
    EACH_AXIS (c) {
        scatter(flights->end.position + c, f->position.at[c], n);
        scatter(flights->end.velocity + c, f->velocity.at[c], n);
    }
    for (int b = 0; b < CLEAVE_BODIES; b++) {
        const vmask64 at_end = f->now[b].squared < f->closest_squared[b];
        const vf64 squared = vf64_select(at_end, f->now[b].squared, f->closest_squared[b]);
        scatter(&flights->closest[b].distance, vf64_sqrt(vf64_max(squared, vf64_splat(0))), n);
        scatter(&flights->closest[b].day, vf64_select(at_end, f->day, f->closest_day[b]), n);
    }
    double hit[LANES], steps[LANES];
    vf64_unpack(hit, f->hit);
    vf64_unpack(steps, f->steps);
    for (int k = 0; k < LANES && k < n; k++) {
        flights[k].hit = (int)hit[k];
        flights[k].steps = (int)steps[k];
    }
}

CLEAVE_KERNEL void fly(cleave_span span, CLEAVE_IN(double, sky), CLEAVE_IN(cleave_motion, rockets),
                       CLEAVE_OUT(cleave_flight, flights), double until, double share) {
    CLEAVE_EACH_RUN (i, n, span.begin, span.end, LANES) {
        fleet f;
        board(&f, rockets + i, n);
        cruise(sky, &f, until, share);
        report(&f, flights + i, n);
    }
}
