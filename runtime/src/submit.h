// Making tasks from descriptions, and the memory they live in.
#ifndef CLV_SUBMIT_H
#define CLV_SUBMIT_H

#include "task.h"

// A blocked task with room for so many steps, arguments and further bytes; null without memory.
cleave_task *clv_task_allocate(cleave_runtime *rt, unsigned steps, unsigned args, size_t bytes);
void clv_task_free(cleave_task *task);

// Those further bytes. The scheduler's come first.
void *clv_task_tail(cleave_task *task);

// Freed tasks are kept for reuse. The first takes them all; the second, unlocked, frees them.
cleave_task *clv_tasks_take_spares(cleave_runtime *rt);
void clv_tasks_free_spares(cleave_task *spares);

// For a runtime whose threads have ended.
void clv_tasks_free_all(cleave_runtime *rt);

#endif
