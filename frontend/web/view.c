#include "view.h"

#include "base/memory.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct query_reader {
    struct evkeyvalq fields;
    char *fault; // the first
} query_reader;

static double read_number(query_reader *self, const char *name, bool is_whole, double min,
                          double max) {
    const char *text = evhttp_find_header(&self->fields, name);
    char *end = NULL;
    const double value = text ? strtod(text, &end) : NAN;
    if (text && end > text && !*end && value >= min && value <= max &&
        (!is_whole || value == floor(value))) {
        return value;
    }
    if (!self->fault) {
        self->fault = format_text("'%s' must be a %s from %.7g to %.7g.", name,
                                  is_whole ? "whole number" : "number", min, max);
    }
    return min;
}

char *view_parse(const char *query, view *parsed) {
    query_reader reader = {0};
    if (evhttp_parse_query_str(query, &reader.fields) != 0) {
        return format_text("The query is not a list of NAME=VALUE.");
    }
    parsed->width = (size_t)read_number(&reader, "width", true, 1, VIEW_LONGEST_SIDE);
    parsed->height = (size_t)read_number(&reader, "height", true, 1, VIEW_LONGEST_SIDE);
    parsed->x = read_number(&reader, "x", false, -1e30, 1e30);
    parsed->y = read_number(&reader, "y", false, -1e30, 1e30);
    parsed->span = read_number(&reader, "span", false, 1e-300, 1e30);
    parsed->iterations =
        (unsigned)read_number(&reader, "iterations", true, 1, VIEW_MOST_ITERATIONS);
    evhttp_clear_headers(&reader.fields);
    if (!reader.fault && parsed->width * parsed->height > VIEW_MOST_PIXELS) {
        return format_text("A picture may have %d pixels.", VIEW_MOST_PIXELS);
    }
    return reader.fault;
}
