// A plot for each measure of each experiment: a panel for each phone, all on one scale, and a line
// for each variant.
#include "chart/svg.h"
#include "job/job.h"
#include "rig/results.h"
#include <stdlib.h>

enum { TOP = 78 };
enum { MARGIN = 8, LEFT = 48, RIGHT = 18, ABOVE = 44, BELOW = 48, LINE_HEIGHT = 15 }; // in a panel

static const struct experiment {
    const char *key, *title, *counts, *baseline, *variants[4];
} experiments[] = {
    {"tonemap",
     "Tone mapping",
     "Pictures at once",
     "Against one thread",
     {"one thread", "host", "OpenCL", "both"}},
    {"mandelbrot",
     "Mandelbrot",
     "Phones, this one being the origin",
     "Against the origin alone; the dotted line is linear",
     {NULL, "double", "float"}},
};

static const char *const colours[] = {"#939ca6", "#2f81f7", "#e0820b", "#1a9e6e"};

static const struct measure {
    const char *file, *key, *title, *caption;
    double scale;
} measures[] = {
    {"time", "seconds", "time in seconds", "Medians; whiskers reach the least and the most", 1},
    {"speedup", "speedup", "speed-up", NULL, 1},
    {"memory", "peak_memory", "memory in MB",
     "The peak resident size of the process that has the task", 1e-6},
    {"power", "watts", "power in watts", "Less the idle baseline, for all the phones of a run", 1},
    {"energy", "joules", "energy in joules", "Power above the idle baseline, multiplied by time",
     1},
};

struct plot {
    FILE *svg;
    const json_t *rows;
    const struct experiment *experiment;
    const struct measure *measure;
    double most_count, step, top; // of the axes
    double x, y;                  // of the panel being drawn
    int width, height;
};

static double x_of(const struct plot *plot, double count) {
    return plot->x + LEFT + (plot->width - LEFT - RIGHT) * (count - 0.5) / plot->most_count;
}

static double y_of(const struct plot *plot, double value) {
    return plot->y + plot->height - BELOW - (plot->height - ABOVE - BELOW) * value / plot->top;
}

static double value_of(const struct plot *plot, const json_t *row) {
    const bool belongs = has_text(row, "experiment", plot->experiment->key);
    return belongs ? figure_in(row, plot->measure->key) * plot->measure->scale : NAN;
}

static bool shows(const struct plot *plot, const char *key) {
    return strcmp(plot->measure->key, key) == 0;
}

static bool has_ideal(const struct plot *plot) {
    return shows(plot, "speedup") && strcmp(plot->experiment->key, "mandelbrot") == 0;
}

static void fit_axes(struct plot *plot) {
    double most = 0;
    plot->most_count = 1;
    EACH_ITEM (row, plot->rows) {
        if (has_text(row, "experiment", plot->experiment->key) && figure_in(row, "seconds") > 0) {
            plot->most_count = fmax(plot->most_count, number_in(row, "count"));
            most = fmax(most, shows(plot, "seconds") ? figure_in(row, "seconds_most")
                                                     : value_of(plot, row));
        }
    }
    most = has_ideal(plot) ? fmax(most, plot->most_count) : most > 0 ? most : 1;
    plot->step = clv_round_step(most);
    plot->top = plot->step * ceil(most / plot->step);
}

static void put_number(FILE *svg, double x, double y, const char *style, double number) {
    char text[32];
    snprintf(text, sizeof text, "%g", number);
    clv_svg_text(svg, x, y, style, text);
}

