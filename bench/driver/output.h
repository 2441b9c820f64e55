// What the writers of tables and charts share.
#ifndef BENCH_OUTPUT_H
#define BENCH_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

static inline double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

struct figure {
    char text[32];
};

// Three significant digits or more, and no exponent.
struct figure figure_of(double number);

// A file that appears whole or not at all. A failure ends the program.
FILE *output_open(const char *path);
void output_close(FILE *file, const char *path);

#endif
