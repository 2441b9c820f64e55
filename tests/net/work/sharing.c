// What is lent, and when, in virtual time.
#include "sim/engine.h"
#include "sim/store.h"
#include "wire.pb-c.h"

#include <cleave/forecast.h>
#include <criterion/criterion.h>
#include <math.h>

typedef struct world {
    clv_sim *sim;
    clv_sim_node *nodes[32];
} world;

// `speeds` may be null.
static world gather(clv_sim_desc link, unsigned count, const double *speeds) {
    world made = {.sim = clv_sim_create(&link)};
    for (unsigned i = 0; i < count; i++) {
        const clv_sim_node_desc desc = {.join = {made.nodes[0]}, .speed = speeds ? speeds[i] : 1};
        made.nodes[i] = clv_sim_add(made.sim, &desc);
    }
    cr_assert(clv_sim_run_until(made.sim, clv_sim_is_one_tree, made.sim, 20));
    clv_sim_run(made.sim, 2);
    return made;
}

static clv_sim_task_info await(const world *self, clv_sim_task *task) {
    cr_assert(clv_sim_run_until(self->sim, clv_sim_has_ended, task, 200), "%s",
              clv_sim_failure(self->sim));
    cr_assert_eq(clv_sim_describe(task).status, CLEAVE_OK);
    return clv_sim_describe(task);
}

static clv_sim_task_info run(const world *self, unsigned origin, clv_sim_task_desc desc) {
    return await(self, clv_sim_submit(self->nodes[origin], &desc));
}

static void disband(const world *self) {
    clv_sim_stop(self->sim);
    cr_assert_null(clv_sim_failure(self->sim), "%s", clv_sim_failure(self->sim));
    clv_sim_destroy(self->sim);
}

static void assert_efficient(clv_sim_task_info info, double speed, double least) {
    const double efficiency = info.work / speed / info.seconds;
    cr_assert_geq(efficiency, least, "the efficiency is %.3f", efficiency);
}

static const clv_sim_task_desc uneven = {.count = 2000, .seconds = 40, .unevenness = 0.9};
static const clv_sim_desc wifi = {.seed = 1, .delay = 0.01, .shared_bandwidth = 50e6 / 8};

Test(sharing, the_work_of_a_plain_member_of_a_leaf_cell_reaches_every_node) {
    const world tree = gather((clv_sim_desc){.seed = 1}, 30, NULL);
    unsigned origin = 0;
    while (clv_sim_standing(tree.nodes[origin]).depth == 0 ||
           clv_sim_standing(tree.nodes[origin]).coordinator) {
        origin++;
    }
    assert_efficient(run(&tree, origin, (clv_sim_task_desc){.count = 6000, .seconds = 150}), 30,
                     0.95);
    disband(&tree);
}

Test(sharing, shares_follow_speeds) {
    const world mixed = gather((clv_sim_desc){.seed = 1}, 4, (double[]){1, 0.25, 2.5, 0.25});
    const clv_sim_task_info info = run(&mixed, 0, uneven);
    assert_efficient(info, 4, 0.97);
    cr_assert_float_eq((double)info.here / (double)uneven.count, 0.25, 0.1);
    disband(&mixed);
}

// The others ask while the first helper's large bite waits for its inputs.
Test(sharing, a_bite_that_could_not_be_shortened_is_lent_from_later) {
    const clv_sim_task_desc short_task = {.count = 4000, .input = CLV_SIM_SLICE, .seconds = 1};
    for (unsigned nodes = 3; nodes <= 8; nodes++) {
        const world crew = gather((clv_sim_desc){.seed = nodes, .delay = 50e-6}, nodes, NULL);
        assert_efficient(run(&crew, 1, short_task), nodes, 0.85);
        disband(&crew);
    }
}

enum { LEAVING_SEEDS = 24 };
static const clv_sim_task_desc stencil = {.count = 200,
                                          .input = CLV_SIM_WRAPPED,
                                          .input_row = 256,
                                          .output_row = 256,
                                          .resident = true,
                                          .rounds = 8,
                                          .seconds = 2};

