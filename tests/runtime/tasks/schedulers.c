#include "fixtures/probe.h"
#include "fixtures/twins.h"
#include "fixtures/words.h"

#include <cleave/ledger.h>
#include <cleave/scheduler.h>

Test(schedulers, are_found_by_name_and_position) {
    cr_assert_eq(cleave_scheduler_at(0), cleave_scheduler_named("adaptive"));
    cr_assert_str_eq(cleave_scheduler_at(0)->name, "adaptive");
    cr_assert_eq(cleave_scheduler_at(1), cleave_scheduler_named("fcfs"));
    cr_assert_str_eq(cleave_scheduler_at(1)->name, "fcfs");
    cr_assert_null(cleave_scheduler_at(100));
    cr_assert_null(cleave_scheduler_named("lottery"));
}

static test_rig *open_with(const char *setup, const cleave_scheduler *scheduler) {
    return rig_open(setup, &(cleave_runtime_desc){.scheduler = scheduler, .threads = 1});
}

Test(schedulers, fcfs_ends_each_task_before_it_starts_the_next) {
    test_rig *rig = open_with("host1", cleave_scheduler_named("fcfs"));
    probe probes[5] = {0};
    cleave_runtime_pause(rig->runtime);
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        probe_start(rig, &probes[i], 100003 >> 3 * i, NO_BUFFER);
    }
    cleave_runtime_resume(rig->runtime);
    size_t pieces = 0;
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        assert_ok(rig, cleave_wait_for(probes[i].task, 60));
        pieces += probes[i].pieces;
        cr_assert_eq(probes[i].turn, pieces);
    }
    rig_close(rig);
}

Test(schedulers, fcfs_lets_a_device_pass_tasks_that_it_cannot_run) {
    test_rig *rig = open_with("all", cleave_scheduler_named("fcfs"));
    probe host_only[2] = {0};
    probe_occupy(rig, &host_only[0], NO_BUFFER);
    probe_start(rig, &host_only[1], 1, NO_BUFFER);
    words x = words_make(rig, WRAPPED, 1009);
    twins_run(rig, (cleave_task_desc){portable_twins.visit, x.count,
                                      .args = {cleave_inout_slice(x.buffer, WORD)}});
    cr_assert_eq(rig->tally[1].indices, x.count);
    probe_await(rig, &host_only[0], CLEAVE_OK);
    probe_await(rig, &host_only[1], CLEAVE_OK);
    words_discard(&x);
    rig_close(rig);
}

static cleave_status dawdle(const cleave_piece *piece) {
    usleep(100 * (piece->end - piece->begin));
    return CLEAVE_OK;
}

// Each of these pits devices against each other that differ a hundredfold or more.
static size_t indices_left_to_the_host(const char *setup, const cleave_kernel *kernel,
                                       size_t count) {
    const cleave_runtime_desc desc = {.devices = "all", .scheduler = cleave_scheduler_at(0)};
    test_rig *rig = rig_open(setup, &desc);
    words x = words_make(rig, WRAPPED, count);
    for (int run = 0; run < 10; run++) {
        twins_run(rig,
                  (cleave_task_desc){kernel, count, .args = {cleave_inout_slice(x.buffer, WORD)}});
    }
    const size_t indices = rig->tally[CLEAVE_HOST].indices / 10;
    words_discard(&x);
    rig_close(rig);
    return indices;
}

Test(schedulers, adaptive_gives_most_to_a_fast_device) {
    cleave_kernel slow_on_the_host = *plain_twins.visit;
    slow_on_the_host.host = dawdle;
    cr_assert_lt(indices_left_to_the_host("pocl", &slow_on_the_host, 100003), 100003 / 2);
}

Test(schedulers, adaptive_gives_little_to_a_slow_device) {
    cr_assert_gt(indices_left_to_the_host("oclgrind", plain_twins.visit, 100003), 100003 / 2);
}

// An app's scheduler: the newest task first, a few indices at a time.
enum { SIP = 100 };

typedef struct newest_first {
    cleave_queue queue;
} newest_first;

typedef struct findings {
    size_t pushes, open_at_push;
    uint32_t devices;
    double first_cost, last_cost, queued_cost;
} findings;

static void newest_push(void *state, cleave_offer *offer) {
    newest_first *self = state;
    findings *seen = ((probe *)cleave_offer_user(offer))->user;
    cleave_queue_add(&self->queue, offer, 1.5);
    *seen = (findings){seen->pushes + 1, cleave_offer_open(offer), cleave_offer_devices(offer),
                       .first_cost = cleave_offer_cost(offer, CLEAVE_HOST),
                       .queued_cost = self->queue.cost};
}

static cleave_offer *newest_pop(void *state, unsigned device, size_t *indices) {
    newest_first *self = state;
    cleave_offer *newest = cleave_queue_first(&self->queue, device);
    while (newest && cleave_queue_next(newest, device)) {
        newest = cleave_queue_next(newest, device);
    }
    if (newest) {
        findings *seen = ((probe *)cleave_offer_user(newest))->user;
        seen->last_cost = cleave_offer_cost(newest, device);
        *indices = SIP;
    }
    return newest;
}

Test(schedulers, an_app_can_supply_its_own) {
    enum { COUNT = 10007 };
    const cleave_scheduler scheduler = {.name = "newest",
                                        .state_size = sizeof(newest_first),
                                        .push = newest_push,
                                        .pop = newest_pop};
    test_rig *rig = open_with("host1", &scheduler);
    findings seen[3] = {0};
    probe probes[3] = {{.user = &seen[0]}, {.user = &seen[1]}, {.user = &seen[2]}};
    cleave_runtime_pause(rig->runtime);
    for (int i = 0; i < 3; i++) {
        probe_start(rig, &probes[i], COUNT, NO_BUFFER);
    }
    cleave_runtime_resume(rig->runtime);
    assert_ok(rig, cleave_wait_for(probes[0].task, 60));

    cleave_ledger_info ledger;
    cleave_ledger_describe(probes[0].task, &ledger);
    for (int i = 0; i < 3; i++) {
        probe_await(rig, &probes[i], CLEAVE_OK);
        cr_assert(seen[i].pushes == 1 && seen[i].open_at_push == COUNT && seen[i].devices == 1);
        cr_assert(seen[i].first_cost < 0 && seen[i].last_cost >= 0);
        cr_assert_eq(seen[i].queued_cost, 1.5 * (i + 1));
        cr_assert_geq(probes[i].pieces, COUNT / (SIP + ledger.block));
    }
    cr_assert(probes[2].turn < probes[1].turn && probes[1].turn < probes[0].turn);
    rig_close(rig);
}
