// Resident buffers, whose bytes may stay with a taker on another node.
#ifndef CLV_KEEPER_H
#define CLV_KEEPER_H

#include "task.h"

// Lends all of a task that has just become ready if it reads kept bytes, since a worker would
// otherwise bring them home before the keeper has had a look, or if the runtime withholds it.
void clv_keeper_reserve(cleave_task *task);

// Notes who has the bytes that the claimed `indices` write. CLEAVE_STALE: nobody may keep them.
cleave_status clv_keeper_place(cleave_task *task, cleave_range indices,
                               const cleave_result *results);

// ledger.c: opens those of `indices` that are lent, in a task that has loans and a handle.
cleave_status clv_ledger_reopen(cleave_task *task, cleave_range indices);

#endif
