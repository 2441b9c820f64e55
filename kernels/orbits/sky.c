// Tabulates the bodies once, at the origin, so that flights need no trigonometry: that is faster,
// and leaves nothing in which two devices could differ.
#include "orbits.cl.h"
#include "planets.h"
#include "table.h"

#include <cleave/cleave.h>
#include <stdlib.h>
#include <string.h>

#define ROW_SIZE (SKY_ROW * sizeof(double))

enum { WIDEST_VECTOR = 8 };

struct cleave_sky {
    cleave_sky_desc desc;
    cleave_buffer *table;
};

static double gm_in(const cleave_sky_desc *sky, cleave_body body) {
    return sky->absent >> body & 1 ? 0 : cleave_body_describe(body)->gm;
}

// From the centre of mass. Seen from the Sun, even a far rocket would shake with Mercury's year.
static void place_bodies(const cleave_sky_desc *sky, double day, double row[SKY_ROW]) {
    memset(row, 0, ROW_SIZE);
    double moment[3] = {0}, mass = gm_in(sky, CLEAVE_SUN);
    for (cleave_body b = CLEAVE_MERCURY; b < CLEAVE_BODIES; b++) {
        double *position = row + (size_t)b * 3;
        clv_planet_position(b, sky->date + day, position);
        mass += gm_in(sky, b);
        for (int c = 0; c < 3; c++) {
            moment[c] += gm_in(sky, b) * position[c];
        }
    }
    for (int i = 0; i < 3 * CLEAVE_BODIES; i++) {
        row[i] -= moment[i % 3] / mass;
    }
}

static cleave_status tabulate(const cleave_piece *piece) {
    for (size_t stretch = piece->begin; stretch < piece->end; stretch++) {
        double(*terms)[SKY_ROW] = cleave_piece_row(piece, 1, (ptrdiff_t)stretch);
        for (int k = 0; k < SKY_TERMS; k++) {
            const double day = ((double)stretch + k / (SKY_TERMS - 1.0)) * SKY_STRETCH_DAYS;
            place_bodies(piece->args[0], day, terms[k]);
        }
        for (int order = 1; order < SKY_TERMS; order++) {
            for (int k = SKY_TERMS - 1; k >= order; k--) {
                for (int i = 0; i < SKY_ROW; i++) {
                    terms[k][i] = (terms[k][i] - terms[k - 1][i]) / order;
                }
            }
        }
    }
    return CLEAVE_OK;
}

static cleave_status fill_table(cleave_runtime *runtime, cleave_sky *sky) {
    const size_t stretches = (size_t)(sky->desc.days / SKY_STRETCH_DAYS) + 1;
    const cleave_range head = {0, ROW_SIZE};
    void *memory = NULL;
    cleave_status status =
        cleave_buffer_create(runtime, (1 + stretches * SKY_TERMS) * ROW_SIZE, &sky->table);
    if (status || (status = cleave_buffer_acquire(sky->table, head, CLEAVE_READ_WRITE, &memory))) {
        return status;
    }
    double *constants = memory;
    for (cleave_body b = CLEAVE_SUN; b < CLEAVE_BODIES; b++) {
        constants[b] = gm_in(&sky->desc, b);
        constants[CLEAVE_BODIES + b] = cleave_body_describe(b)->radius;
    }
    cleave_buffer_release(sky->table, head);
    const cleave_slice terms = {.offset = ROW_SIZE, .length = SKY_TERMS * ROW_SIZE};
    const cleave_task_desc task = {
        .kernel = &(cleave_kernel){.name = "orbits_tabulate", .host = tabulate},
        .count = stretches,
        .args = {cleave_value(sky->desc), cleave_sliced(sky->table, CLEAVE_WRITE, terms)},
    };
    return cleave_submit(runtime, &task, NULL);
}

cleave_status cleave_sky_create(cleave_runtime *runtime, const cleave_sky_desc *desc,
                                cleave_sky **sky) {
    *sky = NULL;
    if (!(desc->date >= CLEAVE_ORBITS_FIRST_DATE && desc->date <= CLEAVE_ORBITS_LAST_DATE)) {
        return cleave_fail(runtime, CLEAVE_INVALID, "date: %g is not in the years 1 to 2899",
                           desc->date);
    }
    if (!(desc->days > 0 && desc->days <= CLEAVE_ORBITS_MAX_DAYS)) {
        return cleave_fail(runtime, CLEAVE_INVALID, "days: %g is not above 0 and at most %g",
                           desc->days, CLEAVE_ORBITS_MAX_DAYS);
    }
    if (desc->absent & 1U << CLEAVE_SUN) {
        return cleave_fail(runtime, CLEAVE_INVALID, "absent: the Sun cannot be left out");
    }
    cleave_sky *made = malloc(sizeof *made);
    if (!made) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "no memory for a sky");
    }
    *made = (cleave_sky){.desc = *desc};
    const cleave_status status = fill_table(runtime, made);
    if (status) {
        cleave_sky_destroy(made);
        return status;
    }
    *sky = made;
    return CLEAVE_OK;
}

void cleave_sky_destroy(cleave_sky *sky) {
    if (sky) {
        cleave_buffer_destroy(sky->table);
        free(sky);
    }
}

cleave_motion cleave_sky_locate(const cleave_sky *sky, cleave_body body, double day) {
    const double instant = 1.0 / 256; // of a day
    double before[SKY_ROW], now[SKY_ROW], after[SKY_ROW];
    place_bodies(&sky->desc, day - instant, before);
    place_bodies(&sky->desc, day, now);
    place_bodies(&sky->desc, day + instant, after);
    cleave_motion motion = {.day = day};
    for (int c = 0, i = 3 * body; c < 3; c++, i++) {
        motion.position[c] = now[i];
        motion.velocity[c] = (after[i] - before[i]) / (2 * instant * SECONDS_A_DAY);
    }
    return motion;
}

cleave_status cleave_fly(cleave_runtime *runtime, const cleave_fly_desc *desc, cleave_task **task) {
    if (!desc->sky) {
        return cleave_fail(runtime, CLEAVE_INVALID, "sky: there is none");
    }
    const double days = desc->sky->desc.days;
    const double until = desc->until == 0 ? days : desc->until;
    const double step = desc->step == 0 ? 0.125 : desc->step;
    if (!(until > 0 && until <= days)) {
        return cleave_fail(runtime, CLEAVE_INVALID, "until: %g is not within the sky's %g days",
                           until, days);
    }
    if (!(step >= 1.0 / 1024 && step <= 1)) {
        return cleave_fail(runtime, CLEAVE_INVALID, "step: %g is not from 1/1024 to 1", step);
    }
    const cleave_task_desc flights = {
        .kernel = &clv_orbits_fly,
        .count = desc->count,
        .args = {cleave_in(desc->sky->table), cleave_in_slice(desc->rockets, sizeof(cleave_motion)),
                 cleave_out_slice(desc->flights, sizeof(cleave_flight)), cleave_value(until),
                 cleave_value(step)},
        .grain = WIDEST_VECTOR,
        .priority = desc->priority,
        .durable = desc->durable,
        .finish = desc->finish,
        .user = desc->user,
    };
    return cleave_submit(runtime, &flights, task);
}

cleave_status cleave_fly_prepare(cleave_runtime *runtime) {
    return cleave_prepare(runtime, &clv_orbits_fly);
}
