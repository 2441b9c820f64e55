// The real protocol on the simulated link. Its runs are seeded, so one of each is enough.
#include "driver/report.h"
#include "job/child.h"

#define WORK_SECONDS 60 // for each node

static double simulate(unsigned nodes, bool *completed) {
    struct child simulator =
        child_start("cleave-sim scale --nodes %u --seconds %d --json", nodes, WORK_SECONDS);
    json_t *report = json_loadf(simulator.output, JSON_DISABLE_EOF_CHECK, NULL);
    *completed = child_finish(&simulator) && json_is_true(json_object_get(report, "completed"));
    const double efficiency = number_in(report, "efficiency");
    printf(JOB_NOTE "%u nodes: efficiency %.3f\n", nodes, efficiency);
    if (!*completed) {
        const char *why = text_in(report, "failure");
        job_fail("%u simulated nodes did not complete: %s", nodes, why ? why : "no reason given");
    }
    json_decref(report);
    return efficiency;
}

static void scale_job(void) {
    bool completed[2];
    job_report(WORK_SECONDS / simulate(1000, &completed[0]));
    simulate(10000, &completed[1]);
    job_write("output", 0, completed, sizeof completed);
}

static void prepare(struct stage *stage) {
    job_write("expected", 0, (bool[]){true, true}, sizeof(bool[2]));
    stage->ideal = WORK_SECONDS;
}

const struct row net_scale = {
    .id = "net-scale",
    .title = "1,000 simulated nodes; 10,000 must complete",
    .rounds = 1,
    .prepare = prepare,
    .job = scale_job,
    .ours = {.once = true},
    .scoring = EFFICIENCY,
    .goal = 0.9,
};
