// How the host's work is dealt out.
//
// A thread that computes sits in one of the pool's seats and is dealt a hand of pieces: a share of
// one large task, or many small ones. It plays the hand without the lock. A thread with nothing to
// do returns the back of another's hand to the ledgers, and deals itself in from there.
#ifndef CLV_HAND_H
#define CLV_HAND_H

#include "task.h"

typedef enum clv_turn {
    CLV_NO_WORK,
    CLV_OTHER_WORK, // the scheduler's choice has nothing to do with the awaited task
    CLV_WORKED,
    CLV_WORKED_LITTLE, // while more was being submitted: better let that pile up
} clv_turn;

// Takes a free seat, the `preferred` one if possible, and plays one hand, dropping the lock
// meanwhile. With `awaited`, only if that brings it closer.
clv_turn clv_host_take_turn(cleave_runtime *rt, unsigned preferred, const cleave_task *awaited);

#endif
