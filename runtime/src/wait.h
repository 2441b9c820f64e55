// Waiting, helping meanwhile, and refusing a wait that could never end.
//
// These drop the lock while they wait. On a failure `*why` is a new string, or null.
#ifndef CLV_WAIT_H
#define CLV_WAIT_H

#include "task.h"

// Whether this thread is running a kernel or a callback for the runtime.
bool clv_is_inside_callback(cleave_runtime *rt);

// CLEAVE_DEADLOCK if this thread is inside a callback, has paused the runtime, or holds bytes that
// `task` (or, if null, any task) waits for.
cleave_status clv_check_may_wait_for(cleave_runtime *rt, const cleave_task *task, char **why);

// Until the task is reported, or the hold has its bytes.
void clv_wait_until_over(cleave_task *task);

// The status of a reported task.
cleave_status clv_task_outcome(const cleave_task *task, char **why);

// Until every task is reported.
void clv_wait_for_quiet(cleave_runtime *rt);

// Until the next clv_wake_waiters() with no task; the caller checks its condition in a loop.
void clv_wait_for_news(cleave_runtime *rt);

// Tells of a change in `task`, or with null of a change in the devices.
void clv_wake_waiters(cleave_runtime *rt, const cleave_task *task);

#endif
