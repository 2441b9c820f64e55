// Turns readings of heat and charge into how much a node lends. It does no I/O.
#ifndef CLV_GOVERNOR_H
#define CLV_GOVERNOR_H

#include <cleave/power.h>

enum { CLV_RESTRAINT_SIZE = 64 };

// What one quantity asks for.
typedef struct clv_gauge {
    cleave_lending lending;
    double confirmed_at; // by a reading
    char why[CLV_RESTRAINT_SIZE];
} clv_gauge;

// Zeros, and a policy, make a new one.
typedef struct clv_governor {
    cleave_power_policy policy;
    clv_gauge heat, charge;
} clv_governor;

typedef struct clv_restraint {
    cleave_lending lending;
    const char *why; // it is not full; valid until the next verdict
} clv_restraint;

// Null, or what is wrong with it.
const char *clv_policy_fault(const cleave_power_policy *policy);
const char *clv_power_fault(const cleave_power *power);

// The verdict may change with time alone, so it is to be asked for every few seconds.
clv_restraint clv_govern(clv_governor *governor, const cleave_power *power, double now);

#endif
