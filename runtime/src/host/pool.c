#include "host/pool.h"

#include "chores.h"
#include "host/hand.h"
#include "host/seat.h"
#include "opencl/overtake.h"
#include <cleave/thread.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WORTH_A_HINT_SECONDS 1.5e-6
#define WORTH_WAKING_SECONDS 15e-6

// Cheap tasks pile up for one spin and are then taken together, or by the thread that waits for
// them.
enum { SPIN_NS = 20000, SPINS_BEFORE_SLEEP = 6, NAP_NS = 1000000 };

typedef struct clv_worker {
    clv_link link; // in `sleepers`, until someone wakes it
    clv_bell bell;
    pthread_t thread;
    cleave_runtime *runtime;
    uint64_t last_id_seen;
} clv_worker;

// The latest to sleep has the warmest cache; the napper stays at its post if there is anyone else.
static bool wake_one(cleave_runtime *rt) {
    clv_pool *pool = &rt->pool;
    if (clv_list_empty(&pool->sleepers)) {
        return false;
    }
    clv_worker *worker = CLV_OWNER(pool->sleepers.previous, clv_worker, link);
    if (worker == pool->napper) {
        worker = CLV_OWNER(pool->sleepers.next, clv_worker, link);
    }
    clv_list_remove(&worker->link);
    pool->waking++;
    clv_ring(rt, &worker->bell);
    return true;
}

void clv_pool_rouse(cleave_runtime *rt) {
    clv_pool *pool = &rt->pool;
    const double seconds = pool->unattended;
    pool->unattended = 0;
    const size_t room = clv_max(pool->size - pool->busy, !clv_list_empty(&rt->chores));
    if (room == 0) {
        return;
    }
    if (seconds >= WORTH_A_HINT_SECONDS && pool->spinning > 0) {
        clv_bump(&pool->hint);
    }
    // A submitter wakes one worker, as it may be about to help. Each who finds work wakes two more.
    size_t wanted = pool->busy == 0 || !pool->napper;
    if (seconds >= WORTH_WAKING_SECONDS && pool->busy > 0) {
        wanted = clv_min(room, 2);
    }
    while (pool->spinning + pool->waking < wanted && wake_one(rt)) {
    }
}

void clv_pool_leave(cleave_runtime *rt) {
    if (rt->offered_to_host > 0 || !clv_list_empty(&rt->chores)) {
        clv_pool_note_work(&rt->pool, INFINITY);
    }
}

bool clv_pool_spin(cleave_runtime *rt, clv_bell *bell, unsigned *spins) {
    clv_pool *pool = &rt->pool;
    const unsigned app_threads = clv_list_empty(&rt->waiters); // presumably it is running
    if (*spins >= SPINS_BEFORE_SLEEP || clv_is_limited(rt) || rt->paused ||
        pool->busy + pool->spinning + app_threads >= rt->cores) {
        return false;
    }
    ++*spins;
    pool->spinning++;
    const unsigned hint = atomic_load_explicit(&pool->hint, memory_order_relaxed);
    clv_unlock(rt);
    const uint64_t until_ns = clv_now_ns() + SPIN_NS;
    for (unsigned rounds = 1; atomic_load_explicit(&pool->hint, memory_order_relaxed) == hint &&
                              !clv_bell_has_rung(bell);
         rounds++) {
        if (rounds % 32 == 0 && clv_now_ns() >= until_ns) {
            break;
        }
        clv_relax();
    }
    clv_lock(rt);
    pool->spinning--;
    return true;
}

// Work that was judged too small to wake anyone for may turn out not to be. One sleeper guards
// against that by napping, for as long as tasks keep coming or a hand could be shared.
static void go_to_sleep(cleave_runtime *rt, clv_worker *worker) {
    clv_pool *pool = &rt->pool;
    uint64_t until_ns = rt->offered_to_host ? clv_seats_rested_at(rt) : CLV_NEVER;
    if (!pool->napper) {
        const bool watched = pool->spinning > 0 || pool->busy == pool->size;
        const bool active =
            !watched && (worker->last_id_seen != rt->last_id || clv_seats_can_share(rt));
        const uint64_t nap_ends_ns =
            clv_earlier(active ? clv_now_ns() + NAP_NS : CLV_NEVER, clv_overtake_stragglers(rt));
        pool->napper = nap_ends_ns < CLV_NEVER ? worker : NULL;
        until_ns = clv_earlier(nap_ends_ns, until_ns);
    }
    worker->last_id_seen = rt->last_id;
    clv_devices_rouse_opencl(rt); // what the host turned down may by now be theirs to take
    clv_list_append(&pool->sleepers, &worker->link);
    clv_unlock(rt);
    clv_bell_sleep(&worker->bell, until_ns);
    clv_lock(rt);
    if (worker->link.next) {
        clv_list_remove(&worker->link);
    } else {
        pool->waking--;
    }
    if (pool->napper == worker) {
        pool->napper = NULL;
    }
}

static void *work(void *argument) {
    clv_worker *worker = argument;
    cleave_runtime *rt = worker->runtime;
    const unsigned seat = (unsigned)(worker - rt->pool.workers);
    unsigned spins = SPINS_BEFORE_SLEEP;
    clv_lock(rt);
    while (!rt->pool.stopping) {
        const clv_turn turn =
            clv_chores_do_one(rt, NULL) ? CLV_WORKED : clv_host_take_turn(rt, seat, NULL);
        spins = turn == CLV_NO_WORK ? spins : 0;
        clv_bell_reset(&worker->bell);
        if (turn != CLV_WORKED && !rt->pool.stopping && !clv_pool_spin(rt, &worker->bell, &spins) &&
            turn == CLV_NO_WORK) {
            go_to_sleep(rt, worker);
        }
    }
    clv_unlock(rt);
    return NULL;
}

cleave_status clv_pool_start(cleave_runtime *rt) {
    clv_pool *pool = &rt->pool;
    const unsigned size = rt->desc.threads;
    pool->workers = calloc(size, sizeof *pool->workers);
    pool->seats = clv_seats_create(size);
    if (!pool->workers || !pool->seats) {
        return cleave_fail(rt, CLEAVE_NO_MEMORY, "out of memory for %u workers", size);
    }
    int error = 0;
    clv_lock(rt);
    pool->size = size;
    clv_unlock(rt);
    while (pool->started < size && !error) {
        clv_worker *worker = &pool->workers[pool->started];
        worker->runtime = rt;
        error = cleave_thread_start(&worker->thread, "cleave-host", work, worker);
        pool->started += !error;
    }
    return error ? cleave_fail(rt, CLEAVE_SYSTEM, "threads: cannot start worker %u of %u: %s",
                               pool->started + 1, size, strerror(error))
                 : CLEAVE_OK;
}

void clv_pool_stop(cleave_runtime *rt) {
    clv_pool *pool = &rt->pool;
    clv_lock(rt);
    pool->stopping = true;
    for (unsigned i = 0; i < pool->started; i++) {
        clv_ring(rt, &pool->workers[i].bell);
    }
    clv_unlock(rt);
    for (unsigned i = 0; i < pool->started; i++) {
        pthread_join(pool->workers[i].thread, NULL);
    }
    clv_lock(rt);
    clv_seats_free(pool->seats, pool->size);
    free(pool->workers);
    pool->size = pool->started = 0;
    clv_unlock(rt);
}

bool clv_pool_has_thread(const cleave_runtime *rt, pthread_t thread) {
    for (unsigned i = 0; i < rt->pool.started; i++) {
        if (pthread_equal(rt->pool.workers[i].thread, thread)) {
            return true;
        }
    }
    return false;
}
