// One task on several processes joined by TLS, each held to a small share of a core so that they
// stand for as many machines. Every output must be that of one process.
#include "rows/net.h"

#include "driver/pace.h"
#include "driver/race.h"
#include "driver/scratch.h"
#include "job/child.h"
#include "net/cluster.h"
#include "rows/primes.h"
#include "rows/tonemap.h"
#include <math.h>

#define LIMITS(list) "LIMITS=" list " ADDRESS=127.0.0.1 LOSS=none"
#define EVEN LIMITS("15,15,15,15,15,15,15,15")

// From 1 to 10, with the same sum as the even ones, and the origin in the middle.
#define MIXED LIMITS("15,3,6,9,12,21,24,30")

#define ON_WIFI(id) "bench-wifi cleave-bench --job " id

// Over shared memory alone, and with the launcher's own sockets on the loopback.
#define MPI(job)                                                                                   \
    "sh -c 'command -v bench-mpi >/dev/null || { echo bench-mpi was not built; exit 77; };"        \
    " exec mpirun -n 8 --host localhost:8 --bind-to none --allow-run-as-root --mca pml ob1"        \
    " --mca btl self,vader --mca oob_tcp_if_include lo bench-mpi " job "'"

#define MPI_STATIC(job)                                                                            \
    { "MPI, static " job, MPI(job), .aside = true, .once = true }
#define MPI_PEERS                                                                                  \
    {                                                                                              \
        {"MPI, master and workers", MPI("master"), .aside = true}, MPI_STATIC("bands"),            \
            MPI_STATIC("stripes")                                                                  \
    }

// A strip through a small copy of the set, 2^-30 high, in the seahorse valley. The copy takes a
// quarter of the rows and most of the time, and the counts around it are in the thousands and
// noisy. Pixels are a power of two apart, so that a band of rows can be named by its centre without
// rounding.
void net_set_strip(size_t width, size_t height, uint32_t iterations) {
    const double center_x = -0.7499493479045861, center_y = 0.009403329205548004;
    const double span = (double)width * exp2(-30 - round(log2((double)height)));
    char workload[256];
    snprintf(workload, sizeof workload,
             "mandelbrot -o counts.pgm --size %zux%zu --center %.17g,%.17g --span %.17g "
             "--iterations %u",
             width, height, center_x, center_y, span, iterations);
    set_text("WORKLOAD", workload);
    set_text("RESULT", "counts.pgm");
    set_view(&(struct view){width, height, center_x, center_y, span, iterations});
}

struct alone {
    double seconds, pace;
};

static struct alone one_node; // the median run

static int by_work(const void *first, const void *second) {
    const struct alone *a = first, *b = second;
    const double more = a->seconds * a->pace - b->seconds * b->pace;
    return (more > 0) - (more < 0);
}

static void time_one_node(const struct options *options) {
    struct alone runs[MOST_ROUNDS];
    const size_t rounds = options->quick ? 1 : options->rounds ? options->rounds : FEWEST_ROUNDS;
    const double own_limit = limit_from_settings(0), limit = options->quick ? 100 : own_limit;
    for (struct alone *run = runs; run < runs + rounds; run++) {
        pace_begin();
        run->seconds = cluster_run_alone(limit) * limit / own_limit;
        run->pace = pace_end();
        scratch_heed_interrupt();
        if (options->verbose) {
            fprintf(stderr, "one node: %.3f s at a pace of %.1f\n", run->seconds, run->pace);
        }
    }
    qsort(runs, rounds, sizeof *runs, by_work);
    one_node = runs[(rounds - 1) / 2];
}

static double at_one_nodes_pace(double seconds, double pace) {
    return seconds * pace / one_node.pace;
}

bool net_has_room(struct stage *stage) {
    if (stage->machine->host.units < 2) {
        stage->skipped = "the nodes need two cores between them";
    }
    return !stage->skipped;
}

// The ideal is the time of one node, which is measured once for the rows of a workload.
static void expect_as_one_node(struct stage *stage) {
    static char timed[256];
    if (!job_is("WORKLOAD", timed)) {
        snprintf(timed, sizeof timed, "%s", job_text("WORKLOAD"));
        time_one_node(stage->options);
        job_copy("output", "one-node");
    }
    job_copy("one-node", "expected");
    stage->ideal = one_node.seconds;
    stage->basis = stage->options->quick ? "one node, estimated" : "one node";
}

static void prepare_long(struct stage *stage) {
    const struct options *options = stage->options;
    if (net_has_room(stage)) {
        net_set_strip(options->width ? options->width : 328,
                      options->height ? options->height : 6000, UINT16_MAX);
        expect_as_one_node(stage);
    }
}

static void prepare_reported(struct stage *stage, const char *workload) {
    if (net_has_room(stage)) {
        set_text("WORKLOAD", workload);
        set_text("RESULT", "report");
        expect_as_one_node(stage);
    }
}

static void prepare_mersenne(struct stage *stage) {
    prepare_reported(stage, "mersenne 2 10000");
}

static void prepare_factor(struct stage *stage) {
    write_semiprimes(70000, stage->options->seed);
    prepare_reported(stage, "factor <numbers");
}

static void prepare_shared(struct stage *stage) {
    double limits = 0;
    for (size_t node = 0; node < NET_NODES; node++) {
        limits += limit_from_settings(node);
    }
    prepare_long(stage);
    stage->ideal *= limit_from_settings(0) / limits;
    stage->basis = stage->options->quick ? "the ideal, estimated" : NULL;
}

