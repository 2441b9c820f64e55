// The planets' ellipses about the Sun.
#ifndef CLV_ORBITS_PLANETS_H
#define CLV_ORBITS_PLANETS_H

#include <cleave/orbits.h>
#include <math.h>

#define DEGREE (M_PI / 180)

typedef struct clv_ellipse {
    double major[3], minor[3]; // half of each axis; the major points to the perihelion
    double eccentricity;
    double mean_anomaly; // of the planet
} clv_ellipse;

clv_ellipse clv_planet_ellipse(cleave_body planet, double date);
void clv_ellipse_point(const clv_ellipse *ellipse, double eccentric_anomaly, double position[3]);

// From the Sun.
void clv_planet_position(cleave_body planet, double date, double position[3]);

// The radius within which a path is better told from the planet than from the Sun (Laplace).
double clv_planet_influence(cleave_body planet);

static inline double clv_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double clv_length(const double a[3]) {
    return sqrt(clv_dot(a, a));
}

#endif
