// A durable task on four real processes, each held to a share of a core as in the suite `net`. The
// three helpers keep files. Every output must be that of a run that is not durable.
#include "driver/pace.h"
#include "driver/report.h"
#include "driver/scratch.h"
#include "net/cluster.h"
#include "rows/net.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { HELPERS = 3, NODES = HELPERS + 1, LONGEST_WAIT = 120 };

#define MEMBER                                                                                     \
    "--threads 1 --devices host --cpu-limit 20 --power-policy off --group group "                  \
    "--listen 127.0.0.1:0"
#define ORIGIN "cleave $WORKLOAD --json --wait-for 3 --state states/origin " MEMBER " --join %s %s"

typedef struct crew {
    struct child helpers[HELPERS];
    char address[CLUSTER_ADDRESS_SIZE];
} crew;

static crew start_helpers(void) {
    crew started = {0};
    cluster_make_group();
    struct child tidying = child_start("sh -c 'rm -rf states said && mkdir states'");
    child_finish(&tidying);
    for (size_t i = 0; i < HELPERS; i++) {
        started.helpers[i] = child_start("cleave node " MEMBER " --state states/%zu %s %s 2>>said",
                                         i, i ? "--join" : "", started.address);
        cluster_await_member(&started.helpers[i], started.address);
    }
    return started;
}

static void stop(struct child *process) {
    kill(process->id, SIGKILL);
    child_finish(process);
}

// Returns the seconds that the origin, or `resume`, has computed for.
static double see_through(crew *helping, struct child origin) {
    json_t *report = cluster_await_report(&origin);
    const double seconds = number_in(report, "compute_seconds");
    json_decref(report);
    for (size_t i = 0; i < HELPERS; i++) {
        stop(&helping->helpers[i]);
    }
    return seconds;
}

static double time_run(const char *option) {
    crew helping = start_helpers();
    return see_through(&helping, child_start(ORIGIN, helping.address, option));
}

static void cost_job(void) {
    job_report(time_run(job_is("DURABLE", "yes") ? "--durable" : ""));
}

// Returns the time at which the file "said" has them.
static double await_words(const char *words) {
    for (const double start = job_now(); job_now() < start + LONGEST_WAIT; job_sleep(0.01)) {
        const size_t size = job_size("said");
        char *said = job_load("said", size);
        const bool has_them = memmem(said, size, words, strlen(words));
        free(said);
        if (has_them) {
            return job_now();
        }
    }
    job_fail("no node says '%s'", words);
}

static void loss_job(void) {
    crew helping = start_helpers();
    struct child origin = child_start(ORIGIN " 2>>said", helping.address, "--durable");
    const double start = await_words("is safe");
    job_sleep(job_number("LOSS_SECONDS"));
    stop(&origin);
    const double loss = job_now(), takeover = await_words("carrying on");
    const double end = await_words("is finished");
    const double collecting =
        see_through(&helping, child_start("cleave resume --json --state states/origin " MEMBER));
    printf(JOB_NOTE "after the kill, a steward lends in %.2f s and is done in %.2f s; "
                    "resume collects in %.2f s\n",
           takeover - loss, end - loss, collecting);
    job_report(end - start);
}

// A run without --durable. Every other is scaled to its pace.
static struct { double seconds, pace; } plain;

static void prepare_cost(struct stage *stage) {
    net_set_strip(328, stage->options->quick ? 1200 : 6000, UINT16_MAX);
    if (plain.seconds == 0) {
        pace_begin();
        plain.seconds = time_run("");
        plain.pace = pace_end();
        scratch_heed_interrupt();
        job_copy("output", "plain");
    }
    job_copy("plain", "expected");
}

static double at_plain_pace(double seconds, double pace) {
    return seconds * pace / plain.pace;
}

// All compute for the first half of the plain run's time, and the helpers from then on.
static double ideal_at(double pace) {
    const double before = plain.seconds / 2;
    return before + (plain.seconds * plain.pace / pace - before) * NODES / HELPERS;
}

static void prepare_loss(struct stage *stage) {
    prepare_cost(stage);
    set_number("LOSS_SECONDS", plain.seconds / 2);
    stage->ideal = ideal_at(plain.pace);
}

static double steady_with_loss(double seconds, double pace) {
    return seconds * ideal_at(plain.pace) / ideal_at(pace);
}

const struct row durable_cost = {
    .id = "durable-cost",
    .title = "Mandelbrot on 4 nodes with --durable",
    .settings = "DURABLE=yes",
    .prepare = prepare_cost,
    .job = cost_job,
    .steady = at_plain_pace,
    .peers = {{"without", .settings = "DURABLE=no"}},
    .scoring = SLOWDOWN,
};

const struct row durable_loss = {
    .id = "durable-loss",
    .title = "The same, with the origin killed midway",
    .prepare = prepare_loss,
    .job = loss_job,
    .steady = steady_with_loss,
    .scoring = SLOWDOWN,
};
