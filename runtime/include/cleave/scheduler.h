// A scheduler decides which device runs what. The runtime pushes each task when it becomes ready,
// and pops for each device that wants a piece.
//
// Both calls run one at a time, under the runtime's lock. They must be quick, and may call only the
// functions in this header, which nothing else may call.
#ifndef CLEAVE_SCHEDULER_H
#define CLEAVE_SCHEDULER_H

#include <cleave/base.h>
#include <cleave/device.h>
#include <cleave/runtime.h>
#include <cleave/task.h>

// A ready task that has indices nobody has claimed.
typedef struct cleave_offer cleave_offer;

// Offers by priority, then oldest first. Zero is an empty queue.
typedef struct cleave_queue {
    struct cleave_queue_line {
        cleave_offer *first, *last;
    } lines[2][3]; // private: host or OpenCL, then priority
    double cost;   // of the work added to it that is still queued or running
} cleave_queue;

struct cleave_scheduler {
    const char *name;
    size_t state_size; // bytes of `state`, zeroed, for each runtime

    // Must add `offer` to one queue, where a device that can run it will look. The runtime takes it
    // out when its last index is claimed or its task fails, and pushes it anew if indices come
    // back, the devices that can run it change, or one of them has just been timed for the first
    // time.
    void (*push)(void *state, cleave_offer *offer);

    // Returns the offer that `device` is to take a piece of, or null to leave the device idle until
    // something changes. It may lower `*indices` from SIZE_MAX to limit the piece. The runtime
    // rounds that up to blocks, keeps pieces short, and divides the host's among its workers.
    // The runtime also pops just to look, so a pop must not count on a claim to follow.
    cleave_offer *(*pop)(void *state, unsigned device, size_t *indices);

    // Optional: told of each claim that does follow, and so many bytes, zeroed, for each offer.
    void (*claimed)(void *state, cleave_offer *offer, unsigned device, size_t indices);
    size_t offer_state_size;

    // Lets the runtime take a piece back from an OpenCL device when another would be done sooner.
    bool overtakes;

    // Lets it push a run of tiny tasks as one offer, if they differ only in their values and have
    // neither handles nor a `finish`. The offer has the id and `user` of one of them.
    bool bundles;
};

// A built-in scheduler: "adaptive", "fcfs", "heft", "pams" or "weighted". Otherwise null.
CLEAVE_API const cleave_scheduler *cleave_scheduler_named(const char *name);

// The built-in schedulers in turn, the default first; null past the last.
CLEAVE_API const cleave_scheduler *cleave_scheduler_at(unsigned position);

CLEAVE_API void cleave_queue_add(cleave_queue *queue, cleave_offer *offer, double cost);

// These walk the offers that `device` can run, and return null at the end.
CLEAVE_API cleave_offer *cleave_queue_first(const cleave_queue *queue, unsigned device);
CLEAVE_API cleave_offer *cleave_queue_next(const cleave_offer *offer, unsigned device);

// The task's id, which is lower for older tasks, its priority and its `user` pointer.
CLEAVE_API uint64_t cleave_offer_id(const cleave_offer *offer);
CLEAVE_API cleave_priority cleave_offer_priority(const cleave_offer *offer);
CLEAVE_API void *cleave_offer_user(const cleave_offer *offer);

// The scheduler's own `offer_state_size` bytes.
CLEAVE_API void *cleave_offer_state(const cleave_offer *offer);

// Bit d is set if device d can run the offer. Never 0.
CLEAVE_API uint32_t cleave_offer_devices(const cleave_offer *offer);

// Those of them that are GPUs.
CLEAVE_API uint32_t cleave_offer_gpus(const cleave_offer *offer);

// The indices that nobody has claimed.
CLEAVE_API size_t cleave_offer_open(const cleave_offer *offer);

// The fewest indices that a piece can have: all of them, if the task cannot be cut.
CLEAVE_API size_t cleave_offer_block(const cleave_offer *offer);

// The cost model: given n more indices now, `device` would be done in busy + setup + n * per_index
// seconds. Transfers are included, and the host's workers count as one device.
typedef struct cleave_estimate {
    double busy;      // with the pieces it already has
    double setup;     // for a launch, and for the whole buffers that it lacks
    double per_index; // 0 until the device has been timed on this kernel
} cleave_estimate;

CLEAVE_API cleave_estimate cleave_offer_estimate(const cleave_offer *offer, unsigned device);

// What the open indices would cost `device`: by the task's `cost` if it states one, and otherwise
// in predicted seconds of the whole device's time, which are negative until it has been timed.
CLEAVE_API double cleave_offer_cost(const cleave_offer *offer, unsigned device);

// That cost over the cost for the other kind of device, GPU or CPU. It is 0 if the task states no
// cost and no device of the other kind can run it, and 1 while either is unknown.
CLEAVE_API double cleave_offer_cost_ratio(const cleave_offer *offer, unsigned device);

#endif
