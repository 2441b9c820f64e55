#include "power/watch.h"

#include "power/sysfs.h"
#include "protocol/recruit/recruit.h"
#include "protocol/tree/tree.h"
#include <math.h>
#include <stdio.h>

#define LOOK_SECONDS 3

// Android logs each look that it denies an app, and a machine seldom grows a battery.
#define BLIND_LOOK_SECONDS 60

void clv_watch_start(clv_watch *watch, const cleave_power_policy *policy) {
    *watch = (clv_watch){.governor.policy = *policy, .power = {.charge = NAN, .celsius = NAN}};
    snprintf(watch->sysfs, sizeof watch->sysfs, "%s", clv_sysfs_or_default(policy->sysfs));
}

void clv_watch_tell(clv_watch *watch, const cleave_power *power) {
    watch->power = *power;
    watch->is_told = true;
    watch->due = 0;
}

static bool is_blind(const cleave_power *power) {
    return power->supply == CLEAVE_SUPPLY_UNKNOWN && isnan(power->celsius);
}

double clv_watch_tick(clv_watch *watch, clv_protocol *protocol, double now) {
    if (now < watch->due) {
        return watch->due;
    }
    const bool was_blind = is_blind(&watch->power);
    if (!watch->is_told) {
        watch->power = cleave_power_read(watch->sysfs);
    }
    const clv_restraint restraint = clv_govern(&watch->governor, &watch->power, now);
    watch->lending = restraint.lending;
    clv_recruit_note_power(protocol, &watch->power);
    clv_protocol_restrain(protocol, now, restraint.lending, restraint.why);
    clv_tree_note_supply(protocol, watch->power.supply == CLEAVE_SUPPLY_BATTERY);
    watch->due = now + (was_blind && is_blind(&watch->power) ? BLIND_LOOK_SECONDS : LOOK_SECONDS);
    return watch->due;
}
