#include "cost.h"

#include "coherence.h"
#include "host/seat.h"

// A device that turns out this much faster than thought was held up before, or not filled.
enum { SPURIOUS_SLOWNESS = 4 };

// Sums that decay, so that large samples outweigh small ones, whose time is mostly overhead.
static void learn(clv_pace *pace, double amount, double seconds) {
    pace->seconds = pace->seconds / 2 + seconds;
    pace->indices = pace->indices / 2 + amount;
}

static double per_unit(const clv_pace *pace) {
    return pace->indices > 0 ? pace->seconds / pace->indices : 0;
}

void clv_cost_learn_host(cleave_task *task, size_t indices, double seconds) {
    clv_kernel *kernel = task->steps->kernel;
    // A kernel with a rule runs block by block, so its past fades with time and not with pieces.
    const double past = task->host_seconds;
    const double kept = kernel->def.cut ? clv_fmax(past / (past + seconds / 4), 0.5) : 0.5;
    task->host_seconds = (float)(past * kept + seconds);
    task->host_indices = (float)(task->host_indices * kept + (double)indices);
    const double pace = clv_cost_host_pace(task);
    kernel->host_pace = kernel->host_pace > 0 ? (kernel->host_pace + pace) / 2 : pace;
}

void clv_cost_learn_device(const cleave_task *task, unsigned device, size_t indices,
                           double seconds) {
    // A plain kernel has had no warm-up, so its first launch may have included a compiler.
    clv_build *build = &task->steps->kernel->on[device];
    const bool is_first = !build->has_run && !task->portable;
    build->has_run = true;
    if (is_first) {
        return;
    }
    clv_pace *pace = &build->pace;
    if (seconds * SPURIOUS_SLOWNESS < per_unit(pace) * (double)indices) {
        *pace = (clv_pace){0};
    } else if (pace->task != task->id && pace->indices > 0) {
        // What another task took counts for no more than this first piece.
        *pace = (clv_pace){.seconds = clv_cost_device_pace(task, device) * (double)indices,
                           .indices = (double)indices};
    }
    learn(pace, (double)indices, seconds);
    pace->task = task->id;
    pace->host_then = task->host_indices > 0 ? clv_cost_host_pace(task) : 0;
}

void clv_cost_learn_transfer(clv_device *device, bool download, size_t bytes, double seconds) {
    enum { SMALLEST_SAMPLE = 32 << 10 };
    if (bytes >= SMALLEST_SAMPLE) {
        learn(&device->transfer[download], (double)bytes, seconds);
    }
}

// A late wake-up says little about the device, so the estimate falls at once and rises slowly.
void clv_cost_learn_latency(clv_device *device, double seconds) {
    device->latency = clv_fmax(clv_fmin(seconds, device->latency * 1.25), 5e-6);
}

void clv_cost_assume(clv_device *device) {
    device->latency = 50e-6;
    device->transfer[0] = device->transfer[1] = (clv_pace){.seconds = 16e-6, .indices = 64e3};
}

// Work that the host finds ten times heavier than the last is likely so for the device too.
double clv_cost_device_pace(const cleave_task *task, unsigned device) {
    const clv_pace *pace = &task->steps->kernel->on[device].pace;
    const bool rescale = pace->task != task->id && pace->host_then > 0 && task->host_indices > 0;
    return per_unit(pace) * (rescale ? clv_cost_host_pace(task) / pace->host_then : 1);
}

static size_t workers_for(const cleave_task *task) {
    return task->uncut ? 1
                       : clv_min(task->runtime->pool.size, clv_divide_up(task->count, task->block));
}

static double compute_pace(const cleave_task *task, unsigned device) {
    const double slowdown = 1 + clv_task_rest(task);
    if (device != CLEAVE_HOST) {
        return clv_cost_device_pace(task, device) * slowdown;
    }
    return clv_cost_host_pace(task) * slowdown / (double)workers_for(task);
}

double clv_cost_on_all_devices(const cleave_task *task) {
    double rate = 0;
    CLV_EACH_DEVICE (device, task->runnable) {
        const double pace = compute_pace(task, device);
        rate += pace > 0 ? 1 / pace : 0;
    }
    return rate > 0 ? 1 / rate : 0;
}

static double seconds_per_byte(const cleave_buffer *buffer, unsigned device, bool download) {
    const clv_device *at = &buffer->runtime->devices.at[device];
    return clv_is_zero_copy(buffer, device) ? 0 : per_unit(&at->transfer[download]);
}

