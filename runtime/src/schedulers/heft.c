// Earliest finish time: at push, a task goes to the device where what is running, what is queued
// and its own cost add up to least. Ties go to a GPU.
#include "schedulers/queue.h"

#include <math.h>

#define UNTIMED_SECONDS 1e-3
#define TIE 1e-9 // sums of the same costs in another order differ by less

// A device that has not been timed is taken to be better than the best that has, so it gets a try.
// The task is pushed again after its first piece there.
static double cost_if_untimed(const double *costs, uint32_t devices) {
    double best = INFINITY;
    CLV_EACH_DEVICE (device, devices) {
        best = costs[device] >= 0 ? clv_fmin(best, costs[device]) : best;
    }
    return best < INFINITY ? best / 2 : UNTIMED_SECONDS;
}

static void heft_push(void *state, cleave_offer *offer) {
    cleave_queue *queues = state;
    const uint32_t devices = cleave_offer_devices(offer);
    double costs[CLEAVE_MAX_DEVICES] = {0};
    CLV_EACH_DEVICE (device, devices) {
        costs[device] = cleave_offer_cost(offer, device);
    }
    const double guess = cost_if_untimed(costs, devices);
    unsigned best = 0;
    double best_end = INFINITY;
    CLV_EACH_DEVICE (device, devices) {
        costs[device] = costs[device] >= 0 ? costs[device] : guess;
        const double lean = cleave_offer_gpus(offer) >> device & 1 ? 1 - TIE : 1;
        const double end = (queues[device].cost + costs[device]) * lean;
        if (end < best_end) {
            best = device;
            best_end = end;
        }
    }
    cleave_queue_add(&queues[best], offer, costs[best]);
}

static cleave_offer *heft_pop(void *state, unsigned device, size_t *indices) {
    const cleave_queue *queues = state;
    (void)indices;
    return cleave_queue_first(&queues[device], device);
}

const cleave_scheduler clv_heft = {
    .name = "heft",
    .state_size = sizeof(cleave_queue[CLEAVE_MAX_DEVICES]),
    .push = heft_push,
    .pop = heft_pop,
};
