// Two real nodes. A run takes a while, so only one request in STRIDE is refused. Running this with
// each ALLOCATION_FIRST from 1 to STRIDE covers them all.
#include "support/folder.h"
#include "turns.h"

#include <cleave/durable.h>
#include <cleave/kernels.h>
#include <cleave/primes.h>
#include <cleave/recruit.h>
#include <cleave/store.h>
#include <stdlib.h>

enum { ORIGIN, HELPER, NODES, NUMBERS = 64, STRIDE = 100, PATIENCE_SECONDS = 5 };

static cleave_runtime *runtimes[NODES];
static cleave_node *nodes[NODES];
static cleave_status (*work)(void);

static cleave_status start(int node, const char *join) {
    static const cleave_group group = {{1}};
    const cleave_node_desc desc = {.group = &group,
                                   .listen = "127.0.0.1:0",
                                   .join = join,
                                   .kernels = cleave_builtin_kernels(),
                                   .state = node == ORIGIN ? "origin" : "helper",
                                   .loss_seconds = 0.5,
                                   .eager = true};
    return cleave_node_create(runtimes[node], &desc, &nodes[node]);
}

static cleave_status errand(void) {
    enter_empty_folder();
    cleave_status status = CLEAVE_OK;
    for (int i = 0; i < NODES; i++) {
        THEN(status, cleave_runtime_create(&(cleave_runtime_desc){.devices = "host", .threads = 1},
                                           &runtimes[i]));
    }
    cleave_node_info origin;
    if (!THEN(status, start(ORIGIN, NULL))) {
        cleave_node_describe(nodes[ORIGIN], &origin);
    }
    THEN(status, start(HELPER, origin.address));
    THEN(status, cleave_node_wait(nodes[ORIGIN], 1, PATIENCE_SECONDS));
    THEN(status, work());
    for (int i = NODES; i-- > 0;) {
        cleave_node_destroy(nodes[i]);
        cleave_runtime_destroy(runtimes[i]);
        nodes[i] = NULL, runtimes[i] = NULL;
    }
    remove_entered_folder();
    return status;
}

static void count_finish(void *count, cleave_task *task, cleave_status status) {
    (void)task, (void)status;
    ++*(atomic_int *)count;
}

static cleave_status factor_numbers(uint64_t durable) {
    static uint64_t numbers[NUMBERS];
    for (uint64_t i = 0; i < NUMBERS; i++) {
        numbers[i] = 4294967291U * (4294967279U - 2 * i);
    }
    cleave_runtime *rt = runtimes[ORIGIN];
    atomic_int finishes = 0;
    cleave_task *task = NULL;
    cleave_factor_desc desc = {
        .count = NUMBERS, .durable = durable, .finish = count_finish, .user = &finishes};
    cleave_status status = cleave_buffer_wrap(rt, numbers, sizeof numbers, &desc.numbers);
    THEN(status, cleave_buffer_create(rt, NUMBERS * sizeof(cleave_factors), &desc.factors));
    if (!THEN(status, cleave_factor(rt, &desc, &task))) {
        status = cleave_wait_for(task, 60);
        cr_assert_eq(finishes, 1);
    }
    return THEN(status, check_buffer(desc.factors));
}

static cleave_status share_a_task(void) {
    cleave_cell *cells = NULL;
    cleave_status status = cleave_node_survey(nodes[ORIGIN], &cells, &(size_t){0});
    free(cells);
    THEN(status, factor_numbers(0));
    THEN(status, cleave_node_recruit(nodes[ORIGIN], &(cleave_recruit_desc){.helpers = 1}));
    THEN(status, factor_numbers(7));
    return THEN(status, cleave_durable_forget(nodes[ORIGIN], 7, PATIENCE_SECONDS));
}

static cleave_status store_a_file(void) {
    static const char content[100000] = "a few words";
    const cleave_put_desc put = {"file", content, .size = sizeof content};
    void *data = NULL;
    cleave_file file, *files = NULL;
    size_t count = 1;
    cleave_status status = cleave_store_put(nodes[ORIGIN], &put);
    const cleave_get_desc get = {"file", .data = &data};
    if (!THEN(status, cleave_store_get(nodes[HELPER], &get, &file))) {
        assert_as_unhindered(data, file.size);
    }
    cr_assert_neq(status, CLEAVE_NOT_FOUND);
    THEN(status, cleave_store_list(nodes[HELPER], NULL, &files, &count));
    cr_assert(status || count == 1);
    free(data);
    free(files);
    return THEN(status, cleave_store_delete(nodes[ORIGIN], "file", 0));
}

static void refuse_during(cleave_status (*chosen)(void)) {
    const char *first = getenv("ALLOCATION_FIRST");
    work = chosen;
    refuse_some_in_turn(errand, first ? strtol(first, NULL, 10) : 1, STRIDE);
}

Test(nodes, share_a_task) {
    refuse_during(share_a_task);
}

Test(nodes, store_a_file) {
    refuse_during(store_a_file);
}
