// The store in scripted worlds. The simulator checks each call against the store's promises too.
#include "sim/store.h"
#include "protocol/store/catalog.h"
#include "sim/dice.h"
#include "sim/engine.h"
#include <criterion/criterion.h>
#include <stdio.h>

enum { QUOTA = 1 << 20, CHUNKS = 40, SIZE = CHUNKS * CLV_SIM_CHUNK };

static clv_sim *sim;

static clv_sim_node *node(unsigned position) {
    return clv_sim_node_at(sim, position);
}

static void add(unsigned count, clv_sim_node_desc desc) {
    sim = sim ? sim : clv_sim_create(&(clv_sim_desc){.seed = 1});
    for (; count > 0; count--) {
        desc.join[0] = node(0);
        clv_sim_add(sim, &desc);
    }
    cr_assert(clv_sim_run_until(sim, clv_sim_is_one_tree, sim, 30));
}

static void add_holders(unsigned count) {
    add(count, (clv_sim_node_desc){.node.quota = QUOTA});
}

static void run(double seconds) {
    cr_assert(clv_sim_run(sim, seconds), "%s", clv_sim_failure(sim));
}

static void close_world(void) {
    clv_sim_stop(sim);
    cr_assert_null(clv_sim_failure(sim), "%s", clv_sim_failure(sim));
    clv_sim_destroy(sim);
}

TestSuite(store, .fini = close_world);

// No two names have a chunk in common.
static clv_sim_call *start_put(clv_sim_node *writer, const char *name, size_t size) {
    static char data[SIZE];
    for (size_t at = 0; at < size; at += CLV_SIM_CHUNK) {
        snprintf(data + at, CLV_SIM_CHUNK, "%s %zu", name, at);
    }
    return clv_sim_start_call(
        writer,
        &(clv_sim_call_desc){.call = {.kind = CLV_PUT, .name = name, .size = size}, .data = data});
}

static const clv_sim_call_info *finish(const clv_sim_call *call, cleave_status status) {
    cr_assert(clv_sim_run_until(sim, clv_sim_have_calls_ended, sim, 60), "%s",
              clv_sim_failure(sim));
    const clv_sim_call_info *info = clv_sim_describe_call(call);
    cr_assert_eq(info->state.status, status, "%d: %s", info->state.status, info->state.why);
    return info;
}

static void put(clv_sim_node *writer, const char *name) {
    finish(start_put(writer, name, SIZE), CLEAVE_OK);
}

static const clv_sim_call_info *call(clv_sim_node *caller, clv_call_kind kind, const char *name,
                                     cleave_status status) {
    const clv_sim_call_desc desc = {.call = {.kind = kind, .name = name}};
    return finish(clv_sim_start_call(caller, &desc), status);
}

static void expect_tidy(void) {
    const char *flaw = clv_sim_shortage(sim);
    flaw = flaw ? flaw : clv_sim_garbage(sim);
    cr_expect_null(flaw, "%s", flaw);
}

Test(store, the_coordinators_above_a_holder_know_its_files_so_a_new_root_answers_at_once) {
    clv_sim_node_desc desc = {.node = {.cell_size = 3, .children = 1}};
    add(9, desc);
    desc.node.quota = QUOTA;
    add(2, desc);
    cr_assert_eq(clv_sim_standing(node(10)).depth, 3);
    put(node(10), "deep");
    run(0.1);
    for (unsigned i = 0; i < 9; i++) {
        const bool knows = clv_catalog_find(clv_sim_protocol(node(i), NULL), "deep");
        cr_expect_eq(knows, clv_sim_standing(node(i)).coordinator, "n%u", i);
    }
    clv_sim_leave(node(0));
    cr_assert(clv_sim_run_until(sim, clv_sim_is_one_tree, sim, 10));
    const clv_sim_call_info *found = call(node(5), CLV_FIND, "deep", CLEAVE_OK);
    cr_expect_eq(found->state.files[0]->whole, 2);
    cr_expect_lt(found->ended_at - found->started_at, 0.25);
}

