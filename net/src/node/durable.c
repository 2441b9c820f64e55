// The public calls of durable tasks.
#include "protocol/durable/durable.h"
#include "node/handle.h"
#include "system/clock.h"
#include "system/crypto.h"
#include <cleave/durable.h>
#include <inttypes.h>
#include <openssl/rand.h>

// Under the board's lock.
typedef struct clv_farewell {
    LIST_ENTRY(clv_farewell) link;
    uint64_t id;
    bool has_begun, is_over;
} clv_farewell;

cleave_status cleave_durable_new_id(cleave_runtime *runtime, uint64_t *id) {
    if (!id) {
        return cleave_fail(runtime, CLEAVE_INVALID, "`id` is null");
    }
    clv_crypto_start();
    do {
        if (RAND_bytes((unsigned char *)id, sizeof *id) != 1) {
            return cleave_fail(runtime, CLEAVE_SYSTEM, "the system gives no random numbers");
        }
    } while (*id == 0);
    return CLEAVE_OK;
}

bool clv_farewells_serve(clv_board *board, clv_protocol *protocol) {
    bool has_changed = false;
    clv_farewell *farewell = NULL;
    LIST_FOREACH (farewell, &board->farewells, link) {
        if (!farewell->has_begun) {
            has_changed |= farewell->has_begun = clv_durable_forget(protocol, farewell->id);
        } else if (!farewell->is_over && !clv_durable_is_forgetting(protocol, farewell->id)) {
            has_changed = farewell->is_over = true;
        }
    }
    return has_changed;
}

cleave_status cleave_durable_forget(cleave_node *node, uint64_t id, double seconds) {
    if (!node || id == 0 || !(seconds >= 0)) {
        return cleave_fail(node ? node->runtime : NULL, CLEAVE_INVALID,
                           "forgetting needs a node, an id other than 0, and a time");
    }
    const struct timespec deadline = clv_timespec(clv_read_clock(CLOCK_MONOTONIC) + seconds);
    clv_board *board = &node->board;
    clv_farewell farewell = {.id = id};
    pthread_mutex_lock(&board->lock);
    LIST_INSERT_HEAD(&board->farewells, &farewell, link);
    const uint64_t question = ++board->asked;
    clv_loop_wake(node->loop);
    while (board->answered < question) {
        pthread_cond_wait(&board->changed, &board->lock);
    }
    while (!farewell.is_over &&
           pthread_cond_timedwait(&board->changed, &board->lock, &deadline) == 0) {
    }
    LIST_REMOVE(&farewell, link);
    pthread_mutex_unlock(&board->lock);
    return farewell.is_over
               ? CLEAVE_OK
               : cleave_fail(node->runtime, CLEAVE_TIMEOUT,
                             "the store has not deleted task %016" PRIx64 " in %g s", id, seconds);
}
