// cleave orbits
#include "base/console.h"
#include "harness/workload.h"
#include "options/command.h"
#include "options/values.h"

#include <cleave/buffer.h>
#include <cleave/orbits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DAYS_A_YEAR 365.25

static struct {
    const char *output;
    cleave_body target, via; // CLEAVE_BODIES until given
    double date, speed, years;
    unsigned rockets, refine;
    extent size;
} settings = {.target = CLEAVE_PLUTO,
              .via = CLEAVE_BODIES,
              .date = NAN,
              .rockets = 100,
              .refine = 200,
              .size = {1200, 1200}};

static bool parse_planet(const option *self, const char *text) {
    cleave_body *chosen = self->target;
    const bool may_be_none = chosen == &settings.via;
    for (*chosen = CLEAVE_MERCURY; *chosen < CLEAVE_BODIES; ++*chosen) {
        if (*chosen != CLEAVE_EARTH && strcasecmp(text, cleave_body_describe(*chosen)->name) == 0) {
            return true;
        }
    }
    *chosen = CLEAVE_NO_BODY;
    if (may_be_none && strcasecmp(text, "none") == 0) {
        return true;
    }
    complain("%s: '%s' is not one of %smercury, venus, mars, jupiter, saturn, uranus, neptune, "
             "pluto",
             self->name, text, may_be_none ? "none, " : "");
    return false;
}

// The date of a month's first day, in the Gregorian calendar. Months count from January of year 0.
static int first_of(int month) {
    const int year = (month - 2) / 12, since_march = (month - 2) % 12;
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * since_march + 2) / 5 - 730425;
}

typedef struct date_text {
    char text[40];
} date_text;

static date_text spell_date(double date) {
    int month = 12;
    while (first_of(month + 1) <= date) {
        month++;
    }
    date_text spelled;
    snprintf(spelled.text, sizeof spelled.text, "%04d-%02d-%02d", month / 12, month % 12 + 1,
             (int)floor(date) - first_of(month) + 1);
    return spelled;
}

// A day that its month lacks is spelled back as another.
static bool parse_date(const option *self, const char *text) {
    const size_t length = strlen("YYYY-MM-DD");
    if (strlen(text) == length && strspn(text, "0123456789-") == length) {
        char *rest = NULL;
        const long year = strtol(text, &rest, 10) % 10000;
        const long month = -strtol(rest, &rest, 10) % 100, day = -strtol(rest, NULL, 10) % 100;
        settings.date = first_of((int)(12 * year + month - 1)) + (double)day - 1;
        if (settings.date >= CLEAVE_ORBITS_FIRST_DATE && settings.date < CLEAVE_ORBITS_LAST_DATE &&
            strcmp(spell_date(settings.date).text, text) == 0) {
            return true;
        }
    }
    complain("%s: '%s' is not a day from 0001-01-01 to 2899-12-31", self->name, text);
    return false;
}

static const option options[] = {
    {"--target", "PLANET", "Where to go (pluto)", parse_planet, .target = &settings.target},
    {"--via", "PLANET|none", "The planet to pass on the way", parse_planet,
     .target = &settings.via},
    {"--date", "YYYY-MM-DD", "The day of the launch", parse_date, .target = &settings.date},
    {"--speed", "KM/S", "The most speed left once clear of Earth", parse_real,
     .target = &settings.speed, .min = 0.1, .max = CLEAVE_ORBITS_MAX_SPEED},
    {"--years", "Y", "The longest flight", parse_real, .target = &settings.years, .min = 0.01,
     .max = CLEAVE_ORBITS_MAX_DAYS / DAYS_A_YEAR},
    {"--rockets", "N", "Launches in a grid (100)", parse_count, .target = &settings.rockets,
     .min = CLEAVE_ORBITS_MIN_ROCKETS, .max = CLEAVE_ORBITS_MAX_ROCKETS},
    {"--refine", "R", "Narrow the grid so often, or until a rocket arrives (200)", parse_count,
     .target = &settings.refine, .max = 100000},
    {"--output", "OUT", "Draw the paths in a .png, .jpg or .ppm", parse_text,
     .target = &settings.output, .alias = "-o"},
    {"--size", "WxH", "Pixels (1200x1200)", parse_extent, .target = &settings.size,
     .max = CLEAVE_MAX_PIXELS},
    {0},
};

static cleave_mission chosen_mission(void) {
    cleave_mission mission = cleave_mission_to(settings.target);
    mission.via = settings.via == CLEAVE_BODIES ? mission.via : settings.via;
    mission.date = isnan(settings.date) ? mission.date : settings.date;
    mission.speed = settings.speed > 0 ? settings.speed : mission.speed;
    mission.days = settings.years > 0 ? settings.years * DAYS_A_YEAR : mission.days;
    return mission;
}

static const char *name_of(cleave_body body) {
    return cleave_body_describe(body)->name;
}

static json_t *approach_json(cleave_body body, cleave_approach closest, double date) {
    return json_pack("{s:s, s:s, s:f, s:f}", "body", name_of(body), "date",
                     spell_date(date + closest.day).text, "day", closest.day, "distance",
                     closest.distance);
}