Test(store, a_get_reads_from_all_holders_and_a_reader_with_room_becomes_one) {
    add_holders(2);
    put(node(0), "file");
    add(1, (clv_sim_node_desc){.node.quota = SIZE});
    add_holders(1);
    call(node(2), CLV_GET, "file", CLEAVE_OK);
    for (unsigned i = 0; i < 2; i++) {
        const uint64_t reads = clv_sim_describe_disk(node(i)).reads;
        cr_expect(reads > CHUNKS / 4 && reads < CHUNKS * 3 / 4);
    }
    call(node(3), CLV_GET, "file", CLEAVE_OK);
    run(0.1);
    cr_expect_not(clv_sim_holds(node(2), "file"));
    cr_expect(clv_sim_holds(node(3), "file"));
}

Test(store, two_copies_that_are_damaged_in_different_places_mend_each_other) {
    add_holders(2);
    put(node(0), "file");
    cr_assert(clv_sim_damage(node(0), 0) && clv_sim_damage(node(1), CHUNKS - 1));
    cr_expect_eq(call(node(1), CLV_GET, "file", CLEAVE_OK)->size, SIZE);
    run(5);
    cr_expect(clv_sim_holds(node(0), "file") && clv_sim_holds(node(1), "file"));
}

// The get ends while the copy is still being mended.
Test(store, damage_that_a_get_meets_has_the_rest_of_that_copy_checked) {
    add_holders(1);
    add(1, (clv_sim_node_desc){.node.quota = QUOTA, .disk_seconds = 0.05});
    put(node(0), "file");
    add(1, (clv_sim_node_desc){0});
    for (unsigned i = 0; i < CHUNKS; i += 2) {
        cr_assert(clv_sim_damage(node(1), i));
    }
    call(node(2), CLV_GET, "file", CLEAVE_OK);
    run(20);
    cr_expect(clv_sim_holds(node(1), "file"));
}

Test(store, a_put_mends_a_damaged_chunk_that_it_has_found_in_place) {
    add_holders(2);
    put(node(0), "file");
    cr_assert(clv_sim_damage(node(1), 0));
    put(node(0), "file");
    run(5);
    cr_expect(clv_sim_holds(node(1), "file"));
}

Test(store, a_holder_that_has_missed_a_deletion_takes_the_tombstone) {
    add(1, (clv_sim_node_desc){0});
    add_holders(2);
    put(node(0), "file");
    clv_sim_unplug(node(1));
    add_holders(1);
    call(node(0), CLV_DELETE, "file", CLEAVE_OK);
    clv_sim_restart(node(1));
    run(5);
    expect_tidy();
    cr_expect_eq(clv_sim_describe_disk(node(1)).chunks, 0);
    cr_expect_eq(clv_sim_describe_disk(node(1)).records, 1);
    call(node(1), CLV_GET, "file", CLEAVE_NOT_FOUND);
}

// The writer lets go of chunks that the quick one has reported, and then lost.
Test(store, a_put_outlives_the_restart_of_a_holder_that_was_ahead) {
    add(1, (clv_sim_node_desc){0});
    add_holders(1);
    add(1, (clv_sim_node_desc){.node.quota = QUOTA, .disk_seconds = 0.2});
    run(1);
    for (char name[] = "a"; *name < 'i'; ++*name) {
        const clv_sim_call *started = start_put(node(0), name, SIZE);
        run(0.02);
        clv_sim_crash(node(1));
        clv_sim_restart(node(1));
        clv_sim_throttle(node(1), 2000);
        run(1.5);
        clv_sim_heal(sim);
        finish(started, CLEAVE_OK);
    }
}

Test(store, a_copy_is_made_though_it_shares_a_chunk_with_one_that_has_no_source) {
    add_holders(3);
    clv_sim_unplug(node(2));
    run(8);
    uint8_t data[2 * CLV_SIM_CHUNK] = {1};
    clv_sim_call_desc desc = {.call = {.kind = CLV_PUT, .name = "both", .size = sizeof data},
                              .data = data};
    finish(clv_sim_start_call(node(1), &desc), CLEAVE_OK);
    desc.call = (clv_call_desc){.kind = CLV_PUT, .name = "one", .size = CLV_SIM_CHUNK, .copies = 1};
    finish(clv_sim_start_call(node(1), &desc), CLEAVE_OK);
    clv_sim_restart(node(2));
    run(2);
    clv_sim_bar(node(2), node(1));
    clv_sim_unplug(node(1));
    clv_sim_start_call(node(2), &(clv_sim_call_desc){.call = {.kind = CLV_GET, .name = "one"}});
    run(10);
    cr_expect(clv_sim_holds(node(2), "both"));
}

