// Tasks whose origin is away, or cannot compute them itself.
#include "protocol/durable/state.h"
#include "protocol/store/caller.h"
#include "sim/engine.h"
#include "sim/store.h"

#include <criterion/criterion.h>
#include <stdio.h>

enum { ID = 7, ROOMY = 64 << 20, CRAMPED = 10000, GRACE = 30, MOST_NODES = 6 };

static clv_sim *sim;
static unsigned refusals, entrustments;
static char weakness[2 * CLV_REASON];
static size_t committed[MOST_NODES];

static void observe(void *user, const cleave_node_event *event) {
    (void)user;
    refusals += event->kind == CLEAVE_NODE_DECLINED;
    if (event->kind == CLEAVE_NODE_ENTRUSTED) {
        entrustments++;
        snprintf(weakness, sizeof weakness, "%s", event->reason ? event->reason : "");
    } else if (event->kind == CLEAVE_NODE_COMMITTED) {
        committed[event->node_id % CLV_SIM_MAX_NODES] += clv_span(event->indices);
    }
}

static clv_sim_node *node(unsigned position) {
    return clv_sim_node_at(sim, position);
}

static clv_protocol *protocol_of(unsigned position) {
    return clv_sim_protocol(node(position), NULL);
}

static void await(bool (*holds)(void *), void *subject) {
    cr_assert(clv_sim_run_until(sim, holds, subject, 200), "%s", clv_sim_failure(sim));
}

static void pass(double seconds) {
    cr_assert(clv_sim_run(sim, seconds), "%s", clv_sim_failure(sim));
}

static void add(clv_sim_node_desc desc) {
    const clv_sim_desc world = {.seed = 1, .waived = CLV_SIM_IDLENESS | CLV_SIM_PROGRESS};
    sim = sim ? sim : clv_sim_create(&world);
    desc.join[0] = node(0);
    desc.node.observe = observe;
    clv_sim_add(sim, &desc);
    await(clv_sim_is_one_tree, sim);
    pass(1);
}

static void add_plain(void) {
    add((clv_sim_node_desc){0});
}

static void add_keeper(uint64_t quota) {
    add((clv_sim_node_desc){.node.quota = quota});
}

static void close_world(void) {
    clv_sim_stop(sim);
    cr_assert_null(clv_sim_failure(sim), "%s", clv_sim_failure(sim));
    clv_sim_destroy(sim);
}

static clv_sim_task *submit(unsigned origin, clv_sim_task_desc desc) {
    return clv_sim_submit(node(origin), &desc);
}

// Returns the seconds that it has waited.
static double expect_end(clv_sim_task *task, cleave_status status) {
    const double start = clv_sim_now(sim);
    await(clv_sim_has_ended, task);
    cr_assert_eq(clv_sim_describe(task).status, status, "%d", clv_sim_describe(task).status);
    return clv_sim_now(sim) - start;
}

// An origin without a device

TestSuite(lending_only, .fini = close_world);

static const clv_sim_task_desc for_others = {.seconds = 10, .lend_only = true};

Test(lending_only, it_fails_at_once_if_all_decline) {
    add_plain();
    add((clv_sim_node_desc){.kernel_version = 1});
    cr_assert_lt(expect_end(submit(0, for_others), CLEAVE_NO_DEVICE), 1);
}

Test(lending_only, it_waits_for_a_lost_helper_though_another_has_declined) {
    add_plain();
    add_plain();
    add((clv_sim_node_desc){.kernel_version = 1});
    clv_sim_task *task = submit(0, for_others);
    pass(1);
    clv_sim_leave(node(1));
    pass(GRACE - 5);
    clv_sim_restart(node(1));
    pass(5);
    clv_sim_leave(node(1));
    cr_assert_float_eq(expect_end(task, CLEAVE_NO_DEVICE), GRACE, 1);
}

