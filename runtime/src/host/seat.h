// A thread must have a seat to compute. The pool has as many as it has threads, but a thread that
// waits for a task may take one too.
#ifndef CLV_SEAT_H
#define CLV_SEAT_H

#include "host/run.h"

enum { CLV_HAND_SIZE = 80 };

typedef struct clv_piece {
    cleave_task *task;
    cleave_range indices;
    float weight; // predicted seconds, or 1 if the kernel has not been timed
    bool on_devices;
} clv_piece;

typedef struct clv_seat {
    // How many pieces have been started, and above that the number in the hand. The holder raises
    // the first, which also says that all earlier pieces succeeded; thieves lower the second.
    alignas(CLV_CACHE_LINE) atomic_uint cursor;
    _Atomic uint64_t due_ns;

    bool taken;
    bool seen;        // a thief has passed this hand over once
    unsigned settled; // pieces that a thief has committed
    unsigned untimed; // the holder's own
    bool is_awaited;  // work is waiting for the end of its rest
    uint64_t rested_at_ns;
    uint64_t charged_ns;   // of that rest, or the next, for CPU time that was spent elsewhere
    uint64_t overslept_ns; // beyond the last rest while work waited, which counts toward the next
    clv_bench bench;
    clv_piece hand[CLV_HAND_SIZE];
} clv_seat;

enum { CLV_SIZE_SHIFT = 16, CLV_STARTED_MASK = (1 << CLV_SIZE_SHIFT) - 1 };

clv_seat *clv_seats_create(unsigned count);
void clv_seats_free(clv_seat *seats, unsigned count);
void clv_seats_trim(cleave_runtime *rt);

// Whether some hand has pieces that are not started or not committed, besides the one being played.
bool clv_seats_can_share(cleave_runtime *rt);

// When the next free seat has rested enough, or CLV_NEVER if none is resting.
uint64_t clv_seats_rested_at(const cleave_runtime *rt);

// Has the seats share the rest for CPU time that was spent elsewhere.
void clv_seats_charge(cleave_runtime *rt, double seconds);

// Predicted seconds until the hands are played: the first to be, or on average.
double clv_seats_backlog(cleave_runtime *rt, uint64_t now_ns, bool first);

// A seat that is free and rested, the `preferred` one if possible. Null if there is none.
clv_seat *clv_seats_find(cleave_runtime *rt, unsigned preferred);

// The free seat that will have rested first, if any is resting.
clv_seat *clv_seats_find_resting(const cleave_runtime *rt);

#endif