// For work that takes one node so long: all compute until the loss, and those left from then on.
static double ideal_with_loss(double alone) {
    const double before = job_number("LOSS_SECONDS");
    return before + (alone - NET_NODES * before) / (NET_NODES - CLUSTER_VICTIMS);
}

static void prepare_loss(struct stage *stage) {
    prepare_shared(stage);
    set_number("LOSS_SECONDS", stage->ideal / 2);
    stage->ideal = ideal_with_loss(one_node.seconds);
}

// The loss comes by the clock, so at another pace another share of the work is done by then.
static double steady_with_loss(double seconds, double pace) {
    return seconds * ideal_with_loss(one_node.seconds) /
           ideal_with_loss(one_node.seconds * one_node.pace / pace);
}

// Measures the slow link, once.
bool net_has_wifi(struct stage *stage) {
    static char verdict[256];
    static bool holds;
    if (!verdict[0]) {
        struct child gauge = child_start("bench-wifi 2>&1");
        for (char line[sizeof verdict]; fgets(line, sizeof line, gauge.output);) {
            sscanf(line, "%255[ -~]", verdict);
        }
        holds = child_finish(&gauge);
    }
    *(holds ? &stage->note : &stage->skipped) = verdict;
    return holds;
}

static void prepare_wifi(struct stage *stage) {
    if (net_has_wifi(stage)) {
        prepare_long(stage);
    }
}

void net_expect_as_alone(void) {
    cluster_run_alone(100);
    job_copy("output", "expected");
}

// About 100 ms under the limit.
static void prepare_short(struct stage *stage) {
    if (net_has_room(stage) && net_has_wifi(stage)) {
        net_set_strip(16, 480, 32000);
        net_expect_as_alone();
    }
}

static void prepare_tonemap(struct stage *stage) {
    if (net_has_room(stage) && net_has_wifi(stage)) {
        picture_write_radiance(tonemap_picture(stage->options), "picture.hdr");
        set_text("WORKLOAD", "tonemap picture.hdr -o picture.ppm");
        set_text("RESULT", "picture.ppm");
        net_expect_as_alone();
    }
}

#define SHARING(name, what, limits, preparation)                                                   \
    .id = (name), .title = (what), .settings = (limits), .prepare = (preparation),                 \
    .job = cluster_job

#define SCALING(...) SHARING(__VA_ARGS__), .steady = at_one_nodes_pace, .scoring = EFFICIENCY

const struct row net_8 = {
    SCALING("net-8", "Mandelbrot on 8 nodes", EVEN, prepare_long),
    .peers = MPI_PEERS,
    .unit = TIMES_ONE_NODE,
    .goal = 7.6,
};

const struct row net_mixed = {
    SCALING("net-mixed", "8 nodes whose speeds span 1 to 10", MIXED, prepare_shared),
    .peers = MPI_PEERS,
    .goal = 0.95,
};

const struct row net_wifi = {
    SCALING("net-wifi", "8 nodes with 20 ms round trips and 50 Mbit/s in all", EVEN, prepare_wifi),
    .ours = {.command = ON_WIFI("net-wifi")},
    .unit = TIMES_ONE_NODE,
    .goal = 7.4,
};

const struct row net_mersenne = {
    SCALING("net-mersenne", "Mersenne exponents up to 10,000 on 14 nodes",
            LIMITS("12,12,12,12,12,12,12,12,12,12,12,12,12,12"), prepare_mersenne),
    .unit = TIMES_ONE_NODE,
    .goal = 13,
};

const struct row net_factor = {
    SCALING("net-factor", "70,000 products of two 32-bit primes on 12 nodes",
            LIMITS("12,12,12,12,12,12,12,12,12,12,12,12"), prepare_factor),
    .unit = TIMES_ONE_NODE,
    .goal = 11.5,
};

#define LOSS_CASE(how)                                                                             \
    {                                                                                              \
        SHARING("net-loss-" how, "All three are " how, EVEN " LOSS=" how, prepare_loss),           \
            .steady = steady_with_loss, .scoring = SLOWDOWN, .goal = 1.10,                         \
    }

static const struct row killed = LOSS_CASE("killed"), frozen = LOSS_CASE("frozen");

const struct row net_loss = {
    .id = "net-loss",
    .title = "3 of 8 nodes lost midway, the founder among them",
    .cases = (const struct row *const[]){&killed, &frozen, NULL},
};

// The same program is both contenders.
static void harm_job(void) {
    (job_is("COMPANY", "none") ? cluster_alone_job : cluster_job)();
}

#define HARM_CASE(name)                                                                            \
    .id = "net-harm-" name, .settings = EVEN " COMPANY=nodes", .job = harm_job,                    \
    .ours = {.command = ON_WIFI("net-harm-" name)},                                                \
    .peers = {{"alone", .settings = "COMPANY=none"}}, .scoring = SLOWDOWN, .goal = 1.05

static const struct row harm_short = {
    HARM_CASE("short"),
    .title = "100 ms of Mandelbrot",
    .prepare = prepare_short,
    .rounds = 31,
};

static const struct row harm_tonemap = {
    HARM_CASE("tonemap"),
    .title = "Tone mapping, which is not worth its transfers",
    .prepare = prepare_tonemap,
    .rounds = 31,
    .tolerance = 1,
};

const struct row net_harm = {
    .id = "net-harm",
    .title = "Short tasks with 7 nodes on the slow link, against alone",
    .cases = (const struct row *const[]){&harm_short, &harm_tonemap, NULL},
};
