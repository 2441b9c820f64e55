// The worker keeps two pieces in the device's queue, and moves the bytes of one while the other
// runs. Tiny pieces go in by the hundred, and a task may follow the tasks it waits for into the
// queue, whose order then stands in for the round trip.
#include "opencl/worker.h"

#include "cost.h"
#include "errors.h"
#include "opencl/flight.h"
#include "order.h"
#include "schedulers/queue.h"
#include <stdlib.h>

enum { MOST_FLIGHTS = 256, MOST_SQUEEZES = 4, FIRST_PIECE_FRACTION = 64, GROWTH = 8 };

// In predicted seconds of kernel time.
#define LONGEST_FLIGHT 10e-3 // so that a GPU can still draw the screen
#define DEEP_QUEUE 1e-3      // beyond two pieces, no more than this is queued

typedef struct clv_feeder {
    clv_opencl *device;
    cleave_runtime *runtime;
    clv_flight flights[MOST_FLIGHTS]; // a ring
    unsigned oldest, count;
    double queued; // predicted seconds
    bool full;     // nothing more fits until a flight lands
    uint64_t landed_ns, rested_at_ns;
} clv_feeder;

static clv_flight *flight_at(clv_feeder *feeder, unsigned position) {
    return &feeder->flights[(feeder->oldest + position) % MOST_FLIGHTS];
}

static bool has_room(clv_feeder *feeder) {
    cleave_runtime *rt = feeder->runtime;
    if (feeder->device->lost || feeder->full || clv_is_paused(rt) ||
        feeder->count == MOST_FLIGHTS) {
        return false;
    }
    if (rt->rest_per_second > 0) {
        return feeder->count == 0 && clv_now_ns() >= feeder->rested_at_ns;
    }
    if (feeder->count == 0) {
        return true;
    }
    const clv_flight *newest = flight_at(feeder, feeder->count - 1);
    const double most = feeder->count == 1 ? 2 * LONGEST_FLIGHT : newest->streamed ? 0 : DEEP_QUEUE;
    return newest->predicted > 0 && feeder->queued < most;
}

// The most indices for one flight. Fewer blocks than compute units would take no less time.
static size_t flight_limit(const clv_opencl *device, const cleave_task *task, size_t allowed) {
    const size_t open = task->ledger.open_count;
    if (task->uncut) {
        return open;
    }
    const double pace = clv_cost_device_pace(task, device->number);
    // A few cheap indices say little about many more, so pieces grow step by step.
    const double sampled = task->steps->kernel->on[device->number].pace.indices;
    const double timely = pace > 0 ? fmin(LONGEST_FLIGHT / pace, GROWTH * sampled)
                                   : (double)open / FIRST_PIECE_FRACTION;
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
    const cleave_task *newest = flight_at(feeder, feeder->count - 1)->task;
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
    };
    flight->sends_home = others && !is_whole_task(flight);
    flight->predicted =
        clv_cost_device_pace(task, device->number) * (double)clv_length(flight->indices);
}

static void lose_device(clv_opencl *device, const char *why) {
    cleave_runtime *rt = device->runtime;
    if (!device->lost) {
        device->lost = true;
        rt->devices.usable &= ~(1U << device->number);
        clv_devices_note(rt, device->number, why);
        clv_devices_changed(rt);
    }
}

// Whether there is something left to try for a task that did not fit. Drops the lock meanwhile.
static bool make_room(clv_feeder *feeder, cleave_task *task) {
    if (feeder->count > 0) {
        feeder->full = true;
        return true;
    }
    if (task->squeezes == MOST_SQUEEZES) {
        return false;
    }
    task->squeezes++;
    clv_unlock(feeder->runtime);
    clv_opencl_evict(feeder->device, 0);
    clv_lock(feeder->runtime);
    return true;
}

