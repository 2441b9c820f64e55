#include "host/hand.h"

#include "coherence.h"
#include "cost.h"
#include "host/seat.h"
#include "opencl/overtake.h"
#include "order.h"
#include "schedulers/queue.h"

enum { FEW_CUTS = 4, MOST_CUTS = 16, TIMING_SAMPLE = 8 };

// In predicted seconds on one worker.
#define SHORTEST_PIECE 1.5e-6 // less is not worth handing to another thread
#define FULL_HAND 30e-6       // of small tasks: enough to make the trip to the lock negligible
#define LONGEST_SHARE 1e-3    // of one task: the rest stays open to other devices and to takers

// With tasks in line for every worker, sharing or finely cutting one would only add overhead.
static bool is_plentiful(const cleave_runtime *rt) {
    return rt->offered_to_host > (size_t)2 * rt->pool.size;
}

// How many indices one worker takes, of the `limit` that the scheduler allows the host.
static size_t worker_share(const cleave_task *task, size_t limit) {
    const size_t open = task->ledger.open_count;
    if (task->uncut || open <= task->block) {
        return open;
    }
    const double pace = clv_cost_host_pace(task);
    if (pace == 0 || task->steps->kernel->def.cut) {
        return task->block;
    }
    if ((double)open * pace < 3 * SHORTEST_PIECE) {
        return clv_min(open, limit);
    }
    const unsigned sharers = is_plentiful(task->runtime) ? 1 : task->runtime->pool.size;
    const double even = (double)clv_min(limit, open + task->ledger.claimed) / sharers;
    const double seconds = clv_fmin(clv_fmax(even * pace, 2 * SHORTEST_PIECE), LONGEST_SHARE);
    return (size_t)clv_fmin(clv_fmax(seconds / pace + 0.5, 1), (double)clv_min(open, limit));
}

// Even a share that looks tiny is cut a few times, in case its cost has been misjudged.
static unsigned add_share(clv_seat *seat, unsigned count, cleave_task *task, cleave_range indices) {
    const double pace = clv_cost_host_pace(task);
    size_t step = clv_length(indices);
    if (!task->uncut && step > task->block) {
        unsigned cuts = pace > 0 && pace * (double)step < SHORTEST_PIECE / 8 ? 2 : FEW_CUTS;
        while (cuts < MOST_CUTS && !is_plentiful(task->runtime) &&
               2 * cuts * SHORTEST_PIECE <= pace * (double)step) {
            cuts *= 2;
        }
        step = clv_round_up(((step - 1) >> __builtin_ctz(cuts)) + 1, task->block);
    }
    const cleave_runtime *rt = task->runtime;
    const bool on_devices =
        (rt->loader.started || !clv_list_empty(&rt->residents)) && clv_task_is_on_devices(task);
    for (size_t begin = indices.begin; begin < indices.end; begin += step) {
        const cleave_range piece = {begin, clv_min(begin + step, indices.end)};
        const double weight = pace > 0 ? pace * (double)clv_length(piece) : 1;
        seat->hand[count++] = (clv_piece){task, piece, (float)weight, on_devices};
    }
    return count;
}

typedef struct clv_deal {
    unsigned count;
    double seconds;     // predicted
    double rest;        // for each of those
    uint64_t rested_ns; // of that, already
    bool turned_down;
} clv_deal;

// Also notes the work that it leaves, in place of what was noted before.
static clv_deal deal_hand(cleave_runtime *rt, clv_seat *seat, const cleave_task *awaited) {
    clv_deal deal = {0};
    double left = 0;
    size_t limit = 0;
    for (cleave_task *task; rt->offered_to_host && (task = clv_pop(rt, CLEAVE_HOST, &limit));) {
        const size_t share = worker_share(task, limit);
        const double seconds = clv_cost_host_seconds(task, share);
        deal.turned_down = awaited && !clv_leads_to(task, awaited);
        if (deal.turned_down || (deal.count > 0 && deal.seconds + seconds > FULL_HAND)) {
            left = INFINITY;
            break;
        }
        if (deal.count > CLV_HAND_SIZE - MOST_CUTS) {
            left = CLV_ANY_WORK;
            break;
        }
        deal.count =
            add_share(seat, deal.count, task, clv_claim_popped(task, CLEAVE_HOST, share, false));
        deal.seconds += seconds;
        deal.rest = clv_task_rest(task);
        if (task->ledger.open_count > 0) {
            left = rt->offered_to_host > 1 ? INFINITY
                                           : clv_cost_host_seconds(task, task->ledger.open_count);
            break;
        }
    }
    if (deal.count > 0 || deal.turned_down) {
        const double shareable = deal.count > 1 ? clv_fmin(deal.seconds / 2, 1) + CLV_ANY_WORK : 0;
        rt->pool.unattended = clv_list_empty(&rt->chores) ? left + shareable : INFINITY;
    }
    return deal;
}

