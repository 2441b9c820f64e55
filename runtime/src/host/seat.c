#include "host/seat.h"

#include <math.h>
#include <stdlib.h>

#define LONGEST_OVERSLEEP 10e-3 // more is a pause or a suspended process, not a late wake-up

clv_seat *clv_seats_create(unsigned count) {
    clv_seat *seats = clv_allocate_aligned(count * sizeof *seats);
    for (unsigned i = 0; seats && i < count; i++) {
        seats[i] = (clv_seat){.bench.number = i};
    }
    return seats;
}

void clv_seats_free(clv_seat *seats, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        clv_bench_clear(&seats[i].bench);
    }
    free(seats);
}

void clv_seats_trim(cleave_runtime *rt) {
    for (clv_seat *seat = rt->pool.seats; seat < rt->pool.seats + rt->pool.size; seat++) {
        if (!seat->taken) {
            clv_bench_clear(&seat->bench);
        }
    }
}

bool clv_seats_can_share(cleave_runtime *rt) {
    for (clv_seat *seat = rt->pool.seats; seat < rt->pool.seats + rt->pool.size; seat++) {
        if (seat->taken && (atomic_load(&seat->cursor) >> CLV_SIZE_SHIFT) > seat->settled + 1) {
            return true;
        }
    }
    return false;
}

clv_seat *clv_seats_find_resting(const cleave_runtime *rt) {
    clv_seat *first = NULL;
    for (clv_seat *seat = rt->pool.seats; seat < rt->pool.seats + rt->pool.size; seat++) {
        if (!seat->taken && seat->rested_at_ns &&
            (!first || seat->rested_at_ns < first->rested_at_ns)) {
            first = seat;
        }
    }
    return first;
}

uint64_t clv_seats_rested_at(const cleave_runtime *rt) {
    const clv_seat *first = clv_seats_find_resting(rt);
    return first ? first->rested_at_ns : CLV_NEVER;
}

// One rest grows by no more than a second, or a tiny limit could stop the work for good.
void clv_seats_charge(cleave_runtime *rt, double seconds) {
    const uint64_t share_ns = clv_ns(seconds * (1 + rt->rest_per_second) / rt->pool.size);
    const uint64_t now_ns = clv_now_ns();
    rt->pool.resting = true;
    for (clv_seat *seat = rt->pool.seats; seat < rt->pool.seats + rt->pool.size; seat++) {
        if (!seat->taken && seat->rested_at_ns <= now_ns) {
            seat->rested_at_ns = now_ns;
            seat->charged_ns = 0;
        }
        const uint64_t added_ns = clv_earlier(share_ns, clv_ns(1) - seat->charged_ns);
        seat->charged_ns += added_ns;
        seat->rested_at_ns += added_ns;
    }
}

double clv_seats_backlog(cleave_runtime *rt, uint64_t now_ns, bool first) {
    double least = INFINITY;
    double total = 0;
    for (clv_seat *seat = rt->pool.seats; seat < rt->pool.seats + rt->pool.size; seat++) {
        const uint64_t free_ns = seat->taken
                                     ? atomic_load_explicit(&seat->due_ns, memory_order_relaxed)
                                     : seat->rested_at_ns;
        const double seconds = free_ns > now_ns ? clv_seconds(free_ns - now_ns) : 0;
        least = clv_fmin(least, seconds);
        total += seconds;
    }
    return first ? least : total / rt->pool.size;
}

static void end_rest(clv_seat *seat, uint64_t now_ns) {
    const uint64_t late_ns = now_ns - seat->rested_at_ns;
    seat->overslept_ns = seat->is_awaited && late_ns < clv_ns(LONGEST_OVERSLEEP) ? late_ns : 0;
    seat->rested_at_ns = 0;
}

clv_seat *clv_seats_find(cleave_runtime *rt, unsigned preferred) {
    const uint64_t now_ns = rt->pool.resting ? clv_now_ns() : 0;
    rt->pool.resting = false;
    clv_seat *found = NULL;
    for (unsigned i = 0; i < rt->pool.size && (!found || now_ns); i++) {
        const unsigned number = preferred + i;
        clv_seat *seat = &rt->pool.seats[number < rt->pool.size ? number : number - rt->pool.size];
        if (seat->rested_at_ns && seat->rested_at_ns <= now_ns) {
            end_rest(seat, now_ns);
        }
        seat->is_awaited = seat->rested_at_ns > 0 && !seat->taken && rt->offered_to_host > 0;
        rt->pool.resting |= seat->rested_at_ns > 0;
        found = !found && !seat->taken && !seat->rested_at_ns ? seat : found;
    }
    return found;
}
