#include "options/quantity.h"

#include "base/console.h"
#include "options/values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

typedef struct unit {
    const char *names; // each between two bars; the first is the one that is printed
    double size;
} unit;

// From small to large.
static const unit durations[] = {
    {"|ns|", 1e-9},
    {"|µs|μs|us|", 1e-6},
    {"|ms|msec|millisecond|milliseconds|", 1e-3},
    {"|s||sec|secs|second|seconds|", 1},
    {"|min|m|mins|minute|minutes|", 60},
    {"|h|hr|hrs|hour|hours|", 3600},
    {"|d|day|days|", 86400},
    {"|w|week|weeks|", 7 * 86400},
    {"|mo|month|months|", 365 * 86400.0 / 12},
    {"|y|yr|yrs|year|years|", 365 * 86400.0},
    {0},
};
static const unit volumes[] = {{"|B|", 1},    {"|kB|", 1e3},  {"|MB|", 1e6},
                               {"|GB|", 1e9}, {"|TB|", 1e12}, {0}};
static const unit bit_prefixes[] = {{"||", 1 / 8.0},  {"|k|", 1e3 / 8},  {"|M|", 1e6 / 8},
                                    {"|G|", 1e9 / 8}, {"|T|", 1e12 / 8}, {0}};
static const unit powers[] = {{"|W||watt|watts|", 1}, {"|kW|", 1e3}, {0}};
static const unit moneys[] = {
    {"|c|¢|ct|p|cent|cents|", 0.01}, {"||$|€|£|¥|₹|USD|EUR|GBP|", 1}, {"|k|", 1e3}, {0}};
static const unit factors[] = {{"|%|", 0.01}, {"||x|×|", 1}, {0}};

static const char *const examples[] = {
    [DURATION] = "a time such as 20ms, 1.5s or 2h30min",
    [VOLUME] = "a size such as 4096, 500MB or 1.5G",
    [RATE] = "a rate such as 10MB/s or 100Mbit/s",
    [POWER] = "a power such as 15W",
    [MONEY] = "a price such as 1200 or 49.90",
    [TARIFF] = "a price such as 0.15/kWh or 15c",
    [FACTOR] = "a factor such as 0.5, 3x or 50%",
};

static double size_of(const unit *units, const char *name) {
    char key[64];
    snprintf(key, sizeof key, "|%s|", name);
    while (units->names && (strchr(name, '|') || !strcasestr(units->names, key))) {
        units++;
    }
    return units->names ? units->size : NAN;
}

static bool cut_ending(char *text, const char *ending, bool in_any_case) {
    const size_t length = strlen(text), cut = strlen(ending);
    const bool has_it =
        length >= cut && (in_any_case ? strcasecmp : strcmp)(text + length - cut, ending) == 0;
    text[length - (has_it ? cut : 0)] = '\0';
    return has_it;
}

static double bytes_named(const char *name) {
    const double bytes = bytes_in(name);
    return bytes > 0 ? bytes : strcasecmp(name, "bytes") == 0 ? 1 : NAN;
}

// A small b is a bit and a capital one a byte, but "MBPS" is bits and "mb/s" could be either.
static double rate_named(char *name) {
    if (strcasecmp(name, "mb/s") == 0 && name[0] == 'm') {
        return NAN;
    }
    if (cut_ending(name, "BPS", false)) {
        return size_of(bit_prefixes, name);
    }
    (void)(cut_ending(name, "/s", true) || cut_ending(name, "/sec", true) ||
           cut_ending(name, "ps", false));
    const bool is_bits = cut_ending(name, "bit", true) || cut_ending(name, "bits", true) ||
                         cut_ending(name, "b", false);
    return is_bits ? size_of(bit_prefixes, name) : bytes_named(name);
}

static double unit_named(quantity kind, char *name) {
    switch (kind) {
    case DURATION:
        return size_of(durations, name);
    case VOLUME:
        return bytes_named(name);
    case RATE:
        return rate_named(name);
    case POWER:
        return size_of(powers, name);
    case TARIFF:
        cut_ending(name, "/kWh", true);
        return size_of(moneys, name);
    case MONEY:
        return size_of(moneys, name);
    default:
        return size_of(factors, name);
    }
}

