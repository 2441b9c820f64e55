// The store through the `cleave` program, on nodes that each have a state folder. The files are too
// large for the driver to compare, so each job checks its own result and then copies "expected".
#include "driver/row.h"
#include "net/cluster.h"
#include <cleave/store.h>
#include <math.h>
#include <signal.h>
#include <string.h>

enum { MOST_NODES = 3, BLOCK = 1 << 20, REPAIR_PATIENCE_SECONDS = 60 };
#define POLL_SECONDS 0.02

struct group {
    size_t count;
    struct child nodes[MOST_NODES];
    char addresses[MOST_NODES][CLUSTER_ADDRESS_SIZE];
    cleave_runtime *runtime;
    cleave_node *visitor; // which is this process
};

static struct child run(const char *command) {
    struct child child = child_start("%s", command);
    if (!child_finish(&child)) {
        job_fail("%s failed; --verbose shows why", command);
    }
    return child;
}

// What is left unwritten would slow the next contender's syncs.
static void clear_folders(void) {
    run("sh -c 'rm -rf state-* fetched && sync -f .'");
}

static void check(const struct group *self, cleave_status status) {
    if (status) {
        job_fail("%s", cleave_last_error(self->runtime));
    }
}

// It asks the last node, which is never the one to be lost.
static void visit(struct group *self) {
    cleave_group key;
    if (cleave_runtime_create(&(cleave_runtime_desc){.devices = "host"}, &self->runtime)) {
        job_fail("cannot make a runtime");
    }
    check(self, cleave_group_load(self->runtime, "group", &key));
    const cleave_node_desc desc = {
        .group = &key, .join = self->addresses[self->count - 1], .visitor = true};
    check(self, cleave_node_create(self->runtime, &desc, &self->visitor));
}

static void add_node(struct group *self) {
    const size_t i = self->count++;
    self->nodes[i] = child_start("cleave node --group group --listen 127.0.0.1:0 --devices host "
                                 "--name %zu --state state-%zu %s %s",
                                 i, i, i ? "--join" : "", self->addresses[0]);
    cluster_await_member(&self->nodes[i], self->addresses[i]);
    set_text("JOIN", self->addresses[0]);
}

// Returns once the store answers.
static struct group start_group(size_t count) {
    struct group self = {0};
    cluster_make_group();
    while (self.count < count) {
        add_node(&self);
    }
    run("cleave store ls --group group --join $JOIN");
    return self;
}

static void stop_group(struct group *self) {
    cleave_node_destroy(self->visitor);
    cleave_runtime_destroy(self->runtime);
    for (size_t i = 0; i < self->count; i++) {
        kill(self->nodes[i].id, SIGKILL);
        child_finish(&self->nodes[i]);
    }
}

static struct child put(void) {
    return run("cleave store put input file --copies $COPIES --group group --join $JOIN");
}

static struct child get(void) {
    return run("cleave store get file fetched --group group --join $JOIN");
}

static void note(const char *who, const struct child *child) {
    printf(JOB_NOTE "%-12s %5.2f CPU s, %5.1f MB at its peak\n", who, child->cpu_seconds,
           child->peak_memory / 1e6);
}

static void finish(struct group *self, double figure) {
    stop_group(self);
    for (size_t i = 0; i < self->count; i++) {
        note("a node", &self->nodes[i]);
    }
    job_copy("expected", "output");
    job_report(figure);
}

static bool has_all_copies(const struct group *self, const char *name, const char *lost) {
    cleave_file file;
    check(self, cleave_store_find(self->visitor, name, &file));
    unsigned count = 0;
    for (unsigned i = 0; i < file.holder_count; i++) {
        count += strcmp(file.holders[i].name, lost) != 0;
    }
    return file.size == job_size("input") && count == job_count("COPIES");
}

static void expect_copies(const struct group *self, const char *name) {
    if (!has_all_copies(self, name, "")) {
        job_fail("a put has left too little");
    }
}

static void put_job(void) {
    struct group self = start_group(job_count("COPIES"));
    const double start = job_now();
    const struct child command = put();
    const double seconds = job_now() - start;
    visit(&self);
    expect_copies(&self, "file");
    note("the command", &command);
    finish(&self, seconds);
    clear_folders();
}

static void get_job(void) {
    struct group self = start_group(job_count("COPIES"));
    const double start = job_now();
    const struct child command = get();
    const double seconds = job_now() - start;
    run("sh -c 'cmp input fetched && rm fetched && sync -f .'");
    note("the command", &command);
    finish(&self, seconds);
}

static void memory_job(void) {
    struct group self = start_group(job_count("COPIES"));
    const struct child putter = put(), getter = get();
    run("cmp input fetched");
    note("the put", &putter);
    note("the get", &getter);
    stop_group(&self);
    double peak = fmax(putter.peak_memory, getter.peak_memory);
    for (size_t i = 0; i < self.count; i++) {
        note("a node", &self.nodes[i]);
        peak = fmax(peak, self.nodes[i].peak_memory);
    }
    finish(&(struct group){0}, peak);
    clear_folders();
}

