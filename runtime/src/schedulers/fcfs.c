// First come, first served: a device takes the oldest task that it can run.
#include "schedulers/queue.h"

static void fcfs_push(void *queue, cleave_offer *offer) {
    cleave_queue_add(queue, offer, 0);
}

static cleave_offer *fcfs_pop(void *queue, unsigned device, size_t *indices) {
    (void)indices;
    return cleave_queue_first(queue, device);
}

const cleave_scheduler clv_fcfs = {
    .name = "fcfs", .state_size = sizeof(cleave_queue), .push = fcfs_push, .pop = fcfs_pop};
