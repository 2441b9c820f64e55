#ifndef CLV_CLOCK_H
#define CLV_CLOCK_H

#include <event2/event.h>
#include <math.h>
#include <stdbool.h>
#include <time.h>

static inline double clv_read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// The protocol's clock, which goes on while the system sleeps.
static inline double clv_uptime(void) {
    return clv_read_clock(CLOCK_BOOTTIME);
}

// Anything past some decades counts as those, so that infinity fits.
static inline struct timespec clv_timespec(double seconds) {
    const double bounded = fmin(fmax(seconds, 0), 2e9);
    const time_t whole = (time_t)bounded;
    return (struct timespec){whole, (long)((bounded - (double)whole) * 1e9)};
}

// With no delay, `timer` fires on the next turn of the loop, after others have had theirs. If
// memory runs out it fires at once, and the result is false.
static inline bool clv_fire_in(struct event *timer, double seconds) {
    const struct timespec delay = clv_timespec(seconds);
    const bool is_set =
        event_add(timer, &(struct timeval){delay.tv_sec, delay.tv_nsec / 1000}) == 0;
    if (!is_set) {
        event_active(timer, EV_TIMEOUT, 0);
    }
    return is_set;
}

static inline void clv_event_free(struct event *event) {
    if (event) {
        event_free(event);
    }
}

#endif
