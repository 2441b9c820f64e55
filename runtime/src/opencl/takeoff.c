// Choosing a device's next piece, and its size.
#include "opencl/feeder.h"

#include "cost.h"
#include "opencl/overtake.h"
#include "opencl/stride.h"
#include "order.h"
#include "schedulers/queue.h"
#include <stdlib.h>

enum { FIRST_PIECE_FRACTION = 64, PROBE_FRACTION = 512, GROWTH = 8 };
enum { TINY_RUN = 16 }; // of so many tiny flights in a row, one is flushed and timed

#define DEEP_QUEUE 2e-3 // predicted seconds: beyond two pieces, no more than this is queued

static bool has_room(clv_feeder *feeder) {
    cleave_runtime *rt = feeder->runtime;
    if (feeder->device->lost || feeder->full || rt->paused || feeder->count == CLV_MOST_FLIGHTS) {
        return false;
    }
    if (clv_is_limited(rt)) {
        return feeder->count == 0 && clv_now_ns() >= feeder->rested_at_ns;
    }
    if (feeder->count == 0) {
        return true;
    }
    const clv_flight *newest = clv_flight_at(feeder, feeder->count - 1);
    const double most = feeder->count == 1 ? 2 * CLV_LONGEST_FLIGHT
                        : newest->streamed ? 0
                                           : DEEP_QUEUE;
    return newest->predicted > 0 && !newest->solitary && feeder->queued < most;
}

// The most indices for one flight. Fewer blocks than compute units would take no less time.
static size_t flight_limit(const clv_opencl *device, const cleave_task *task, size_t allowed) {
    const size_t open = task->ledger.open_count;
    if (task->uncut) {
        return open;
    }
    if (device->info->draws_screen) {
        return clv_min(clv_stride_limit(device, task), allowed);
    }
    const double pace = clv_cost_device_pace(task, device->number);
    const bool has_rivals = clv_are_several(task->runnable);
    // A few cheap indices say little about many more, so pieces grow step by step.
    const double sampled = task->steps->kernel->on[device->number].pace.indices;
    const double timely = pace > 0
                              ? clv_fmin(CLV_LONGEST_FLIGHT / pace, GROWTH * sampled)
                              : (double)open / (has_rivals ? PROBE_FRACTION : FIRST_PIECE_FRACTION);
    const size_t limit = timely < (double)clv_min(allowed, open) ? (size_t)timely : allowed;
    return clv_max(limit, device->info->units * (task->reduces ? task->block : task->grain));
}

static bool can_follow(clv_opencl *device, cleave_task *task) {
    if (!clv_order_can_follow(task, device->number) || !task->has_opencl_code || task->status ||
        task->reduces || task->ledger.open_count == 0) {
        return false;
    }
    char *why = NULL;
    clv_devices_place(task, &why);
    free(why);
    return task->runnable == 1U << device->number && !clv_streaming_limit(device, task) &&
           flight_limit(device, task, SIZE_MAX) >= task->ledger.open_count;
}

static cleave_task *choose_task(clv_feeder *feeder, size_t *allowed) {
    clv_opencl *device = feeder->device;
    cleave_task *task = clv_pop(feeder->runtime, device->number, allowed);
    if (task || feeder->count == 0) {
        return task;
    }
    *allowed = SIZE_MAX;
    const cleave_task *newest = clv_flight_at(feeder, feeder->count - 1)->task;
    for (uint32_t i = 0; newest->flying_on && i < newest->successor_count; i++) {
        if (can_follow(device, newest->successors[i])) {
            return newest->successors[i];
        }
    }
    return NULL;
}

static bool is_whole_task(const clv_flight *flight) {
    return clv_length(flight->indices) == clv_length(flight->task->part);
}

static bool writes_live_bytes(const cleave_task *task) {
    bool writes = false;
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        writes |= arg->buffer && arg->buffer->live && clv_writes(&arg->shape);
    }
    return writes;
}

// The host claims from the start of a task and devices from its end, so that from one run to the
// next each tends to get the bytes it already has.
static void plan_flight(clv_feeder *feeder, clv_flight *flight, cleave_task *task, size_t allowed) {
    clv_opencl *device = feeder->device;
    const size_t fitting = clv_streaming_limit(device, task);
    size_t wanted = flight_limit(device, task, allowed);
    if (fitting && wanted > fitting) {
        wanted = fitting / task->block * task->block;
    }
    const uint32_t others =
        clv_devices_eligible(feeder->runtime, task->has_host_code) & ~(1U << device->number);
    *flight = (clv_flight){
        .task = task,
        .indices = clv_claim_popped(task, device->number, wanted, others != 0),
        .streamed = fitting > 0,
        .alone = feeder->count == 0,
        .unhurried = feeder->count >= 2 && (feeder->oldest + feeder->count) % TINY_RUN != 0,
    };
    flight->sampled = !flight->unhurried || feeder->runtime->desc.observe;
    flight->sends_home = (others && !is_whole_task(flight)) || writes_live_bytes(task);
    // What follows may overwrite its inputs, so it must never have to run again.
    flight->leads = !others && is_whole_task(flight) && !flight->streamed && !task->reduces &&
                    !flight->sends_home;
    // On a unified GPU, results could not come home until the next piece had run. And where the
    // screen waits, one bad guess is enough.
    flight->solitary =
        (device->unified_gpu && (flight->sends_home || flight->streamed || task->reduces)) ||
        (device->info->draws_screen && !is_whole_task(flight) && clv_stride_is_wary(device, task));
    flight->predicted =
        clv_cost_device_pace(task, device->number) * (double)clv_length(flight->indices);
}

bool clv_take_off(clv_feeder *feeder) {
    cleave_runtime *rt = feeder->runtime;
    clv_opencl *device = feeder->device;
    size_t allowed = 0;
    cleave_task *task = has_room(feeder) ? choose_task(feeder, &allowed) : NULL;
    if (!task) {
        return false;
    }
    clv_flight *flight = clv_flight_at(feeder, feeder->count);
    plan_flight(feeder, flight, task, allowed);
    clv_device *listed = &rt->devices.at[device->number];
    listed->due_ns = flight->due_ns =
        clv_later(listed->due_ns, flight->unhurried ? 0 : clv_now_ns()) + clv_ns(flight->predicted);
    clv_devices_rouse_all(rt); // what this one took changes what is worth it for the others
    feeder->launching = true;
    clv_unlock(rt);
    clv_fault fault = clv_flight_bind(flight, device);
    fault = fault.blame ? fault : clv_flight_launch(flight, device);
    if (fault.blame) {
        clv_flight_release(flight, device);
    }
    clv_lock(rt);
    feeder->launching = false;
    if (fault.blame) {
        clv_recover(feeder, flight, fault);
        return true;
    }
    flight->due_ns = clv_later(flight->due_ns, flight->launched_ns + clv_ns(flight->predicted));
    listed->due_ns = flight->due_ns;
    feeder->count++;
    if (device->unified_gpu) {
        device->running++;
    }
    feeder->queued += flight->predicted;
    if (flight->leads && clv_flight_promise(flight)) {
        clv_order_set_flying(task, device->number);
    }
    clv_overtake_watch(flight);
    return true;
}