Test(sharing, keepers_may_leave_at_any_moment_of_a_chain) {
    for (unsigned seed = 1; seed <= LEAVING_SEEDS; seed++) {
        const world crew = gather((clv_sim_desc){.seed = seed, .delay = 0.01}, 5, NULL);
        clv_sim_task *task = clv_sim_submit(crew.nodes[seed % 2], &stencil);
        clv_sim_run(crew.sim, 3.5 * seed / LEAVING_SEEDS);
        clv_sim_leave(crew.nodes[2]);
        clv_sim_run(crew.sim, seed % 3 * 0.03);
        clv_sim_leave(crew.nodes[1 - seed % 2]);
        cr_assert_gt(await(&crew, task).away, stencil.count);
        clv_sim_run(crew.sim, 1);
        cr_assert(!clv_sim_is_up(crew.nodes[2]) && !clv_sim_is_up(crew.nodes[1 - seed % 2]));
        disband(&crew);
    }
}

// With the rows left where they were, the efficiency would be 4/7.
Test(sharing, rows_leave_a_keeper_that_is_slowed) {
    const world crew = gather((clv_sim_desc){.seed = 1}, 4, NULL);
    clv_sim_task_desc desc = stencil;
    desc.rounds = 60;
    clv_sim_task *task = clv_sim_submit(crew.nodes[0], &desc);
    clv_sim_run(crew.sim, 2);
    clv_sim_restrain(crew.nodes[2], CLEAVE_LENDING_SLOWED);
    assert_efficient(await(&crew, task), 3.5, 0.85);
    disband(&crew);
}

Test(sharing, a_slowed_helper_does_half_as_much) {
    const world pair = gather((clv_sim_desc){.seed = 1}, 2, NULL);
    clv_sim_restrain(pair.nodes[1], CLEAVE_LENDING_SLOWED);
    const clv_sim_task_info info = run(&pair, 0, (clv_sim_task_desc){.count = 3000, .seconds = 30});
    cr_assert_float_eq((double)info.away, 1000, 50);
    assert_efficient(info, 1.5, 0.98);
    disband(&pair);
}

Test(sharing, helpers_that_stop_midway_hold_nothing_up_and_come_back) {
    for (cleave_lending how = CLEAVE_LENDING_STOPPED; how <= CLEAVE_LENDING_WITHDRAWN; how++) {
        const world four = gather((clv_sim_desc){.seed = 1}, 4, NULL);
        clv_sim_task *task = clv_sim_submit(four.nodes[3], &uneven);
        clv_sim_run(four.sim, 4);
        clv_sim_restrain(four.nodes[0], how);
        clv_sim_restrain(four.nodes[1], how);
        clv_sim_run(four.sim, 4);
        clv_sim_heal(four.sim);
        const clv_sim_task_info info = await(&four, task);
        cr_assert_float_eq(info.seconds, (info.work + 2 * 4) / 4, 0.4);
        disband(&four);
    }
}

Test(sharing, a_hot_origin_still_computes_and_gets_help) {
    const world four = gather((clv_sim_desc){.seed = 1}, 4, NULL);
    clv_sim_restrain(four.nodes[0], CLEAVE_LENDING_WITHDRAWN);
    assert_efficient(run(&four, 0, uneven), 4, 0.97);
    disband(&four);
}

Test(sharing, a_slow_link_costs_little) {
    const world slow = gather(wifi, 8, NULL);
    clv_sim_task_desc task = uneven;
    task.output_row = 4096;
    assert_efficient(run(&slow, 7, task), 8, 0.92);
    disband(&slow);
}

Test(sharing, nothing_is_lent_that_would_end_later_for_it) {
    const world slow = gather(wifi, 8, NULL);
    const clv_sim_task_desc brief = {.seconds = 0.1};
    const clv_sim_task_desc bulky = {.seconds = 0.3, .input = CLV_SIM_SLICE, .input_row = 1 << 14};
    assert_efficient(run(&slow, 7, brief), 1, 0.99);
    assert_efficient(run(&slow, 7, bulky), 1, 0.99);
    disband(&slow);
}

