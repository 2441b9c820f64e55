// Rockets among the Sun and planets, and a search for gravity-assist routes; docs/orbits.md is the
// guide. A date counts days from 2000-01-01 00:00.
#ifndef CLEAVE_ORBITS_H
#define CLEAVE_ORBITS_H

#include <cleave/flight.h>
#include <cleave/pixels.h>
#include <cleave/task.h>

#define CLEAVE_ORBITS_FIRST_DATE (-730119.0) // 0001-01-01
#define CLEAVE_ORBITS_LAST_DATE 328719.0     // 2900-01-01
#define CLEAVE_ORBITS_MAX_DAYS 36525.0
#define CLEAVE_ORBITS_MAX_SPEED 100.0
#define CLEAVE_ORBITS_MIN_ROCKETS 8U
#define CLEAVE_ORBITS_MAX_ROCKETS 10000000U

typedef struct cleave_body_info {
    const char *name;
    double gm;     // km³/s², with its moons
    double radius; // at the equator
} cleave_body_info;

// In static storage; null for what is no body. From any thread.
CLEAVE_API const cleave_body_info *cleave_body_describe(cleave_body body);

// ---- The sky: where the bodies are on each day. Any number of threads and flights may share one.

typedef struct cleave_sky cleave_sky;

typedef struct cleave_sky_desc {
    double date;     // of day 0
    double days;     // how long it lasts
    unsigned absent; // bit b leaves planet b out: it neither pulls nor is met
} cleave_sky_desc;

// Never blocks. The caller destroys the sky, before the runtime; its tasks may still be running.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_sky_create(cleave_runtime *runtime,
                                                          const cleave_sky_desc *desc,
                                                          cleave_sky **sky);
CLEAVE_API void cleave_sky_destroy(cleave_sky *sky); // null is ignored

// `body` must be one.
CLEAVE_API cleave_motion cleave_sky_locate(const cleave_sky *sky, cleave_body body, double day);

// ---- Flights

typedef struct cleave_fly_desc {
    const cleave_sky *sky;
    size_t count;
    cleave_buffer *rockets; // a cleave_motion each; one that starts outside the sky stays put
    cleave_buffer *flights; // gets a cleave_flight each
    double until;           // the day on which they stop; default: the sky's last
    // The longest step, as a share of the time in which any body's pull changes. Default 1/8; from
    // 1/1024 to 1.
    double step;
    cleave_priority priority;
    uint64_t durable; // as in a task
    cleave_finish_fn *finish;
    void *user;
} cleave_fly_desc;

// Submits one task over the rockets, whose kernel is "orbits_fly". A flight has the same bits on
// every device, whatever flies beside it. From any thread; `task` is as in cleave_submit().
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_fly(cleave_runtime *runtime,
                                                   const cleave_fly_desc *desc, cleave_task **task);

// cleave_prepare() for that kernel.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_fly_prepare(cleave_runtime *runtime);

// ---- The search. One thread at a time may use it, and not from a kernel or callback.

typedef struct cleave_search cleave_search;

typedef struct cleave_mission {
    cleave_body target; // a planet other than Earth
    cleave_body via;    // another such planet to pass first, or CLEAVE_NO_BODY
    double date;        // of the launch
    double speed;       // the most that a rocket may have left once it is clear of Earth
    double days;        // the longest flight
} cleave_mission;

// A launch window that leads to `target`. From any thread.
CLEAVE_API cleave_mission cleave_mission_to(cleave_body target);

typedef struct cleave_search_desc {
    cleave_mission mission;
    size_t rockets; // in a grid; default 100
    cleave_priority priority;
    uint64_t durable; // as in a task
} cleave_search_desc;

typedef struct cleave_launch_plan {
    double angle; // degrees along the ecliptic from Earth's heading, counterclockwise from north
    double tilt;  // degrees north of the ecliptic
    double speed; // once clear of Earth
} cleave_launch_plan;

typedef struct cleave_flyby {
    cleave_body body;
    cleave_approach closest;
    double turn; // degrees, as seen from the body
    double gain; // of speed about the Sun
} cleave_flyby;

typedef struct cleave_route {
    cleave_launch_plan launch;
    cleave_approach closest; // to the target
    bool arrives;            // that is within three radii of its centre, and above the surface
    cleave_body hit;         // what the rocket crashes on by then, or CLEAVE_NO_BODY
    unsigned flyby_count;
    cleave_flyby
        flybys[CLEAVE_BODIES]; // the planets whose sphere of influence it crosses, in order
} cleave_route;

// Lays out the first grid. The caller destroys the search, before the runtime.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_search_create(cleave_runtime *runtime,
                                                             const cleave_search_desc *desc,
                                                             cleave_search **search);
CLEAVE_API void cleave_search_destroy(cleave_search *search); // null is ignored

// cleave_fly() for the present grid.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_search_fly(cleave_search *search,
                                                          cleave_task **task);

// Waits for those flights, notes the best, and lays out a grid around the most promising. Sets
// `arrived` if any launch so far arrives.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_search_narrow(cleave_search *search, bool *arrived);

// These two need a grid to have been narrowed. They fly the best launch again, and wait for it.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_search_route(cleave_search *search,
                                                            cleave_route *route);

// Draws the planets' orbits, the first grid's paths and the route, from the north, in CLEAVE_RGB8.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_search_draw(cleave_search *search,
                                                           const cleave_image *picture);

#endif
