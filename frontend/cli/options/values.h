// The kinds of value that options take. Each comment names the type of the target.
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "options/options.h"

typedef struct extent {
    size_t width, height;
} extent;

typedef struct point {
    double x, y;
} point;

typedef struct text_list {
    const char *items[32];
    size_t count;
} text_list;

option_parser parse_texts;  // text_list, which each use of the option adds to
option_parser parse_text;   // const char *
option_parser parse_choice; // const char *: one of the words in `argument`, which has | between
option_parser parse_count;  // unsigned, from `min` to `max`
option_parser parse_size;   // uint64_t: bytes from `min` to `max`, with units as in coreutils
option_parser parse_real;   // double, from `min` to `max`
option_parser parse_point;  // point: X,Y, each from `min` to `max`
option_parser parse_extent; // extent: WxH, with an area of at most `max`

// K and KiB are 1024, and KB is 1000. What is no unit is 0.
double bytes_in(const char *unit);

#endif
