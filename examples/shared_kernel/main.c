// Counts primes on every node of a group that has this app's kernel.
//
//     cleave group new home.key
//     shared_kernel home.key 0.0.0.0:7447                 # a helper, until Ctrl-C
//     shared_kernel home.key 0.0.0.0:0 HELPER 20000000    # an origin
//
// `cleave node --group home.key --kernels libprimes.so` can take the helper's place.
#include "kernels.h"
#include "primes.cl.h"
#include <cleave/cleave.h>
#include <cleave/node.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic uint64_t own_id;
static atomic_size_t tested_by_others;

static void observe(void *user, const cleave_node_event *event) {
    (void)user;
    if (event->kind == CLEAVE_NODE_DECLINED) {
        fprintf(stderr, "%s takes no part: %s\n", event->node, event->reason);
    } else if (event->node_id != own_id) { // an origin may take back what a slow helper holds
        tested_by_others += event->indices.end - event->indices.begin;
    }
}

// The node's own thread does all the lending.
static cleave_status help(cleave_node *node) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);

    cleave_node_info info;
    cleave_node_describe(node, &info);
    printf("listening on %s\n", info.address);
    fflush(stdout);
    sigwait(&stop, &(int){0});
    return CLEAVE_OK;
}

// The task is the same as it would be without a node.
static cleave_status count_primes(cleave_runtime *rt, cleave_node *node, size_t limit) {
    cleave_node_info info;
    cleave_node_describe(node, &info);
    own_id = info.id;

    cleave_buffer *total = NULL;
    void *found = NULL;
    cleave_status status = CLEAVE_OK;
    if ((status = cleave_node_wait(node, 1, 10)) ||
        (status = cleave_buffer_create(rt, sizeof(uint32_t), &total)) ||
        (status = cleave_run(rt,
                             &(cleave_task_desc){
                                 .kernel = &primes_count,
                                 .count = limit,
                                 .args = {cleave_reduce(total, &cleave_sum_u32)},
                             })) ||
        (status = cleave_buffer_acquire(total, CLEAVE_ALL, CLEAVE_READ, &found))) {
        return status;
    }
    cleave_node_describe(node, &info); // `observe` has now been told of it all
    printf("%u primes below %zu; other nodes tested %zu numbers\n", *(uint32_t *)found, limit,
           (size_t)tested_by_others);
    return cleave_buffer_release(total, CLEAVE_ALL);
}

int main(int argc, char **argv) {
    const bool is_origin = argc == 5;
    if (argc != 3 && !is_origin) {
        fputs("usage: shared_kernel GROUP_FILE LISTEN_ADDRESS [JOIN_ADDRESS LIMIT]\n", stderr);
        return 2;
    }
    cleave_runtime *rt = NULL;
    if (cleave_runtime_create(NULL, &rt)) {
        return 1;
    }
    cleave_group group;
    const cleave_node_desc desc = {
        .group = &group,
        .listen = argv[2],
        .join = is_origin ? argv[3] : NULL,
        .kernels = cleave_kernels,
        .observe = observe,
    };
    cleave_node *node = NULL;
    const bool failed =
        cleave_group_load(rt, argv[1], &group) || cleave_node_create(rt, &desc, &node) ||
        (is_origin ? count_primes(rt, node, strtoul(argv[4], NULL, 10)) : help(node));
    if (failed) {
        fprintf(stderr, "%s\n", cleave_last_error(rt));
    }
    cleave_node_destroy(node);
    cleave_runtime_destroy(rt);
    return failed;
}