// Moves past what comes before the next number, and copies it without its blanks.
static void take_word(const char **text, char word[static 32]) {
    size_t length = 0;
    for (; **text && !strchr(DIGITS ".", **text); ++*text) {
        if (!strchr(BLANKS, **text) && length < 31) {
            word[length++] = **text;
        }
    }
    word[length] = '\0';
}

double quantity_in(quantity kind, const char *text) {
    char word[32];
    take_word(&text, word);
    if (word[0] && !((kind == MONEY || kind == TARIFF) && size_of(moneys, word) == 1)) {
        return NAN;
    }
    double sum = 0, previous = INFINITY;
    do {
        char *end = NULL;
        const double number = strtod(text, &end);
        if (end == text || end > text + strspn(text, DIGITS ".eE+-")) { // hexadecimal
            return NAN;
        }
        text = end;
        take_word(&text, word);
        // Only a time has several parts, each with a smaller unit than the last.
        const bool is_part = *text || previous < INFINITY;
        const bool has_unit = word[0];
        const double size = unit_named(kind, word);
        if (!(size < previous) || (is_part && (kind != DURATION || !has_unit))) {
            return NAN;
        }
        sum += number * size;
        previous = size;
    } while (*text);
    return sum;
}

bool quantity_read(quantity kind, const char *what, const char *text, double min, double max,
                   double *amount) {
    *amount = quantity_in(kind, text);
    if (isnan(*amount)) {
        complain("%s: '%s' is not %s%s", what, text, examples[kind],
                 strchr(text, ',') ? "; a comma could mark decimals or thousands" : "");
    } else if (*amount < min || *amount > max) {
        complain("%s: '%s' is not from %s to %s", what, text, quantity_text(kind, min).text,
                 quantity_text(kind, max).text);
    }
    return *amount >= min && *amount <= max;
}

static bool parse_quantity(quantity kind, const option *self, const char *text) {
    return quantity_read(kind, self->name, text, self->min, self->max, self->target);
}

static bool parse_with_unit(quantity kind, const option *self, const char *text) {
    if (!text[strspn(text, DIGITS ".eE+-" BLANKS)] && quantity_in(kind, text) > 0) {
        complain("%s: '%s' needs a unit; give %s", self->name, text, examples[kind]);
        return false;
    }
    return parse_quantity(kind, self, text);
}

bool parse_duration(const option *self, const char *text) {
    return parse_quantity(DURATION, self, text);
}

bool parse_duration_with_unit(const option *self, const char *text) {
    return parse_with_unit(DURATION, self, text);
}

bool parse_volume(const option *self, const char *text) {
    return parse_quantity(VOLUME, self, text);
}

bool parse_rate(const option *self, const char *text) {
    return parse_with_unit(RATE, self, text);
}

bool parse_money(const option *self, const char *text) {
    return parse_quantity(MONEY, self, text);
}

bool parse_tariff(const option *self, const char *text) {
    return parse_quantity(TARIFF, self, text);
}

bool parse_factor(const option *self, const char *text) {
    return parse_quantity(FACTOR, self, text);
}

// A unit is used from `threshold` of it up.
static phrase in_units(const unit *units, double threshold, double amount, const char *ending) {
    while (units[1].names && (amount > 0 ? amount : threshold) >= threshold * units[1].size) {
        units++;
    }
    const double number = amount / units->size;
    phrase result;
    snprintf(result.text, sizeof result.text,
             number >= 100 && number < 1e9 ? "%.0f %.*s%s" : "%.3g %.*s%s", number,
             (int)strcspn(units->names + 1, "|"), units->names + 1, ending);
    return result;
}

phrase quantity_text(quantity kind, double amount) {
    phrase plain;
    switch (kind) {
    case DURATION:
        return in_units(durations, amount >= 60 && amount < 300 ? 5 : 1, amount, "");
    case VOLUME:
        return in_units(volumes, 1, amount, "");
    case RATE:
        return in_units(bit_prefixes, 1, amount, "bit/s");
    case POWER:
        return in_units(powers, 1, amount, "");
    default:
        snprintf(plain.text, sizeof plain.text, kind == MONEY ? "%.2f" : "%.3g", amount);
        return plain;
    }
}
