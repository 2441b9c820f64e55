#include "primaries.h"

enum { WHITE = 3 };

#define SAME_CHROMATICITY 1e-4
#define LARGEST_WEIGHT 1e6

// sRGB primaries, D65 white.
const double clv_xyz_to_rgb[9] = {
    3.2404542,  -1.5371385, -0.4985314, //
    -0.9692660, 1.8760108,  0.0415560,  //
    0.0556434,  -0.2040259, 1.0572252,
};

bool clv_primaries_are_srgb(const clv_primaries *primaries) {
    static const double srgb[4][2] = {{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, {0.3127, 0.3290}};
    bool are_same = true;
    for (int i = 0; i < 8; i++) {
        are_same &= fabs(primaries->xy[i / 2][i % 2] - srgb[i / 2][i % 2]) < SAME_CHROMATICITY;
    }
    return are_same;
}

static double signed_area(const double a[2], const double b[2], const double c[2]) {
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

// Each primary's share of white is white's barycentric coordinate in their triangle.
bool clv_primaries_to_rgb(const clv_primaries *primaries, float to_rgb[9]) {
    const double(*xy)[2] = primaries->xy;
    for (size_t c = 0; c < 3; c++) {
        double share = signed_area(xy[WHITE], xy[(c + 1) % 3], xy[(c + 2) % 3]) /
                       signed_area(xy[0], xy[1], xy[2]) / xy[WHITE][1];
        for (size_t row = 0; row < 3; row++) {
            const double *from_xyz = clv_xyz_to_rgb + 3 * row;
            double weight = share * (from_xyz[0] * xy[c][0] + from_xyz[1] * xy[c][1] +
                                     from_xyz[2] * (1 - xy[c][0] - xy[c][1]));
            if (!(fabs(weight) < LARGEST_WEIGHT)) {
                return false;
            }
            to_rgb[3 * row + c] = (float)weight;
        }
    }
    return true;
}
