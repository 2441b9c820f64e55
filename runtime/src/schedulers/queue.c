// Queues of offers, and what a scheduler may ask about an offer.
//
// The host and the OpenCL devices each have their own links through a queue, so neither has to step
// over tasks that only the other can run.
#include "schedulers/queue.h"

#include "submit.h"
#include <string.h>

enum { HOST_SIDE, OPENCL_SIDE, SIDES };
enum { LEVELS = CLEAVE_PRIORITY_HIGH - CLEAVE_PRIORITY_LOW + 1 };

static bool is_on_side(const cleave_task *task, unsigned side) {
    return task->runnable & (side == HOST_SIDE ? CLV_HOST_BIT : ~CLV_HOST_BIT);
}

static unsigned level_of(const cleave_offer *offer) {
    return (unsigned)(CLEAVE_PRIORITY_HIGH - clv_task_of(offer)->priority);
}

// Lines are in order of age. Nearly every task belongs at one end, so the search goes in from both,
// and in a long line settles for a place near the front.
static cleave_offer *place_after(const struct cleave_queue_line *line, unsigned side, uint64_t id) {
    enum { DEEPEST = 256 };
    cleave_offer *early = line->first;
    cleave_offer *late = line->last;
    for (unsigned depth = 0; late && clv_task_of(late)->id > id; depth++) {
        if (clv_task_of(early)->id > id || depth == DEEPEST) {
            return early->previous[side];
        }
        early = early->next[side];
        late = late->previous[side];
    }
    return late;
}

void cleave_queue_add(cleave_queue *queue, cleave_offer *offer, double cost) {
    cleave_task *task = clv_task_of(offer);
    clv_queue_remove(task);
    clv_queue_discharge(task, 1);
    offer->queue = offer->charged = queue;
    offer->cost = cost;
    queue->cost += cost;
    task->runtime->offered_to_host += is_on_side(task, HOST_SIDE);
    for (unsigned side = 0; side < SIDES; side++) {
        if (!is_on_side(task, side)) {
            continue;
        }
        struct cleave_queue_line *line = &queue->lines[side][level_of(offer)];
        offer->previous[side] = place_after(line, side, task->id);
        offer->next[side] = offer->previous[side] ? offer->previous[side]->next[side] : line->first;
        *(offer->previous[side] ? &offer->previous[side]->next[side] : &line->first) = offer;
        *(offer->next[side] ? &offer->next[side]->previous[side] : &line->last) = offer;
    }
}

void clv_queue_remove(cleave_task *task) {
    cleave_offer *offer = &task->offer;
    cleave_queue *queue = offer->queue;
    if (!queue) {
        return;
    }
    offer->queue = NULL;
    task->runtime->offered_to_host -= is_on_side(task, HOST_SIDE);
    for (unsigned side = 0; side < SIDES; side++) {
        if (is_on_side(task, side)) {
            struct cleave_queue_line *line = &queue->lines[side][level_of(offer)];
            cleave_offer *previous = offer->previous[side];
            cleave_offer *next = offer->next[side];
            *(previous ? &previous->next[side] : &line->first) = next;
            *(next ? &next->previous[side] : &line->last) = previous;
        }
    }
}

// The first offer for `device` from `offer` on, going on to the levels after `level`.
static cleave_offer *first_from(const cleave_queue *queue, unsigned level, cleave_offer *offer,
                                unsigned device) {
    const unsigned side = device != CLEAVE_HOST;
    for (;;) {
        while (offer && !(clv_task_of(offer)->runnable >> device & 1)) {
            offer = offer->next[side];
        }
        if (offer || ++level == LEVELS) {
            return offer;
        }
        offer = queue->lines[side][level].first;
    }
}

cleave_offer *cleave_queue_first(const cleave_queue *queue, unsigned device) {
    return first_from(queue, 0, queue->lines[device != CLEAVE_HOST][0].first, device);
}

cleave_offer *cleave_queue_next(const cleave_offer *offer, unsigned device) {
    return first_from(offer->queue, level_of(offer), offer->next[device != CLEAVE_HOST], device);
}

uint32_t cleave_offer_devices(const cleave_offer *offer) {
    return clv_task_of(offer)->runnable;
}

size_t cleave_offer_open(const cleave_offer *offer) {
    return clv_task_of(offer)->ledger.open_count;
}

size_t cleave_offer_block(const cleave_offer *offer) {
    const cleave_task *task = clv_task_of(offer);
    return task->uncut ? task->ledger.open_count : task->block;
}

uint32_t cleave_offer_gpus(const cleave_offer *offer) {
    const cleave_task *task = clv_task_of(offer);
    return task->runnable & ~(task->runtime->devices.cpus | CLV_HOST_BIT);
}

uint64_t cleave_offer_id(const cleave_offer *offer) {
    return clv_task_of(offer)->id;
}

cleave_priority cleave_offer_priority(const cleave_offer *offer) {
    return clv_task_of(offer)->priority;
}

void *cleave_offer_state(const cleave_offer *offer) {
    return clv_task_tail(clv_task_of(offer));
}

void *cleave_offer_user(const cleave_offer *offer) {
    return clv_task_of(offer)->user;
}

const cleave_scheduler *cleave_scheduler_at(unsigned position) {
    static const cleave_scheduler *const all[] = {&clv_adaptive, &clv_fcfs, &clv_heft, &clv_pams,
                                                  &clv_weighted};
    return position < sizeof all / sizeof(cleave_scheduler *) ? all[position] : NULL;
}

const cleave_scheduler *cleave_scheduler_named(const char *name) {
    const cleave_scheduler *scheduler = NULL;
    for (unsigned position = 0; name && (scheduler = cleave_scheduler_at(position)); position++) {
        if (strcmp(scheduler->name, name) == 0) {
            break;
        }
    }
    return scheduler;
}
