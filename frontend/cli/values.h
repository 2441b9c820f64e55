// The kinds of value that options take. Each comment names the type of the target.
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "options.h"

typedef struct extent {
    size_t width, height;
} extent;

typedef struct point {
    double x, y;
} point;

option_parser parse_text;   // const char *
option_parser parse_choice; // const char *: one of the words in `argument`, which has | between
option_parser parse_count;  // unsigned, from `min` to `max`
option_parser parse_real;   // double, from `min` to `max`
option_parser parse_point;  // point: X,Y, each from `min` to `max`
option_parser parse_extent; // extent: WxH, with an area of at most `max`

#endif
