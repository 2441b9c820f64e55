// Flies grid after grid, and keeps the launch that comes nearest.
#include "search.h"
#include "planets.h"

#include <cleave/cleave.h>
#include <stdlib.h>

#define LAUNCH_HEIGHT 200.0 // km
#define ARRIVAL_RADII 3.0
#define HELPING_SHARE 0.1 // of a sphere of influence
#define ASTRAY 1e12       // km; more than any miss

// Most are the launch days of real probes; docs/orbits.md names them.
cleave_mission cleave_mission_to(cleave_body target) {
    static const cleave_mission windows[CLEAVE_BODIES] = {
        [CLEAVE_MERCURY] = {.via = CLEAVE_VENUS, -9555, 5, 180},      // 1973-11-03
        [CLEAVE_VENUS] = {.via = CLEAVE_NO_BODY, 2139, 3.2, 180},     // 2005-11-09
        [CLEAVE_MARS] = {.via = CLEAVE_NO_BODY, 7516, 4, 270},        // 2020-07-30
        [CLEAVE_JUPITER] = {.via = CLEAVE_NO_BODY, -10165, 10, 1100}, // 1972-03-03
        [CLEAVE_SATURN] = {.via = CLEAVE_JUPITER, -8153, 10.5, 1825}, // 1977-09-05
        [CLEAVE_URANUS] = {.via = CLEAVE_JUPITER, -7360, 11, 3650},   // 1979-11-07
        [CLEAVE_NEPTUNE] = {.via = CLEAVE_JUPITER, -7360, 11, 5475},  // 1979-11-07
        [CLEAVE_PLUTO] = {.via = CLEAVE_JUPITER, 2210, 12.6, 3835},   // 2006-01-19
    };
    cleave_mission mission = windows[cleave_body_describe(target) ? target : CLEAVE_SUN];
    mission.target = target;
    return mission;
}

static bool is_destination(cleave_body body) {
    return body > CLEAVE_SUN && body < CLEAVE_BODIES && body != CLEAVE_EARTH;
}

static cleave_status check_search(cleave_runtime *runtime, const cleave_search_desc *desc) {
    const cleave_mission *mission = &desc->mission;
    if (!is_destination(mission->target)) {
        return cleave_fail(runtime, CLEAVE_INVALID, "target: must be a planet other than Earth");
    }
    if (mission->via != CLEAVE_NO_BODY &&
        (!is_destination(mission->via) || mission->via == mission->target)) {
        return cleave_fail(runtime, CLEAVE_INVALID,
                           "via: must be a planet other than Earth and the target");
    }
    if (!(mission->speed > 0 && mission->speed <= CLEAVE_ORBITS_MAX_SPEED)) {
        return cleave_fail(runtime, CLEAVE_INVALID, "speed: %g is not above 0 and at most %g",
                           mission->speed, CLEAVE_ORBITS_MAX_SPEED);
    }
    if (desc->rockets < CLEAVE_ORBITS_MIN_ROCKETS || desc->rockets > CLEAVE_ORBITS_MAX_ROCKETS) {
        return cleave_fail(runtime, CLEAVE_INVALID, "rockets: %zu is not from %u to %u",
                           desc->rockets, CLEAVE_ORBITS_MIN_ROCKETS, CLEAVE_ORBITS_MAX_ROCKETS);
    }
    return CLEAVE_OK;
}

// Straight up, with the speed that escape will take added.
cleave_motion clv_search_lift_off(const cleave_search *search, cleave_launch_plan launch) {
    const cleave_body_info *earth = cleave_body_describe(CLEAVE_EARTH);
    cleave_motion rocket = search->earth;
    const double heading = atan2(rocket.velocity[1], rocket.velocity[0]) + launch.angle * DEGREE;
    const double tilt = launch.tilt * DEGREE;
    const double up[3] = {cos(heading) * cos(tilt), sin(heading) * cos(tilt), sin(tilt)};
    const double radius = earth->radius + LAUNCH_HEIGHT;
    const double speed = sqrt(launch.speed * launch.speed + 2 * earth->gm / radius);
    for (int c = 0; c < 3; c++) {
        rocket.position[c] += up[c] * radius;
        rocket.velocity[c] += up[c] * speed;
    }
    return rocket;
}

static cleave_status lay_out(cleave_search *search) {
    void *memory = NULL;
    const cleave_status status =
        cleave_buffer_acquire(search->rockets, CLEAVE_ALL, CLEAVE_WRITE, &memory);
    if (status) {
        return status;
    }
    cleave_motion *rockets = memory;
    for (size_t i = 0; i < search->grid.size; i++) {
        rockets[i] = clv_search_lift_off(search, clv_grid_launch(&search->grid, i));
    }
    search->has_flown = false;
    return cleave_buffer_release(search->rockets, CLEAVE_ALL);
}

