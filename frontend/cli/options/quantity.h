// Amounts with units, as people type them: "1h 30min", "100 Mbit/s", "$0.15/kWh".
#ifndef CLI_QUANTITY_H
#define CLI_QUANTITY_H

#include "options/options.h"

typedef enum quantity {
    DURATION, // in seconds
    VOLUME,   // in bytes
    RATE,     // in bytes a second
    POWER,    // in watts
    MONEY,    // in any one currency
    TARIFF,   // money for a kilowatt-hour
    FACTOR,
} quantity;

// NAN if `text` is no such amount. A number alone is in the unit above.
double quantity_in(quantity kind, const char *text);

// Complains, naming `what`, and returns false unless the amount is from `min` to `max`.
bool quantity_read(quantity kind, const char *what, const char *text, double min, double max,
                   double *amount);

// The target of each is a double, from `min` to `max`. Where no one unit is the usual one, as for a
// round trip, a number alone is refused.
option_parser parse_duration, parse_duration_with_unit, parse_volume, parse_rate, parse_money,
    parse_tariff, parse_factor;

typedef struct phrase {
    char text[40];
} phrase;

// Three digits or so, and a unit that suits them.
phrase quantity_text(quantity kind, double amount);

#endif