Test(store, a_put_says_why_it_has_no_room_and_leaves_nothing_behind) {
    add_holders(1);
    const char *why = finish(start_put(node(0), "file", SIZE), CLEAVE_NO_SPACE)->state.why;
    cr_expect_not_null(strstr(why, "only 1 node"), "%s", why);
    add(1, (clv_sim_node_desc){.node.quota = SIZE - 1});
    why = finish(start_put(node(0), "file", SIZE), CLEAVE_NO_SPACE)->state.why;
    cr_expect_not_null(strstr(why, "quotas"), "%s", why);
    add_holders(1);
    clv_sim_fill_disk(node(2), SIZE / 2);
    why = finish(start_put(node(0), "file", SIZE), CLEAVE_NO_SPACE)->state.why;
    cr_expect_not_null(strstr(why, "on n2, the disk is full"), "%s", why);
    run(1);
    expect_tidy();
    call(node(0), CLV_FIND, "file", CLEAVE_NOT_FOUND);
}

Test(store, a_put_fails_at_once_if_the_only_node_with_its_first_chunks_refuses_the_rest) {
    add_holders(2);
    clv_sim_fill_disk(node(0), SIZE / 2);
    uint64_t data[SIZE / sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof data / sizeof *data; i++) {
        data[i] = i;
    }
    const clv_sim_call_desc desc = {
        .call = {.kind = CLV_PUT, .name = "file", .size = SIZE, .copies = 1}, .data = data};
    finish(clv_sim_start_call(node(0), &desc), CLEAVE_NO_SPACE);
    finish(clv_sim_start_call(node(0), &desc), CLEAVE_OK);
}

// A chunk takes longer than a call waits for progress. The world is quiet, so no heartbeat may
// wait.
Test(store, a_slow_node_puts_and_gets_large_chunks_and_fetches_each_once) {
    static uint64_t data[CLV_STORE_CHUNK * 5 / 4 / sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof data / sizeof *data; i++) {
        data[i] = clv_dice_mix(i);
    }
    add(2, (clv_sim_node_desc){.node.quota = 2 * sizeof data});
    add(1, (clv_sim_node_desc){.node.quota = 2 * sizeof data, .bandwidth = 8e4});
    clv_sim_call_desc desc = {.call = {.kind = CLV_PUT, .name = "large"}, .data = data};
    desc.call.size = sizeof data;
    desc.call.chunk = CLV_STORE_CHUNK;
    desc.call.elsewhere = true;
    const clv_sim_call_info *info = clv_sim_perform(node(2), &desc);
    cr_assert_eq(info->state.status, CLEAVE_OK, "%s", info->state.why);
    call(node(2), CLV_GET, "large", CLEAVE_OK);
    run(5);
    cr_expect(clv_sim_holds(node(2), "large"));
    cr_expect_lt(clv_sim_standing(node(2)).bytes_received, sizeof data * 5 / 4);
}

// The simulator holds each heartbeat to a quarter of `loss_seconds`.
Test(store, eight_holders_on_one_slow_link_hold_up_no_heartbeat) {
    static uint8_t data[96 << 10];
    clv_sim_fill(data, sizeof data, 1, false);
    add(1, (clv_sim_node_desc){.bandwidth = 8e4});
    add_holders(CLEAVE_MAX_COPIES);
    cr_assert(clv_sim_run_until(sim, clv_sim_is_quiet, sim, 60));
    const clv_sim_call_desc desc = {
        {CLV_PUT, "file", CLEAVE_MAX_COPIES, sizeof data, .chunk = sizeof data / CLEAVE_MAX_COPIES},
        .data = data};
    const clv_sim_call_info *info = finish(clv_sim_start_call(node(0), &desc), CLEAVE_OK);
    cr_expect_lt(info->ended_at - info->started_at, 1.4 * CLEAVE_MAX_COPIES * sizeof data / 8e4);
    run(5);
    call(node(0), CLV_GET, "file", CLEAVE_OK);
}

