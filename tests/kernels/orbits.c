#include "support/rig.h"
#include <cleave/orbits.h>
#include <math.h>

#define AU 149597870.7
#define DAY 86400.0
#define ONLY_THE_SUN (~1U)
#define SUN_GM (cleave_body_describe(CLEAVE_SUN)->gm)

static test_rig *host;

static void open_host(void) {
    host = rig_open("host1", NULL);
}

static void close_host(void) {
    rig_close(host);
}

TestSuite(orbits, .init = open_host, .fini = close_host);

static cleave_sky *sky_of(test_rig *rig, double date, double days, unsigned absent) {
    cleave_sky *sky = NULL;
    assert_ok(rig, cleave_sky_create(rig->runtime, &(cleave_sky_desc){date, days, absent}, &sky));
    return sky;
}

static void fly_all(test_rig *rig, cleave_fly_desc desc, cleave_motion *rockets,
                    cleave_flight *flights) {
    cleave_runtime *rt = rig->runtime;
    assert_ok(rig, cleave_buffer_wrap(rt, rockets, desc.count * sizeof *rockets, &desc.rockets));
    assert_ok(rig, cleave_buffer_wrap(rt, flights, desc.count * sizeof *flights, &desc.flights));
    assert_ok(rig, cleave_fly(rt, &desc, NULL));
    assert_ok(rig, cleave_wait_all(rt));
    cleave_buffer_destroy(desc.rockets);
    cleave_buffer_destroy(desc.flights);
}

static cleave_flight fly_one(const cleave_sky *sky, cleave_motion rocket, double step) {
    cleave_flight flight;
    fly_all(host, (cleave_fly_desc){sky, 1, .step = step}, &rocket, &flight);
    return flight;
}

