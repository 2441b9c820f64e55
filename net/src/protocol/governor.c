#include "protocol/governor.h"

#include <math.h>
#include <stdio.h>

#define DEGREES_PER_STEP 3

// A node grows stricter at once, and relents only when it is this far on the safe side.
#define SLACK_DEGREES 2
#define SLACK_PERCENT 5

#define COOLING_SECONDS 10 // a chip cools in a moment, but not the case around it
#define BLIND_SECONDS 60   // that a verdict outlasts its sensor

static bool is_within(double number, double least, double most) {
    return number >= least && number <= most;
}

const char *clv_policy_fault(const cleave_power_policy *policy) {
    if (!is_within(policy->hot_celsius, 0, 100)) {
        return "`hot_celsius` must be from 0 to 100";
    }
    if (!is_within(policy->min_charge, 0, 100)) {
        return "`min_charge` must be from 0 to 100";
    }
    return (unsigned)policy->when_unknown > CLEAVE_LENDING_WITHDRAWN
               ? "`when_unknown` is no kind of lending"
               : NULL;
}

// Android gives tenths of a degree, and an app that forgets so should hear of it.
const char *clv_power_fault(const cleave_power *power) {
    if ((unsigned)power->supply > CLEAVE_SUPPLY_BATTERY) {
        return "`supply` is no kind of supply";
    }
    if (!isnan(power->charge) && !is_within(power->charge, 0, 100)) {
        return "`charge` must be NAN or a percentage from 0 to 100";
    }
    if (!isnan(power->celsius) && !is_within(power->celsius, -100, 150)) {
        return "`celsius` must be NAN or from -100 to 150";
    }
    return is_within(power->hot_celsius, 0, 150) ? NULL : "`hot_celsius` must be from 0 to 150";
}

const char *cleave_lending_text(cleave_lending lending) {
    static const char *const words[] = {"full", "slowed", "stopped", "withdrawn"};
    return (unsigned)lending <= CLEAVE_LENDING_WITHDRAWN ? words[lending] : "unknown";
}

static cleave_lending by_heat(double degrees_above_hot) {
    return degrees_above_hot >= DEGREES_PER_STEP    ? CLEAVE_LENDING_WITHDRAWN
           : degrees_above_hot >= 0                 ? CLEAVE_LENDING_STOPPED
           : degrees_above_hot >= -DEGREES_PER_STEP ? CLEAVE_LENDING_SLOWED
                                                    : CLEAVE_LENDING_FULL;
}

static cleave_lending by_charge(double charge, double least) {
    return charge < least / 2 ? CLEAVE_LENDING_WITHDRAWN
           : charge < least   ? CLEAVE_LENDING_STOPPED
                              : CLEAVE_LENDING_FULL;
}

// The reading calls for `least`, and would not end a restraint up to `most`. A stricter one lasts
// for `hold` more seconds.
static void settle(clv_gauge *gauge, cleave_lending least, cleave_lending most, double hold,
                   double now) {
    if (gauge->lending <= most || now >= gauge->confirmed_at + hold) {
        gauge->lending = gauge->lending < least  ? least
                         : gauge->lending > most ? most
                                                 : gauge->lending;
        gauge->confirmed_at = now;
    }
}

static void go_blind(clv_gauge *gauge, double now) {
    settle(gauge, CLEAVE_LENDING_FULL, CLEAVE_LENDING_FULL, BLIND_SECONDS, now);
}

// Each returns whether its quantity is known.
static bool gauge_heat(clv_governor *governor, const cleave_power *power, double now) {
    clv_gauge *gauge = &governor->heat;
    const cleave_power_policy *policy = &governor->policy;
    if (policy->ignore_heat || isnan(power->celsius)) {
        go_blind(gauge, now);
        return false;
    }
    const double hot = power->hot_celsius > 0    ? power->hot_celsius
                       : policy->hot_celsius > 0 ? policy->hot_celsius
                                                 : CLEAVE_DEFAULT_HOT_CELSIUS;
    const double above = power->celsius - hot;
    settle(gauge, by_heat(above), by_heat(above + SLACK_DEGREES), COOLING_SECONDS, now);
    snprintf(gauge->why, sizeof gauge->why, "it is %s (%.1f C; hot is %g C)",
             by_heat(above) < gauge->lending ? "cooling down"
             : above < 0                     ? "warm"
                                             : "hot",
             power->celsius, hot);
    return true;
}

static bool gauge_charge(clv_governor *governor, const cleave_power *power, double now) {
    clv_gauge *gauge = &governor->charge;
    const cleave_power_policy *policy = &governor->policy;
    if (power->supply == CLEAVE_SUPPLY_MAINS) {
        gauge->lending = CLEAVE_LENDING_FULL;
        return true;
    }
    if (policy->ignore_charge || power->supply != CLEAVE_SUPPLY_BATTERY || isnan(power->charge)) {
        go_blind(gauge, now);
        return false;
    }
    const double least = policy->min_charge > 0 ? policy->min_charge : CLEAVE_DEFAULT_MIN_CHARGE;
    settle(gauge, by_charge(power->charge, least), by_charge(power->charge - SLACK_PERCENT, least),
           0, now);
    snprintf(gauge->why, sizeof gauge->why, "its battery is low (%.0f%%, and discharging)",
             floor(power->charge));
    return true;
}

clv_restraint clv_govern(clv_governor *governor, const cleave_power *power, double now) {
    const bool knows_heat = gauge_heat(governor, power, now);
    const bool knows_charge = gauge_charge(governor, power, now);
    const clv_gauge *stricter =
        governor->heat.lending >= governor->charge.lending ? &governor->heat : &governor->charge;
    if (!knows_heat && !knows_charge && governor->policy.when_unknown > stricter->lending) {
        return (clv_restraint){governor->policy.when_unknown, "its heat and charge are unknown"};
    }
    return (clv_restraint){stricter->lending, stricter->why};
}
