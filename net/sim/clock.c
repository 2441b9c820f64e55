#include "sim/world.h"

typedef struct clv_sim_slot {
    double when;
    uint64_t order;
    clv_sim_timer *timer;
} heap_slot;

static bool precedes(const heap_slot *one, const heap_slot *other) {
    return one->when != other->when ? one->when < other->when : one->order < other->order;
}

static void put(clv_sim_clock *clock, size_t at, heap_slot slot) {
    clock->heap[at] = slot;
    slot.timer->slot = at;
}

// Fills the hole `at` with `slot`, and moves that up or down to where it belongs.
static void sift(clv_sim_clock *clock, size_t at, heap_slot slot) {
    const heap_slot *heap = clock->heap;
    for (; at > 1 && precedes(&slot, &heap[at / 2]); at /= 2) {
        put(clock, at, heap[at / 2]);
    }
    for (size_t child = 2 * at; child <= clock->count; at = child, child *= 2) {
        child += child < clock->count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &slot)) {
            break;
        }
        put(clock, at, heap[child]);
    }
    put(clock, at, slot);
}

void clv_sim_set(clv_sim_clock *clock, clv_sim_timer *timer, double when) {
    if (clock->count + 1 >= clock->capacity) {
        clock->capacity = 2 * clock->capacity + 64;
        clock->heap = clv_sim_need(reallocarray(clock->heap, clock->capacity, sizeof(heap_slot)));
    }
    timer->when = MAX(when, clock->now);
    const size_t at = timer->slot ? timer->slot : ++clock->count;
    sift(clock, at, (heap_slot){timer->when, clock->settings++, timer});
}

void clv_sim_unset(clv_sim_clock *clock, clv_sim_timer *timer) {
    if (timer->slot && timer->slot <= --clock->count) {
        sift(clock, timer->slot, clock->heap[clock->count + 1]);
    }
    timer->slot = 0;
}

bool clv_sim_step(clv_sim_clock *clock, double limit) {
    if (clock->count == 0 || clock->heap[1].when > limit) {
        clock->now = limit;
        return false;
    }
    clv_sim_timer *timer = clock->heap[1].timer;
    clock->now = timer->when;
    clv_sim_unset(clock, timer);
    timer->fire(timer->owner);
    return true;
}
