// Line and scatter charts, as SVG. Nothing is kept, and any text may be null.
#ifndef CLV_CHART_H
#define CLV_CHART_H

#include <stdbool.h>
#include <stdio.h>

typedef struct clv_point {
    double x, y;
} clv_point;

typedef enum clv_mark { CLV_LINE, CLV_DASHES, CLV_DOTS, CLV_RINGS } clv_mark;

// A point that is not finite, or not positive on a logarithmic axis, is left out.
typedef struct clv_series {
    const char *name; // for the legend
    clv_mark mark;
    const clv_point *points;
    size_t count;
} clv_series;

// An axis covers the points, from one round number to another.
typedef struct clv_axis {
    const char *label;
    bool has_zero, is_whole, is_logarithmic;
} clv_axis;

typedef struct clv_panel {
    const char *title;
    clv_axis x, y;
    const clv_series *series; // coloured in order
    size_t count;
} clv_panel;

typedef struct clv_chart {
    const char *title, *caption;
    const clv_panel *panels; // drawn two across
    size_t count;
} clv_chart;

// The caller looks for a failed write with ferror().
void clv_chart_write(FILE *svg, const clv_chart *chart);

#endif