Test(sharing, a_frozen_helper_is_repeated_before_it_is_given_up) {
    const world four = gather((clv_sim_desc){.seed = 1}, 4, NULL);
    clv_sim_task *task = clv_sim_submit(four.nodes[3], &(clv_sim_task_desc){.seconds = 4});
    clv_sim_run(four.sim, 0.5);
    clv_sim_freeze(four.nodes[0]); // the leader, through whom asks pass
    cr_assert_lt(await(&four, task).seconds, 1.6,
                 "the ideal is 1.17 s, and a timeout takes until 3");
    disband(&four);
}

// A task of its own holds the helper up until just after the origin has run dry.
Test(sharing, a_late_helper_that_answers_is_not_repeated) {
    const world pair = gather((clv_sim_desc){.seed = 1}, 2, NULL);
    clv_sim_task *task = clv_sim_submit(pair.nodes[0], &(clv_sim_task_desc){.seconds = 10});
    clv_sim_run(pair.sim, 3);
    run(&pair, 1, (clv_sim_task_desc){.count = 1, .seconds = 2.2});
    const double seconds = await(&pair, task).seconds;
    cr_assert_lt(seconds, 6.3, "%.2f s, where the ideal is 6.1 and a repeat takes until 7",
                 seconds);
    disband(&pair);
}

Test(sharing, several_origins_share_the_helpers) {
    const world six = gather((clv_sim_desc){.seed = 1}, 6, NULL);
    clv_sim_task *first = clv_sim_submit(six.nodes[1], &uneven);
    clv_sim_task_info both = run(&six, 4, uneven);
    const clv_sim_task_info other = await(&six, first);
    cr_assert(both.away > 0 && other.away > 0);
    both.work += other.work;
    both.seconds = both.seconds > other.seconds ? both.seconds : other.seconds;
    assert_efficient(both, 6, 0.97);
    disband(&six);
}

static double bytes_for(clv_sim_desc link, clv_sim_task_desc task, size_t *away) {
    const world pair = gather(link, 2, NULL);
    const uint64_t before = clv_sim_total(pair.sim).bytes;
    *away = run(&pair, 0, task).away;
    const uint64_t bytes = clv_sim_total(pair.sim).bytes - before;
    disband(&pair);
    return (double)bytes / (double)*away / (double)(task.input_row + task.output_row);
}

Test(sharing, only_the_rows_that_are_read_travel_and_shrink_where_that_pays) {
    clv_sim_task_desc task = {
        .seconds = 20, .input = CLV_SIM_WRAPPED, .input_row = 8192, .output_row = 8192};
    size_t away = 0;
    cr_assert_float_eq(bytes_for(wifi, task, &away), 1.05, 0.05);
    cr_assert_gt(away, 400);
    task.compressible = true;
    cr_assert_lt(bytes_for(wifi, task, &away), 0.7);
}

Test(sharing, idle_nodes_say_nothing_about_work) {
    // A sounding's pings would count too.
    const world eight = gather((clv_sim_desc){.seed = 1, .keeps_coordinators = true}, 8, NULL);
    uint64_t frames[2];
    for (size_t i = 0; i < 2; i++) {
        frames[i] = clv_sim_total(eight.sim).frames;
        clv_sim_run(eight.sim, 10);
        frames[i] = clv_sim_total(eight.sim).frames - frames[i];
        run(&eight, 3, uneven);
        clv_sim_run(eight.sim, 1);
    }
    cr_assert_float_eq((double)frames[1] / (double)frames[0], 1, 0.06);
    disband(&eight);
}

enum { CHUNK = 32 << 10, CHUNKS = 20, INPUT = CHUNK * CHUNKS, ROWS = 320 };

static uint64_t sent_by_origin, sent_by_all; // bytes of inputs

static void count_inputs(void *user, clv_sim_node *from, clv_sim_node *to, const void *frame,
                         size_t size) {
    (void)user, (void)to;
    Clv__Envelope *envelope = clv__envelope__unpack(NULL, size, frame);
    const Clv__Work *work = envelope->body_case == CLV__ENVELOPE__BODY_WORK ? envelope->work : NULL;
    const Clv__Payload *payload =
        work && work->body_case == CLV__WORK__BODY_FETCHED ? work->fetched->payload : NULL;
    if (payload && payload->data.len != CLV_DIGEST) {
        sent_by_all += payload->data.len;
        sent_by_origin += clv_sim_id(from) % CLV_SIM_MAX_NODES == 0 ? payload->data.len : 0;
    }
    clv__envelope__free_unpacked(envelope, NULL);
}

