#include "base/progress.h"

#include "base/clock.h"
#include "base/console.h"

#include <cleave/task.h>
#include <math.h>
#include <pthread.h>
#include <unistd.h>

#define QUIET_SECONDS 0.5
#define REDRAW_SECONDS 0.1
#define BAR "########################"
#define BAR_WIDTH ((int)sizeof BAR - 1)

static struct {
    bool on_terminal;
    const char *label;
    uint64_t steps;
    double start;
    pthread_mutex_t lock; // guards the rest
    uint64_t steps_done;
    double share; // never falls, whichever thread draws
    double next_draw;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

void progress_start(const char *label, uint64_t steps) {
    progress.on_terminal = steps > 0 && isatty(STDERR_FILENO);
    progress.label = label;
    progress.steps = steps;
    progress.start = now_seconds();
    progress.next_draw = progress.start + QUIET_SECONDS;
}

static bool is_due(double now) {
    if (now < progress.next_draw) {
        return false;
    }
    progress.next_draw = now + REDRAW_SECONDS;
    return true;
}

static void update(uint64_t more_steps, double share_of_step) {
    pthread_mutex_lock(&progress.lock);
    progress.steps_done += more_steps;
    double share = ((double)progress.steps_done + share_of_step) / (double)progress.steps;
    progress.share = fmax(progress.share, share);
    double now = now_seconds();
    if (is_due(now)) {
        show_status("%s [%-*.*s] %3d%%  %.0f s", progress.label, BAR_WIDTH,
                    (int)(progress.share * BAR_WIDTH), BAR, (int)(progress.share * 100),
                    now - progress.start);
    }
    pthread_mutex_unlock(&progress.lock);
}

cleave_status progress_wait(cleave_task *task) {
    while (progress.on_terminal && cleave_wait_for(task, REDRAW_SECONDS) == CLEAVE_TIMEOUT) {
        update(0, cleave_task_progress(task));
    }
    return cleave_wait(task);
}

void progress_share(double share) {
    if (progress.on_terminal) {
        update(0, share);
    }
}

void progress_advance(uint64_t steps) {
    if (progress.on_terminal) {
        update(steps, 0);
    }
}

void progress_bytes(uint64_t done, uint64_t total) {
    const double now = now_seconds();
    if (progress.on_terminal && total > 0) {
        update(0, fmin((double)done / (double)total, 1));
    } else if (progress.on_terminal && is_due(now)) {
        show_status("%s  %.1f MB  %.0f s", progress.label, (double)done / 1e6,
                    now - progress.start);
    }
}