static void fill_result(json_t *result, const cleave_mission *mission, const cleave_route *route,
                        unsigned refinements) {
    json_t *flybys = json_array();
    for (const cleave_flyby *by = route->flybys; by < route->flybys + route->flyby_count; by++) {
        json_t *entry = approach_json(by->body, by->closest, mission->date);
        json_object_update_new(entry, json_pack("{s:f, s:f}", "turn", by->turn, "gain", by->gain));
        json_array_append_new(flybys, entry);
    }
    const cleave_launch_plan launch = route->launch;
    const char *hit = route->hit == CLEAVE_NO_BODY ? NULL : name_of(route->hit);
    json_object_update_new(
        result, json_pack("{s:{s:s, s:f, s:f, s:f}, s:o, s:o, s:b, s:s?, s:i, s:i, s:o?}", "launch",
                          "date", spell_date(mission->date).text, "angle", launch.angle, "tilt",
                          launch.tilt, "speed", launch.speed, "flybys", flybys, "closest",
                          approach_json(mission->target, route->closest, mission->date), "arrives",
                          route->arrives, "hit", hit, "rockets", (int)settings.rockets,
                          "refinements", (int)refinements, "output",
                          settings.output ? json_foreign(settings.output) : NULL));
}

static void print_route(const cleave_mission *mission, const cleave_route *route,
                        unsigned refinements) {
    say("%s  launch at %.6f km/s, angle %+.6f, tilt %+.6f degrees", spell_date(mission->date).text,
        route->launch.speed, route->launch.angle, route->launch.tilt);
    for (const cleave_flyby *by = route->flybys; by < route->flybys + route->flyby_count; by++) {
        say("%s  fly-by of %s at %.0f km: turned %.1f degrees, %+.2f km/s",
            spell_date(mission->date + by->closest.day).text, name_of(by->body),
            by->closest.distance, by->turn, by->gain);
    }
    const date_text last = spell_date(mission->date + route->closest.day);
    say("%s  closest approach to %s: %.0f km, after %.2f years", last.text,
        name_of(mission->target), route->closest.distance, route->closest.day / DAYS_A_YEAR);
    if (route->hit != CLEAVE_NO_BODY) {
        say("%s  crash on %s", last.text, name_of(route->hit));
    }
    say("%s after %u refinements of %u rockets", route->arrives ? "arrived" : "no arrival",
        refinements, settings.rockets);
}

static cleave_status prepare(cleave_runtime *runtime, void *user) {
    (void)user;
    return cleave_fly_prepare(runtime);
}

static cleave_status submit(cleave_runtime *runtime, const void *search, cleave_task **task) {
    (void)runtime;
    return cleave_search_fly(*(cleave_search *const *)search, task);
}

static cleave_status draw(workload *work, cleave_search *search) {
    cleave_image picture = {0};
    cleave_status status = cleave_image_create(work->runtime, settings.size.width,
                                               settings.size.height, CLEAVE_RGB8, &picture);
    status = status ? status : cleave_search_draw(search, &picture);
    status = status ? status : workload_write(work, settings.output, &picture);
    cleave_buffer_destroy(picture.pixels);
    return status;
}

static bool explore(workload *work, json_t *result, void *user) {
    const cleave_mission *mission = user;
    const cleave_search_desc desc = {*mission, settings.rockets, .durable = durable_id()};
    cleave_search *search = NULL;
    cleave_status status = cleave_search_create(work->runtime, &desc, &search);
    unsigned grids = 0;
    for (bool arrived = false; !status && !arrived && grids <= settings.refine; grids++) {
        status = workload_compute(work, submit, &search);
        status = status ? status : cleave_search_narrow(search, &arrived);
    }
    cleave_route route = {0};
    status = status ? status : cleave_search_route(search, &route);
    if (!status && settings.output) {
        status = draw(work, search);
    }
    cleave_search_destroy(search);
    if (!engine_check(work->runtime, status)) {
        return false;
    }
    fill_result(result, mission, &route, grids - 1);
    if (!wants_json) {
        print_route(mission, &route, grids - 1);
    }
    return true;
}

static int run(const char *const *operands, size_t count) {
    (void)operands;
    (void)count;
    cleave_mission mission = chosen_mission();
    if (mission.via == mission.target) {
        complain("--via: %s is the target", name_of(mission.via));
        return EXIT_USAGE;
    }
    if (settings.output && !names_color_picture("-o", settings.output)) {
        return EXIT_USAGE;
    }
    return workload_run(&(workload_desc){
        .name = "orbits",
        .kernels = (const char *[]){"orbits_fly", NULL},
        .computations = settings.refine + 1,
        .outputs = {&settings.output, settings.output != NULL},
        .prepare = prepare,
        .run = explore,
        .user = &mission,
    });
}

const command orbits_command = {
    .name = "orbits",
    .synopsis = "[OPTION...]",
    .summary = "Search for a gravity-assist route to a planet",
    .details = "Flies a grid of launch angles and speeds, and narrows it around the best until a\n"
               "rocket passes within three radii of the target's centre. Each target has a known\n"
               "launch window, which gives the defaults of --via, --date, --speed and --years.\n",
    .examples = "orbits -o pluto.png\n"
                "orbits --target mercury --rockets 1000\n"
                "orbits --target mars --date 2028-11-20 --years 1\n",
    .options = {options, WORKLOAD_OPTIONS},
    .run = run,
};
