#ifndef SUPPORT_TURNS_H
#define SUPPORT_TURNS_H

#include <cleave/scheduler.h>

// Deals every task out to the devices in turn, a third of what is open at a time. A scheduler that
// cares for speed would leave most of a test's small tasks to one device.
extern const cleave_scheduler turns_scheduler;

#endif
