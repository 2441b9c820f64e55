// One cut for each device, in proportion to its speed. If any has not been timed on the kernel,
// they all first run a small part of the task as a calibration.
#include "schedulers/queue.h"

enum { CALIBRATION_FRACTION = 32 };

typedef struct weighted_cut {
    uint32_t devices; // that the quotas are for
    bool calibrated;
    size_t quota[CLEAVE_MAX_DEVICES]; // indices that each is still to claim
} weighted_cut;

static size_t total_quota(const weighted_cut *cut) {
    size_t total = 0;
    CLV_EACH_DEVICE (device, cut->devices) {
        total += cut->quota[device];
    }
    return total;
}

// Whole blocks, with the remainder going to the fastest. False if some device has not been timed.
static bool cut_by_speed(weighted_cut *cut, const cleave_offer *offer) {
    double speeds[CLEAVE_MAX_DEVICES] = {0};
    double total = 0;
    unsigned fastest = 0;
    CLV_EACH_DEVICE (device, cut->devices) {
        const double per_index = cleave_offer_estimate(offer, device).per_index;
        if (per_index == 0) {
            return false;
        }
        total += speeds[device] = 1 / per_index;
        fastest = speeds[device] > speeds[fastest] ? device : fastest;
    }
    const size_t open = cleave_offer_open(offer);
    const size_t block = cleave_offer_block(offer);
    CLV_EACH_DEVICE (device, cut->devices) {
        cut->quota[device] = (size_t)((double)open * speeds[device] / total) / block * block;
    }
    cut->quota[fastest] += open - clv_min(total_quota(cut), open);
    return cut->calibrated = true;
}

static void weighted_push(void *queue, cleave_offer *offer) {
    weighted_cut *cut = cleave_offer_state(offer);
    const uint32_t devices = cleave_offer_devices(offer);
    cleave_queue_add(queue, offer, 0);
    if (cut->devices == devices) {
        return;
    }
    // A device that has the task to itself needs no quota, as all of it is left over.
    *cut = (weighted_cut){.devices = devices, .calibrated = !clv_are_several(devices)};
    if (cut->calibrated || cut_by_speed(cut, offer)) {
        return;
    }
    CLV_EACH_DEVICE (device, devices) {
        cut->quota[device] = cleave_offer_open(offer) / CALIBRATION_FRACTION + 1;
    }
}

static cleave_offer *weighted_pop(void *queue, unsigned device, size_t *indices) {
    cleave_offer *offer = cleave_queue_first(queue, device);
    for (; offer; offer = cleave_queue_next(offer, device)) {
        weighted_cut *cut = cleave_offer_state(offer);
        if (!cut->calibrated && total_quota(cut) == 0) {
            cut_by_speed(cut, offer);
        }
        // Indices that have come back are in nobody's quota, and go to whoever is free. So do more
        // for a calibration, if a device's was given back untimed.
        const size_t open = cleave_offer_open(offer);
        const size_t left_over = open - clv_min(total_quota(cut), open);
        *indices = cut->quota[device];
        if (*indices == 0 && cut->calibrated) {
            *indices = left_over;
        } else if (total_quota(cut) == 0) {
            *indices = open / CALIBRATION_FRACTION + 1;
        }
        if (*indices > 0) {
            break;
        }
    }
    return offer;
}

static void weighted_claimed(void *queue, cleave_offer *offer, unsigned device, size_t indices) {
    (void)queue;
    size_t *quota = &((weighted_cut *)cleave_offer_state(offer))->quota[device];
    *quota -= clv_min(*quota, indices);
}

const cleave_scheduler clv_weighted = {
    .name = "weighted",
    .state_size = sizeof(cleave_queue),
    .push = weighted_push,
    .pop = weighted_pop,
    .claimed = weighted_claimed,
    .offer_state_size = sizeof(weighted_cut),
};