// The pieces from `*at` on that belong to one task, as one.
static clv_piece next_run(const clv_seat *seat, unsigned *at, unsigned end) {
    clv_piece run = seat->hand[(*at)++];
    for (; *at < end && seat->hand[*at].task == run.task; ++*at) {
        run.indices.end = seat->hand[*at].indices.end;
        run.weight += seat->hand[*at].weight;
    }
    return run;
}

static double weight_of_pieces(const clv_seat *seat, unsigned begin, unsigned end) {
    double weight = 0;
    for (unsigned i = begin; i < end; i++) {
        weight += seat->hand[i].weight;
    }
    return weight;
}

// `seconds_per_weight` is 0 if the time is not known.
static void commit_pieces(clv_seat *seat, unsigned end, double seconds_per_weight) {
    while (seat->settled < end) {
        const clv_piece run = next_run(seat, &seat->settled, end);
        if (seconds_per_weight > 0) {
            const bool was_untimed = run.task->steps->kernel->host_pace == 0;
            clv_cost_learn_host(run.task, clv_length(run.indices), run.weight * seconds_per_weight);
            if (was_untimed && run.task->runnable != CLV_HOST_BIT) {
                clv_task_offer(run.task); // it was placed without knowing the host's speed
            }
        }
        if (run.task->has_opencl_code) {
            clv_devices_reconsider(run.task, run.weight * seconds_per_weight);
        }
        clv_task_commit(run.task, clv_length(run.indices));
    }
}

// The last first, since the front of a queue is where a task finds its place soonest.
static void give_back_pieces(const clv_seat *seat, unsigned begin, unsigned end) {
    while (end > begin) {
        unsigned first = end - 1;
        while (first > begin && seat->hand[first - 1].task == seat->hand[first].task) {
            first--;
        }
        unsigned at = first;
        const clv_piece run = next_run(seat, &at, end);
        clv_task_give_back(run.task, run.indices);
        end = first;
    }
}

// Takes the back half of what is not yet started. A hand that is still there at a second look has
// been misjudged, so then its size does not matter, and what it has finished is committed too.
static bool relieve(clv_seat *seat) {
    unsigned cursor = atomic_load_explicit(&seat->cursor, memory_order_acquire);
    const bool overdue = seat->seen;
    seat->seen = true;
    if (overdue && (cursor & CLV_STARTED_MASK) > 0) {
        commit_pieces(seat, (cursor & CLV_STARTED_MASK) - 1, 0);
    }
    for (;;) {
        const unsigned started = cursor & CLV_STARTED_MASK;
        const unsigned size = cursor >> CLV_SIZE_SHIFT;
        const unsigned kept = (unsigned)clv_max((started + size) / 2, 1);
        if (kept >= size || (!overdue && weight_of_pieces(seat, kept, size) < SHORTEST_PIECE)) {
            return false;
        }
        if (atomic_compare_exchange_weak(&seat->cursor, &cursor,
                                         kept << CLV_SIZE_SHIFT | started)) {
            give_back_pieces(seat, kept, size);
            return true;
        }
    }
}

static void relieve_someone(cleave_runtime *rt, const clv_seat *own) {
    const unsigned size = rt->pool.size;
    for (unsigned i = 1; i < size; i++) {
        clv_seat *seat = &rt->pool.seats[(own->bench.number + i) % size];
        if (seat->taken && relieve(seat)) {
            return;
        }
    }
}

typedef struct clv_play {
    unsigned succeeded;
    cleave_status failure; // of the piece after those
    char *why;
    double seconds; // 0 if it was not timed
} clv_play;

// Rest is owed for CPU time alone, and is never saved up. Time that other threads took from the
// hand counts as rest, so it is left out of `*seconds`, which predictions multiply by the limit.
static uint64_t rest_after(double rest, uint64_t cpu_before_ns, uint64_t start_ns,
                           double *seconds) {
    const double spent = clv_seconds(clv_thread_cpu_ns() - cpu_before_ns + 1);
    *seconds = clv_fmax(spent, *seconds / (1 + rest));
    return start_ns + clv_ns(spent * (1 + rest));
}

