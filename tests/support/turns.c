#include "support/turns.h"

typedef struct turns {
    cleave_queue queue;
    unsigned last_device;
} turns;

static void turns_push(void *state, cleave_offer *offer) {
    turns *self = state;
    cleave_queue_add(&self->queue, offer, 0);
}

static unsigned next_device(uint32_t devices, unsigned device) {
    do {
        device = (device + 1) % CLEAVE_MAX_DEVICES;
    } while (!(devices >> device & 1));
    return device;
}

static cleave_offer *turns_pop(void *state, unsigned device, size_t *indices) {
    turns *self = state;
    cleave_offer *offer = cleave_queue_first(&self->queue, device);
    while (offer && next_device(cleave_offer_devices(offer), self->last_device) != device) {
        offer = cleave_queue_next(offer, device);
    }
    if (offer) {
        self->last_device = device;
        *indices = cleave_offer_open(offer) / 3 + 1;
    }
    return offer;
}

const cleave_scheduler turns_scheduler = {"turns", sizeof(turns), turns_push, turns_pop};