// The first node has no disk, and all others are like `helper`.
static world gather_disks(unsigned count, clv_sim_node_desc helper) {
    world made = {.sim = clv_sim_create(
                      &(clv_sim_desc){.seed = 1, .input_chunk = CHUNK, .tap = count_inputs})};
    helper.join[0] = made.nodes[0] = clv_sim_add(made.sim, &(clv_sim_node_desc){0});
    for (unsigned i = 1; i < count; i++) {
        made.nodes[i] = clv_sim_add(made.sim, &helper);
    }
    cr_assert(clv_sim_run_until(made.sim, clv_sim_is_one_tree, made.sim, 20));
    clv_sim_run(made.sim, 2);
    return made;
}

static clv_sim_task_desc reading(clv_sim_input input, double seconds) {
    return (clv_sim_task_desc){.count = ROWS,
                               .seconds = seconds,
                               .input = input,
                               .input_row = INPUT / ROWS,
                               .input_seed = 7};
}

// With a buffer of its own, as a new process has.
static uint64_t sent_for(const world *self, clv_sim_task_desc desc) {
    sent_by_origin = sent_by_all = 0;
    cr_assert_gt(run(self, 0, desc).away, 0);
    clv_sim_run(self->sim, 1);
    return sent_by_origin;
}

static const clv_sim_node_desc roomy = {.node.quota = 100 << 20};

Test(inputs, only_what_is_new_or_damaged_travels_again) {
    const world pair = gather_disks(2, roomy);
    clv_sim_task_desc desc = reading(CLV_SIM_WHOLE, 2);
    cr_assert_eq(sent_for(&pair, desc), INPUT);
    cr_assert_eq(sent_for(&pair, desc), 0);
    cr_assert(clv_sim_damage(pair.nodes[1], 3));
    cr_assert_eq(sent_for(&pair, desc), CHUNK);
    cr_assert_eq(sent_for(&pair, desc), 0);
    desc.altered = INPUT / 2;
    cr_assert_eq(sent_for(&pair, desc), CHUNK);
    disband(&pair);
}

Test(inputs, slices_that_are_cut_anew_come_from_disks_and_other_helpers) {
    const world four = gather_disks(4, roomy);
    clv_sim_task_desc desc = reading(CLV_SIM_CLAMPED, 8);
    const uint64_t first = sent_for(&four, desc);
    desc.unevenness = 0.5;
    const uint64_t second = sent_for(&four, desc);
    cr_assert_gt(first, INPUT / 2);
    cr_assert_lt(second, first / 3);
    disband(&four);
}

// Transfers take two thirds as long as the computing.
Test(inputs, chunks_at_the_edges_are_completed_even_over_a_modest_link) {
    clv_sim_node_desc helper = roomy;
    helper.bandwidth = INPUT / 5.0;
    const world four = gather_disks(4, helper);
    const uint64_t first = sent_for(&four, reading(CLV_SIM_SLICE, 8));
    cr_assert_lt(sent_for(&four, reading(CLV_SIM_SLICE, 8)), first / 10);
    disband(&four);
}

Test(inputs, a_helper_is_lent_the_slices_that_it_has) {
    const world four = gather_disks(4, roomy);
    clv_sim_task_desc desc = reading(CLV_SIM_CLAMPED, 8);
    desc.count *= 4;
    const uint64_t first = sent_for(&four, desc);
    clv_sim_run(four.sim, 15);     // until only the disks have it
    clv_sim_freeze(four.nodes[1]); // so that they ask in another order
    clv_sim_run(four.sim, 0.1);
    sent_by_origin = sent_by_all = 0;
    clv_sim_task *task = clv_sim_submit(four.nodes[0], &desc);
    clv_sim_run(four.sim, 0.05);
    clv_sim_thaw(four.nodes[1]);
    cr_assert(clv_sim_run_until(four.sim, clv_sim_has_ended, task, 8 / 3.5));
    cr_expect_lt(sent_by_origin, first / 50);
    cr_expect_lt(sent_by_all, first / 10);
    disband(&four);
}