Test(lending_only, it_outlasts_its_own_sleep) {
    add_plain();
    add_plain();
    clv_sim_task *task = submit(1, for_others);
    pass(1);
    clv_sim_freeze(node(1));
    clv_sim_part((clv_sim_node *[]){node(1)}, 1, false);
    pass(2 * GRACE);
    clv_sim_thaw(node(1));
    pass(GRACE / 2.0);
    clv_sim_heal(sim);
    expect_end(task, CLEAVE_OK);
}

Test(lending_only, a_helper_that_works_again_no_longer_counts_as_declining) {
    add_plain();
    add_plain();
    add_plain();
    clv_sim_task *task = submit(0, for_others);
    for (unsigned times = 1; times <= 2; times++) {
        pass(2);
        clv_sim_restrain(node(1), CLEAVE_LENDING_WITHDRAWN);
        pass(0.5);
        cr_assert_eq(refusals, times);
        clv_sim_restrain(node(1), CLEAVE_LENDING_FULL);
    }
    expect_end(task, CLEAVE_OK);
}

Test(lending_only, it_is_no_backlog_that_keeps_its_origin_from_helping) {
    add_plain();
    add_plain();
    clv_sim_task *other = submit(0, (clv_sim_task_desc){.seconds = 10});
    clv_sim_task *task = submit(1, for_others);
    cr_assert_lt(expect_end(other, CLEAVE_OK), 6);
    expect_end(task, CLEAVE_OK);
}

static const cleave_recruit_desc roomy_helper = {1, .least[CLEAVE_RESOURCE_MEMORY] = 1e9};

static void recruit(unsigned origin, cleave_recruit_desc wish) {
    clv_sim_recruit(node(origin), &wish);
    await(clv_sim_has_recruited, node(origin));
}

Test(lending_only, an_empty_team_searches_again_before_it_gives_up) {
    add_plain();
    add_plain();
    recruit(0, roomy_helper);
    cr_assert_lt(expect_end(submit(0, for_others), CLEAVE_NO_DEVICE), 1);
    add((clv_sim_node_desc){.free_memory = 2e9});
    expect_end(submit(0, for_others), CLEAVE_OK);

    clv_sim_task *task = submit(0, for_others);
    pass(1);
    clv_sim_leave(node(2));
    cr_assert_float_eq(expect_end(task, CLEAVE_NO_DEVICE), GRACE, 2);
}

// Durable tasks

TestSuite(durable, .fini = close_world);

static const clv_sim_task_desc lasting = {.seconds = 30, .durable = ID};

static clv_paper *paper_of(unsigned position) {
    return TAILQ_FIRST(&protocol_of(position)->durable->papers);
}

static bool is_lending(void *lender) {
    const clv_paper *paper = TAILQ_FIRST(&clv_sim_protocol(lender, NULL)->durable->papers);
    return paper && paper->own;
}

static bool has_no_paper(void *lender) {
    return TAILQ_EMPTY(&clv_sim_protocol(lender, NULL)->durable->papers);
}

static size_t stored_files(void) {
    const clv_sim_call_desc list = {.call = {.kind = CLV_LIST, .name = "\1task/"}};
    return clv_sim_perform(node(0), &list)->state.count;
}

static void expect_weakness(unsigned origin, clv_sim_task_desc desc, const char *words) {
    static uint64_t id = ID;
    desc.durable = id++;
    entrustments = 0;
    expect_end(submit(origin, desc), CLEAVE_OK);
    cr_assert_gt(entrustments, 0);
    cr_assert(*words ? strstr(weakness, words) != NULL : !*weakness, "'%s'", weakness);
}

static const clv_sim_task_desc small = {.count = 100},
                               wordy = {.count = 100, .output_row = CRAMPED / 50},
                               hungry = {
                                   .count = 100, .input = CLV_SIM_SLICE, .input_row = CRAMPED / 50};

Test(durable, it_is_safe_only_with_two_nodes_that_have_room_for_it_all) {
    add_plain();
    add_keeper(CRAMPED);
    for (unsigned i = 0; i < 2; i++) {
        clv_sim_task_desc desc = i ? wordy : hungry;
        desc.durable = 1;
        expect_end(submit(0, desc), CLEAVE_NO_SPACE);
        cr_assert_eq(entrustments, 0);
    }
    expect_weakness(0, small, "only if n1 stays");
    add_keeper(ROOMY);
    expect_weakness(0, small, "");
    expect_weakness(0, wordy, "only if n2 stays: no other node can keep it");
    expect_weakness(0, hungry, "only if n2 stays: no other node can keep its inputs");
}

