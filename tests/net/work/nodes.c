// Work sharing between real runtimes. Each kind of access is in the runtime's conformance suite.
#include "fixtures/crew.h"
#include "fixtures/probe.h"
#include "fixtures/twins.h"
#include "fixtures/words.h"
#include "support/folder.h"

#include <cleave/ledger.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 4096, SIZE = COUNT * WORD, BLOCK = 16 };

static atomic_bool held;
static atomic_uint entered;

static cleave_status wait_then_fail_at(const cleave_piece *piece) {
    const size_t failing = *(const size_t *)piece->args[1];
    for (entered++; held;) {
        usleep(500);
    }
    for (size_t i = piece->begin; i < piece->end; i++) {
        ((uint32_t *)piece->args[0])[i] = (uint32_t)i;
    }
    return piece->begin <= failing && failing < piece->end ? CLEAVE_KERNEL_FAILED : CLEAVE_OK;
}

static const cleave_kernel numbering = {.name = "number", .version = 2, .host = wait_then_fail_at};
static const cleave_kernel *const only_numbering[] = {&numbering, NULL};

static cleave_task *number(test_rig *rig, const cleave_kernel *kernel, cleave_buffer *out,
                           size_t failing) {
    cleave_task *task = NULL;
    const cleave_task_desc desc = {
        kernel, COUNT, {cleave_out_slice(out, WORD), cleave_value(failing)}, .grain = BLOCK};
    assert_ok(rig, cleave_submit(rig->runtime, &desc, &task));
    return task;
}

static void assert_numbered(test_rig *rig, cleave_task *task, cleave_buffer *out) {
    assert_ok(rig, cleave_wait(task));
    void *data = NULL;
    assert_ok(rig, cleave_buffer_acquire(out, CLEAVE_ALL, CLEAVE_READ, &data));
    for (uint32_t i = 0; i < COUNT; i++) {
        cr_assert_eq(((uint32_t *)data)[i], i);
    }
    cleave_buffer_release(out, CLEAVE_ALL);
}

static size_t indices_run(const crew_member *member) {
    return member->rig->tally[CLEAVE_HOST].indices;
}

Test(nodes, a_kernels_error_reaches_the_origin) {
    crew *team = crew_open((crew_desc){only_numbering, .origin_idles = true});
    test_rig *rig = team->origin.rig;
    cleave_buffer *out = make_buffer(rig, SIZE);
    assert_fails(rig, cleave_wait(number(rig, &numbering, out, 1000)), CLEAVE_KERNEL_FAILED,
                 "on node helper: number failed on indices");
    assert_numbered(rig, number(rig, &numbering, out, COUNT), out);
    crew_close(team);
}

Test(nodes, cancelling_stops_the_helpers) {
    crew *team = crew_open(
        (crew_desc){only_numbering, .helpers = 1, .setup = "host1", .origin_idles = true});
    test_rig *rig = team->origin.rig;
    held = true;
    cleave_task *task = number(rig, &numbering, make_buffer(rig, SIZE), COUNT);
    eventually(entered > 0);
    cleave_cancel(task);
    assert_status(rig, cleave_wait(task), CLEAVE_CANCELLED);
    // The helper's answer to a later loan shows that it has heard.
    cleave_kernel unknown = numbering;
    unknown.name = "unknown";
    number(rig, &unknown, make_buffer(rig, SIZE), COUNT);
    eventually(team->declines > 0);
    held = false;
    probe behind = {0};
    cleave_task_desc last = probe_desc(&behind, 1);
    last.priority = CLEAVE_PRIORITY_LOW;
    assert_ok(rig, cleave_run(team->helpers->rig->runtime, &last));
    crew_dismiss(team->helpers);
    cr_assert_lt(indices_run(team->helpers), COUNT / 2);
    cr_assert_eq(team->committed, 0);
    crew_close(team);
}

Test(nodes, a_helpers_app_neither_cancels_nor_waits_for_borrowed_work, .timeout = 60) {
    crew *team = crew_open((crew_desc){only_numbering, .helpers = 1, .origin_idles = true});
    test_rig *rig = team->origin.rig;
    cleave_buffer *out = make_buffer(rig, SIZE);
    held = true;
    cleave_task *task = number(rig, &numbering, out, COUNT);
    eventually(entered > 0);
    cleave_cancel_all(team->helpers->rig->runtime);
    assert_ok(team->helpers->rig, cleave_wait_all(team->helpers->rig->runtime));
    held = false;
    assert_numbered(rig, task, out);
    crew_close(team);
}

