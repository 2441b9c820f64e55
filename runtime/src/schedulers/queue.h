// The runtime's side of the scheduler seam.
#ifndef CLV_QUEUE_H
#define CLV_QUEUE_H

#include "task.h"

// Does nothing if the task is in no queue.
void clv_queue_remove(cleave_task *task);

// The scheduler's choice for `device`, which stays queued, and the most indices it may take.
static inline cleave_task *clv_pop(cleave_runtime *rt, unsigned device, size_t *limit) {
    *limit = SIZE_MAX;
    cleave_task *task = clv_task_of(rt->desc.scheduler->pop(rt->scheduler_state, device, limit));
    return task && task->offer.queue && (task->runnable >> device & 1) ? task : NULL;
}

extern const cleave_scheduler clv_adaptive, clv_fcfs;

#endif
