// The picture that a request asks for.
#ifndef WEB_VIEW_H
#define WEB_VIEW_H

#include <stddef.h>

// page/explorer.js keeps within these.
#define VIEW_MOST_PIXELS (1 << 24)
#define VIEW_LONGEST_SIDE 16384
#define VIEW_MOST_ITERATIONS 1000000

typedef struct view {
    size_t width, height;
    double x, y, span;
    unsigned iterations;
} view;

// From "width=&height=&x=&y=&span=&iterations=". Returns null, or what is wrong, for free().
char *view_parse(const char *query, view *parsed);

#endif
