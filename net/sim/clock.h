// Virtual time. Timers that are due together fire in the order in which they were set.
#ifndef CLV_SIM_CLOCK_H
#define CLV_SIM_CLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct clv_sim_timer {
    void (*fire)(void *owner);
    void *owner;
    double when;
    size_t slot; // in the heap, from 1; 0 while it is not set
} clv_sim_timer;

typedef struct clv_sim_clock {
    double now;
    struct clv_sim_slot *heap;
    size_t count, capacity;
    uint64_t settings;
} clv_sim_clock;

// Moves the timer if it is set already.
void clv_sim_set(clv_sim_clock *clock, clv_sim_timer *timer, double when);
void clv_sim_unset(clv_sim_clock *clock, clv_sim_timer *timer);

// Fires the next timer. If none is due by `limit`, moves on to then and returns false.
bool clv_sim_step(clv_sim_clock *clock, double limit);

#endif
