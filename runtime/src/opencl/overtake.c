#include "opencl/overtake.h"

#include "cost.h"
#include "opencl/feeder.h"
#include "order.h"

#define MARGIN 2 // against errors in both predictions

static bool has_rivals(const clv_flight *flight) {
    const cleave_task *task = flight->task;
    return task->runtime->desc.scheduler->overtakes && clv_are_several(task->runnable);
}

void clv_overtake_watch(const clv_flight *flight) {
    clv_pool *pool = &flight->task->runtime->pool;
    if (!pool->napper && has_rivals(flight) && clv_flight_is_repeatable(flight)) {
        clv_pool_note_work(pool, 0);
    }
}

// The soonest that another device could be done with the piece, and with the rest of its task.
static double seconds_elsewhere(const clv_flight *flight, unsigned holder) {
    const cleave_task *task = flight->task;
    const double indices = (double)(clv_length(flight->indices) + task->ledger.open_count);
    double soonest = INFINITY;
    CLV_EACH_DEVICE (device, task->runnable & ~(1U << holder)) {
        const cleave_estimate estimate = clv_cost_estimate(task, device, flight->indices);
        if (estimate.per_index > 0) {
            soonest =
                clv_fmin(soonest, estimate.busy + estimate.setup + indices * estimate.per_index);
        }
    }
    return soonest;
}

// The device gets nothing more until the flight has landed, since it is still writing its memory.
static void overtake(clv_feeder *feeder, clv_flight *flight) {
    cleave_runtime *rt = feeder->runtime;
    cleave_task *task = flight->task;
    const unsigned number = feeder->device->number;
    flight->overtaken = feeder->full = true;
    rt->devices.at[number].due_ns = CLV_NEVER;
    clv_devices_note(rt, number, "another device finished its piece sooner");
    clv_flight_let_go(flight);
    clv_order_set_flying(task, 0);
    task->references++;
    clv_task_give_back(task, flight->indices);
    clv_devices_rouse_all(rt);
}

// From the newest flight back. A piece that is late is taken to need as long again as it is late.
static uint64_t overtake_on(clv_feeder *feeder) {
    const unsigned number = feeder->device->number;
    const uint64_t latency_ns = clv_ns(feeder->runtime->devices.at[number].latency);
    for (unsigned position = feeder->count; position-- > 0;) {
        clv_flight *flight = clv_flight_at(feeder, position);
        if (flight->overtaken) {
            continue;
        }
        if (flight->arrived || !has_rivals(flight) || !clv_flight_is_repeatable(flight)) {
            break;
        }
        const double seconds = MARGIN * seconds_elsewhere(flight, number);
        if (seconds > CLV_LONGEST_SECONDS) {
            break;
        }
        const uint64_t now_ns = clv_now_ns();
        const uint64_t due_ns = flight->due_ns + latency_ns;
        if (now_ns + clv_ns(seconds) > due_ns && now_ns < due_ns + clv_ns(seconds)) {
            return due_ns + clv_ns(seconds);
        }
        overtake(feeder, flight);
    }
    return CLV_NEVER;
}

uint64_t clv_overtake_stragglers(cleave_runtime *rt) {
    uint64_t again_ns = CLV_NEVER;
    CLV_EACH_DEVICE (number, rt->paused ? 0 : rt->devices.usable) {
        clv_feeder *feeder = rt->devices.at[number].opencl->feeder;
        // A flight that is being launched would be left to run behind one that was taken back.
        if (feeder && !feeder->launching) {
            again_ns = clv_earlier(again_ns, overtake_on(feeder));
        }
    }
    return again_ns;
}