Test(nodes, a_helper_with_another_version_takes_no_part_and_says_so) {
    crew *team = crew_open((crew_desc){only_numbering, .helpers = 1});
    test_rig *rig = team->origin.rig;
    cleave_kernel newer = numbering;
    newer.version = 3;
    held = true;
    cleave_buffer *out = make_buffer(rig, SIZE);
    cleave_task *task = number(rig, &newer, out, COUNT);
    eventually(team->declines > 0);
    held = false;
    assert_numbered(rig, task, out);
    cr_assert_str_eq(team->reason,
                     "helper: it has version 2 of the kernel number, and the task version 3");
    cr_assert_eq(indices_run(team->helpers), 0);
    crew_close(team);
}

// Either may hold what no other process can use: pointers, or a promise of the same bits.
Test(nodes, unversioned_and_inexact_reproducible_tasks_stay_at_home) {
    crew *team = crew_open((crew_desc){only_numbering, .helpers = 1});
    test_rig *rig = team->origin.rig;
    cleave_kernel local = numbering;
    local.version = 0;
    cleave_buffer *out = make_buffer(rig, SIZE);
    const cleave_task_desc exact = {
        &numbering,
        COUNT,
        {cleave_out_slice(make_buffer(rig, SIZE), WORD), cleave_value((size_t){COUNT})},
        .reproducible = true};
    held = true;
    cleave_task *task = number(rig, &local, out, COUNT);
    assert_ok(rig, cleave_submit(rig->runtime, &exact, NULL));
    assert_status(rig, cleave_wait_for(task, 10 * GRACE_SECONDS), CLEAVE_TIMEOUT);
    held = false;
    assert_numbered(rig, task, out);
    assert_ok(rig, cleave_wait_all(rig->runtime));
    cr_assert_eq(indices_run(&team->origin), COUNT + COUNT);
    cr_assert_eq(indices_run(team->helpers) + team->declines, 0);
    crew_close(team);
}

Test(nodes, tasks_go_on_when_their_node_leaves) {
    crew *team = crew_open((crew_desc){only_numbering, .helpers = 1, .setup = "host1"});
    test_rig *rig = team->origin.rig;
    cleave_buffer *out = make_buffer(rig, SIZE);
    held = true;
    cleave_task *task = number(rig, &numbering, out, COUNT);
    eventually(entered == 2);
    crew_dismiss(&team->origin);
    held = false;
    assert_numbered(rig, task, out);
    cr_assert_eq(indices_run(&team->origin), COUNT);
    crew_close(team);
}

Test(nodes, a_paused_helper_can_leave_with_work_in_hand, .timeout = 60) {
    crew *team = crew_open((crew_desc){only_numbering, .helpers = 1});
    test_rig *rig = team->origin.rig;
    cleave_buffer *out = make_buffer(rig, SIZE);
    cleave_runtime_pause(team->helpers->rig->runtime);
    held = true;
    cleave_task *task = number(rig, &numbering, out, COUNT);
    cleave_ledger_info ledger;
    eventually((cleave_ledger_describe(task, &ledger), ledger.lent > 0));
    assert_status(rig, cleave_wait_for(task, GRACE_SECONDS), CLEAVE_TIMEOUT);
    crew_dismiss(team->helpers);
    held = false;
    assert_numbered(rig, task, out);
    crew_close(team);
}

static void look_up_all(crew *team, words *table, words *x) {
    const uint32_t entries = (uint32_t)table->count;
    twins_run(team->origin.rig, (cleave_task_desc){plain_twins.look_up, x->count,
                                                   .args = {cleave_in(table->buffer),
                                                            cleave_inout_slice(x->buffer, WORD),
                                                            cleave_value(entries)}});
    for (size_t i = 0; i < x->count; i++) {
        x->expected[i] = table->expected[x->expected[i] % entries];
    }
}

