// The thresholds, and how long a node takes to relent.
#include "protocol/governor.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define FULL CLEAVE_LENDING_FULL
#define SLOWED CLEAVE_LENDING_SLOWED
#define STOPPED CLEAVE_LENDING_STOPPED
#define WITHDRAWN CLEAVE_LENDING_WITHDRAWN

static cleave_power at(double celsius) {
    return (cleave_power){.charge = NAN, .celsius = celsius};
}

static cleave_power on_battery(double charge) {
    return (cleave_power){CLEAVE_SUPPLY_BATTERY, charge, .celsius = NAN};
}

static cleave_power on_mains(double charge) {
    return (cleave_power){CLEAVE_SUPPLY_MAINS, charge, .celsius = NAN};
}

typedef struct moment {
    double now;
    cleave_power power;
    cleave_lending lending;
} moment;

static void play(cleave_power_policy policy, const moment *script, size_t length) {
    clv_governor governor = {.policy = policy};
    for (const moment *step = script; step < script + length; step++) {
        const cleave_lending lending = clv_govern(&governor, &step->power, step->now).lending;
        cr_assert_eq(lending, step->lending, "at %g s it is %s, not %s", step->now,
                     cleave_lending_text(lending), cleave_lending_text(step->lending));
    }
}

#define PLAY(policy, ...)                                                                          \
    play(policy, (moment[]){__VA_ARGS__}, sizeof((moment[]){__VA_ARGS__}) / sizeof(moment))

static const cleave_power_policy defaults = {0};

Test(governor, heat_restrains_at_once_and_step_by_step) {
    PLAY(defaults, {0, at(39.9), FULL}, {1, at(40), SLOWED}, {2, at(42.9), SLOWED},
         {3, at(43), STOPPED}, {4, at(46), WITHDRAWN});
}

Test(governor, a_hot_node_relents_two_degrees_lower_and_ten_seconds_later) {
    PLAY(defaults, {0, at(43), STOPPED}, {100, at(41), STOPPED}, {101, at(40.9), STOPPED},
         {109, at(40.9), STOPPED}, {110, at(40.9), SLOWED}, {200, at(38), SLOWED},
         {210, at(37.9), FULL});
    PLAY(defaults, {0, at(50), WITHDRAWN}, {9, at(20), WITHDRAWN}, {10, at(20), FULL});
}

Test(governor, a_reading_that_wavers_around_a_threshold_changes_nothing) {
    for (int hot = 40; hot <= 46; hot += 3) {
        clv_governor governor = {0};
        const cleave_power first = at(hot);
        const cleave_lending settled = clv_govern(&governor, &first, 0).lending;
        for (int second = 1; second < 1000; second++) {
            const cleave_power power = at(hot + 1.5 * sin(second / 20.0));
            cr_assert_eq(clv_govern(&governor, &power, second).lending, settled);
        }
    }
}

Test(governor, a_chip_is_judged_by_its_own_limit) {
    PLAY(defaults, {0, {.celsius = 80, .hot_celsius = 95}, FULL},
         {1, {.celsius = 95, .hot_celsius = 95}, STOPPED});
}

Test(governor, charge_counts_only_while_discharging) {
    PLAY(defaults, {0, on_battery(30), FULL}, {1, on_battery(29), STOPPED},
         {2, on_battery(34), STOPPED}, {3, on_battery(35), FULL}, {4, on_battery(14), WITHDRAWN},
         {5, on_mains(14), FULL}, {6, on_battery(31), FULL}, {7, {.celsius = 20}, FULL});
}

Test(governor, the_stricter_reason_is_given) {
    clv_governor governor = {0};
    const cleave_power warm_and_low = {CLEAVE_SUPPLY_BATTERY, 29.9, .celsius = 41};
    const cleave_power scorching = {CLEAVE_SUPPLY_BATTERY, 29.9, .celsius = 47};
    cr_assert_str_eq(clv_govern(&governor, &warm_and_low, 0).why,
                     "its battery is low (29%, and discharging)");
    cr_assert_str_eq(clv_govern(&governor, &scorching, 1).why, "it is hot (47.0 C; hot is 43 C)");
}

Test(governor, a_verdict_outlasts_its_sensor_by_a_minute) {
    PLAY(defaults, {0, at(44), STOPPED}, {59, at(NAN), STOPPED}, {60, at(NAN), FULL});
    PLAY(defaults, {0, on_battery(20), STOPPED}, {59, on_battery(NAN), STOPPED},
         {60, at(NAN), FULL});
}

Test(governor, the_policy_has_its_say) {
    PLAY((cleave_power_policy){.when_unknown = STOPPED}, {0, at(NAN), STOPPED}, {1, at(20), FULL},
         {2, on_mains(NAN), FULL}, {3, on_battery(NAN), STOPPED});
    PLAY((cleave_power_policy){.hot_celsius = 35}, {0, at(35), STOPPED});
    PLAY((cleave_power_policy){.min_charge = 80}, {0, on_battery(79), STOPPED});
    PLAY((cleave_power_policy){.ignore_heat = true}, {0, at(90), FULL},
         {1, on_battery(20), STOPPED});
    PLAY((cleave_power_policy){.ignore_charge = true}, {0, on_battery(1), FULL},
         {1, at(43), STOPPED});
}
