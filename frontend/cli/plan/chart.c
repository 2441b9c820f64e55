// An outlook as SVG.
#include "outlook.h"

#include "base/memory.h"
#include "chart/chart.h"
#include "options/quantity.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PANELS = 4, MOST_SERIES = MOST_KINDS + 1, MOST_LINEAR_NODES = 64 };

typedef struct sheet {
    clv_panel panels[MOST_PANELS];
    clv_series series[MOST_PANELS][MOST_SERIES];
    clv_point points[MOST_PANELS][MOST_SERIES][MOST_POINTS];
    size_t count;
} sheet;

static void add_panel(sheet *self, const char *title, clv_axis x, clv_axis y) {
    self->panels[self->count] = (clv_panel){title, x, y, self->series[self->count], 0};
    self->count++;
}

// To the latest panel. Returns its points, for the caller to fill in.
static clv_point *add_series(sheet *self, const char *name, clv_mark mark, size_t count) {
    const size_t panel = self->count - 1, series = self->panels[panel].count++;
    self->series[panel][series] = (clv_series){name, mark, self->points[panel][series], count};
    return self->points[panel][series];
}

static void add_times(sheet *self, const outlook *seen, clv_axis nodes) {
    const curve *line = &seen->curve;
    add_panel(self, "Time", nodes,
              (clv_axis){"Seconds", .has_zero = true, .is_logarithmic = nodes.is_logarithmic});
    clv_point *total = add_series(self, "total", CLV_LINE, line->count);
    *add_series(self, "best", CLV_RINGS, 1) = (clv_point){line->best.nodes, line->best.seconds};
    clv_point *compute = add_series(self, "compute", CLV_DASHES, line->count);
    clv_point *overhead = add_series(self, "send and delay", CLV_DASHES, line->count);
    for (size_t i = 0; i < line->count; i++) {
        const prediction *at = &line->points[i];
        total[i] = (clv_point){at->nodes, at->seconds};
        compute[i] = (clv_point){at->nodes, at->compute};
        overhead[i] = (clv_point){at->nodes, at->send + at->delay};
    }
}

static void add_speedups(sheet *self, const outlook *seen, clv_axis nodes) {
    const curve *line = &seen->curve;
    const double alone = line->points[0].seconds;
    add_panel(
        self, "Speed-up", nodes,
        (clv_axis){"Times one node", .has_zero = true, .is_logarithmic = nodes.is_logarithmic});
    clv_point *points = add_series(self, NULL, CLV_LINE, line->count);
    for (size_t i = 0; i < line->count; i++) {
        points[i] = (clv_point){line->points[i].nodes, alone / line->points[i].seconds};
    }
    *add_series(self, "best", CLV_RINGS, 1) =
        (clv_point){line->best.nodes, alone / line->best.seconds};
    if (seen->scenario->tree.speeds) {
        *add_series(self, "the tree as it is", CLV_RINGS, 1) =
            (clv_point){seen->tree.nodes, alone / seen->tree.seconds};
    }
}

static void add_halos(sheet *self, const outlook *seen) {
    const prediction *best = &seen->curve.best;
    const double widest = fmax(fmin(best->halo_costs.rows, CLEAVE_MAX_HALO), best->halo);
    add_panel(self, "Halo, on the best number of nodes", (clv_axis){"Rows", .is_logarithmic = true},
              (clv_axis){"Seconds", .is_logarithmic = true});
    clv_point *points = add_series(self, NULL, CLV_LINE, MOST_POINTS);
    for (size_t i = 0; i < MOST_POINTS; i++) {
        const unsigned halo = (unsigned)lround(pow(widest, (double)i / (MOST_POINTS - 1)));
        points[i] = (clv_point){halo, outlook_seconds_with_halo(seen, halo)};
    }
    *add_series(self, seen->scenario->needs.stencil.halo ? "given" : "best", CLV_RINGS, 1) =
        (clv_point){best->halo, best->seconds};
}

static void add_purchases(sheet *self, const outlook *seen) {
    const scenario *given = seen->scenario;
    add_panel(self, "Hardware", (clv_axis){"Price and electricity", .has_zero = true},
              (clv_axis){"Seconds", .is_logarithmic = true});
    for (size_t kind = 0; kind < given->kind_count; kind++) {
        const purchase *offer = &seen->purchases[kind];
        const curve *line = &offer->curve;
        clv_point *points = add_series(self, given->kinds[kind].name,
                                       line->count > 1 ? CLV_LINE : CLV_DOTS, line->count);
        for (size_t i = 0; i < line->count; i++) {
            points[i] =
                (clv_point){line->points[i].nodes * offer->node_cost, line->points[i].seconds};
        }
    }
    const prediction *best = &seen->best_buy->curve.best;
    *add_series(self, "best buy", CLV_RINGS, 1) =
        (clv_point){best->nodes * seen->best_buy->node_cost, best->seconds};
}

char *outlook_draw(const outlook *self, size_t *size) {
    const curve *line = &self->curve;
    const clv_axis nodes = {"Nodes", .is_whole = true,
                            .is_logarithmic =
                                line->points[line->count - 1].nodes > MOST_LINEAR_NODES};
    sheet *panels = allocate(sizeof *panels);
    add_times(panels, self, nodes);
    add_speedups(panels, self, nodes);
    if (line->best.halo) {
        add_halos(panels, self);
    }
    if (self->best_buy) {
        add_purchases(panels, self);
    }
    const char *workload = self->scenario->workload;
    char *title = format_text("The predicted time of %s", workload ? workload : "the work");
    char *caption = format_text("%s on one node, and %s at best, on %u.",
                                quantity_text(DURATION, line->points[0].seconds).text,
                                quantity_text(DURATION, line->best.seconds).text, line->best.nodes);
    char *text = NULL;
    FILE *svg = require_memory(open_memstream(&text, size));
    clv_chart_write(svg, &(clv_chart){title, caption, panels->panels, panels->count});
    const bool is_whole = !ferror(svg);
    require_memory(fclose(svg) == 0 && is_whole ? text : NULL);
    free(caption);
    free(title);
    free(panels);
    return text;
}