Test(durable, it_is_safe_only_with_two_nodes_that_can_run_it) {
    add_plain();
    add((clv_sim_node_desc){.node.quota = ROOMY, .trusts = true});
    add_keeper(ROOMY);
    expect_weakness(0, (clv_sim_task_desc){.shipping = CLV_SIM_SIGNED}, "only if n1 stays");
    expect_weakness(0, (clv_sim_task_desc){.shipping = CLV_SIM_UNSIGNED}, "unsigned");
}

static uint64_t digest_of(clv_sim_shipping shipping, bool reproducible, size_t slack) {
    clv_sim_task *task = submit(0, (clv_sim_task_desc){.durable = ID, .shipping = shipping});
    Clv__Job *job = task->rounds[0].job;
    job->reproducible = reproducible;
    job->buffers[0]->size += slack;
    await(is_lending, node(0));
    const uint64_t digest = paper_of(0)->key.digest;
    clv_sim_cancel(task);
    await(has_no_paper, node(0));
    return digest;
}

Test(durable, the_digest_covers_what_changes_results_and_not_the_signature) {
    add_plain();
    add_keeper(ROOMY);
    const uint64_t usual = digest_of(CLV_SIM_SIGNED, false, 0);
    cr_assert_eq(digest_of(CLV_SIM_UNSIGNED, false, 0), usual);
    cr_assert_neq(digest_of(CLV_SIM_SIGNED, true, 0), usual);
    cr_assert_neq(digest_of(CLV_SIM_SIGNED, false, 1), usual);
}

// The last node is the origin, and the first becomes the steward.
static void lose_origin(clv_sim_task_desc desc) {
    const unsigned origin = clv_sim_node_count(sim) - 1;
    submit(origin, desc);
    pass(2);
    clv_sim_crash(node(origin));
    await(is_lending, node(0));
}

Test(durable, a_steward_gives_way_to_an_origin_on_its_own_node) {
    add_keeper(ROOMY);
    add_keeper(ROOMY);
    add_plain();
    submit(2, lasting);
    pass(2);
    clv_sim_crash(node(2));
    pass(5);
    const unsigned steward = is_lending(node(0)) ? 0 : 1;
    cr_assert(is_lending(node(steward)));
    clv_sim_task *task = submit(steward, lasting);
    pass(1);
    cr_assert(TAILQ_FIRST(&protocol_of(steward)->durable->papers)->is_origin);
    expect_end(task, CLEAVE_OK);
}

Test(durable, a_steward_gives_way_to_an_origin_that_wakes) {
    add_keeper(ROOMY);
    add_plain();
    clv_sim_task *task = submit(1, lasting);
    pass(2);
    clv_sim_freeze(node(1));
    await(is_lending, node(0));
    pass(10);
    clv_sim_thaw(node(1));
    pass(1);
    cr_assert(has_no_paper(node(0)) && is_lending(node(1)));
    // Of the 30 seconds, some 16 are done, and there are two nodes for the rest.
    cr_assert_lt(expect_end(task, CLEAVE_OK), 9);
}

Test(durable, a_steward_lends_nothing_while_its_results_find_no_room) {
    add((clv_sim_node_desc){.node.quota = ROOMY, .kernel_version = 1});
    add_plain();
    lose_origin(lasting);
    pass(2);
    paper_of(0)->unstored += 2 * (size_t)ROOMY;
    add_plain();
    pass(5);
    cr_assert_eq(clv_set_size(&paper_of(0)->lent), 0);
    paper_of(0)->unstored -= 2 * (size_t)ROOMY;
    await(has_no_paper, node(0));
}

