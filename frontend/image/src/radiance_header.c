#include "primaries.h"
#include "radiance.h"
#include "text.h"

#define MAX_CORRECTION 1e9

static const double rgb_to_rgb[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};

// What the header's lines say about colour.
typedef struct colour {
    const double *matrix;
    double correction[3]; // what each stored channel has been multiplied by
} colour;

static bool take_axis(clv_bytes *line, bool *is_x, bool *ascending, size_t *count) {
    clv_skip_spaces(line);
    *ascending = clv_take(line, "+");
    if (!*ascending && !clv_take(line, "-")) {
        return false;
    }
    *is_x = clv_take(line, "X");
    return (*is_x || clv_take(line, "Y")) && clv_take_count(line, count);
}

// "-Y 480 +X 640" is upright: the first axis runs across the stored rows, and Y points up.
static bool parse_resolution(clv_bytes line, clv_radiance_header *header) {
    bool is_x[2];
    bool ascending[2];
    if (!take_axis(&line, &is_x[0], &ascending[0], &header->height) ||
        !take_axis(&line, &is_x[1], &ascending[1], &header->width) || is_x[0] == is_x[1]) {
        return false;
    }
    header->orientation = (clv_orientation){
        .by_columns = is_x[0],
        .right_to_left = !ascending[is_x[0] ? 0 : 1],
        .bottom_to_top = ascending[is_x[0] ? 1 : 0],
    };
    clv_skip_spaces(&line);
    return clv_left(line) == 0;
}

bool clv_looks_like_radiance(clv_bytes head) {
    clv_radiance_header header;
    clv_bytes line;
    while (clv_take_line(&head, &line) && !memchr(line.at, 0, clv_left(line))) {
        if (clv_starts_with(line, "#?") || clv_starts_with(line, "FORMAT=")) {
            return true;
        }
        if (clv_left(line) == 0) {
            return clv_take_line(&head, &line) && parse_resolution(line, &header);
        }
    }
    return false;
}

static cleave_status parse_format(clv_call *call, clv_bytes value, colour *colours) {
    clv_skip_spaces(&value);
    if (clv_starts_with(value, "32-bit_rle_rgbe")) {
        colours->matrix = rgb_to_rgb;
    } else if (clv_starts_with(value, "32-bit_rle_xyze")) {
        colours->matrix = clv_xyz_to_rgb;
    } else {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "the Radiance FORMAT is neither RGBE nor XYZE");
    }
    return CLEAVE_OK;
}

// Each program that corrects a picture adds a line. Some write zeros to mean "none".
static cleave_status parse_correction(clv_call *call, clv_bytes value, colour *colours) {
    for (int channel = 0; channel < 3; channel++) {
        double factor;
        if (!clv_take_real(&value, &factor)) {
            return CLV_FAIL(call, CLEAVE_BAD_FILE, "damaged: COLORCORR is not three numbers");
        }
        double total = colours->correction[channel] * (factor == 0 ? 1 : factor);
        if (total < 1 / MAX_CORRECTION || total > MAX_CORRECTION) {
            return CLV_FAIL(call, CLEAVE_BAD_FILE, "damaged: COLORCORR is out of range");
        }
        colours->correction[channel] = total;
    }
    return CLEAVE_OK;
}

static void fill_to_rgb(const colour *colours, float to_rgb[9]) {
    bool changes = false;
    for (int i = 0; i < 9; i++) {
        to_rgb[i] = (float)(colours->matrix[i] / colours->correction[i % 3]);
        changes |= to_rgb[i] != rgb_to_rgb[i];
    }
    if (!changes) {
        memset(to_rgb, 0, 9 * sizeof *to_rgb);
    }
}

cleave_status clv_radiance_take_header(clv_call *call, clv_bytes *file,
                                       clv_radiance_header *header) {
    colour colours = {rgb_to_rgb, {1, 1, 1}};
    clv_bytes line;
    while (clv_take_line(file, &line) && clv_left(line) > 0) {
        cleave_status status = CLEAVE_OK;
        if (clv_take(&line, "FORMAT=")) {
            status = parse_format(call, line, &colours);
        } else if (clv_take(&line, "COLORCORR=")) {
            status = parse_correction(call, line, &colours);
        }
        if (status) {
            return status;
        }
    }
    if (!clv_take_line(file, &line)) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "truncated in the Radiance header");
    }
    if (!parse_resolution(line, header)) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "damaged: no resolution after the Radiance header");
    }
    fill_to_rgb(&colours, header->to_rgb);
    return clv_check_dimensions(call, header->width, header->height);
}
