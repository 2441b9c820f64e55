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

// Claims for `device` from the task that it popped, and lets the scheduler know.
static inline cleave_range clv_claim_popped(cleave_task *task, unsigned device, size_t wanted,
                                            bool from_the_end) {
    const cleave_runtime *rt = task->runtime;
    const cleave_range indices = clv_task_claim(task, wanted, from_the_end);
    if (rt->desc.scheduler->claimed) {
        rt->desc.scheduler->claimed(rt->scheduler_state, &task->offer, device, clv_length(indices));
    }
    return indices;
}

// Takes a share, from 0 to 1, of the task's remaining cost off the queue that it was added to.
static inline void clv_queue_discharge(cleave_task *task, double share) {
    cleave_offer *offer = &task->offer;
    if (offer->cost != 0) {
        offer->charged->cost -= offer->cost * share;
        offer->cost -= offer->cost * share;
    }
}

extern const cleave_scheduler clv_adaptive, clv_fcfs, clv_heft, clv_pams, clv_weighted;

#endif
