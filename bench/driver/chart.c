// A pair of bars for each row, as SVG. There is no background, and every colour is a middle tone
// that reads on both white and black.
#include "driver/report.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 880, TOP = 56, ROW_HEIGHT = 42, BAR_LEFT = 330, BAR_LENGTH = 260, BAR_HEIGHT = 13 };

#define INK "#737d88"
#define OURS "#2f81f7"
#define THEIRS "#939ca6"

static void put_text(FILE *svg, double x, int y, const char *style, const char *text) {
    fprintf(svg, "<text x='%.0f' y='%d' %s>", x, y, style);
    for (; *text; text++) {
        fprintf(svg, strchr("<>&", *text) ? "&#%d;" : "%c", *text);
    }
    fputs("</text>\n", svg);
}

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
    put_text(svg, BAR_LEFT + length + 6, y + BAR_HEIGHT - 2, "", label);
}

static void put_row(FILE *svg, int y, const json_t *result) {
    const double ours = number_in(result, "seconds"), peer = number_in(result, "peer_seconds");
    put_text(svg, 8, y + 12, "font-size='13' font-weight='bold'", text_in(result, "id"));
    put_text(svg, 8, y + 27, "", text_in(result, "title"));
    put_bar(svg, y, OURS, "Cleave", ours, fmax(ours, peer));
    put_bar(svg, y + BAR_HEIGHT + 3, THEIRS, text_in(result, "peer_name"), peer, fmax(ours, peer));
    char ratio[48];
    snprintf(ratio, sizeof ratio, "%s×", figure_of(peer / ours).text);
    put_text(svg, WIDTH - 8, y + 20,
             peer >= ours ? "font-size='15' font-weight='bold' text-anchor='end' fill='" OURS "'"
                          : "font-size='15' text-anchor='end'",
             ratio);
}

static bool is_drawn(const json_t *result) {
    return text_in(result, "peer_name") && number_in(result, "goal") > 0;
}

static void put_chart(FILE *svg, const json_t *results, const json_t *machine) {
    int height = TOP;
    for (size_t i = 0; i < json_array_size(results); i++) {
        height += is_drawn(json_array_get(results, i)) ? ROW_HEIGHT : 0;
    }
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='Helvetica, Arial, sans-serif' font-size='11.5' fill='" INK "'>\n",
            WIDTH, height, WIDTH, height);
    char caption[512];
    snprintf(caption, sizeof caption, "Median times; shorter is better. %s, %.0f cores (%s), %s.",
             text_in(machine, "processor"), number_in(machine, "cores"),
             text_in(machine, "instructions"),
             json_is_true(json_object_get(machine, "gpu")) ? text_in(machine, "opencl") : "no GPU");
    put_text(svg, 8, 20, "font-size='16' font-weight='bold'", "Cleave against its fastest peer");
    put_text(svg, 8, 38, "", caption);
    put_text(svg, WIDTH - 8, 38, "text-anchor='end'", "Speed-up");
    int y = TOP;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (is_drawn(result)) {
            fprintf(svg, "<path d='M8 %d.5H%d' stroke='" INK "' opacity='.25'/>\n", y - 7,
                    WIDTH - 8);
            put_row(svg, y, result);
            y += ROW_HEIGHT;
        }
    }
    fputs("</svg>\n", svg);
}

void chart_write(const char *path, const json_t *results, const json_t *machine) {
    char *partial = NULL;
    FILE *svg = asprintf(&partial, "%s.partial", path) < 0 ? NULL : fopen(partial, "w");
    if (!svg) {
        job_fail("cleave-bench: %s: %s", path, strerror(errno));
    }
    put_chart(svg, results, machine);
    if (fclose(svg) || rename(partial, path)) {
        const int error = errno;
        remove(partial);
        job_fail("cleave-bench: %s: %s", path, strerror(error));
    }
    free(partial);
}
