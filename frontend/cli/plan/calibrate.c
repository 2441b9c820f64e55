#include "calibrate.h"

#include "base/clock.h"
#include "base/console.h"
#include "base/memory.h"
#include "harness/workload.h"
#include "sampler.h"

#include <cleave/ledger.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Of the whole time, what a task gets even when that has run out.
#define LEAST_SHARE 0.05

#define POLL_SECONDS 200e-6 // for a task that can travel, behind one that cannot

typedef struct calibration {
    pthread_mutex_t lock; // one computation at a time
    double seconds;
    double deadline; // set by the first computation, so that reading the input does not count
    size_t computations, planned;
    bool was_cut_short;
    needs *found;
} calibration;

static void add_home_time(needs *found, double seconds, double share_timed) {
    found->timed_seconds += seconds;
    found->home_seconds += seconds / share_timed;
}

static void time_task(calibration *self, cleave_runtime *runtime, cleave_task *task) {
    needs *found = self->found;
    const double seconds = fmax(self->deadline - now_seconds(), LEAST_SHARE * self->seconds);
    const timed_task timed = sampler_time(runtime, task, seconds);
    found->timed_seconds += timed.seconds_run;
    found->variance += timed.error * timed.error;
    found->tasks = reallocate(found->tasks, found->task_count + 1, sizeof timed.demand);
    found->tasks[found->task_count++] = timed.demand;
}

// Times each task that leads to `last`. Returns whether all their results are real.
static bool time_tasks(calibration *self, cleave_runtime *runtime, cleave_task *last) {
    bool is_real = true;
    for (bool is_over = false; !is_over;) {
        cleave_task *task = NULL;
        if (cleave_ledger_tasks(runtime, &task, 1) == 0) {
            const double start = now_seconds();
            is_over = cleave_wait_for(last, POLL_SECONDS) != CLEAVE_TIMEOUT;
            add_home_time(self->found, now_seconds() - start, 1);
            continue;
        }
        time_task(self, runtime, task);
        const cleave_status status = sampler_finish(task, &is_real);
        if (status != CLEAVE_OK && status != CLEAVE_STALE) {
            cleave_ledger_fail(task, status, cleave_last_error(runtime));
        }
        is_over = cleave_wait(task) != CLEAVE_OK || task == last;
        cleave_task_release(task);
    }
    return is_real;
}

// A workload goes on only to show more computations: those of a stream, whatever the results, and
// those that it has planned while there is time and it has real results to base them on.
static cleave_status compute(void *user, workload *work, submit_fn *submit, const void *desc) {
    calibration *self = user;
    pthread_mutex_lock(&self->lock);
    self->deadline = self->computations++ ? self->deadline : now_seconds() + self->seconds;
    self->planned = work->desc->computations;
    cleave_task *last = NULL;
    cleave_ledger_withhold(work->runtime, true);
    cleave_status status = submit(work->runtime, desc, &last);
    const bool is_real = status == CLEAVE_OK && time_tasks(self, work->runtime, last);
    cleave_ledger_withhold(work->runtime, false);
    status = status ? status : cleave_wait(last);
    cleave_task_release(last);
    const bool goes_on = self->planned == 0 || (is_real && self->computations < self->planned &&
                                                now_seconds() < self->deadline);
    self->was_cut_short |= !goes_on;
    pthread_mutex_unlock(&self->lock);
    return status || goes_on ? status : CLEAVE_CANCELLED;
}

static cleave_status evolve(void *user, cleave_runtime *runtime, const cleave_life_desc *desc) {
    calibration *self = user;
    cleave_status status = CLEAVE_OK;
    double seconds = self->seconds;
    const uint64_t steps = stencil_time(runtime, *desc, &seconds, &status);
    if (steps > 0) {
        add_home_time(self->found, seconds, (double)steps / (double)desc->steps);
        self->found->stencil = (stencil){runtime, *desc->grid, desc->steps, desc->halo};
        self->found->stencil.grid.cells = NULL;
    }
    return status ? status : CLEAVE_CANCELLED;
}

// Points standard output at `file`, and closes that.
static void redirect_output(int file) {
    fflush(stdout);
    dup2(file, STDOUT_FILENO);
    close(file);
}

int calibrate(cleave_runtime *runtime, const command *chosen, const char *const *operands,
              size_t count, double seconds, needs *found) {
    const int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    const int nowhere = output < 0 ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0) {
        complain("cannot set standard output aside: %s", strerror(errno));
        if (output >= 0) {
            close(output);
        }
        return EXIT_FAILURE;
    }
    calibration self = {.lock = PTHREAD_MUTEX_INITIALIZER, .seconds = seconds, .found = found};
    const bool wanted_json = wants_json;
    wants_json = false;
    redirect_output(nowhere);
    workload_rehearse(&(rehearsal){runtime, compute, evolve, &self});
    const int status = chosen->run(operands, count);
    workload_rehearse(NULL);
    redirect_output(output);
    wants_json = wanted_json;

    if (status == EXIT_USAGE || engine_has_failed()) {
        return status;
    }
    if (found->timed_seconds == 0) {
        complain("%s computed nothing that could be timed", chosen->name);
        return EXIT_FAILURE;
    }
    found->rounds = self.was_cut_short ? (double)self.planned / (double)self.computations : 1;
    return EXIT_SUCCESS;
}
