// The default: a device gets a piece only if, by the cost model, that ends the task sooner.
#include "schedulers/queue.h"

#include <math.h>

enum {
    LOOKAHEAD = 32,     // shared tasks that a device considers before it gives up
    WORTH_A_PROBE = 8,  // launches' time that the task must have left
    WORTH_HALVING = 16, // launches' time that a share must be worth
};

typedef struct adaptive_state {
    cleave_queue sole;   // tasks that only one device can run
    cleave_queue shared; // the rest
} adaptive_state;

// A shared task as the timed devices would run it.
typedef struct forecast {
    cleave_estimate of[CLEAVE_MAX_DEVICES];
    double start[CLEAVE_MAX_DEVICES]; // seconds until each could be computing
    uint32_t used;                    // the devices that it pays to use
    double end;
} forecast;

static void adaptive_push(void *state, cleave_offer *offer) {
    adaptive_state *queues = state;
    const uint32_t devices = cleave_offer_devices(offer);
    cleave_queue_add(clv_are_several(devices) ? &queues->shared : &queues->sole, offer, 0);
}

// All the devices that are used end together. One that could not do a block by then is dropped, the
// worst first, and the last one left takes everything.
static void level_ends(forecast *f, double open, double block) {
    while (f->used) {
        double rate = 0;
        double head_start = 0;
        double latest = -1;
        unsigned laggard = 0;
        CLV_EACH_DEVICE (device, f->used) {
            rate += 1 / f->of[device].per_index;
            head_start += f->start[device] / f->of[device].per_index;
            const double one_block_at = f->start[device] + block * f->of[device].per_index;
            laggard = one_block_at > latest ? device : laggard;
            latest = clv_fmax(latest, one_block_at);
        }
        f->end = (open + head_start) / rate;
        if (latest <= f->end || f->used == 1U << laggard) {
            return;
        }
        f->used &= ~(1U << laggard);
    }
}

// `free_at` says when each device will be done with the tasks ahead of this one.
static void make_forecast(forecast *f, const cleave_offer *offer, const double *free_at) {
    f->used = 0;
    f->end = INFINITY;
    CLV_EACH_DEVICE (device, cleave_offer_devices(offer)) {
        f->of[device] = cleave_offer_estimate(offer, device);
        f->start[device] = clv_fmax(f->of[device].busy, free_at[device]) + f->of[device].setup;
        f->used |= f->of[device].per_index > 0 ? 1U << device : 0;
    }
    const size_t open = cleave_offer_open(offer);
    level_ends(f, (double)open, (double)clv_min(cleave_offer_block(offer), open));
}

// Half of the device's share at a time, so that pieces shrink toward the end and the last ones make
// up for any error in the forecast. 0 declines.
static size_t piece_for(const forecast *f, const cleave_offer *offer, unsigned device) {
    const cleave_estimate *own = &f->of[device];
    const size_t open = cleave_offer_open(offer);
    if (own->per_index == 0) {
        return f->end > WORTH_A_PROBE * own->setup ? SIZE_MAX : 0; // the runtime keeps it small
    }
    if (!(f->used >> device & 1)) {
        return 0;
    }
    const double seconds = f->end - f->start[device];
    const bool alone = f->used == 1U << device;
    const double share = seconds / own->per_index;
    const bool halve = !alone && seconds > WORTH_HALVING * own->setup;
    return alone && share >= (double)open - 1 ? SIZE_MAX : (size_t)(halve ? share / 2 : share) + 1;
}

static bool precedes(const cleave_offer *a, const cleave_offer *b) {
    const int lead = cleave_offer_priority(a) - cleave_offer_priority(b);
    return lead > 0 || (lead == 0 && cleave_offer_id(a) < cleave_offer_id(b));
}

static cleave_offer *pop_shared(cleave_offer *offer, const cleave_offer *sole, unsigned device,
                                size_t *indices) {
    double free_at[CLEAVE_MAX_DEVICES] = {0};
    for (unsigned looked = 0; offer && looked < LOOKAHEAD; looked++) {
        if (sole && precedes(sole, offer)) {
            break;
        }
        forecast f;
        make_forecast(&f, offer, free_at);
        const size_t piece = piece_for(&f, offer, device);
        if (piece > 0) {
            *indices = piece;
            return offer;
        }
        CLV_EACH_DEVICE (other, f.used) {
            free_at[other] = f.end;
        }
        offer = cleave_queue_next(offer, device);
    }
    return NULL;
}

static cleave_offer *adaptive_pop(void *state, unsigned device, size_t *indices) {
    const adaptive_state *queues = state;
    cleave_offer *sole = cleave_queue_first(&queues->sole, device);
    cleave_offer *shared = cleave_queue_first(&queues->shared, device);
    shared = shared ? pop_shared(shared, sole, device, indices) : NULL;
    return shared ? shared : sole;
}

const cleave_scheduler clv_adaptive = {
    .name = "adaptive",
    .state_size = sizeof(adaptive_state),
    .push = adaptive_push,
    .pop = adaptive_pop,
    .overtakes = true,
    .bundles = true,
};
