#include "chart/chart.h"

#include "chart/svg.h"

#include <math.h>
#include <string.h>

enum { MARGIN = 8, HEADING = 50, LINE_HEIGHT = 16 };
enum { LEFT = 66, RIGHT = 26, ABOVE = 30, PLOT_HEIGHT = 220, BELOW = 46 }; // in a panel
enum { WIDTH_ALONE = 720, WIDTH_IN_TWOS = 440, KEY_WIDTH = 24, MOST_DECADES = 6 };

static const char *const colours[] = {"#2f81f7", "#e0820b", "#1a9e6e", "#d5456c",
                                      "#9067e0", "#939ca6", "#1b9fb5", "#a08a1f"};

// On a logarithmic axis, low, high and step are exponents of ten.
struct scale {
    const clv_axis *axis;
    double low, high, step;
    double start, length; // in the picture
};

struct frame {
    FILE *svg;
    struct scale x, y;
};

static const char *colour_of(size_t series) {
    return colours[series % (sizeof colours / sizeof *colours)];
}

static double along(const clv_axis *axis, double value) {
    return axis->is_logarithmic ? log10(value) : value;
}

static double place_of(const struct scale *scale, double position) {
    return scale->start + scale->length * (position - scale->low) / (scale->high - scale->low);
}

// False if the point is left out.
static bool locate(const struct frame *frame, clv_point point, clv_point *position) {
    *position = (clv_point){along(frame->x.axis, point.x), along(frame->y.axis, point.y)};
    return isfinite(position->x) && isfinite(position->y);
}

static void cover(struct scale *scale, double position) {
    scale->low = fmin(scale->low, position);
    scale->high = fmax(scale->high, position);
}

static void round_out(struct scale *scale) {
    if (scale->low > scale->high || (scale->axis->has_zero && !scale->axis->is_logarithmic)) {
        cover(scale, 0);
    }
    // Values that differ only by rounding get the axis of a single value.
    const double size = fmax(fabs(scale->low), fabs(scale->high));
    if (scale->high - scale->low <= size * 1e-5) {
        scale->high += size > 0 ? size / 2 : 1;
        scale->low -= scale->low > 0 ? size / 2 : 0;
    }
    const double span = scale->high - scale->low;
    scale->step = scale->axis->is_logarithmic ? ceil(span / MOST_DECADES)
                  : scale->axis->is_whole     ? fmax(clv_round_step(span), 1)
                                              : clv_round_step(span);
    scale->low = scale->step * floor(scale->low / scale->step + 1e-9);
    scale->high = scale->step * ceil(scale->high / scale->step - 1e-9);
}

static void fit(struct frame *frame, const clv_panel *panel) {
    frame->x.low = frame->y.low = INFINITY;
    frame->x.high = frame->y.high = -INFINITY;
    for (size_t i = 0; i < panel->count; i++) {
        for (size_t j = 0; j < panel->series[i].count; j++) {
            clv_point position;
            if (locate(frame, panel->series[i].points[j], &position)) {
                cover(&frame->x, position.x);
                cover(&frame->y, position.y);
            }
        }
    }
    round_out(&frame->x);
    round_out(&frame->y);
}

static void put_text(FILE *svg, double x, double y, const char *style, const char *text) {
    if (text) {
        clv_svg_text(svg, x, y, style, text);
    }
}

static void put_ticks(const struct frame *frame, const struct scale *scale) {
    const long first = lround(scale->low / scale->step), last = lround(scale->high / scale->step);
    for (long tick = first; tick <= last; tick++) {
        const double position = (double)tick * scale->step;
        const double place = round(place_of(scale, position)) + 0.5;
        char number[32];
        snprintf(number, sizeof number, "%.7g",
                 scale->axis->is_logarithmic ? pow(10, position) : position);
        if (scale == &frame->x) {
            put_text(frame->svg, place, frame->y.start + 16, "text-anchor='middle'", number);
            fprintf(frame->svg, "<path d='M%.1f %.0fv%.0f'", place, frame->y.start,
                    frame->y.length);
        } else {
            put_text(frame->svg, frame->x.start - 6, place + 4, "text-anchor='end'", number);
            fprintf(frame->svg, "<path d='M%.0f %.1fh%.0f'", frame->x.start, place,
                    frame->x.length);
        }
        fprintf(frame->svg, " stroke='" CLV_INK "' opacity='%s'/>\n", tick == first ? ".8" : ".2");
    }
}

static void put_axes(const struct frame *frame) {
    put_ticks(frame, &frame->x);
    put_ticks(frame, &frame->y);
    put_text(frame->svg, frame->x.start + frame->x.length / 2, frame->y.start + 33,
             "text-anchor='middle'", frame->x.axis->label);
    put_text(frame->svg, -(frame->y.start + frame->y.length / 2),
             frame->x.start - LEFT + MARGIN + 8, "text-anchor='middle' transform='rotate(-90)'",
             frame->y.axis->label);
}