static cleave_status equip(cleave_search *search) {
    cleave_runtime *runtime = search->runtime;
    const cleave_mission *mission = &search->desc.mission;
    const size_t count = search->desc.rockets;
    const cleave_sky_desc sky = {.date = mission->date, .days = mission->days};
    cleave_status status = check_search(runtime, &search->desc);
    if (status || (status = cleave_sky_create(runtime, &sky, &search->sky)) ||
        (status = cleave_buffer_create(runtime, count * sizeof(cleave_motion), &search->rockets)) ||
        (status = cleave_buffer_create(runtime, count * sizeof(cleave_flight), &search->flights))) {
        return status;
    }
    if (!(search->ranking = calloc(count, sizeof *search->ranking))) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "no memory for %zu rockets", count);
    }
    search->earth = cleave_sky_locate(search->sky, CLEAVE_EARTH, 0);
    search->grid = clv_grid_first(count, mission->speed);
    return lay_out(search);
}

cleave_status cleave_search_create(cleave_runtime *runtime, const cleave_search_desc *desc,
                                   cleave_search **search) {
    cleave_search *made = *search = malloc(sizeof *made);
    if (!made) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "no memory for a search");
    }
    *made = (cleave_search){.runtime = runtime, .desc = *desc};
    made->desc.rockets = desc->rockets ? desc->rockets : 100;
    const cleave_status status = equip(made);
    if (status) {
        cleave_search_destroy(made);
        *search = NULL;
    }
    return status;
}

void cleave_search_destroy(cleave_search *search) {
    if (search) {
        cleave_buffer_destroy(search->rockets);
        cleave_buffer_destroy(search->flights);
        cleave_sky_destroy(search->sky);
        free(search->ranking);
        free(search);
    }
}

cleave_status cleave_search_fly(cleave_search *search, cleave_task **task) {
    const cleave_fly_desc grid = {
        .sky = search->sky,
        .count = search->grid.size,
        .rockets = search->rockets,
        .flights = search->flights,
        .priority = search->desc.priority,
        .durable = search->desc.durable,
    };
    const cleave_status status = cleave_fly(search->runtime, &grid, task);
    search->has_flown |= status == CLEAVE_OK;
    return status;
}

static bool crashes_first(const cleave_flight *flight, cleave_body target) {
    return flight->hit == target ||
           (flight->hit != CLEAVE_NO_BODY && flight->closest[target].day >= flight->end.day);
}

static bool arrives(const cleave_flight *flight, cleave_body target) {
    return !crashes_first(flight, target) &&
           flight->closest[target].distance <= ARRIVAL_RADII * cleave_body_describe(target)->radius;
}

// By how much a flight misses the middle of the heights that count as arriving.
static double miss_of(const cleave_flight *flight, cleave_body target) {
    const double aim = (1 + ARRIVAL_RADII) / 2 * cleave_body_describe(target)->radius;
    return fabs(flight->closest[target].distance - aim);
}

// Until a rocket comes within `reach` of the planet that is to help it, nothing else counts.
static double promise_of(const cleave_flight *flight, const cleave_mission *mission, double reach) {
    const double to_helper =
        mission->via == CLEAVE_NO_BODY ? 0 : flight->closest[mission->via].distance;
    return to_helper > reach ? ASTRAY * to_helper : miss_of(flight, mission->target);
}

static double merit_of(const cleave_flight *flight, cleave_body target) {
    return flight->closest[target].distance + (crashes_first(flight, target) ? ASTRAY : 0);
}

static void rank(cleave_search *search, const cleave_flight *flights) {
    const cleave_mission *mission = &search->desc.mission;
    const double reach =
        mission->via == CLEAVE_NO_BODY ? 0 : HELPING_SHARE * clv_planet_influence(mission->via);
    for (size_t i = 0; i < search->grid.size; i++) {
        search->ranking[i] = (clv_ranked){promise_of(&flights[i], mission, reach), i};
        if ((search->grid.round == 0 && i == 0) ||
            merit_of(&flights[i], mission->target) <
                merit_of(&search->best_flight, mission->target)) {
            search->best = clv_grid_launch(&search->grid, i);
            search->best_flight = flights[i];
        }
    }
}

