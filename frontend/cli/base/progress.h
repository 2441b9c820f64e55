// A progress line for long work, on a terminal only. The work is a number of equal steps, each of
// them a task, which several threads may wait for.
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <cleave/base.h>

// With no steps, nothing is shown.
void progress_start(const char *label, uint64_t steps);

// cleave_wait() for the task of one step.
cleave_status progress_wait(cleave_task *task);

// In place of that, for a step of many tasks: how much of it is done.
void progress_share(double share);

// Counts steps as done, or as given up.
void progress_advance(uint64_t steps);

// In place of those two, for work of one step that moves bytes. A `total` of 0 is not known.
void progress_bytes(uint64_t done, uint64_t total);

#endif
