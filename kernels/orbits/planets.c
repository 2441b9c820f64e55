// The elements are Tables 2a and 2b of E. M. Standish, "Keplerian Elements for Approximate
// Positions of the Major Planets" (JPL), which hold from 3000 BC to AD 3000. GM is that of JPL's
// DE440, and the radii are the IAU's.
#include "planets.h"

#define AU 149597870.7
#define DAYS_A_CENTURY 36525

enum { AXIS, ECCENTRICITY, INCLINATION, LONGITUDE, PERIHELION, NODE, ELEMENTS };

// In AU and degrees, at noon on 2000-01-01 and for each century after.
static const struct {
    double value[ELEMENTS], rate[ELEMENTS];
    double square, cosine, sine, frequency; // further terms of the mean anomaly
} planet_elements[CLEAVE_BODIES] = {
    [CLEAVE_MERCURY] = {{0.38709843, 0.20563661, 7.00559432, 252.25166724, 77.45771895,
                         48.33961819},
                        .rate = {0, 0.00002123, -0.00590158, 149472.67486623, 0.15940013,
                                 -0.12214182}},
    [CLEAVE_VENUS] = {{0.72332102, 0.00676399, 3.39777545, 181.97970850, 131.76755713, 76.67261496},
                      .rate = {-0.00000026, -0.00005107, 0.00043494, 58517.81560260, 0.05679648,
                               -0.27274174}},
    [CLEAVE_EARTH] = {{1.00000018, 0.01673163, -0.00054346, 100.46691572, 102.93005885,
                       -5.11260389},
                      .rate = {-0.00000003, -0.00003661, -0.01337178, 35999.37306329, 0.31795260,
                               -0.24123856}},
    [CLEAVE_MARS] = {{1.52371243, 0.09336511, 1.85181869, -4.56813164, -23.91744784, 49.71320984},
                     .rate = {0.00000097, 0.00009149, -0.00724757, 19140.29934243, 0.45223625,
                              -0.26852431}},
    [CLEAVE_JUPITER] = {{5.20248019, 0.04853590, 1.29861416, 34.33479152, 14.27495244,
                         100.29282654},
                        {-0.00002864, 0.00018026, -0.00322699, 3034.90371757, 0.18199196,
                         0.13024619},
                        -0.00012452,
                        0.06064060,
                        -0.35635438,
                        38.35125},
    [CLEAVE_SATURN] = {{9.54149883, 0.05550825, 2.49424102, 50.07571329, 92.86136063, 113.63998702},
                       {-0.00003065, -0.00032044, 0.00451969, 1222.11494724, 0.54179478,
                        -0.25015002},
                       0.00025899,
                       -0.13434469,
                       0.87320147,
                       38.35125},
    [CLEAVE_URANUS] = {{19.18797948, 0.04685740, 0.77298127, 314.20276625, 172.43404441,
                        73.96250215},
                       {-0.00020455, -0.00001550, -0.00180155, 428.49512595, 0.09266985,
                        0.05739699},
                       0.00058331,
                       -0.97731848,
                       0.17689245,
                       7.67025},
    [CLEAVE_NEPTUNE] = {{30.06952752, 0.00895439, 1.77005520, 304.22289287, 46.68158724,
                         131.78635853},
                        {0.00006447, 0.00000818, 0.00022400, 218.46515314, 0.01009938, -0.00606302},
                        -0.00041348,
                        0.68346318,
                        -0.10162547,
                        7.67025},
    [CLEAVE_PLUTO] = {{39.48686035, 0.24885238, 17.14104260, 238.96535011, 224.09702598,
                       110.30167986},
                      {0.00449751, 0.00006016, 0.00000501, 145.18042903, -0.00968827, -0.00809981},
                      .square = -0.01262724},
};

const cleave_body_info *cleave_body_describe(cleave_body body) {
    static const cleave_body_info bodies[CLEAVE_BODIES] = {
        {"Sun", 132712440041.279, 696000}, {"Mercury", 22031.868551, 2439.7},
        {"Venus", 324858.592, 6051.8},     {"Earth", 403503.235625, 6378.1366},
        {"Mars", 42828.375816, 3396.19},   {"Jupiter", 126712764.1, 71492},
        {"Saturn", 37940584.8418, 60268},  {"Uranus", 5794556.4, 25559},
        {"Neptune", 6836527.10058, 24764}, {"Pluto", 975.5, 1188.3},
    };
    return body >= CLEAVE_SUN && body < CLEAVE_BODIES ? &bodies[body] : NULL;
}

clv_ellipse clv_planet_ellipse(cleave_body planet, double date) {
    const double t = (date - 0.5) / DAYS_A_CENTURY;
    const __typeof__(*planet_elements) *table = &planet_elements[planet];
    double now[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++) {
        now[i] = table->value[i] + table->rate[i] * t;
    }
    const double phase = table->frequency * t * DEGREE;
    const double anomaly = now[LONGITUDE] - now[PERIHELION] + table->square * t * t +
                           table->cosine * cos(phase) + table->sine * sin(phase);
    clv_ellipse ellipse = {.eccentricity = now[ECCENTRICITY], .mean_anomaly = anomaly * DEGREE};

    // The orbit's plane is spanned by the way to its ascending node, and a quarter turn on.
    const double node = now[NODE] * DEGREE, slope = now[INCLINATION] * DEGREE;
    const double to_node[3] = {cos(node), sin(node), 0};
    const double onward[3] = {-sin(node) * cos(slope), cos(node) * cos(slope), sin(slope)};
    const double turn = now[PERIHELION] * DEGREE - node;
    const double a = now[AXIS] * AU, b = a * sqrt(1 - now[ECCENTRICITY] * now[ECCENTRICITY]);
    for (int c = 0; c < 3; c++) {
        ellipse.major[c] = a * (to_node[c] * cos(turn) + onward[c] * sin(turn));
        ellipse.minor[c] = b * (onward[c] * cos(turn) - to_node[c] * sin(turn));
    }
    return ellipse;
}

void clv_ellipse_point(const clv_ellipse *ellipse, double eccentric_anomaly, double position[3]) {
    const double along = cos(eccentric_anomaly) - ellipse->eccentricity;
    const double across = sin(eccentric_anomaly);
    for (int c = 0; c < 3; c++) {
        position[c] = ellipse->major[c] * along + ellipse->minor[c] * across;
    }
}

void clv_planet_position(cleave_body planet, double date, double position[3]) {
    const clv_ellipse ellipse = clv_planet_ellipse(planet, date);
    const double e = ellipse.eccentricity, mean = fmod(ellipse.mean_anomaly, 2 * M_PI);
    double anomaly = mean;
    double change = 1;
    while (fabs(change) > 1e-8) { // Newton's method, whose error is then the square of that
        change = (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
        anomaly -= change;
    }
    clv_ellipse_point(&ellipse, anomaly, position);
}

double clv_planet_influence(cleave_body planet) {
    const double share = cleave_body_describe(planet)->gm / cleave_body_describe(CLEAVE_SUN)->gm;
    return planet_elements[planet].value[AXIS] * AU * pow(share, 0.4);
}