Test(store, an_old_holder_that_returns_hours_after_the_others_left_shows_nothing_old) {
    add(1, (clv_sim_node_desc){.node.loss_seconds = 60});
    const clv_sim_node_desc holder = {.node = {.quota = QUOTA, .loss_seconds = 60}};
    add(2, holder);
    put(node(0), "deleted");
    put(node(0), "replaced");
    clv_sim_leave(node(1));
    add(1, holder);
    call(node(0), CLV_DELETE, "deleted", CLEAVE_OK);
    finish(start_put(node(0), "replaced", CLV_SIM_CHUNK), CLEAVE_OK);
    clv_sim_leave(node(2));
    clv_sim_leave(node(3));
    run(2 * 3600);
    clv_sim_restart(node(1));
    run(60);
    call(node(1), CLV_GET, "deleted", CLEAVE_NOT_FOUND);
    call(node(1), CLV_GET, "replaced", CLEAVE_NODE_LOST);
}

// Returns the bytes that were sent while they were restored, listed and copied again.
static uint64_t cost_of_files(unsigned count) {
    enum { AT_ONCE = 100 };
    add_holders(3);
    for (unsigned i = 0; i < count; i += AT_ONCE) {
        const clv_sim_call *last = NULL;
        for (unsigned k = i; k < i + AT_ONCE; k++) {
            char name[16];
            snprintf(name, sizeof name, "%u", k);
            last = start_put(node(k % 3), name, CLV_SIM_CHUNK);
        }
        finish(last, CLEAVE_OK);
    }
    const uint64_t before = clv_sim_total(sim).bytes;
    clv_sim_stop(sim);
    for (unsigned i = 0; i < 3; i++) {
        clv_sim_restart(node(i));
    }
    cr_assert(clv_sim_run_until(sim, clv_sim_is_one_tree, sim, 30));
    cr_expect_eq(call(node(2), CLV_LIST, "", CLEAVE_OK)->state.count, count);
    clv_sim_unplug(node(0));
    run(10);
    cr_expect_null(clv_sim_shortage(sim));
    cr_expect_eq(clv_sim_describe_disk(node(1)).records, count);
    return clv_sim_total(sim).bytes - before;
}

Test(store, thousands_of_files_cost_in_proportion) {
    const uint64_t few = cost_of_files(500);
    close_world();
    sim = NULL;
    cr_expect_lt(cost_of_files(3000), 7 * few);
}

static void expect_refused(Clv__Store__BodyCase kind, void *body, const char *words) {
    Clv__Store store = CLV__STORE__INIT;
    store.body_case = kind;
    store.want = body; // all bodies share this place
    Clv__Envelope envelope = CLV__ENVELOPE__INIT;
    envelope.version = CLV_WIRE_VERSION;
    envelope.from = clv_sim_id(node(1));
    envelope.incarnation = 1;
    envelope.body_case = CLV__ENVELOPE__BODY_STORE;
    envelope.store = &store;
    uint8_t frame[256];
    const char *why =
        clv_sim_inject(node(0), envelope.from, frame, clv__envelope__pack(&envelope, frame));
    cr_expect(why && strstr(why, words), "\"%s\" does not mention \"%s\"", why, words);
}

Test(store, a_malformed_message_costs_the_connection_and_nothing_else) {
    add_holders(2);
    put(node(0), "file");
    Clv__Record record = *call(node(0), CLV_FIND, "file", CLEAVE_OK)->state.files[0]->record;
    expect_refused(CLV__STORE__BODY__NOT_SET, NULL, "empty");
    expect_refused(CLV__STORE__BODY_INVENTORY, &(Clv__Inventory)CLV__INVENTORY__INIT, "inventory");
    expect_refused(CLV__STORE__BODY_QUERY, &(Clv__Query)CLV__QUERY__INIT, "query");

    Clv__Reply reply = CLV__REPLY__INIT;
    reply.kind = CLV__REPLY__KIND__ELSEWHERE;
    expect_refused(CLV__STORE__BODY_REPLY, &reply, "reply");

    Clv__Keep keep = CLV__KEEP__INIT;
    keep.first = UINT64_MAX;
    expect_refused(CLV__STORE__BODY_KEEP, &keep, "list of chunks");

    Clv__Want want = CLV__WANT__INIT;
    want.digest = record.content;
    want.end = UINT32_MAX;
    expect_refused(CLV__STORE__BODY_WANT, &want, "request for a chunk");

    Clv__Order order = CLV__ORDER__INIT;
    order.kind = CLV__ORDER__KIND__DROP;
    order.record = &record;
    record.chunk = 0;
    expect_refused(CLV__STORE__BODY_ORDER, &order, "order");
    run(1);
    cr_expect(clv_sim_holds(node(0), "file"));
}