static void put_axes(const struct plot *plot, const json_t *phone) {
    const double left = plot->x + LEFT, bottom = y_of(plot, 0);
    for (long line = 0; line <= lround(plot->top / plot->step); line++) {
        const double value = (double)line * plot->step, y = round(y_of(plot, value)) + 0.5;
        fprintf(plot->svg, "<path d='M%.0f %.1fh%d' stroke='" CLV_INK "' opacity='%s'/>\n", left, y,
                plot->width - LEFT - RIGHT, line ? ".2" : ".8");
        put_number(plot->svg, left - 6, y + 4, "text-anchor='end'", value);
    }
    double labelled = 0;
    EACH_ITEM (row, plot->rows) {
        const double count = number_in(row, "count");
        if (is_of(row, plot->experiment->key, phone) && count > labelled &&
            figure_in(row, "seconds") > 0) {
            put_number(plot->svg, x_of(plot, count), bottom + 16, "text-anchor='middle'", count);
            labelled = count;
        }
    }
    clv_svg_text(plot->svg, x_of(plot, (plot->most_count + 1) / 2), bottom + 32,
                 "text-anchor='middle'", plot->experiment->counts);
    if (has_ideal(plot)) {
        fprintf(plot->svg,
                "<path d='M%.1f %.1fL%.1f %.1f' stroke='" CLV_INK "' stroke-dasharray='2 3'/>\n",
                x_of(plot, 1), y_of(plot, 1), x_of(plot, plot->most_count),
                y_of(plot, plot->most_count));
    }
}

static void put_point(const struct plot *plot, const json_t *row, const char *colour) {
    const double x = x_of(plot, number_in(row, "count"));
    if (shows(plot, "seconds")) {
        fprintf(plot->svg, "<path d='M%.1f %.1fh6m-3 0V%.1fm-3 0h6' fill='none' stroke='%s'/>\n",
                x - 3, y_of(plot, number_in(row, "seconds_least")),
                y_of(plot, number_in(row, "seconds_most")), colour);
    }
    const bool is_noted = json_array_size(json_object_get(row, "notes")) > 0;
    fprintf(plot->svg,
            "<circle cx='%.1f' cy='%.1f' r='%s' fill='%s' stroke='%s' stroke-width='1.5'/>\n", x,
            y_of(plot, value_of(plot, row)), is_noted ? "3.5" : "2.5", is_noted ? "white" : colour,
            colour);
}

static void put_line(const struct plot *plot, const json_t *phone, size_t variant) {
    json_t *drawn = json_array();
    fputs("<polyline points='", plot->svg);
    EACH_ITEM (row, plot->rows) {
        if (is_of(row, plot->experiment->key, phone) && !isnan(value_of(plot, row)) &&
            has_text(row, "variant", plot->experiment->variants[variant])) {
            fprintf(plot->svg, "%.1f,%.1f ", x_of(plot, number_in(row, "count")),
                    y_of(plot, value_of(plot, row)));
            json_array_append(drawn, row);
        }
    }
    fprintf(plot->svg, "' fill='none' stroke='%s' stroke-width='2'/>\n", colours[variant]);
    EACH_ITEM (row, drawn) {
        put_point(plot, row, colours[variant]);
    }
    json_decref(drawn);
}

// Breaks the text into at most so many lines that fit the panel, at blanks where it can.
static void put_wrapped(const struct plot *plot, double y, const char *style, const char *text,
                        int lines) {
    enum { LETTERS = 40 };
    for (; text && *text && lines > 0; lines--, y += LINE_HEIGHT) {
        size_t length = strnlen(text, LETTERS);
        const char *blank = text[length] && lines > 1 ? memrchr(text, ' ', length) : NULL;
        length = blank ? (size_t)(blank - text) + 1 : length;
        while ((text[length] & 0xC0) == 0x80) { // within a letter
            length++;
        }
        char *line = job_format("%.*s%s", (int)length, text, text[length] && lines == 1 ? "…" : "");
        clv_svg_text(plot->svg, plot->x + MARGIN, y, style, line);
        free(line);
        text += length;
    }
}

// Null if the panel has something to show.
static const char *absence_in(const struct plot *plot, const json_t *phone) {
    const char *reason = NULL;
    EACH_ITEM (row, plot->rows) {
        if (is_of(row, plot->experiment->key, phone)) {
            if (!isnan(value_of(plot, row))) {
                return NULL;
            }
            reason = reason ? reason : text_in(row, "failed");
            if (!reason && (shows(plot, "watts") || shows(plot, "joules"))) {
                reason = json_string_value(json_array_get(json_object_get(row, "no_energy"), 0));
            }
        }
    }
    return reason ? reason : "The baseline was not run";
}

