// Times a task without running all of it. The sampler has the whole task on loan and gives back a
// little at a time, so the runtime's own scheduler and devices compute the samples.
#ifndef CLI_SAMPLER_H
#define CLI_SAMPLER_H

#include <cleave/forecast.h>
#include <cleave/task.h>

typedef struct timed_task {
    cleave_demand demand;
    double seconds_run; // of `demand.seconds`
    double error;       // the standard error of the rest
} timed_task;

// `task` has been withheld. The indices that it has not run are left lent.
timed_task sampler_time(cleave_runtime *runtime, cleave_task *task, double seconds);

// Lets such a task end. If more than a block is left, it gets zeros for the results that it lacks,
// and `is_real` is cleared. CLEAVE_STALE means that it had ended.
cleave_status sampler_finish(cleave_task *task, bool *is_real);

#endif