// Unlocked. Reading the clock twice can take longer than a hand, so the tiniest are only sampled.
static clv_play play_hand(clv_seat *seat, const clv_deal *deal, uint64_t *rested_at_ns) {
    const double predicted = deal->seconds;
    const bool rests = deal->rest > 0;
    const bool timed =
        rests || predicted > SHORTEST_PIECE / 2 || seat->untimed++ % TIMING_SAMPLE == 0;
    const uint64_t cpu_before_ns = rests ? clv_thread_cpu_ns() : 0;
    const uint64_t start_ns = timed ? clv_now_ns() : 0;
    atomic_store_explicit(&seat->due_ns,
                          timed && predicted < INFINITY ? start_ns + clv_ns(predicted) : 0,
                          memory_order_relaxed);
    clv_play play = {0};
    while (play.succeeded < deal->count && !clv_is_interrupted(&seat->bench) && !play.failure) {
        const unsigned cursor = atomic_fetch_add_explicit(&seat->cursor, 1, memory_order_acq_rel);
        if ((cursor & CLV_STARTED_MASK) >= cursor >> CLV_SIZE_SHIFT) {
            break;
        }
        const clv_piece *piece = &seat->hand[play.succeeded];
        play.failure = clv_is_stopped(piece->task)
                           ? CLEAVE_CANCELLED
                           : clv_host_run(&seat->bench, piece->task, piece->indices,
                                          piece->on_devices, &play.why);
        play.succeeded += !play.failure && !seat->bench.left_undone;
    }
    play.seconds = timed ? clv_seconds(clv_now_ns() - start_ns + 1) : 0;
    *rested_at_ns =
        rests ? rest_after(deal->rest, cpu_before_ns, start_ns - deal->rested_ns, &play.seconds)
              : 0;
    return play;
}

static void settle_hand(clv_seat *seat, clv_play play) {
    const unsigned size =
        atomic_load_explicit(&seat->cursor, memory_order_relaxed) >> CLV_SIZE_SHIFT;
    const double weight = play.failure || seat->bench.left_undone || play.seconds == 0
                              ? 0
                              : weight_of_pieces(seat, 0, play.succeeded);
    commit_pieces(seat, play.succeeded, weight > 0 ? play.seconds / weight : 0);
    if (play.failure) {
        clv_task_fail(seat->hand[play.succeeded].task, play.failure, play.why);
    } else if (seat->bench.left_undone) {
        clv_piece *piece = &seat->hand[play.succeeded];
        const size_t done = clv_length(piece->indices) - seat->bench.left_undone;
        piece->indices.begin += done;
        clv_task_commit(piece->task, done);
    }
    give_back_pieces(seat, play.succeeded, size);
}

// Without a cpu_limit a seat rests only from slowed parts, which must hold up no other task.
static clv_seat *find_seat(cleave_runtime *rt, unsigned preferred) {
    clv_seat *seat = clv_seats_find(rt, preferred);
    if (seat || !rt->pool.resting || rt->rest_per_second > 0 || rt->offered_to_host == 0) {
        return seat;
    }
    const cleave_task *next = clv_pop(rt, CLEAVE_HOST, &(size_t){0});
    return next && !next->slowed ? clv_seats_find_resting(rt) : NULL;
}

clv_turn clv_host_take_turn(cleave_runtime *rt, unsigned preferred, const cleave_task *awaited) {
    clv_seat *seat = rt->paused ? NULL : find_seat(rt, preferred);
    if (!seat) {
        return CLV_NO_WORK;
    }
    clv_deal deal = deal_hand(rt, seat, awaited);
    if (deal.count == 0 && !deal.turned_down && rt->pool.busy > 0) {
        relieve_someone(rt, seat);
        seat->untimed = 0; // what can be stolen may have been misjudged
        deal = deal_hand(rt, seat, awaited);
    }
    if (deal.count == 0 && !deal.turned_down && rt->devices.usable) {
        clv_overtake_stragglers(rt);
        deal = deal_hand(rt, seat, awaited);
    }
    if (deal.count == 0) {
        return deal.turned_down ? CLV_OTHER_WORK : CLV_NO_WORK;
    }
    const uint64_t last_id = rt->last_id;
    atomic_store_explicit(&seat->cursor, deal.count << CLV_SIZE_SHIFT, memory_order_relaxed);
    seat->taken = true;
    seat->seen = false;
    seat->settled = 0;
    seat->charged_ns = 0;
    deal.rested_ns = seat->overslept_ns;
    seat->overslept_ns = 0;
    const int level = seat->hand[deal.count - 1].task->priority - CLEAVE_PRIORITY_LOW;
    seat->bench.interrupts = &rt->pool.interrupts[level].count;
    seat->bench.interrupts_seen =
        atomic_load_explicit(seat->bench.interrupts, memory_order_relaxed);
    seat->bench.left_undone = 0;
    rt->pool.busy++;
    clv_devices_rouse_opencl(rt); // what the host took changes what is worth it for them
    clv_unlock(rt);
    uint64_t rested_at_ns = 0;
    const clv_play play = play_hand(seat, &deal, &rested_at_ns);
    clv_lock(rt);
    seat->taken = false;
    seat->rested_at_ns = clv_later(seat->rested_at_ns, rested_at_ns + seat->charged_ns);
    rt->pool.resting |= seat->rested_at_ns > 0;
    rt->pool.busy--;
    settle_hand(seat, play);
    seat->is_awaited = rested_at_ns && rt->offered_to_host > 0;
    const bool little =
        play.seconds < 2 * SHORTEST_PIECE && deal.count <= CLV_HAND_SIZE - MOST_CUTS;
    return little && rt->last_id != last_id ? CLV_WORKED_LITTLE : CLV_WORKED;
}
