#include "sampler.h"

#include "base/clock.h"
#include "stopwatch.h"
#include "traffic.h"

#include <cleave/ledger.h>
#include <math.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#define GOLDEN_SHARE 0.6180339887498949
#define SAMPLE_SECONDS 1e-3 // of a worker: long enough to hide the cost of dealing it
#define FIRST_SHARE 0x1p-30
#define LAST_START 0.6 // of the time: a share takes as long as all those before it
#define POLL_SECONDS 1e-3
enum { SCOUTS = 16, GROWTH = 4, REVIEWED_RUNS = 64 };

typedef struct sampler {
    cleave_task *task;
    cleave_ledger_info ledger;
    size_t blocks, end; // to draw from
    unsigned workers;
    double deadline;
    cleave_range runs[REVIEWED_RUNS]; // the first of the latest draw
    size_t run_count;
    pieces known, sample; // all that have run, and those of the latest draw
    double rest, error;   // the seconds of the others, and their standard error
    double steepness;     // what the costliest of those take, over the costliest that have run
} sampler;

// Waits until all that is not lent has run. False if nothing is left to draw.
static bool settle(sampler *self) {
    const cleave_ledger_info *ledger = &self->ledger;
    for (bool is_settled = false; !is_settled;) {
        cleave_ledger_describe(self->task, &self->ledger);
        is_settled = ledger->closed || ledger->lent + ledger->committed == ledger->count ||
                     cleave_wait_for(self->task, POLL_SECONDS) != CLEAVE_TIMEOUT;
    }
    return !ledger->closed && ledger->lent > ledger->count - self->end;
}