// Has a node that does not recruit collect the task, and returns the digits of those who computed
// it while the origin was away.
static unsigned stand_ins(unsigned collector) {
    await(has_no_paper, node(0));
    memset(committed, 0, sizeof committed);
    cr_assert_lt(expect_end(submit(collector, lasting), CLEAVE_OK), 1);
    unsigned digits = 0;
    for (unsigned i = 0; i < 4; i++) {
        digits = committed[i] > 0 ? 10 * digits + i + 1 : digits;
    }
    return digits;
}

// The steward does not fit, and n3 is the best that does.
static void gather_candidates(void) {
    add_keeper(ROOMY);
    for (unsigned i = 1; i < 4; i++) {
        add((clv_sim_node_desc){.free_memory = 1e9 * (5 - i)});
    }
    add_plain();
    recruit(4, roomy_helper);
}

Test(durable, a_steward_lends_to_the_origins_team_alone) {
    gather_candidates();
    lose_origin(lasting);
    cr_assert_eq(stand_ins(1), 4);
}

Test(durable, a_steward_replaces_a_lost_helper_as_the_origin_would) {
    gather_candidates();
    lose_origin(lasting);
    clv_sim_crash(node(3));
    cr_assert_eq(stand_ins(1), 34);
}

Test(durable, a_steward_that_fits_may_fill_a_vacancy_itself) {
    add_keeper(ROOMY);
    add((clv_sim_node_desc){.speed = 2});
    add_plain();
    recruit(2, (cleave_recruit_desc){1, .policy = CLEAVE_POLICY_MPS});
    lose_origin(lasting);
    clv_sim_crash(node(1));
    cr_assert_eq(stand_ins(0), 123);
}

Test(durable, a_task_that_only_lacks_a_device_keeps_its_results) {
    add((clv_sim_node_desc){.node.quota = ROOMY, .kernel_version = 1});
    add_plain();
    add_plain();
    clv_sim_task *task =
        submit(1, (clv_sim_task_desc){.seconds = 5, .durable = ID, .lend_only = true});
    pass(3);
    clv_sim_leave(node(2));
    expect_end(task, CLEAVE_NO_DEVICE);
    pass(10);
    cr_assert_gt(stored_files(), 1);
}

// The store as a sweep meets it.
static bool refuses_deletions, has_refused, fails_lists;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
clv_call *__real_clv_call_start(clv_protocol *protocol, const clv_call_desc *desc);
clv_call *__wrap_clv_call_start(clv_protocol *protocol, const clv_call_desc *desc);

clv_call *__wrap_clv_call_start(clv_protocol *protocol, const clv_call_desc *desc) {
    if (desc->kind == CLV_DELETE && refuses_deletions) {
        has_refused = true;
        return NULL;
    }
    clv_call *call = __real_clv_call_start(protocol, desc);
    if (desc->kind == CLV_LIST && has_refused && fails_lists) {
        clv_call_fail(call, CLEAVE_TIMEOUT, "the root does not answer");
        refuses_deletions = fails_lists = false;
    }
    return call;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool has_forgotten(void *origin) {
    return !clv_durable_is_forgetting(clv_sim_protocol(origin, NULL), ID);
}

Test(durable, forgetting_outlasts_a_lack_of_memory_and_a_failed_list) {
    add_keeper(ROOMY);
    add_plain();
    expect_end(submit(1, lasting), CLEAVE_OK);
    cr_assert_gt(stored_files(), 32);
    refuses_deletions = fails_lists = true;
    cr_assert(clv_durable_forget(protocol_of(1), ID));
    await(has_forgotten, node(1));
    cr_assert(has_refused);
    cr_assert_eq(stored_files(), 0);
}

Test(durable, forgetting_spares_a_task_that_is_submitted_again) {
    add_keeper(ROOMY);
    add_plain();
    expect_end(submit(1, lasting), CLEAVE_OK);
    refuses_deletions = true;
    cr_assert(clv_durable_forget(protocol_of(1), ID));
    clv_sim_task *task = submit(1, (clv_sim_task_desc){.durable = ID});
    await(is_lending, node(1));
    refuses_deletions = false;
    expect_end(task, CLEAVE_OK);
    pass(10);
    cr_assert_gt(stored_files(), 32);
}
