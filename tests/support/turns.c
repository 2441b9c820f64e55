#include "support/turns.h"

typedef struct turns {
    cleave_queue queue;
    unsigned pushes;
} turns;

static void turns_push(void *state, cleave_offer *offer) {
    turns *self = state;
    self->pushes++;
    cleave_queue_add(&self->queue, offer, 0);
}

static unsigned log2_of_open(const cleave_offer *offer) {
    return 63 - __builtin_clzll(cleave_offer_open(offer));
}

// This follows from what is open, since a pop need not be followed by a claim.
static unsigned whose_turn(const turns *self, const cleave_offer *offer) {
    uint32_t devices = cleave_offer_devices(offer);
    for (unsigned turn = (self->pushes + log2_of_open(offer)) % __builtin_popcount(devices);
         turn > 0; turn--) {
        devices &= devices - 1;
    }
    return __builtin_ctz(devices);
}

static cleave_offer *turns_pop(void *state, unsigned device, size_t *indices) {
    const turns *self = state;
    cleave_offer *offer = cleave_queue_first(&self->queue, device);
    while (offer && whose_turn(self, offer) != device) {
        offer = cleave_queue_next(offer, device);
    }
    if (offer) {
        *indices = cleave_offer_open(offer) - ((size_t)1 << log2_of_open(offer)) + 1;
    }
    return offer;
}

const cleave_scheduler turns_scheduler = {
    .name = "turns", .state_size = sizeof(turns), .push = turns_push, .pop = turns_pop};
