#include "options/values.h"

#include "base/console.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define WHOLE "0123456789"
#define REAL WHOLE "+-.eE"

// Reads a number that is spelled in `alphabet`, lies in range and is followed by `terminator`, and
// moves past that. The alphabet keeps out the blanks, hexadecimals and NaNs that strtod accepts.
static bool scan(const char **text, const char *alphabet, char terminator, double min, double max,
                 double *value) {
    char *end = NULL;
    size_t length = strspn(*text, alphabet);
    *value = strtod(*text, &end);
    bool spelled_right = length > 0 && end == *text + length && *end == terminator;
    *text = end + 1;
    return spelled_right && *value >= min && *value <= max;
}

bool parse_text(const option *self, const char *text) {
    *(const char **)self->target = text;
    return true;
}

bool parse_texts(const option *self, const char *text) {
    text_list *list = self->target;
    if (list->count == sizeof list->items / sizeof *list->items) {
        complain("%s may be given at most %zu times", self->name, list->count);
        return false;
    }
    list->items[list->count++] = text;
    return true;
}

bool parse_choice(const option *self, const char *text) {
    for (const char *choice = self->argument; *choice;) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncmp(text, choice, length) == 0) {
            return parse_text(self, text);
        }
        choice += length + (choice[length] == '|');
    }
    complain("%s: '%s' is not one of %s", self->name, text, self->argument);
    return false;
}

bool parse_count(const option *self, const char *text) {
    const char *rest = text;
    double value = 0;
    if (!scan(&rest, WHOLE, '\0', self->min, self->max, &value)) {
        complain("%s: '%s' is not a whole number from %.0f to %.0f", self->name, text, self->min,
                 self->max);
        return false;
    }
    *(unsigned *)self->target = (unsigned)value;
    return true;
}

double bytes_in(const char *unit) {
    static const char prefixes[] = "KMGT";
    if (!*unit || strcasecmp(unit, "B") == 0) {
        return 1;
    }
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit++));
    const double base = !*unit || strcasecmp(unit, "iB") == 0 ? 1024
                        : strcasecmp(unit, "B") == 0          ? 1000
                                                              : 0;
    return prefix ? pow(base, (double)(prefix - prefixes + 1)) : 0;
}

bool parse_size(const option *self, const char *text) {
    const char *rest = text, *unit = text + strspn(text, WHOLE ".");
    const double scale = bytes_in(unit);
    double value = 0;
    if (scale == 0 ||
        !scan(&rest, WHOLE ".", *unit, self->min / scale, self->max / scale, &value)) {
        complain("%s: '%s' is not a size such as 4096, 500MB or 1.5G", self->name, text);
        return false;
    }
    *(uint64_t *)self->target = (uint64_t)round(value * scale);
    return true;
}

bool parse_real(const option *self, const char *text) {
    const char *rest = text;
    if (!scan(&rest, REAL, '\0', self->min, self->max, self->target)) {
        complain("%s: '%s' is not a number from %g to %g", self->name, text, self->min, self->max);
        return false;
    }
    return true;
}

bool parse_point(const option *self, const char *text) {
    const char *rest = text;
    point *target = self->target;
    if (!scan(&rest, REAL, ',', self->min, self->max, &target->x) ||
        !scan(&rest, REAL, '\0', self->min, self->max, &target->y)) {
        complain("%s: '%s' is not X,Y with both from %g to %g", self->name, text, self->min,
                 self->max);
        return false;
    }
    return true;
}

bool parse_extent(const option *self, const char *text) {
    const char *rest = text;
    double width = 0, height = 0;
    if (!scan(&rest, WHOLE, 'x', 1, self->max, &width) ||
        !scan(&rest, WHOLE, '\0', 1, self->max / width, &height)) {
        complain("%s: '%s' is not WIDTHxHEIGHT with an area from 1 to %.0f", self->name, text,
                 self->max);
        return false;
    }
    *(extent *)self->target = (extent){(size_t)width, (size_t)height};
    return true;
}
