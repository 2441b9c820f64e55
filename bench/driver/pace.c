#include "driver/pace.h"

#include "job/job.h"
#include <cleave/cleave.h>
#include <cleave/mandelbrot.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define PAUSE_SECONDS 0.02

static struct {
    pthread_t thread;
    atomic_bool ending;
    double speeds, samples;
} gauge;

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// Near -3/4, points neither escape nor repeat for a long time. The worker is new, and so on this
// thread's core; under a limit it never spins.
static double time_view(void) {
    const cleave_runtime_desc one_thread = {.devices = "host", .threads = 1, .cpu_limit = 99};
    cleave_runtime *runtime = NULL;
    cleave_image counts;
    const cleave_mandelbrot_desc view = {&counts, -0.75, 1e-5, 1e-9, .iterations = 60000};
    if (cleave_runtime_create(&one_thread, &runtime) ||
        cleave_image_create(runtime, 8, 6, CLEAVE_COUNTS, &counts)) {
        job_fail("cleave-bench: no memory to gauge the cores");
    }
    const double start = cpu_seconds();
    if (cleave_mandelbrot(runtime, &view, NULL) || cleave_wait_all(runtime)) {
        job_fail("cleave-bench: gauging the cores: %s", cleave_last_error(runtime));
    }
    const double seconds = cpu_seconds() - start;
    cleave_runtime_destroy(runtime);
    return seconds;
}

static void *visit_cores(void *unused) {
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (size_t core = 0; !gauge.ending || gauge.samples == 0; core = (core + 1) % CPU_SETSIZE) {
        if (CPU_ISSET(core, &allowed)) {
            CPU_ZERO(&one);
            CPU_SET(core, &one);
            sched_setaffinity(0, sizeof one, &one);
            gauge.speeds += 1 / time_view();
            gauge.samples++;
            job_sleep(PAUSE_SECONDS);
        }
    }
    return unused;
}

void pace_begin(void) {
    gauge.ending = false;
    gauge.speeds = gauge.samples = 0;
    if (pthread_create(&gauge.thread, NULL, visit_cores, NULL)) {
        job_fail("cleave-bench: cannot start a thread");
    }
}

double pace_end(void) {
    gauge.ending = true;
    pthread_join(gauge.thread, NULL);
    return gauge.speeds / gauge.samples;
}