// To get `bytes` to `device`, from wherever they are.
static double fetch_seconds(const cleave_buffer *buffer, unsigned device, cleave_range bytes) {
    const size_t missing = clv_coherence_missing(buffer, device, bytes);
    double seconds = device ? (double)missing * seconds_per_byte(buffer, device, false) : 0;
    const size_t away = clv_min(missing, clv_coherence_missing(buffer, CLEAVE_HOST, bytes));
    CLV_EACH_DEVICE (holder, away ? buffer->runtime->devices.usable & ~(1U << device) : 0) {
        const size_t held = clv_length(bytes) - clv_coherence_missing(buffer, holder, bytes);
        seconds += (double)clv_min(held, away) * seconds_per_byte(buffer, holder, true);
    }
    return seconds;
}

// Adds the transfers for whole buffers to `setup`, and returns those for each index of the slices.
static double transfer_pace(const cleave_task *task, unsigned device, cleave_range indices,
                            double *setup) {
    double seconds = 0;
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (!clv_is_first_twin(task, arg)) {
            continue;
        }
        const cleave_range bytes = clv_extent_of(&arg->shape, task->count, indices);
        const double in = clv_needs_bytes(arg) ? fetch_seconds(arg->buffer, device, bytes) : 0;
        const double out =
            device && clv_writes(&arg->shape)
                ? (double)clv_length(bytes) * seconds_per_byte(arg->buffer, device, true)
                : 0;
        *(arg->shape.kind == CLEAVE_ARG_WHOLE ? setup : &seconds) += in + out;
    }
    return seconds / (double)clv_length(indices);
}

cleave_estimate clv_cost_estimate(const cleave_task *task, unsigned device, cleave_range indices) {
    cleave_runtime *rt = task->runtime;
    const clv_device *at = &rt->devices.at[device];
    const uint64_t now = clv_now_ns();
    cleave_estimate estimate = {.setup = at->latency};
    if (device == CLEAVE_HOST) {
        estimate.busy = clv_seats_backlog(rt, now, task->uncut);
    } else if (at->due_ns > now) {
        estimate.busy = clv_seconds(at->due_ns - now);
    }
    const double compute = compute_pace(task, device);
    const double transfer = transfer_pace(task, device, indices, &estimate.setup);
    if (compute > 0) {
        // A device's transfers overlap its compute only from one piece to the next.
        const bool overlaps = device && !task->uncut && !at->copies_in_line;
        estimate.per_index = overlaps
                                 ? clv_fmax(compute, transfer) + clv_fmin(compute, transfer) / 8
                                 : compute + transfer;
    }
    return estimate;
}

cleave_estimate cleave_offer_estimate(const cleave_offer *offer, unsigned device) {
    const cleave_task *task = clv_task_of(offer);
    const cleave_ranges *open = &task->ledger.open;
    return clv_cost_estimate(task, device,
                             device ? cleave_ranges_last(open) : cleave_ranges_first(open));
}

double cleave_offer_cost(const cleave_offer *offer, unsigned device) {
    const cleave_task *task = clv_task_of(offer);
    const double open = (double)task->ledger.open_count;
    if (task->stated_cost.cpu > 0) {
        const bool is_gpu = cleave_offer_gpus(offer) >> device & 1;
        return (is_gpu ? task->stated_cost.gpu : task->stated_cost.cpu) * open /
               (double)clv_length(task->part);
    }
    const cleave_estimate estimate = cleave_offer_estimate(offer, device);
    // A task that keeps only some of the host's workers busy takes only that share of its time.
    const double share = device ? 1 : (double)workers_for(task) / task->runtime->pool.size;
    return estimate.per_index > 0 ? estimate.setup + open * estimate.per_index * share : -1;
}

double cleave_offer_cost_ratio(const cleave_offer *offer, unsigned device) {
    const cleave_task *task = clv_task_of(offer);
    const cleave_cost stated = task->stated_cost;
    const uint32_t gpus = cleave_offer_gpus(offer);
    const bool is_gpu = gpus >> device & 1;
    if (stated.cpu > 0) {
        return is_gpu ? stated.gpu / stated.cpu : stated.cpu / stated.gpu;
    }
    double other = INFINITY;
    CLV_EACH_DEVICE (rival, is_gpu ? task->runnable & ~gpus : gpus) {
        other = clv_fmin(other, cleave_offer_cost(offer, rival));
    }
    const double own = other < INFINITY ? cleave_offer_cost(offer, device) : 0;
    return own < 0 || other < 0 ? 1 : own / other;
}
