// The picture of a search: a view from the north that just holds the Sun and the route.
#include "canvas.h"
#include "planets.h"
#include "search.h"

#include <cleave/cleave.h>
#include <stdlib.h>

enum { MOST_PATHS = 101, LEGS = 160, ORBIT_POINTS = 720 };

#define MARGIN 0.09 // of the picture, on each side

// Path 0 is the route, and the rest are of the first grid.
typedef struct chart {
    size_t paths;
    clv_spot track[LEGS + 1][MOST_PATHS]; // in km
    clv_canvas canvas;
    clv_spot middle; // in km
    double scale;    // pixels to a km
} chart;

static clv_spot from_north(const double position[3]) {
    return (clv_spot){position[0], position[1]};
}

// Legs begin short, since paths bend most near the Sun.
static cleave_status trace_paths(const cleave_search *search, double days, chart *map) {
    const clv_grid first = clv_grid_first(search->grid.size, search->grid.top_speed);
    map->paths = first.size < MOST_PATHS ? first.size + 1 : MOST_PATHS;
    cleave_motion rockets[MOST_PATHS] = {clv_search_lift_off(search, search->best)};
    for (size_t i = 1; i < map->paths; i++) {
        const size_t index = (i - 1) * first.size / (map->paths - 1);
        rockets[i] = clv_search_lift_off(search, clv_grid_launch(&first, index));
    }
    cleave_status status = CLEAVE_OK;
    for (int leg = 0; leg <= LEGS && !status; leg++) {
        if (leg > 0) {
            status = clv_search_follow(search, rockets, map->paths,
                                       days * ((double)(leg * leg) / (LEGS * LEGS)));
        }
        for (size_t i = 0; i < map->paths; i++) {
            map->track[leg][i] = from_north(rockets[i].position);
        }
    }
    return status;
}

static void frame(chart *map, clv_spot target) {
    clv_spot low = {fmin(0, target.x), fmin(0, target.y)};
    clv_spot high = {fmax(0, target.x), fmax(0, target.y)};
    for (int leg = 0; leg <= LEGS; leg++) {
        const clv_spot at = map->track[leg][0];
        low = (clv_spot){fmin(low.x, at.x), fmin(low.y, at.y)};
        high = (clv_spot){fmax(high.x, at.x), fmax(high.y, at.y)};
    }
    map->middle = (clv_spot){(low.x + high.x) / 2, (low.y + high.y) / 2};
    map->scale = (1 - 2 * MARGIN) * fmin((double)map->canvas.width / (high.x - low.x),
                                         (double)map->canvas.height / (high.y - low.y));
}

static clv_spot on_chart(const chart *map, clv_spot km) {
    return (clv_spot){(double)map->canvas.width / 2 + (km.x - map->middle.x) * map->scale,
                      (double)map->canvas.height / 2 - (km.y - map->middle.y) * map->scale};
}

static void draw_orbit(const chart *map, cleave_body planet, double date) {
    const clv_ellipse ellipse = clv_planet_ellipse(planet, date);
    clv_spot last = {0};
    for (int i = 0; i <= ORBIT_POINTS; i++) {
        double position[3];
        clv_ellipse_point(&ellipse, 2 * M_PI * i / ORBIT_POINTS, position);
        const clv_spot next = on_chart(map, from_north(position));
        clv_canvas_line(&map->canvas, (clv_pen){0x5A6478, 0.6}, i ? last : next, next);
        last = next;
    }
}

static void draw_body(const chart *map, const cleave_sky *sky, cleave_body body, double day) {
    const clv_spot at = on_chart(map, from_north(cleave_sky_locate(sky, body, day).position));
    const bool is_sun = body == CLEAVE_SUN;
    clv_canvas_line(&map->canvas, (clv_pen){is_sun ? 0xFFE060 : 0xFFFFFF, is_sun ? 6 : 4}, at, at);
    if (!is_sun) {
        clv_canvas_write(&map->canvas, 0xFFFFFF, (clv_spot){at.x + 9, at.y - 13},
                         cleave_body_describe(body)->name);
    }
}

// Each planet that the route meets is shown where it is on that day.
static void draw_chart(chart *map, const cleave_search *search, const cleave_route *route) {
    const cleave_mission *mission = &search->desc.mission;
    const double day = route->closest.day;
    frame(map, from_north(cleave_sky_locate(search->sky, mission->target, day).position));
    clv_canvas_clear(&map->canvas, 0x060A18);
    for (cleave_body planet = CLEAVE_MERCURY; planet < CLEAVE_BODIES; planet++) {
        draw_orbit(map, planet, mission->date + day);
    }
    for (size_t i = 0; i < map->paths; i++) {
        const clv_pen pen = i == 0 ? (clv_pen){0xFFA824, 1.4} : (clv_pen){0x164468, 0.5};
        for (int leg = 0; leg < LEGS; leg++) {
            clv_canvas_line(&map->canvas, pen, on_chart(map, map->track[leg][i]),
                            on_chart(map, map->track[leg + 1][i]));
        }
    }
    draw_body(map, search->sky, CLEAVE_SUN, 0);
    draw_body(map, search->sky, CLEAVE_EARTH, 0);
    draw_body(map, search->sky, mission->target, day);
    for (unsigned i = 0; i < route->flyby_count; i++) {
        draw_body(map, search->sky, route->flybys[i].body, route->flybys[i].closest.day);
    }
}

cleave_status cleave_search_draw(cleave_search *search, const cleave_image *picture) {
    cleave_route route;
    cleave_status status = cleave_image_check(search->runtime, picture, "picture");
    if (status || (status = cleave_search_route(search, &route))) {
        return status;
    }
    if (picture->format != CLEAVE_RGB8) {
        return cleave_fail(search->runtime, CLEAVE_INVALID, "picture: must be CLEAVE_RGB8");
    }
    chart *map = malloc(sizeof *map);
    if (!map) {
        return cleave_fail(search->runtime, CLEAVE_NO_MEMORY, "no memory for the paths");
    }
    void *pixels = NULL;
    status = trace_paths(search, route.closest.day, map);
    if (!status && !(status = cleave_buffer_acquire(picture->pixels, CLEAVE_ALL, CLEAVE_READ_WRITE,
                                                    &pixels))) {
        map->canvas = (clv_canvas){pixels, picture->width, picture->height};
        draw_chart(map, search, &route);
        status = cleave_buffer_release(picture->pixels, CLEAVE_ALL);
    }
    free(map);
    return status;
}
