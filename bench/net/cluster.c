#include "net/cluster.h"

#include "driver/report.h"
#include <signal.h>

enum { ORIGIN, FOUNDER, MOST_NODES = 16 };

#define DEVICE_OPTIONS "--threads 1 --devices host --cpu-limit %g"
#define NODE_OPTIONS                                                                               \
    DEVICE_OPTIONS " --power-policy off --name %zu --group group --listen $ADDRESS:0"

static bool take_result(const json_t *report) {
    return job_is("RESULT", "report")
               ? json_dump_file(json_object_get(report, "result"), "output", JSON_COMPACT) == 0
               : rename(job_text("RESULT"), "output") == 0;
}

json_t *cluster_await_report(struct child *origin) {
    json_t *report = json_loadf(origin->output, JSON_DISABLE_EOF_CHECK, NULL);
    if (!child_finish(origin) || !report || !take_result(report)) {
        job_fail("cleave %s failed; --verbose shows why", job_text("WORKLOAD"));
    }
    return report;
}

double cluster_run_alone(double cpu_limit) {
    struct child alone =
        child_start("cleave %s --json " DEVICE_OPTIONS, job_text("WORKLOAD"), cpu_limit);
    json_t *report = cluster_await_report(&alone);
    const double seconds = number_in(report, "compute_seconds");
    json_decref(report);
    return seconds;
}

void cluster_alone_job(void) {
    job_report(cluster_run_alone(limit_from_settings(ORIGIN)));
}

void cluster_make_group(void) {
    remove("group");
    struct child maker = child_start("cleave group new group");
    if (!child_finish(&maker)) {
        job_fail("cleave group new failed; --verbose shows why");
    }
}

// Without an address to join, it founds the tree.
static struct child start_node(size_t node, const char *join) {
    return child_start("cleave node " NODE_OPTIONS " %s %s", limit_from_settings(node), node,
                       join ? "--join" : "", join ? join : "");
}

void cluster_await_member(const struct child *node, char address[CLUSTER_ADDRESS_SIZE]) {
    if (fscanf(node->output, "listening on %63s", address) != 1) {
        job_fail("a node did not start; --verbose shows why");
    }
}

static void lose_nodes(const struct child *nodes) {
    static const size_t victims[CLUSTER_VICTIMS] = {FOUNDER, 4, 7};
    job_sleep(job_number("LOSS_SECONDS"));
    for (size_t i = 0; i < LENGTH(victims); i++) {
        kill(nodes[victims[i]].id, job_is("LOSS", "frozen") ? SIGSTOP : SIGKILL);
    }
}

static void note_shares(const json_t *report, const struct child *nodes) {
    const size_t count = nodes_from_settings();
    const json_t *workers = json_object_get(report, "workers");
    double indices[MOST_NODES] = {0};
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const json_t *worker = json_array_get(workers, i);
        const char *name = text_in(worker, "node");
        indices[name ? strtoul(name, NULL, 10) % count : ORIGIN] += number_in(worker, "indices");
    }
    const double seconds = number_in(report, "compute_seconds");
    printf(JOB_NOTE "%.3f s; the origin, listed first, sent %.3f MB and received %.3f MB\n",
           seconds, number_in(report, "bytes_sent") / 1e6,
           number_in(report, "bytes_received") / 1e6);
    printf(JOB_NOTE "%-18s", "indices committed");
    for (size_t node = 0; node < count; node++) {
        printf(" %6.0f", indices[node]);
    }
    printf("\n" JOB_NOTE "%-18s", "CPU ms in all");
    for (size_t node = 0; node < count; node++) {
        printf(" %6.0f", 1e3 * nodes[node].cpu_seconds);
    }
    printf("\n" JOB_NOTE "%-18s", "limit x that time");
    for (size_t node = 0; node < count; node++) {
        printf(" %6.0f", 1e3 * seconds * limit_from_settings(node) / 100);
    }
    putchar('\n');
}

// Returns the origin's report, once all have ended.
static json_t *run_nodes(struct child *nodes, size_t count) {
    char founder[CLUSTER_ADDRESS_SIZE], other[CLUSTER_ADDRESS_SIZE];
    cluster_make_group();
    nodes[FOUNDER] = start_node(FOUNDER, NULL);
    cluster_await_member(&nodes[FOUNDER], founder);
    for (size_t node = FOUNDER + 1; node < count; node++) {
        nodes[node] = start_node(node, founder);
    }
    for (size_t node = FOUNDER + 1; node < count; node++) {
        cluster_await_member(&nodes[node], other);
    }
    nodes[ORIGIN] = child_start("cleave %s --json " NODE_OPTIONS " --join %s --wait-for %zu",
                                job_text("WORKLOAD"), limit_from_settings(ORIGIN), (size_t)ORIGIN,
                                founder, count - 1);
    if (!job_is("LOSS", "none")) {
        lose_nodes(nodes);
    }
    json_t *report = cluster_await_report(&nodes[ORIGIN]);
    for (size_t node = FOUNDER; node < count; node++) {
        kill(nodes[node].id, SIGKILL);
        child_finish(&nodes[node]);
    }
    return report;
}

double cluster_run(size_t count) {
    if (count == 1) {
        return cluster_run_alone(limit_from_settings(ORIGIN));
    }
    struct child nodes[MOST_NODES];
    json_t *report = run_nodes(nodes, count);
    const double seconds = number_in(report, "compute_seconds");
    json_decref(report);
    return seconds;
}

void cluster_job(void) {
    struct child nodes[MOST_NODES];
    json_t *report = run_nodes(nodes, nodes_from_settings());
    note_shares(report, nodes);
    job_report(number_in(report, "compute_seconds"));
    json_decref(report);
}