static void put_panel(const struct plot *plot, const json_t *phone) {
    const char *absence = absence_in(plot, phone);
    put_wrapped(plot, plot->y + 14, "font-weight='bold'", text_in(phone, "serial"), 1);
    put_wrapped(plot, plot->y + 14 + LINE_HEIGHT, "", text_in(phone, "model"), 1);
    if (absence) {
        put_wrapped(plot, plot->y + 100, "font-style='italic'", "Not measured", 1);
        put_wrapped(plot, plot->y + 100 + LINE_HEIGHT, "", absence, 5);
        return;
    }
    put_axes(plot, phone);
    for (size_t variant = 0; variant < LENGTH(colours); variant++) {
        put_line(plot, phone, variant);
    }
}

static void put_heading(const struct plot *plot) {
    const struct experiment *experiment = plot->experiment;
    char *title = job_format("%s: %s", experiment->title, plot->measure->title);
    clv_svg_text(plot->svg, MARGIN, 20, "font-size='16' font-weight='bold'", title);
    clv_svg_text(plot->svg, MARGIN, 38, "",
                 plot->measure->caption ? plot->measure->caption : experiment->baseline);
    free(title);
    double x = MARGIN;
    bool has_notes = false;
    for (size_t variant = 0; variant < LENGTH(colours); variant++) {
        bool is_drawn = false;
        EACH_ITEM (row, plot->rows) {
            if (has_text(row, "variant", experiment->variants[variant]) &&
                !isnan(value_of(plot, row))) {
                is_drawn = true;
                has_notes |= json_array_size(json_object_get(row, "notes")) > 0;
            }
        }
        if (is_drawn) {
            fprintf(plot->svg, "<path d='M%.0f 56h18' stroke='%s' stroke-width='3'/>\n", x,
                    colours[variant]);
            clv_svg_text(plot->svg, x + 23, 60, "", experiment->variants[variant]);
            x += 42 + 6.5 * (double)strlen(experiment->variants[variant]);
        }
    }
    if (has_notes) {
        fprintf(plot->svg,
                "<circle cx='%.0f' cy='56' r='3.5' fill='white' stroke='" CLV_INK
                "' stroke-width='1.5'/>\n",
                x + 4);
        clv_svg_text(plot->svg, x + 13, 60, "", "has a note in the table");
    }
}

static void put_plot(struct plot *plot, const json_t *phones) {
    static const struct layout {
        int across, width, height;
    } alone = {1, 620, 380}, in_twos = {2, 435, 290}, in_threes = {3, 290, 250};
    const int count = (int)json_array_size(phones);
    const struct layout layout = count == 1                 ? alone
                                 : count == 2 || count == 4 ? in_twos
                                                            : in_threes;
    plot->width = layout.width;
    plot->height = layout.height;
    fit_axes(plot);
    clv_svg_begin(plot->svg, layout.across * layout.width,
                  TOP + (count + layout.across - 1) / layout.across * layout.height);
    put_heading(plot);
    for (int panel = 0; panel < count; panel++) {
        const div_t place = div(panel, layout.across);
        plot->x = place.rem * plot->width;
        plot->y = TOP + place.quot * plot->height;
        put_panel(plot, json_array_get(phones, (size_t)panel));
    }
    fputs("</svg>\n", plot->svg);
}

static json_t *origins_of(const json_t *results, const struct experiment *experiment) {
    json_t *origins = json_array();
    EACH_ITEM (phone, json_object_get(results, "phones")) {
        bool has_rows = false;
        EACH_ITEM (row, json_object_get(results, "rows")) {
            has_rows |= is_of(row, experiment->key, phone);
        }
        if (has_rows) {
            json_array_append(origins, phone);
        }
    }
    return origins;
}

void plots_write(const json_t *results, const char *folder) {
    for (size_t i = 0; i < LENGTH(experiments); i++) {
        json_t *phones = origins_of(results, &experiments[i]);
        for (size_t j = 0; j < LENGTH(measures) && json_array_size(phones) > 0; j++) {
            char *path = job_format("%s/%s-%s.svg", folder, experiments[i].key, measures[j].file);
            struct plot plot = {output_open(path), json_object_get(results, "rows"),
                                &experiments[i], .measure = &measures[j]};
            put_plot(&plot, phones);
            output_close(plot.svg, path);
            free(path);
        }
        json_decref(phones);
    }
}
