// A reduction's partials: one for each block, folded in index order when all are in.
#ifndef CLV_REDUCE_H
#define CLV_REDUCE_H

#include "task.h"

bool clv_partials_allocate(cleave_task *task);
void clv_partials_free(cleave_task *task);

// Where the partials of `indices` lie in the array of those of all the task's blocks.
cleave_range clv_partials_window(const cleave_task *task, const clv_arg *arg, cleave_range indices);

// The rest are unlocked, for whoever has claimed the indices.
void *clv_partials_of(const cleave_task *task, const clv_arg *arg, cleave_range indices);
void clv_partials_reset(const cleave_task *task, const clv_arg *arg, cleave_range indices);
cleave_status clv_partials_fold(cleave_task *task);

#endif