// Passes the device over, and lets another have the piece unless the task is beyond saving.
static void recover(clv_feeder *feeder, clv_flight *flight, clv_fault fault) {
    cleave_runtime *rt = feeder->runtime;
    clv_opencl *device = feeder->device;
    cleave_task *task = flight->task;
    const char *why = fault.why ? fault.why : cleave_status_text(fault.status);
    clv_order_set_flying(task, 0);
    const bool can_rerun = clv_flight_unbind(flight, false) && fault.blame != CLV_TASK_FAULT;
    const bool retry = can_rerun && fault.blame == CLV_DEVICE_FULL && make_room(feeder, task);
    if (!retry && fault.blame != CLV_TASK_FAULT) {
        clv_unlock(rt);
        clv_log(&rt->desc, CLEAVE_LOG_WARNING, "%s", why);
        clv_lock(rt);
        if (fault.blame == CLV_DEVICE_FAULT) {
            lose_device(device, why);
        } else {
            clv_devices_note(rt, device->number, why);
        }
    }
    if (!can_rerun) {
        clv_task_fail(task, fault.status, fault.why);
    } else if (retry || task->status) {
        free(fault.why);
    } else {
        task->refused |= (uint16_t)(1U << device->number);
        task->refusal = fault.status;
        free(task->error);
        task->error = fault.why;
    }
    clv_task_give_back(task, flight->indices);
}

static void update_due(clv_feeder *feeder, uint64_t now_ns) {
    const uint64_t from_ns = feeder->rested_at_ns > now_ns ? feeder->rested_at_ns : now_ns;
    feeder->runtime->devices.at[feeder->device->number].due_ns =
        from_ns + (uint64_t)(feeder->queued * 1e9);
}

static bool take_off(clv_feeder *feeder) {
    cleave_runtime *rt = feeder->runtime;
    clv_opencl *device = feeder->device;
    size_t allowed = 0;
    cleave_task *task = has_room(feeder) ? choose_task(feeder, &allowed) : NULL;
    if (!task) {
        return false;
    }
    clv_flight *flight = flight_at(feeder, feeder->count);
    plan_flight(feeder, flight, task, allowed);
    clv_device *listed = &rt->devices.at[device->number];
    const uint64_t now_ns = clv_now_ns();
    listed->due_ns =
        (listed->due_ns > now_ns ? listed->due_ns : now_ns) + (uint64_t)(flight->predicted * 1e9);
    if (rt->devices.usable != 1U << device->number || rt->offered_to_host) {
        clv_devices_rouse_all(rt); // what this one took changes what is worth it for the others
    }
    clv_unlock(rt);
    clv_fault fault = clv_flight_bind(flight, device);
    fault = fault.blame ? fault : clv_flight_launch(flight, device);
    if (fault.blame) {
        clv_flight_release(flight, device);
    }
    clv_lock(rt);
    if (fault.blame) {
        recover(feeder, flight, fault);
        return true;
    }
    feeder->count++;
    feeder->queued += flight->predicted;
    if (is_whole_task(flight) && !flight->streamed && !task->reduces) {
        clv_order_set_flying(task, device->number);
    }
    return true;
}

// Unlocked. Returns the time from the launch to noticing its end that the kernel did not take.
static double time_flight(clv_feeder *feeder, clv_flight *flight) {
    const uint64_t now_ns = clv_now_ns();
    const uint64_t began_ns =
        flight->launched_ns > feeder->landed_ns ? flight->launched_ns : feeder->landed_ns;
    if (flight->measured == 0) {
        flight->started_ns = began_ns;
        flight->measured = clv_seconds(now_ns - began_ns + 1);
    }
    feeder->landed_ns = now_ns;
    feeder->rested_at_ns =
        now_ns + (uint64_t)(flight->measured * feeder->runtime->rest_per_second * 1e9);
    return clv_seconds(now_ns - flight->launched_ns) - flight->measured;
}

static void report_piece(const clv_feeder *feeder, const clv_flight *flight) {
    const uint64_t landed_ns = feeder->landed_ns;
    const uint64_t end_ns = flight->started_ns + (uint64_t)(flight->measured * 1e9);
    const cleave_event event = {
        .kind = CLEAVE_EVENT_PIECE,
        .device = feeder->device->number,
        .task = flight->task->id,
        .kernel = clv_task_name(flight->task),
        .range = flight->indices,
        .start_ns = flight->started_ns < landed_ns ? flight->started_ns : landed_ns,
        .end_ns = end_ns < landed_ns ? end_ns : landed_ns,
    };
    clv_observe(feeder->runtime, &event);
}