static bool is_joined(clv_mark mark) {
    return mark == CLV_LINE || mark == CLV_DASHES;
}

// A series is one path. A dot is a stroke of no length, with round ends.
static void begin_path(FILE *svg, clv_mark mark, const char *colour) {
    static const char *const styles[] = {
        [CLV_LINE] = "stroke-width='2' stroke-linejoin='round' stroke-linecap='round'",
        [CLV_DASHES] = "stroke-width='1.5' stroke-dasharray='4 3'",
        [CLV_DOTS] = "stroke-width='5' stroke-linecap='round' opacity='.75'",
        [CLV_RINGS] = "stroke-width='2'",
    };
    fprintf(svg, "<path fill='none' stroke='%s' %s d='", colour, styles[mark]);
}

static void put_point(FILE *svg, clv_mark mark, bool is_first, double x, double y) {
    if (mark == CLV_RINGS) {
        fprintf(svg, "M%.1f %.1fa5 5 0 0 0 10 0a5 5 0 0 0-10 0", x - 5, y);
    } else {
        fprintf(svg, is_first || mark == CLV_DOTS ? "M%.1f %.1fh0" : "L%.1f %.1f", x, y);
    }
}

static void put_series(const struct frame *frame, const clv_series *series, const char *colour) {
    begin_path(frame->svg, series->mark, colour);
    bool is_first = true;
    for (size_t i = 0; i < series->count; i++) {
        clv_point position;
        const bool is_drawn = locate(frame, series->points[i], &position);
        if (is_drawn) {
            put_point(frame->svg, series->mark, is_first, place_of(&frame->x, position.x),
                      place_of(&frame->y, position.y));
        }
        is_first = !is_drawn;
    }
    fputs("'/>\n", frame->svg);
}

// Returns the legend's height; with no file, only measures it.
static int put_legend(FILE *svg, const clv_panel *panel, double left, double top, double width) {
    int height = 0;
    double used = INFINITY;
    for (size_t i = 0; i < panel->count; i++) {
        const clv_series *series = &panel->series[i];
        if (!series->name) {
            continue;
        }
        const double needed = KEY_WIDTH + 6.5 * (double)strlen(series->name);
        if (used + needed > width) {
            used = 0;
            height += LINE_HEIGHT;
        }
        if (svg) {
            const double x = left + used, y = top + height - LINE_HEIGHT / 2.0;
            begin_path(svg, series->mark, colour_of(i));
            put_point(svg, series->mark, true, is_joined(series->mark) ? x : x + 9, y);
            fputs(is_joined(series->mark) ? "h18'/>\n" : "'/>\n", svg);
            put_text(svg, x + KEY_WIDTH, y + 4, "", series->name);
        }
        used += needed + 2 * MARGIN;
    }
    return height;
}

static void put_panel(FILE *svg, const clv_panel *panel, int left, int top, int width) {
    const int bottom = top + ABOVE + PLOT_HEIGHT;
    struct frame frame = {svg,
                          {&panel->x, .start = left + LEFT, .length = width - LEFT - RIGHT},
                          {&panel->y, .start = bottom, .length = -PLOT_HEIGHT}};
    fit(&frame, panel);
    put_text(svg, left + MARGIN, top + 16, "font-size='13' font-weight='bold'", panel->title);
    put_axes(&frame);
    for (size_t i = 0; i < panel->count; i++) {
        put_series(&frame, &panel->series[i], colour_of(i));
    }
    put_legend(svg, panel, frame.x.start, bottom + BELOW - 4, frame.x.length);
}

void clv_chart_write(FILE *svg, const clv_chart *chart) {
    const int across = chart->count > 1 ? 2 : 1, count = (int)chart->count;
    const int width = across > 1 ? WIDTH_IN_TWOS : WIDTH_ALONE;
    int legend = 0;
    for (int i = 0; i < count; i++) {
        const int own = put_legend(NULL, &chart->panels[i], 0, 0, width - LEFT - RIGHT);
        legend = own > legend ? own : legend;
    }
    const int height = ABOVE + PLOT_HEIGHT + BELOW + legend + MARGIN;
    clv_svg_begin(svg, across * width, HEADING + (count + across - 1) / across * height);
    put_text(svg, MARGIN, 20, "font-size='16' font-weight='bold'", chart->title);
    put_text(svg, MARGIN, 38, "", chart->caption);
    for (int i = 0; i < count; i++) {
        put_panel(svg, &chart->panels[i], i % across * width, HEADING + i / across * height, width);
    }
    fputs("</svg>\n", svg);
}
