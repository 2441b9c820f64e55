// Resident buffers, whose bytes may stay with a taker on another node.
#ifndef CLV_KEEPER_H
#define CLV_KEEPER_H

#include "task.h"

// Lends all of a task that has just become ready if it reads kept bytes, since a worker would
// otherwise bring them home before the keeper has had a look.
void clv_keeper_reserve(cleave_task *task);

#endif
