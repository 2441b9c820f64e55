// What a task needs from a host thread besides its pieces: fetching bytes for a taker, folding its
// reductions, and its `finish`. Each calls code that cannot run under the lock.
#ifndef CLV_CHORES_H
#define CLV_CHORES_H

#include "task.h"

// Queues a fetch or, if the task is CLV_FOLDING, the fold.
void clv_chores_add(cleave_task *task);
void clv_chores_add_finish(cleave_task *task);

// Does the oldest chore, dropping the lock meanwhile. With `awaited`, only one that holds it up.
bool clv_chores_do_one(cleave_runtime *rt, const cleave_task *awaited);

#endif