Test(inputs, a_slow_disk_is_held_to_its_quota_while_new_ones_replace_old) {
    const world pair =
        gather_disks(2, (clv_sim_node_desc){.node.quota = INPUT / 4, .disk_seconds = 2});
    clv_sim_task_desc desc = reading(CLV_SIM_WHOLE, 0.5);
    for (; desc.input_seed < 12; desc.input_seed++) {
        sent_for(&pair, desc);
    }
    cr_assert(clv_sim_run(pair.sim, 20), "%s", clv_sim_failure(pair.sim));
    cr_expect_gt(clv_sim_describe_disk(pair.nodes[1]).writes, CHUNKS / 4);
    cr_expect_leq(clv_sim_describe_disk(pair.nodes[1]).bytes, INPUT / 4);
    disband(&pair);
}

Test(inputs, the_start_of_an_input_that_exceeds_the_quota_is_kept) {
    const world pair = gather_disks(2, (clv_sim_node_desc){.node.quota = INPUT / 4});
    cr_assert_eq(sent_for(&pair, reading(CLV_SIM_WHOLE, 2)), INPUT);
    cr_assert_eq(clv_sim_describe_disk(pair.nodes[1]).bytes, INPUT / 4);
    cr_assert_eq(sent_for(&pair, reading(CLV_SIM_WHOLE, 2)), INPUT - INPUT / 4);
    disband(&pair);
}

Test(inputs, they_give_way_to_files) {
    const world three = gather_disks(3, (clv_sim_node_desc){.node.quota = INPUT});
    sent_for(&three, reading(CLV_SIM_WHOLE, 2));
    cr_assert_eq(clv_sim_describe_disk(three.nodes[1]).bytes, INPUT);
    static uint8_t file[INPUT / 2];
    clv_sim_fill(file, sizeof file, 8, false);
    const clv_sim_call_desc put = {{CLV_PUT, "file", .size = sizeof file, .chunk = CHUNK},
                                   .data = file};
    cr_assert_eq(clv_sim_perform(three.nodes[0], &put)->state.status, CLEAVE_OK);
    clv_sim_run(three.sim, 1);
    cr_assert(clv_sim_holds(three.nodes[1], "file"));
    cr_assert_leq(clv_sim_describe_disk(three.nodes[1]).bytes, INPUT);
    disband(&three);
}

Test(inputs, a_stored_file_is_not_sent_to_its_holders) {
    const world three = gather_disks(3, roomy);
    static uint8_t file[INPUT];
    clv_sim_fill(file, INPUT, 7, false);
    const clv_sim_call_desc put = {{CLV_PUT, "input", .size = INPUT, .chunk = CHUNK}, .data = file};
    cr_assert_eq(clv_sim_perform(three.nodes[0], &put)->state.status, CLEAVE_OK);
    sent_for(&three, reading(CLV_SIM_SLICE, 2));
    cr_assert_eq(sent_by_all, 0);
    disband(&three);
}

Test(inputs, a_first_run_does_not_wait_for_the_disk) {
    double seconds[2];
    for (unsigned i = 0; i < 2; i++) {
        const world four =
            gather_disks(4, (clv_sim_node_desc){.node.quota = i ? INPUT : 0, .disk_seconds = 1});
        seconds[i] = run(&four, 0, reading(CLV_SIM_WHOLE, 2)).seconds;
        disband(&four);
    }
    cr_assert_float_eq(seconds[1], seconds[0], seconds[0] / 50);
}

Test(inputs, one_that_changes_with_each_task_is_written_once) {
    const world pair = gather_disks(2, roomy);
    clv_sim_task_desc desc = reading(CLV_SIM_WHOLE, 1);
    desc.rounds = 4;
    desc.rewrites = true;
    cr_assert_eq(sent_for(&pair, desc), (uint64_t)desc.rounds * INPUT);
    cr_assert_eq(clv_sim_describe_disk(pair.nodes[1]).writes, CHUNKS);
    disband(&pair);
}