// The lost holder is the founder, so the tree must also find a new root.
static void repair_job(void) {
    set_text("COPIES", "2");
    struct group self = start_group(2);
    put();
    add_node(&self);
    visit(&self);
    expect_copies(&self, "file");
    const double start = job_now();
    kill(self.nodes[0].id, job_is("LOSS", "frozen") ? SIGSTOP : SIGKILL);
    while (!has_all_copies(&self, "file", "0")) {
        if (job_now() > start + REPAIR_PATIENCE_SECONDS) {
            job_fail("the file still has one copy");
        }
        job_sleep(POLL_SECONDS);
    }
    finish(&self, job_now() - start);
    clear_folders();
}

static void small_job(void) {
    struct group self = start_group(job_count("COPIES"));
    visit(&self);
    const size_t size = job_size("input");
    char name[32], *content = job_load("input", size);
    const double start = job_now();
    for (size_t i = 0; i < job_count("FILES"); i++) {
        snprintf(name, sizeof name, "%zu", i);
        memcpy(content, &i, sizeof i);
        check(&self,
              cleave_store_put(self.visitor,
                               &(cleave_put_desc){.name = name, .data = content, .size = size}));
    }
    const double seconds = job_now() - start;
    expect_copies(&self, name);
    free(content);
    finish(&self, seconds / job_number("FILES"));
    clear_folders();
}

// Noise, in which nothing repeats or can be compressed.
static void prepare(struct stage *stage) {
    const size_t size = (size_t)fmin(job_number("BYTES"), stage->options->quick ? 2e7 : INFINITY);
    if (job_size("input") != size) {
        remove("input");
        uint64_t *block = job_allocate(BLOCK), state = 1;
        for (size_t at = 0; at < size; at += BLOCK) {
            for (size_t i = 0; i < BLOCK / sizeof *block; i++) {
                state = state * 6364136223846793005U + 1442695040888963407U;
                block[i] = state ^ state >> 32;
            }
            job_write("input", at, block, size - at < BLOCK ? size - at : BLOCK);
        }
        free(block);
    }
    remove("expected");
    job_write("expected", 0, "checked", strlen("checked"));
    clear_folders();
}

// The chunks are then read once, so that they are in the page cache as the peer's input is.
static void prepare_stored(struct stage *stage) {
    prepare(stage);
    struct group self = start_group(job_count("COPIES"));
    put();
    stop_group(&self);
    run("sh -c 'cat state-*/chunks/* >/dev/null'");
}

#define BARE(figure)                                                                               \
    { "bare TLS copy", "bench-tls " figure, .settings = "DIRECT=0" }
#define DIRECT                                                                                     \
    { "the same with O_DIRECT", "bench-tls time", .settings = "DIRECT=1" }
#define GIGABYTE(copies) .settings = "BYTES=1e9 FILES=1 COPIES=" #copies, .rounds = 1
#define AT_HALF_SPEED .peers = {BARE("time"), DIRECT}, .goal = 0.5
#define PUT_CASE(copies, words)                                                                    \
    {                                                                                              \
        .id = "store-put-" #copies, .title = (words), .prepare = prepare, .job = put_job,          \
        GIGABYTE(copies), AT_HALF_SPEED,                                                           \
    }

static const struct row put_one = PUT_CASE(1, "One copy");
static const struct row put_two = PUT_CASE(2, "Two copies, against two bare copies at once");

const struct row store_put = {
    .id = "store-put",
    .title = "A put of 1 GB, whole process",
    .cases = (const struct row *const[]){&put_one, &put_two, NULL},
};

const struct row store_get = {
    .id = "store-get",
    .title = "A get of 1 GB into a synced file, whole process",
    .prepare = prepare_stored,
    .job = get_job,
    GIGABYTE(1),
    AT_HALF_SPEED,
};

const struct row store_memory = {
    .id = "store-memory",
    .title = "The largest process in a put of 1 GB to two nodes, and a get",
    GIGABYTE(2),
    .prepare = prepare,
    .job = memory_job,
    .peers = {BARE("memory")},
    .scoring = CEILING,
    .unit = MEGABYTES,
    .goal = 64,
};

#define REPAIR_CASE(how)                                                                           \
    {                                                                                              \
        .id = "store-repair-" how, .title = "It is " how, .rounds = 1, .prepare = prepare,         \
        .settings = "BYTES=5e7 FILES=1 COPIES=1 LOSS=" how, .job = repair_job,                     \
        .peers = {BARE("time")}, .scoring = CEILING, .unit = SECONDS, .goal = 10,                  \
    }

static const struct row killed = REPAIR_CASE("killed"), frozen = REPAIR_CASE("frozen");

const struct row store_repair = {
    .id = "store-repair",
    .title = "From the loss of a holder until 50 MB have two copies again",
    .cases = (const struct row *const[]){&killed, &frozen, NULL},
};

const struct row store_small = {
    .id = "store-small",
    .title = "Puts of 4 KB to two nodes, one after another, from C",
    .settings = "BYTES=4096 FILES=200 COPIES=2",
    .rounds = 3,
    .prepare = prepare,
    .job = small_job,
    .peers = {BARE("time")},
    .unit = A_SECOND,
};