cleave_status cleave_search_narrow(cleave_search *search, bool *arrived) {
    if (!search->has_flown) {
        return cleave_fail(search->runtime, CLEAVE_INVALID, "search: this grid has not flown");
    }
    void *flights = NULL;
    const cleave_status status =
        cleave_buffer_acquire(search->flights, CLEAVE_ALL, CLEAVE_READ, &flights);
    if (status) {
        return status;
    }
    rank(search, flights);
    cleave_buffer_release(search->flights, CLEAVE_ALL);
    *arrived = arrives(&search->best_flight, search->desc.mission.target);
    clv_grid_narrow(&search->grid, search->ranking);
    return lay_out(search);
}

cleave_status clv_search_follow(const cleave_search *search, cleave_motion *rockets, size_t count,
                                double until) {
    cleave_runtime *runtime = search->runtime;
    cleave_fly_desc leg = {
        .sky = search->sky, .count = count, .until = until, .priority = search->desc.priority};
    cleave_task *task = NULL;
    void *memory = NULL;
    cleave_status status =
        cleave_buffer_wrap(runtime, rockets, count * sizeof *rockets, &leg.rockets);
    status = status ? status
                    : cleave_buffer_create(runtime, count * sizeof(cleave_flight), &leg.flights);
    status = status ? status : cleave_fly(runtime, &leg, &task);
    status = status ? status : cleave_wait(task);
    cleave_task_release(task);
    cleave_buffer_destroy(leg.rockets);
    status = status ? status : cleave_buffer_acquire(leg.flights, CLEAVE_ALL, CLEAVE_READ, &memory);
    if (!status) {
        const cleave_flight *flights = memory;
        for (size_t i = 0; i < count; i++) {
            rockets[i] = flights[i].end;
            rockets[i].day = flights[i].hit == CLEAVE_NO_BODY ? rockets[i].day : -1; // stays put
        }
        cleave_buffer_release(leg.flights, CLEAVE_ALL);
    }
    cleave_buffer_destroy(leg.flights);
    return status;
}

// From the hyperbola that has the rocket's motion at its nearest point.
static void measure_flyby(const cleave_search *search, cleave_motion rocket, cleave_flyby *flyby) {
    const cleave_motion body = cleave_sky_locate(search->sky, flyby->body, flyby->closest.day);
    double away[3], drift[3], before[3], after[3];
    for (int c = 0; c < 3; c++) {
        away[c] = rocket.position[c] - body.position[c];
        drift[c] = rocket.velocity[c] - body.velocity[c];
    }
    const double gm = cleave_body_describe(flyby->body)->gm;
    const double r = clv_length(away), v = clv_length(drift);
    const double far_speed = sqrt(fmax(v * v - 2 * gm / r, 0));
    const double half_turn = asin(1 / (1 + r * far_speed * far_speed / gm));
    for (int c = 0; c < 3; c++) {
        const double kept = body.velocity[c] + far_speed * cos(half_turn) * drift[c] / v;
        const double turned = far_speed * sin(half_turn) * away[c] / r;
        before[c] = kept + turned;
        after[c] = kept - turned;
    }
    flyby->turn = 2 * half_turn / DEGREE;
    flyby->gain = clv_length(after) - clv_length(before);
}

static int by_day(const void *left, const void *right) {
    const cleave_flyby *a = left, *b = right;
    return (a->closest.day > b->closest.day) - (a->closest.day < b->closest.day);
}

cleave_status cleave_search_route(cleave_search *search, cleave_route *route) {
    if (search->grid.round == 0) {
        return cleave_fail(search->runtime, CLEAVE_INVALID, "search: no grid has been narrowed");
    }
    const cleave_flight *flight = &search->best_flight;
    const cleave_body target = search->desc.mission.target;
    *route = (cleave_route){
        .launch = search->best,
        .closest = flight->closest[target],
        .arrives = arrives(flight, target),
        .hit = crashes_first(flight, target) ? (cleave_body)flight->hit : CLEAVE_NO_BODY,
    };
    for (cleave_body b = CLEAVE_MERCURY; b < CLEAVE_BODIES; b++) {
        const cleave_approach closest = flight->closest[b];
        if (closest.day < route->closest.day && closest.distance < clv_planet_influence(b)) {
            cleave_motion rocket = clv_search_lift_off(search, search->best);
            const cleave_status status = clv_search_follow(search, &rocket, 1, closest.day);
            if (status) {
                return status;
            }
            cleave_flyby *flyby = &route->flybys[route->flyby_count++];
            *flyby = (cleave_flyby){.body = b, .closest = closest};
            measure_flyby(search, rocket, flyby);
        }
    }
    qsort(route->flybys, route->flyby_count, sizeof *route->flybys, by_day);
    return CLEAVE_OK;
}
