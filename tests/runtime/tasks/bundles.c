// Tiny tasks, which the runtime bundles and deals out many at a time. None of that may show.
#include "fixtures/probe.h"

enum { TASKS = 5003, FAILING = 2500, NONE_FAILS = -1 };

static atomic_uint visits[TASKS];
static atomic_int failing = NONE_FAILS;

static cleave_status visit(const cleave_piece *piece) {
    const int number = *(const int *)piece->args[0];
    visits[number] += piece->begin == 0 && piece->end == 1 && piece->count == 1;
    return number == failing ? CLEAVE_KERNEL_FAILED : CLEAVE_OK;
}

static cleave_status extend_hash(const cleave_piece *piece) {
    uint32_t *hash = piece->args[1];
    *hash = *hash * 31 + *(const int *)piece->args[0] + *(const char *)piece->args[2];
    return visit(piece);
}

static const cleave_kernel independent = {.name = "visit", .host = visit};
static const cleave_kernel chained = {.name = "extend_hash", .host = extend_hash};

// A rig observes every piece, which rules bundles out.
static test_rig plain_rig(unsigned threads) {
    test_rig rig = {0};
    cr_assert(!cleave_runtime_create(&(cleave_runtime_desc){.threads = threads}, &rig.runtime));
    return rig;
}

static void submit_all(test_rig *rig, cleave_buffer *hash) {
    memset(visits, 0, sizeof visits);
    for (int number = 0; number < TASKS; number++) {
        const char salt = (char)(number % 7);
        const cleave_task_desc alone = {&independent, 1, .args = {cleave_value(number)}};
        const cleave_task_desc link = {
            &chained, 1, .args = {cleave_value(number), cleave_inout(hash), cleave_value(salt)}};
        assert_ok(rig, cleave_submit(rig->runtime, hash ? &link : &alone, NULL));
    }
}

static size_t count_visited_once(void) {
    size_t once = 0;
    for (size_t i = 0; i < TASKS; i++) {
        once += visits[i] == 1;
    }
    return once;
}

Test(bundles, each_task_runs_once_even_beside_one_that_fails) {
    for (unsigned threads = 1; threads <= 8; threads *= 2) {
        test_rig rig = plain_rig(threads);
        for (int round = 0; round < 4; round++) {
            failing = round == 2 ? FAILING : NONE_FAILS;
            submit_all(&rig, NULL);
            assert_status(&rig, cleave_wait_all(rig.runtime),
                          round == 2 ? CLEAVE_KERNEL_FAILED : CLEAVE_OK);
            cr_assert_eq(count_visited_once(), TASKS);
        }
        cleave_runtime_destroy(rig.runtime);
    }
}

Test(bundles, a_chain_keeps_its_order_and_stops_at_a_failure) {
    test_rig rig = plain_rig(2);
    cleave_buffer *hash = make_buffer(&rig, sizeof(uint32_t));
    uint32_t expected = 0;
    void *data = NULL;
    for (int round = 0; round < 3; round++) {
        submit_all(&rig, hash);
        for (int number = 0; number < TASKS; number++) {
            expected = expected * 31 + number + number % 7;
        }
        assert_ok(&rig, cleave_buffer_acquire(hash, CLEAVE_ALL, CLEAVE_READ, &data));
        cr_assert_eq(*(uint32_t *)data, expected);
        assert_ok(&rig, cleave_buffer_release(hash, CLEAVE_ALL));
    }
    failing = FAILING;
    submit_all(&rig, hash);
    assert_fails(&rig, cleave_wait_all(rig.runtime), CLEAVE_KERNEL_FAILED, "extend_hash");
    cr_assert_eq(count_visited_once(), FAILING + 1);
    assert_status(&rig, cleave_buffer_acquire(hash, CLEAVE_ALL, CLEAVE_READ, &data),
                  CLEAVE_DEPENDENCY_FAILED);
    cleave_runtime_destroy(rig.runtime);
}

