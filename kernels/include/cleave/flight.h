// The records of <cleave/orbits.h> that its kernel reads and writes. This file is both C and
// OpenCL C. Units are km, km/s and days; axes are those of the ecliptic and equinox of J2000.
#ifndef CLEAVE_FLIGHT_H
#define CLEAVE_FLIGHT_H

typedef enum cleave_body {
    CLEAVE_NO_BODY = -1,
    CLEAVE_SUN,
    CLEAVE_MERCURY,
    CLEAVE_VENUS,
    CLEAVE_EARTH, // with the Moon's mass, at their common centre
    CLEAVE_MARS,
    CLEAVE_JUPITER,
    CLEAVE_SATURN,
    CLEAVE_URANUS,
    CLEAVE_NEPTUNE,
    CLEAVE_PLUTO,
    CLEAVE_BODIES
} cleave_body;

typedef struct cleave_motion {
    double day;                      // since the sky's date
    double position[3], velocity[3]; // from the centre of mass of the sky's bodies
} cleave_motion;

// The nearest that a rocket came to a body's centre, while closing on it or at the flight's end.
typedef struct cleave_approach {
    double day, distance;
} cleave_approach;

typedef struct cleave_flight {
    cleave_motion end;
    cleave_approach closest[CLEAVE_BODIES];
    int hit; // the body on which the flight ended, or CLEAVE_NO_BODY
    int steps;
} cleave_flight;

#endif