static void land(clv_feeder *feeder) {
    cleave_runtime *rt = feeder->runtime;
    clv_opencl *device = feeder->device;
    clv_flight *flight = flight_at(feeder, 0);
    const bool lost = device->lost;
    clv_unlock(rt);
    clv_fault fault = clv_flight_await(flight, device);
    if (lost && !fault.blame) {
        // It may have run on what the failed piece before it left.
        fault = clv_fault_from(flight, device, "an earlier piece", CL_DEVICE_NOT_AVAILABLE);
    }
    const double latency = time_flight(feeder, flight);
    fault = fault.blame ? fault : clv_flight_collect(flight, device);
    if (!fault.blame) {
        report_piece(feeder, flight);
    }
    clv_flight_release(flight, device);
    clv_lock(rt);
    feeder->oldest = (feeder->oldest + 1) % MOST_FLIGHTS;
    feeder->queued = --feeder->count ? fmax(feeder->queued - flight->predicted, 0) : 0;
    feeder->full = false;
    update_due(feeder, feeder->landed_ns);
    if (fault.blame) {
        recover(feeder, flight, fault);
        return;
    }
    cleave_task *task = flight->task;
    clv_cost_learn_device(task, device->number, clv_length(flight->indices), flight->measured);
    if (flight->alone && feeder->count == 0) {
        clv_cost_learn_latency(&rt->devices.at[device->number], latency);
    }
    if (!clv_flight_unbind(flight, true)) {
        clv_task_fail(task, CLEAVE_NO_MEMORY, NULL);
    }
    clv_task_commit(task, clv_length(flight->indices));
    clv_devices_rouse_all(rt);
}

// Of many tiny flights, half land together: waking for each would cost more than running it.
static void land_some(clv_feeder *feeder) {
    unsigned count = (feeder->count + 1) / 2;
    if (count > 1) {
        clv_unlock(feeder->runtime);
        clv_opencl_await(feeder->device, flight_at(feeder, count - 1)->first);
        clv_lock(feeder->runtime);
    }
    while (count-- > 0) {
        land(feeder);
    }
}

static void *feed(void *argument) {
    clv_opencl *device = argument;
    cleave_runtime *rt = device->runtime;
    clv_feeder feeder = {.device = device, .runtime = rt};
    clv_lock(rt);
    while (!rt->loader.stopping) {
        if (device->should_trim) {
            device->should_trim = false;
            clv_unlock(rt);
            clv_opencl_evict(device, 0);
            clv_lock(rt);
        } else if (take_off(&feeder)) {
            continue;
        } else if (feeder.count > 0) {
            land_some(&feeder);
        } else {
            const bool resting = feeder.rested_at_ns > feeder.landed_ns;
            device->idle = !resting;
            clv_bell_reset(&device->bell);
            clv_unlock(rt);
            clv_bell_sleep(&device->bell, resting ? feeder.rested_at_ns : CLV_NEVER);
            feeder.landed_ns = clv_now_ns();
            clv_lock(rt);
            device->idle = false;
        }
    }
    clv_unlock(rt);
    return NULL;
}

int clv_opencl_start_worker(clv_opencl *device) {
    const int error =
        device->has_thread ? 0 : clv_thread_start(&device->thread, "cleave-opencl", feed, device);
    device->has_thread = !error;
    return error;
}

void clv_opencl_stop_worker(clv_opencl *device) {
    if (device->has_thread) {
        clv_lock(device->runtime);
        clv_ring(device->runtime, &device->bell);
        clv_unlock(device->runtime);
        pthread_join(device->thread, NULL);
    }
}

void clv_opencl_rouse(clv_opencl *device) {
    size_t allowed = 0;
    if (device->idle && clv_pop(device->runtime, device->number, &allowed)) {
        device->idle = false;
        clv_ring(device->runtime, &device->bell);
    }
}

void clv_opencl_trim_all(cleave_runtime *rt) {
    for (unsigned number = 1; number < rt->devices.count; number++) {
        clv_opencl *device = rt->devices.at[number].opencl;
        device->should_trim = true;
        clv_ring(rt, &device->bell);
    }
}

bool clv_opencl_has_thread(const cleave_runtime *rt, pthread_t thread) {
    for (unsigned number = 1; number < rt->devices.count; number++) {
        const clv_opencl *device = rt->devices.at[number].opencl;
        if (device->has_thread && pthread_equal(device->thread, thread)) {
            return true;
        }
    }
    return false;
}