Test(inputs, a_slow_link_keeps_out_only_a_helper_that_lacks_them) {
    const world pair =
        gather_disks(2, (clv_sim_node_desc){.node.quota = 100 << 20, .bandwidth = INPUT / 16.0});
    sent_for(&pair, reading(CLV_SIM_WHOLE, 60));
    clv_sim_task_desc brief = reading(CLV_SIM_WHOLE, 1);
    brief.input_seed++;
    sent_by_origin = 0;
    cr_assert_eq(run(&pair, 0, brief).away + sent_by_origin, 0);
    brief.input_seed--;
    cr_assert_gt(run(&pair, 0, brief).away, ROWS / 3);
    disband(&pair);
}

typedef struct witness {
    const char *refusal; // words that every one must have
    unsigned refusals;
    size_t committed[30]; // by each node
} witness;

static void watch_shipping(void *user, const cleave_node_event *event) {
    witness *seen = user;
    if (event->kind == CLEAVE_NODE_DECLINED) {
        cr_assert(strstr(event->reason, seen->refusal), "%s", event->reason);
        seen->refusals++;
    } else {
        seen->committed[event->node_id % CLV_SIM_MAX_NODES] +=
            event->indices.end - event->indices.begin;
    }
}

// Most of them borrow from other helpers. Every third does not trust the signer.
Test(sharing, a_shipped_kernel_reaches_just_the_nodes_that_trust_it_as_it_was_signed) {
    static const char *const refusals[] = {[CLV_SIM_SIGNED] = "--trust",
                                           [CLV_SIM_UNSIGNED] = "unsigned",
                                           [CLV_SIM_ALTERED] = "altered"};
    for (clv_sim_shipping shipping = CLV_SIM_SIGNED; shipping <= CLV_SIM_ALTERED; shipping++) {
        witness seen = {.refusal = refusals[shipping]};
        world tree = {.sim = clv_sim_create(&(clv_sim_desc){.seed = 1})};
        for (unsigned i = 0; i < 30; i++) {
            const clv_sim_node_desc desc = {.node = {.observe = watch_shipping, .user = &seen},
                                            .join = {tree.nodes[0]},
                                            .trusts = shipping != CLV_SIM_SIGNED || i % 3 != 2};
            tree.nodes[i] = clv_sim_add(tree.sim, &desc);
        }
        cr_assert(clv_sim_run_until(tree.sim, clv_sim_is_one_tree, tree.sim, 20));
        const double seconds = shipping == CLV_SIM_SIGNED ? 40 : 2;
        run(&tree, 0, (clv_sim_task_desc){.seconds = seconds, .shipping = shipping});
        cr_assert_gt(seen.refusals, 0);
        for (unsigned i = 1; i < 30; i++) {
            cr_assert_eq(seen.committed[i] > 0, shipping == CLV_SIM_SIGNED && i % 3 != 2, "%u", i);
        }
        disband(&tree);
    }
}

// On Wi-Fi, round trips add a third to the shortest of these, and the last fills the link.
Test(sharing, the_forecast_is_within_a_tenth_of_what_the_protocol_does) {
    static const struct {
        unsigned nodes;
        double seconds;
        size_t row;
    } cases[] = {{2, 0.4, 16}, {8, 2, 16}, {24, 10, 16}, {8, 1, 4000}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const world tree = gather(wifi, cases[i].nodes, NULL);
        const clv_sim_task_desc task = {
            .count = 1000, .seconds = cases[i].seconds, .output_row = cases[i].row};
        const clv_sim_task_info info = run(&tree, cases[i].nodes - 1, task);
        const cleave_forecast parts = cleave_forecast_task(
            &(cleave_demand){info.work, .slice_bytes = (double)(task.count * task.output_row)},
            &(cleave_pool){cases[i].nodes - 1, .round_trip = 2 * wifi.delay,
                           .bandwidth = wifi.shared_bandwidth});
        const double ratio = (parts.compute + parts.send + parts.delay) / info.seconds;
        cr_expect(parts.pays && fabs(ratio - 1) < 0.1, "case %zu: %.3f", i, ratio);
        disband(&tree);
    }
}