Test(nodes, an_input_travels_once_until_it_changes) {
    enum { ENTRIES = 1 << 18, TABLE = ENTRIES * WORD };
    const cleave_kernel *const kernels[] = {plain_twins.look_up, NULL};
    crew *team = crew_open((crew_desc){kernels, .helpers = 1, .origin_idles = true});
    test_rig *rig = team->origin.rig;
    words table = words_make(rig, WRAPPED, ENTRIES);
    words x = words_make(rig, CREATED, 1000);
    for (int round = 0; round < 3; round++) {
        look_up_all(team, &table, &x);
    }
    cr_assert_lt(crew_traffic(team), TABLE + TABLE / 2);

    void *data = NULL;
    assert_ok(rig, cleave_buffer_acquire(table.buffer, CLEAVE_ALL, CLEAVE_READ_WRITE, &data));
    for (size_t i = 0; i < ENTRIES; i++) {
        ((uint32_t *)data)[i] = table.expected[i] = ~table.expected[i];
    }
    cleave_buffer_release(table.buffer, CLEAVE_ALL);
    look_up_all(team, &table, &x);
    words_done(&x);
    words_done(&table);
    crew_close(team);
}

enum { CHUNK = 2 << 20, LARGE = CHUNK + CHUNK / 2, SLACK = 64 << 10 };

// Of a task with a new buffer, whose last word is `last`.
static size_t traffic_of_a_run(crew *team, uint32_t last) {
    const size_t before = crew_traffic(team);
    words table = words_make(team->origin.rig, WRAPPED, LARGE / WORD);
    words x = words_make(team->origin.rig, WRAPPED, 1000);
    table.wrapped[table.count - 1] = table.expected[table.count - 1] = last;
    for (size_t i = 0; i < x.count; i += 2) {
        x.wrapped[i] = x.expected[i] = (uint32_t)table.count - 1;
    }
    look_up_all(team, &table, &x);
    words_done(&x);
    words_discard(&table);
    return crew_traffic(team) - before;
}

Test(nodes, a_large_input_travels_once_to_a_helper_with_a_state_folder, .timeout = 60) {
    char state[] = "/tmp/cleave-inputs-XXXXXX";
    char chunks[sizeof state + sizeof "/chunks"];
    snprintf(chunks, sizeof chunks, "%s/chunks", mkdtemp(state));
    const crew_desc desc = {(const cleave_kernel *[]){plain_twins.look_up, NULL}, .helpers = 1,
                            .origin_idles = true, .state = state};
    crew *team = crew_open(desc);
    cr_assert_geq(traffic_of_a_run(team, 1), LARGE);
    eventually(count_files(chunks) == 2);
    crew_close(team);

    team = crew_open(desc);
    cr_assert_lt(traffic_of_a_run(team, 1), SLACK);
    const size_t changed = traffic_of_a_run(team, 2);
    cr_assert(changed >= LARGE - CHUNK && changed < LARGE - CHUNK + SLACK, "%zu bytes", changed);
    crew_close(team);
    remove_tree(state);
}

static atomic_size_t cut_for, cuts;

static size_t cut_off_one_block(const cleave_launch *range, double share) {
    if (share > 0 && share < 1 && range->count == COUNT) {
        cut_for = *(const size_t *)range->values[1];
        cuts++;
    }
    return range->end - range->block;
}

static cleave_status number_slowly(const cleave_piece *piece) {
    usleep((useconds_t)(piece->end - piece->begin) * 100);
    return wait_then_fail_at(piece);
}

Test(nodes, a_kernels_own_rule_says_where_to_cut) {
    const cleave_kernel kernel = {"slow", 1, number_slowly, .cut = cut_off_one_block};
    crew *team = crew_open(
        (crew_desc){(const cleave_kernel *[]){&kernel, NULL}, .helpers = 1, .frugal = true});
    test_rig *rig = team->origin.rig;
    cleave_buffer *out = make_buffer(rig, SIZE);
    // Shares that followed the speeds would get through the task in a few loans.
    for (int tries = 0; cuts < COUNT / BLOCK / 8; tries++) {
        cr_assert_lt(tries, 50);
        cuts = 0;
        assert_numbered(rig, number(rig, &kernel, out, COUNT + 7), out);
    }
    cr_assert_eq(cut_for, COUNT + 7);
    crew_close(team);
}

Test(nodes, a_runtime_has_one_node) {
    crew *team = crew_open((crew_desc){only_numbering, .helpers = 1});
    test_rig *rig = team->origin.rig;
    const cleave_node_desc desc = {&(cleave_group){{4}}, "127.0.0.1:0", .name = "second"};
    cleave_node *second = NULL;
    assert_fails(rig, cleave_node_create(rig->runtime, &desc, &second), CLEAVE_BUSY, "has a node");
    crew_close(team);
}
