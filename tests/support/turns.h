#ifndef SUPPORT_TURNS_H
#define SUPPORT_TURNS_H

#include <cleave/scheduler.h>

// Deals every task out to the devices in turn, changing as what is open falls below a power of
// two. A scheduler that cares for speed would leave most of a test's small tasks to one device.
extern const cleave_scheduler turns_scheduler;

#endif
