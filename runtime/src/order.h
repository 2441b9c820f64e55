// The order between tasks, derived from the bytes they use.
// Order alone never carries a failure; see spoil.h.
#ifndef CLV_ORDER_H
#define CLV_ORDER_H

#include "task.h"

// Joining the graph takes two steps, between which clv_order_withdraw() can still undo it. The
// first makes `task` wait for each earlier task that it conflicts with; if memory runs out it
// leaves no trace and returns false.
bool clv_order_link(cleave_task *task);
void clv_order_withdraw(cleave_task *task);
void clv_order_enter(cleave_task *task);

// Records what the ended task wrote or spoiled, lets go of its buffers and unblocks its successors.
void clv_order_leave(cleave_task *task);

// Whether `task`, or if that is null any unreported task, waits for a range this thread holds.
bool clv_is_behind_own_hold(cleave_runtime *rt, const cleave_task *task);

// A quick guess at whether `later` waits for `earlier`. It never errs towards yes.
bool clv_leads_to(const cleave_task *earlier, const cleave_task *later);

// Notes that all of `task` is in the in-order queue of OpenCL `device`, or with 0 that it no longer
// is. A task whose blockers are all in one such queue can follow them into it.
void clv_order_set_flying(cleave_task *task, unsigned device);
bool clv_order_can_follow(const cleave_task *task, unsigned device);

#endif