static double gap(const double a[3], const double b[3]) {
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

// Kepler's solution for a tilted ellipse about the Sun, `day` days after its perihelion.
static cleave_motion on_ellipse(double a, double e, double day) {
    const double pace = sqrt(SUN_GM / (a * a * a)), b = a * sqrt(1 - e * e);
    double anomaly = 0;
    for (int i = 0; i < 300; i++) {
        anomaly = pace * day * DAY + e * sin(anomaly);
    }
    const double rate = pace / (1 - e * cos(anomaly));
    const double y = b * sin(anomaly), vy = b * cos(anomaly) * rate;
    return (cleave_motion){0,
                           {a * (cos(anomaly) - e), 0.8 * y, 0.6 * y},
                           {-a * sin(anomaly) * rate, 0.8 * vy, 0.6 * vy}};
}

// The exact hyperbola with that least distance, `anomaly` from it; `day` is the time since.
static cleave_motion on_hyperbola(double gm, double least, double far_speed, double anomaly) {
    const double a = gm / (far_speed * far_speed), e = 1 + least / a, b = a * sqrt(e * e - 1);
    const double pace = far_speed / a, rate = pace / (e * cosh(anomaly) - 1);
    return (cleave_motion){(e * sinh(anomaly) - anomaly) / pace / DAY,
                           {a * (e - cosh(anomaly)), b * sinh(anomaly), 0},
                           {-a * sinh(anomaly) * rate, b * cosh(anomaly) * rate, 0}};
}

Test(orbits, an_ellipse_follows_kepler_and_its_perihelion_is_found_between_steps) {
    cleave_sky *sky = sky_of(host, 0, 900, ONLY_THE_SUN);
    const cleave_flight flight = fly_one(sky, on_ellipse(2 * AU, 0.8, -400.3), 0);
    cr_assert_lt(gap(flight.end.position, on_ellipse(2 * AU, 0.8, 499.7).position), 10);
    cr_assert_float_eq(flight.closest[CLEAVE_SUN].distance, 0.4 * AU, 10);
    cr_assert_float_eq(flight.closest[CLEAVE_SUN].day, 400.3, 1e-3);
    cr_expect(flight.hit == CLEAVE_NO_BODY && flight.end.day == 900 && flight.steps < 200);
    cleave_sky_destroy(sky);
}

Test(orbits, halving_the_step_divides_the_error_by_two_to_the_sixth) {
    cleave_sky *sky = sky_of(host, 0, 256, ONLY_THE_SUN);
    double errors[3];
    for (int i = 0; i < 3; i++) {
        const cleave_flight flight = fly_one(sky, on_ellipse(AU, 0.1, 0), ldexp(0.2, -i));
        errors[i] = gap(flight.end.position, on_ellipse(AU, 0.1, 256).position);
    }
    cr_assert_float_eq(log2(errors[0] / errors[1]), 6, 0.3, "%g, %g", errors[0], errors[1]);
    cr_assert_float_eq(log2(errors[1] / errors[2]), 6, 0.3, "%g, %g", errors[1], errors[2]);
    cleave_sky_destroy(sky);
}

// Passes a body so many radii from its centre.
static void check_pass(cleave_body body, unsigned absent, double radii, double tolerance) {
    const cleave_body_info *info = cleave_body_describe(body);
    const double least = radii * info->radius, speed = body == CLEAVE_SUN ? 300 : 30;
    const cleave_motion in = on_hyperbola(info->gm, least, speed, -4);
    const cleave_motion out = on_hyperbola(info->gm, least, speed, 4);
    cleave_sky *sky = sky_of(host, 2600, 2 * out.day, absent);
    cleave_motion rocket = cleave_sky_locate(sky, body, 0);
    const cleave_motion last = cleave_sky_locate(sky, body, 2 * out.day);
    for (int c = 0; c < 3; c++) {
        rocket.position[c] += in.position[c];
        rocket.velocity[c] += in.velocity[c];
    }
    const cleave_flight flight = fly_one(sky, rocket, 0);
    cleave_sky_destroy(sky);
    cr_expect_eq(flight.hit, radii < 1 ? body : CLEAVE_NO_BODY, "%s at %g", info->name, radii);
    if (radii > 1) {
        const double heading = atan2(flight.end.velocity[1] - last.velocity[1],
                                     flight.end.velocity[0] - last.velocity[0]);
        const double turn = heading - atan2(in.velocity[1], in.velocity[0]);
        const double far_turn = 2 * asin(1 / (1 + least * speed * speed / info->gm));
        cr_assert_float_eq(heading, atan2(out.velocity[1], out.velocity[0]), tolerance);
        cr_assert_float_eq(turn, far_turn, 1e-3);
        cr_assert_float_eq(flight.closest[body].distance / least, 1, tolerance);
    }
}

Test(orbits, a_flyby_turns_as_the_hyperbola_does) {
    check_pass(CLEAVE_SUN, ONLY_THE_SUN, 5, 1e-6);
    check_pass(CLEAVE_JUPITER, 0, 3, 3e-4); // the Sun's tide is the rest
}

Test(orbits, a_graze_between_two_steps_is_a_collision) {
    check_pass(CLEAVE_SUN, ONLY_THE_SUN, 0.99999, 0);
    check_pass(CLEAVE_SUN, ONLY_THE_SUN, 1.00001, 1e-6);
    check_pass(CLEAVE_MARS, 0, 0.5, 0);
}

// Pluto was 32.9 AU from the Sun when New Horizons passed, and Mars 55.76 million km from Earth on
// 2003-08-27. Venus crossed the Sun's face on 2012-06-06.
Test(orbits, the_planets_are_where_they_were_seen) {
    cleave_sky *sky = sky_of(host, 0, 1, 0);
#define GAP(a, b, day)                                                                             \
    gap(cleave_sky_locate(sky, a, day).position, cleave_sky_locate(sky, b, day).position)
    cr_assert_float_eq(GAP(CLEAVE_PLUTO, CLEAVE_SUN, 5673.5) / AU, 32.9, 0.05);
    cr_assert_float_eq(GAP(CLEAVE_MARS, CLEAVE_EARTH, 1334.4), 55.76e6, 0.1e6);
    cr_assert_lt(GAP(CLEAVE_EARTH, CLEAVE_VENUS, 4540.06) + GAP(CLEAVE_VENUS, CLEAVE_SUN, 4540.06),
                 GAP(CLEAVE_EARTH, CLEAVE_SUN, 4540.06) + 700);
    cleave_sky_destroy(sky);
}

#define FLIGHT_SETUPS(X, ...)                                                                      \
    X(host8, __VA_ARGS__)                                                                          \
    LOWER_ISAS(X, __VA_ARGS__) UNSANITIZED(X, pocl, __VA_ARGS__) UNSANITIZED(X, phone, __VA_ARGS__)

// Among the rockets are some that start late or outside the sky. Those that are no number must end.
static void fly_motley(test_rig *rig, size_t at_once, cleave_flight flights[19]) {
    cleave_motion rockets[19];
    for (int i = 0; i < 19; i++) {
        rockets[i] = on_ellipse((1 + 0.1 * i) * AU, 0.04 * i, -9);
        rockets[i].day = i % 3 * 0.7;
    }
    rockets[3].day = -1;
    rockets[4].day = 1e9;
    rockets[5] = (cleave_motion){.position = {1}};
    cleave_sky *sky = sky_of(rig, 0, 20, 0);
    for (size_t i = 0; i < 19; i += at_once) {
        fly_all(rig, (cleave_fly_desc){sky, .count = at_once}, rockets + i, flights + i);
    }
    rockets[0].velocity[1] = NAN;
    rockets[1].position[0] = INFINITY;
    fly_all(rig, (cleave_fly_desc){sky, .count = 2}, rockets, (cleave_flight[2]){0});
    cleave_sky_destroy(sky);
}

static void assert_same_bits(const void *actual, const void *expected, size_t size) {
    cr_assert(memcmp(actual, expected, size) == 0);
}

TestOn(FLIGHT_SETUPS, flights, have_the_same_bits_everywhere_and_in_any_company) {
    cleave_flight together[19], alone[19];
    rig->devices |= 1U << CLEAVE_HOST; // which tabulates the sky
    assert_ok(rig, cleave_fly_prepare(rig->runtime));
    fly_motley(rig, 19, together);
    test_rig plain = {0};
    const cleave_runtime_desc host_only = {.devices = "host", .threads = 1};
    cr_assert(cleave_runtime_create(&host_only, &plain.runtime) == CLEAVE_OK);
    fly_motley(&plain, 1, alone);
    cleave_runtime_destroy(plain.runtime);
    assert_same_bits(together, alone, sizeof alone);
    cr_assert(alone[3].steps == 0 && alone[4].steps == 0 && alone[18].end.day == 20);
}

Test(orbits, what_makes_no_sense_is_refused_by_name) {
    cleave_search *search = NULL;
    const cleave_mission mars = cleave_mission_to(CLEAVE_MARS);
#define REFUSED(field, value, words)                                                               \
    do {                                                                                           \
        cleave_search_desc desc = {.mission = mars};                                               \
        desc.field = value;                                                                        \
        assert_fails(host, cleave_search_create(host->runtime, &desc, &search), CLEAVE_INVALID,    \
                     words);                                                                       \
    } while (0)
    REFUSED(mission, cleave_mission_to(CLEAVE_BODIES), "target");
    REFUSED(mission.via, CLEAVE_MARS, "via");
    REFUSED(mission.speed, NAN, "speed");
    REFUSED(mission.date, 1e6, "date");
    REFUSED(mission.days, 0, "days");
    REFUSED(rockets, 7, "rockets");
}
