#include "driver/pace.h"

#include "job/job.h"
#include <cleave/cleave.h>
#include <cleave/mandelbrot.h>
#include <cleave/primes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define PAUSE_SECONDS 0.02

typedef struct sample {
    cleave_status (*submit)(cleave_runtime *runtime, cleave_buffer *output);
    int runs; // in a row, of which the last is timed
} sample;

static struct {
    sample sample;
    pthread_t thread;
    atomic_bool ending;
    double speeds, samples;
} gauge;

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// Near -3/4, points neither escape nor repeat for a long time.
static cleave_status submit_view(cleave_runtime *runtime, cleave_buffer *output) {
    const cleave_image counts = {
        .pixels = output, .width = 8, .height = 6, .format = CLEAVE_COUNTS};
    const cleave_mandelbrot_desc view = {&counts, -0.75, 1e-5, 1e-9, .iterations = 60000};
    return cleave_mandelbrot(runtime, &view, NULL);
}

static cleave_status submit_exponent(cleave_runtime *runtime, cleave_buffer *output) {
    return cleave_mersenne(runtime, &(cleave_mersenne_desc){2203, 2203, .verdicts = output}, NULL);
}

static cleave_status submit_semiprimes(cleave_runtime *runtime, cleave_buffer *output) {
    static uint64_t numbers[8];
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        numbers[i] = 4294967291ULL * 4294967279;
    }
    cleave_factor_desc desc = {.factors = output, .count = LENGTH(numbers)};
    const cleave_status status =
        cleave_buffer_wrap(runtime, numbers, sizeof numbers, &desc.numbers);
    return status ? status : cleave_factor(runtime, &desc, NULL);
}

// What halves the speed of vector code takes only a fifth from integer code. And a core that has
// idled is slow for a millisecond or two, which short pieces feel and a Lucas-Lehmer test does not.
static sample sample_like(const char *workload) {
    return strstr(workload, "mersenne") ? (sample){submit_exponent, 4}
           : strstr(workload, "factor") ? (sample){submit_semiprimes, 1}
                                        : (sample){submit_view, 1};
}

// The worker is new, and so on this thread's core; under a limit it never spins.
static double time_sample(void) {
    enum { OUTPUT_SIZE = 256 };
    const cleave_runtime_desc one_thread = {.devices = "host", .threads = 1, .cpu_limit = 99};
    cleave_runtime *runtime = NULL;
    cleave_buffer *output = NULL;
    if (cleave_runtime_create(&one_thread, &runtime) ||
        cleave_buffer_create(runtime, OUTPUT_SIZE, &output)) {
        job_fail("cleave-bench: no memory to gauge the cores");
    }
    const double start = cpu_seconds();
    if (gauge.sample.submit(runtime, output) || cleave_wait_all(runtime)) {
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
            for (int run = 1; run < gauge.sample.runs; run++) {
                time_sample();
            }
            gauge.speeds += 1 / time_sample();
            gauge.samples++;
            job_sleep(PAUSE_SECONDS * gauge.sample.runs);
        }
    }
    return unused;
}

void pace_begin(void) {
    const char *workload = getenv("WORKLOAD");
    gauge.sample = sample_like(workload ? workload : "");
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