Test(bundles, a_bad_task_in_a_run_is_still_refused) {
    test_rig rig = plain_rig(1);
    submit_all(&rig, NULL);
    assert_ok(&rig, cleave_wait_all(rig.runtime));
    cleave_runtime_pause(rig.runtime);
    submit_all(&rig, NULL);
    cleave_task_desc task = {&independent, 1, .args = {cleave_value((int){0})}};
    task.args[0].as.bytes.data = NULL;
    assert_fails(&rig, cleave_submit(rig.runtime, &task, NULL), CLEAVE_INVALID, "args[0]");
    cleave_runtime_destroy(rig.runtime);
    cr_assert_eq(count_visited_once(), 0);
}

static atomic_uint arrivals;

// With its value set, a piece does not end until another has started.
static cleave_status meet(const cleave_piece *piece) {
    if (*(const bool *)piece->args[0]) {
        arrivals++;
        eventually(arrivals >= 2);
    }
    return CLEAVE_OK;
}

Test(bundles, work_that_was_judged_tiny_still_reaches_an_idle_worker) {
    static const cleave_kernel kernel = {.name = "meet", .host = meet};
    test_rig rig = plain_rig(2);
    for (size_t count = 1; count <= 1000; count *= 1000) {
        for (int round = 0; round <= 200; round++) {
            const bool slow = round == 200;
            arrivals = 0;
            for (int i = 0; i < (count == 1 ? 3 : 1); i++) {
                const cleave_task_desc task = {&kernel, count, .args = {cleave_value(slow)}};
                assert_ok(&rig, cleave_submit(rig.runtime, &task, NULL));
            }
            assert_ok(&rig, cleave_wait_all(rig.runtime));
        }
        cr_assert_geq(arrivals, 2);
    }
    cleave_runtime_destroy(rig.runtime);
}

static atomic_uint slow_starts;
static atomic_bool may_go_on;

static cleave_status linger(const cleave_piece *piece) {
    if (*(const bool *)piece->args[0]) {
        slow_starts++;
        eventually(may_go_on);
    }
    return CLEAVE_OK;
}

// Leaves the one worker in the first of many tasks that it takes to be tiny.
static void misjudge(test_rig *rig, cleave_arg arg) {
    static const cleave_kernel kernel = {.name = "linger", .host = linger};
    bool slow = false;
    const cleave_task_desc task = {&kernel, 1, .args = {cleave_value(slow), arg},
                                   .priority = CLEAVE_PRIORITY_LOW};
    for (int i = 0; i < 300; i++) {
        assert_ok(rig, cleave_run(rig->runtime, &task));
    }
    slow = true;
    slow_starts = 0;
    may_go_on = false;
    cleave_runtime_pause(rig->runtime);
    for (int i = 0; i < 40; i++) {
        assert_ok(rig, cleave_submit(rig->runtime, &task, NULL));
    }
    cleave_runtime_resume(rig->runtime);
    eventually(slow_starts == 1);
}

static void note_slow_starts(probe *urgent, const cleave_piece *piece) {
    (void)piece;
    *(unsigned *)urgent->user = slow_starts;
}

Test(bundles, work_that_was_judged_tiny_yields_to_a_priority_and_to_a_pause) {
    test_rig rig = plain_rig(1);
    const cleave_arg args[] = {NO_BUFFER, cleave_inout(make_buffer(&rig, 4))};
    for (size_t i = 0; i < COUNT_OF(args); i++) {
        misjudge(&rig, args[i]);
        unsigned ahead = 0;
        probe urgent = {.in_piece = note_slow_starts, .user = &ahead};
        probe_start(&rig, &urgent, 1, NO_BUFFER);
        may_go_on = true;
        assert_ok(&rig, cleave_wait_all(rig.runtime));
        cr_assert(ahead == 1 && slow_starts == 40, "%u ahead", ahead);

        misjudge(&rig, args[i]);
        cleave_runtime_pause(rig.runtime);
        may_go_on = true;
        usleep(GRACE_SECONDS * 1e6);
        cr_assert_eq(slow_starts, 1);
        cleave_runtime_resume(rig.runtime);
        assert_ok(&rig, cleave_wait_all(rig.runtime));
        cr_assert_eq(slow_starts, 40);
    }
    cleave_runtime_destroy(rig.runtime);
}
