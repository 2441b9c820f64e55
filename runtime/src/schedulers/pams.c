// Performance-aware: at pop, a device takes the task that suits its kind best, by the ratio of its
// cost to the other kind's. Ties go to the oldest.
#include "schedulers/queue.h"

// Only tasks this close in age to the oldest may overtake it, so none starves and pops are quick.
enum { OVERTAKING_IDS = 64 };

static void pams_push(void *queue, cleave_offer *offer) {
    cleave_queue_add(queue, offer, 0);
}

static cleave_offer *pams_pop(void *queue, unsigned device, size_t *indices) {
    (void)indices;
    cleave_offer *first = cleave_queue_first(queue, device);
    cleave_offer *best = first;
    double best_ratio = first ? cleave_offer_cost_ratio(first, device) : 0;
    cleave_offer *offer = first;
    for (unsigned looked = 1; best_ratio > 0 && looked < OVERTAKING_IDS; looked++) {
        offer = cleave_queue_next(offer, device);
        if (!offer || cleave_offer_priority(offer) < cleave_offer_priority(first) ||
            cleave_offer_id(offer) >= cleave_offer_id(first) + OVERTAKING_IDS) {
            break;
        }
        const double ratio = cleave_offer_cost_ratio(offer, device);
        if (ratio < best_ratio) {
            best = offer;
            best_ratio = ratio;
        }
    }
    return best;
}

const cleave_scheduler clv_pams = {
    .name = "pams", .state_size = sizeof(cleave_queue), .push = pams_push, .pop = pams_pop};
