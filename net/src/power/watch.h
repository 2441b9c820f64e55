// Keeps a node's lending in step with its device. For the node's thread.
#ifndef CLV_WATCH_H
#define CLV_WATCH_H

#include "protocol/governor.h"
#include "protocol/protocol.h"
#include <limits.h>

typedef struct clv_watch {
    clv_governor governor;
    cleave_power power;
    cleave_lending lending;
    bool is_told; // by the app, so it reads nothing itself
    double due;
    char sysfs[PATH_MAX];
} clv_watch;

void clv_watch_start(clv_watch *watch, const cleave_power_policy *policy);
void clv_watch_tell(clv_watch *watch, const cleave_power *power);

// Returns when to call again.
double clv_watch_tick(clv_watch *watch, clv_protocol *protocol, double now);

#endif
