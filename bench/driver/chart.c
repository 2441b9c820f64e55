// A pair of bars for each row, as SVG.
#include "chart/svg.h"
#include "driver/report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 880, TOP = 56, ROW_HEIGHT = 42, BAR_LEFT = 330, BAR_LENGTH = 260, BAR_HEIGHT = 13 };

#define OURS "#2f81f7"
#define THEIRS "#939ca6"

static void put_bar(FILE *svg, int y, const char *colour, const char *name, double seconds,
                    double longest) {
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    const double length = fmax(BAR_LENGTH * seconds / longest, 1);
    fprintf(svg, "<rect x='%d' y='%d' width='%.1f' height='%d' rx='2' fill='%s'/>\n", BAR_LEFT, y,
            length, BAR_HEIGHT, colour);
    size_t unit = 0;
    for (; seconds < 1 && unit + 1 < LENGTH(units); unit++) {
        seconds *= 1000;
    }
    char label[128];
    snprintf(label, sizeof label, "%s %s, %s", figure_of(seconds).text, units[unit], name);
    clv_svg_text(svg, BAR_LEFT + length + 6, y + BAR_HEIGHT - 2, "", label);
}

static void put_row(FILE *svg, int y, const json_t *result) {
    const double ours = number_in(result, "seconds"), peer = number_in(result, "peer_seconds");
    clv_svg_text(svg, 8, y + 12, "font-size='13' font-weight='bold'", text_in(result, "id"));
    clv_svg_text(svg, 8, y + 27, "", text_in(result, "title"));
    put_bar(svg, y, OURS, "Cleave", ours, fmax(ours, peer));
    put_bar(svg, y + BAR_HEIGHT + 3, THEIRS, text_in(result, "peer_name"), peer, fmax(ours, peer));
    char ratio[48];
    snprintf(ratio, sizeof ratio, "%s×", figure_of(peer / ours).text);
    clv_svg_text(svg, WIDTH - 8, y + 20,
                 peer >= ours ? "font-size='15' font-weight='bold' text-anchor='end' fill='" OURS
                                "'"
                              : "font-size='15' text-anchor='end'",
                 ratio);
}

static bool is_drawn(const json_t *result) {
    return text_in(result, "peer_name") && number_in(result, "goal") > 0 &&
           strcmp(text_in(result, "unit"), "MB") != 0;
}

static void put_chart(FILE *svg, const json_t *results, const json_t *machine) {
    int height = TOP;
    for (size_t i = 0; i < json_array_size(results); i++) {
        height += is_drawn(json_array_get(results, i)) ? ROW_HEIGHT : 0;
    }
    clv_svg_begin(svg, WIDTH, height);
    char caption[512];
    snprintf(caption, sizeof caption, "Median times; shorter is better. %s, %.0f cores (%s), %s.",
             text_in(machine, "processor"), number_in(machine, "cores"),
             text_in(machine, "instructions"),
             json_is_true(json_object_get(machine, "gpu")) ? text_in(machine, "opencl") : "no GPU");
    clv_svg_text(svg, 8, 20, "font-size='16' font-weight='bold'",
                 "Cleave against its fastest peer");
    clv_svg_text(svg, 8, 38, "", caption);
    clv_svg_text(svg, WIDTH - 8, 38, "text-anchor='end'", "Speed-up");
    int y = TOP;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (is_drawn(result)) {
            fprintf(svg, "<path d='M8 %d.5H%d' stroke='" CLV_INK "' opacity='.25'/>\n", y - 7,
                    WIDTH - 8);
            put_row(svg, y, result);
            y += ROW_HEIGHT;
        }
    }
    fputs("</svg>\n", svg);
}

void chart_write(const char *path, const json_t *results, const json_t *machine) {
    FILE *svg = output_open(path);
    put_chart(svg, results, machine);
    output_close(svg, path);
}