static size_t common_divisor(size_t a, size_t b) {
    while (b > 0) {
        const size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Runs up to `most` runs of `length` blocks, as time allows. Steps of the golden ratio leave those
// spread evenly wherever they stop, and fall in with no period that the costs may have.
static void draw(sampler *self, size_t length, size_t most) {
    const size_t runs = (self->blocks + length - 1) / length, block = self->ledger.block;
    size_t stride = (size_t)(GOLDEN_SHARE * (double)runs) + 1;
    while (common_divisor(stride, runs) > 1) {
        stride++;
    }
    const double start = now_seconds();
    size_t run = runs / 2, drawn = 0;
    most = MIN(most, runs);
    for (size_t goal = MIN(self->workers, most); drawn < goal && settle(self);) {
        for (; drawn < goal; drawn++, run = (run + stride) % runs) {
            const cleave_range indices = {run * length * block,
                                          MIN((run + 1) * length * block, self->end)};
            cleave_ledger_give_back(self->task, indices);
            self->runs[MIN(drawn, REVIEWED_RUNS - 1)] = indices;
        }
        self->run_count = MIN(drawn, REVIEWED_RUNS);
        settle(self);
        const double affordable =
            (double)drawn * (self->deadline - start) / (now_seconds() - start);
        goal = (size_t)fmin(fmax(affordable, 0), (double)MIN(2 * drawn, most));
    }
}

// What ran before the last draw is no fair sample, and so counts only for itself.
static pieces add_pieces(sampler *self) {
    const pieces drawn = stopwatch_lap();
    self->known.indices += drawn.indices;
    self->known.seconds += drawn.seconds;
    self->sample = drawn.indices > 0 ? drawn : self->sample;
    return drawn;
}

static void take_sample(sampler *self, size_t length, size_t most) {
    draw(self, length, most);
    add_pieces(self);
    const double count = (double)self->ledger.count, left = count - self->known.indices;
    if (self->sample.indices > 0) {
        const double pace = self->sample.seconds / self->sample.indices;
        self->rest = left * pace;
        self->error = sqrt(left * count) * pace * self->sample.error;
    }
}

// An OpenCL device shows its speed only on runs that fill it, however long one index takes.
// Powers of two make whole work-groups.
static size_t length_to_fill_device(sampler *self) {
    size_t length = 1;
    const double longest = (self->deadline - now_seconds()) / SCOUTS;
    for (; length * GROWTH <= self->blocks / SCOUTS; length *= GROWTH) {
        const double start = now_seconds();
        take_sample(self, length, 1);
        if (now_seconds() - start > longest) {
            break;
        }
    }
    return length;
}

static size_t length_to_hide_dealing(const sampler *self) {
    const double block =
        self->sample.seconds / self->sample.indices * (double)self->ledger.block * self->workers;
    return (size_t)fmax(fmin(SAMPLE_SECONDS / block, (double)self->blocks / SCOUTS), 1);
}

// Scouts find out how many blocks make a run, unless their cost says nothing of the others.
static void take_fair_samples(sampler *self, const cleave_step *step) {
    take_sample(self, 1, SCOUTS);
    const size_t length = self->sample.used_opencl ? length_to_fill_device(self)
                          : step->kernel->uneven   ? 1
                                                   : length_to_hide_dealing(self);
    if (now_seconds() < self->deadline) {
        take_sample(self, length, SIZE_MAX);
    }
}

// Where the last `share` of the cost begins, by the kernel's own rule.
static size_t start_of_share(const sampler *self, const cleave_step *step, double share) {
    const size_t count = self->ledger.count, block = self->ledger.block;
    cleave_launch all = {.end = count, .count = count, .block = block, .work = step->work};
    _Alignas(max_align_t) char values[CLEAVE_MAX_ARGS][CLEAVE_MAX_VALUE_SIZE];
    for (unsigned i = 0; i < CLEAVE_MAX_ARGS; i++) {
        const cleave_arg *arg = &step->args[i];
        if (arg->kind == CLEAVE_ARG_VALUE) {
            all.values[i] = memcpy(values[i], arg->as.bytes.data, arg->as.bytes.size);
        }
    }
    return share < 1 ? step->kernel->cut(&all, share) / block * block : 0;
}

// A few costly indices among many cheap ones make a poor sample. A kernel that knows how its cost
// is spread has ever larger shares run from the end, and the last two say how well it knows.
static void take_shares(sampler *self, const cleave_step *step) {
    const double start = now_seconds();
    cleave_range band = {self->end, 0};
    double share = 0, seconds = 0, whole = 0, change = 0;
    while (share < 1 && settle(self) &&
           (seconds == 0 || now_seconds() - start < (self->deadline - start) * LAST_START)) {
        share = fmax(2 * share, FIRST_SHARE);
        band = (cleave_range){MIN(start_of_share(self, step, share), band.begin), band.begin};
        if (band.begin < band.end) {
            cleave_ledger_give_back(self->task, band);
            settle(self);
            seconds += add_pieces(self).seconds;
            change = seconds > 0 ? fabs(whole * share / seconds - 1) : 0;
            self->runs[0] = band;
            self->run_count = 1;
        }
        whole = seconds / share;
    }
    self->rest = band.begin > 0 ? whole - seconds : 0;
    self->error = self->rest * hypot(change, self->sample.error);
    if (band.begin > 0) {
        const double first = (double)start_of_share(self, step, 1 - share / 2);
        self->steepness = (double)(band.end - band.begin) / fmax(first, 1);
    }
}

// The last block stays lent, so that the task does not end: its results would be out of sight.
// But of a few blocks, each counts.
timed_task sampler_time(cleave_runtime *runtime, cleave_task *task, double seconds) {
    sampler self = {
        .task = task, .workers = engine_host_workers(runtime), .deadline = now_seconds() + seconds};
    cleave_ledger_describe(task, &self.ledger);
    cleave_demand demand = {.blocks = ceil((double)self.ledger.count / (double)self.ledger.block)};
    self.blocks = (size_t)demand.blocks - (demand.blocks > SCOUTS);
    self.end = MIN(self.blocks * self.ledger.block, self.ledger.count);
    traffic_weigh(task, NULL, 0, &demand); // in case the samples end it
    stopwatch_start(runtime, &self.ledger);
    cleave_step first;
    if (settle(&self) && cleave_ledger_step(task, 0, &first) == CLEAVE_OK) {
        (first.kernel->cut ? take_shares : take_fair_samples)(&self, &first);
    }
    traffic_weigh(task, self.runs, self.run_count, &demand);
    demand.seconds = self.known.seconds + self.rest;
    demand.longest_block = stopwatch_longest_block() * fmax(self.steepness, 1);
    return (timed_task){demand, self.known.seconds, self.error};
}

cleave_status sampler_finish(cleave_task *task, bool *is_real) {
    cleave_ledger_info ledger;
    cleave_ledger_describe(task, &ledger);
    if (ledger.lent <= ledger.block) {
        return cleave_ledger_give_back(task, (cleave_range){0, ledger.count});
    }
    *is_real = false;
    cleave_status status = CLEAVE_OK;
    do {
        status = traffic_commit_zeros(task);
    } while (status == CLEAVE_BUSY && cleave_wait_for(task, POLL_SECONDS) == CLEAVE_TIMEOUT);
    return status;
}
