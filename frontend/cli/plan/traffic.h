// The bytes that a task from cleave_ledger_tasks() would move if it were lent.
#ifndef CLI_TRAFFIC_H
#define CLI_TRAFFIC_H

#include <cleave/forecast.h>
#include <cleave/ledger.h>

// Sets the bytes of `demand`, and their saving as in the windows of `samples`, while no piece runs.
// A task that has ended has no buffers to ask about, and leaves `demand` as it is.
void traffic_weigh(cleave_task *task, const cleave_range *samples, size_t count,
                   cleave_demand *demand);

// cleave_ledger_commit() of zeros, for every index that has no result yet.
cleave_status traffic_commit_zeros(cleave_task *task);

#endif
