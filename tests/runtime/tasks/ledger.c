// The test is the outside taker, and a second runtime computes what it borrows.
#include "fixtures/probe.h"
#include "fixtures/twins.h"
#include "fixtures/words.h"

#include <cleave/ledger.h>
#include <cleave/scheduler.h>

enum { COUNT = 10007 };

static test_rig *lender, *borrower;
static int changes;
static atomic_bool host_may_work;

// The lender's scheduler gives its host nothing, so that tasks stay open until let_lender_work.
static void queue_offer(void *queue, cleave_offer *offer) {
    cleave_queue_add(queue, offer, 0);
}

static cleave_offer *withhold(void *queue, unsigned device, size_t *indices) {
    (void)indices;
    return device != CLEAVE_HOST || host_may_work ? cleave_queue_first(queue, device) : NULL;
}

static const cleave_scheduler withholding = {
    .name = "withhold", .state_size = sizeof(cleave_queue), .push = queue_offer, .pop = withhold};

static void open_both(const char *lender_setup, const char *borrower_setup) {
    lender = rig_open(lender_setup, &(cleave_runtime_desc){.scheduler = &withholding});
    borrower = rig_open(borrower_setup, NULL);
    assert_ok(lender, cleave_ledger_watch(lender->runtime, &changes));
}

static void let_lender_work(void) {
    cleave_runtime_pause(lender->runtime);
    host_may_work = true;
    cleave_runtime_resume(lender->runtime); // has the scheduler asked again
}

static void close_both(void) {
    rig_close(borrower);
    rig_close(lender);
}

TestSuite(ledger, .fini = close_both);

static cleave_ledger_info describe(cleave_task *task) {
    cleave_ledger_info info;
    cleave_ledger_describe(task, &info);
    return info;
}

static size_t length_of(cleave_range range) {
    return range.end - range.begin;
}

static void clear_changes(void) {
    cleave_ledger_tasks(lender->runtime, NULL, 0);
}

// Repeats `call`, as the descriptor says, for as long as it is busy.
#define when_ready(status, call)                                                                   \
    for (clear_changes(); ((status) = (call)) == CLEAVE_BUSY; clear_changes())                     \
    cr_assert(is_readable(changes, 30000))

typedef struct loan {
    cleave_task *task;
    cleave_range indices;
    cleave_result results[CLEAVE_MAX_ARGS]; // in the borrower's buffers, which stay acquired
} loan;

// A buffer of the borrower's with the windows of `arg` that the loan reads, and zeros elsewhere.
static cleave_buffer *fetch(const loan *loan, unsigned position, cleave_arg arg) {
    cleave_range windows[2];
    const unsigned count = cleave_ledger_windows(loan->task, position, loan->indices, windows);
    const bool reduced = arg.kind == CLEAVE_ARG_REDUCTION;
    cleave_buffer *copy =
        make_buffer(borrower, reduced ? length_of(windows[0]) : cleave_buffer_size(arg.buffer));
    for (unsigned i = 0; i < count && (arg.mode & CLEAVE_READ); i++) {
        void *data = NULL;
        cleave_status status = CLEAVE_OK;
        assert_ok(borrower, cleave_buffer_acquire(copy, windows[i], CLEAVE_WRITE, &data));
        when_ready(status,
                   cleave_ledger_read(loan->task, position, loan->indices, windows[i], data));
        assert_ok(lender, status);
        assert_ok(borrower, cleave_buffer_release(copy, windows[i]));
    }
    return copy;
}

static cleave_result result_of(const loan *loan, unsigned position, cleave_arg arg) {
    cleave_range windows[2];
    void *data = NULL;
    cr_assert_eq(cleave_ledger_windows(loan->task, position, loan->indices, windows), 1);
    const cleave_range bytes = arg.kind == CLEAVE_ARG_REDUCTION ? CLEAVE_ALL : windows[0];
    assert_ok(borrower, cleave_buffer_acquire(arg.buffer, bytes, CLEAVE_READ, &data));
    return (cleave_result){data, length_of(windows[0]), false};
}

// Claims indices and computes them on the borrower, knowing only what the ledger tells.
static loan borrow(cleave_task *task, size_t wanted) {
    loan loan = {.task = task};
    cleave_step step;
    const cleave_ledger_info info = describe(task);
    assert_ok(lender, cleave_ledger_claim(task, wanted, &loan.indices));
    assert_ok(lender, cleave_ledger_step(task, 0, &step));
    cleave_task_desc part = {step.kernel, info.count, .grain = info.block, .part = loan.indices};
    for (unsigned i = 0; i < info.arg_count; i++) {
        part.args[i] = step.args[i];
        part.args[i].buffer = step.args[i].buffer ? fetch(&loan, i, step.args[i]) : NULL;
    }
    rig_prepare(borrower, step.kernel);
    assert_ok(borrower, cleave_run(borrower->runtime, &part));
    for (unsigned i = 0; i < info.arg_count; i++) {
        if (part.args[i].buffer && (part.args[i].mode & CLEAVE_WRITE)) {
            loan.results[i] = result_of(&loan, i, part.args[i]);
        }
    }
    return loan;
}

static size_t commit(const loan *loan) {
    cleave_ranges taken = {0};
    cleave_status status = CLEAVE_OK;
    when_ready(status, cleave_ledger_commit(loan->task, loan->indices, loan->results, &taken));
    assert_ok(lender, status);
    const size_t count = cleave_ranges_measure(&taken, CLEAVE_ALL);
    cleave_ranges_clear(&taken);
    return count;
}

// Only the lender's host can run it, so it stays open on a lender with other devices too.
static cleave_task *submit_visit(words *x) {
    cleave_kernel on_the_host = *plain_twins.visit;
    on_the_host.opencl = NULL;
    cleave_task *task = NULL;
    const cleave_arg slice = cleave_inout_slice(x->buffer, WORD);
    twins_submit(lender, (cleave_task_desc){&on_the_host, x->count, .args = {slice}}, &task);
    visit_serially(x->expected, x->count);
    return task;
}

static void lend_most_of(cleave_task_desc desc) {
    cleave_task *task = NULL;
    twins_submit(lender, desc, &task);
    const loan last = borrow(task, desc.count / 3);
    const loan middle = borrow(task, desc.count / 3);
    cr_assert_eq(commit(&middle), length_of(middle.indices));
    cr_assert_eq(commit(&last), length_of(last.indices));
    let_lender_work();
    assert_ok(lender, cleave_wait(task));
    cr_assert_eq(lender->tally[CLEAVE_HOST].indices, middle.indices.begin);
    cr_assert_eq(rig_devices_used(borrower), borrower->devices);
}

static void check_lent_halo(const char *setup) {
    open_both("host1", setup);
    words in = words_make(lender, WRAPPED, COUNT);
    words out = words_make(lender, CREATED, COUNT);
    const cleave_arg rows = cleave_halo(cleave_in_slice(in.buffer, WORD), 3, CLEAVE_WRAP);
    lend_most_of((cleave_task_desc){portable_twins.gather, COUNT,
                                    .args = {rows, cleave_out_slice(out.buffer, WORD),
                                             cleave_value((int){1}), cleave_value((int){3})}});
    for (size_t i = 0; i < COUNT; i++) {
        out.expected[i] = gather_serially(in.expected, rows, COUNT, i);
    }
    words_done(&in);
    words_done(&out);
}

static void check_lent_reduction(const char *setup, const twins *kernels) {
    open_both("host1", setup);
    words x = words_make(lender, WRAPPED, COUNT);
    words pair = words_make(lender, WRAPPED, 2);
    lend_most_of((cleave_task_desc){
        kernels->chain, COUNT, .grain = 3,
        .args = {cleave_in_slice(x.buffer, WORD), cleave_reduce(pair.buffer, &chain_reducer)}});
    chain_serially(x.expected, COUNT, pair.expected);
    words_done(&x);
    words_done(&pair);
}

Test(ledger, lends_a_halo_that_wraps_to_a_host) {
    check_lent_halo("host2");
}

Test(ledger, lends_a_halo_that_wraps_to_several_devices) {
    check_lent_halo("all");
}

Test(ledger, lends_a_portable_reduction) {
    check_lent_reduction("all", &portable_twins);
}

Test(ledger, lends_a_plain_reduction) {
    check_lent_reduction("all", &plain_twins);
}

Test(ledger, a_commit_keeps_the_padding_between_rows) {
    open_both("host1", "host2");
    words rows = words_make(lender, WRAPPED, 2 * COUNT + 1);
    const cleave_slice odd_words = {WORD, 2 * WORD, WORD, 1};
    lend_most_of((cleave_task_desc){plain_twins.stamp, COUNT,
                                    .args = {cleave_sliced(rows.buffer, CLEAVE_WRITE, odd_words),
                                             cleave_value((int){1}), cleave_value((int){1})}});
    for (size_t i = 0; i < COUNT; i++) {
        rows.expected[2 * i + 1] = i * 1000;
    }
    words_done(&rows);
}

Test(ledger, fetches_inputs_from_a_device_and_outdates_its_copy) {
    open_both("pocl", "host2");
    words x = words_make(lender, WRAPPED, COUNT);
    const cleave_task_desc on_the_device = {portable_twins.visit, COUNT,
                                            .args = {cleave_inout_slice(x.buffer, WORD)}};
    twins_run(lender, on_the_device);
    visit_serially(x.expected, COUNT);
    const loan all = borrow(submit_visit(&x), SIZE_MAX);
    cr_assert_eq(commit(&all), COUNT);
    twins_run(lender, on_the_device);
    visit_serially(x.expected, COUNT);
    words_done(&x);
}

Test(ledger, lists_only_tasks_that_can_be_lent_and_says_when_that_changes) {
    open_both("host1", "host1");
    cleave_buffer *buffer = make_buffer(lender, COUNT);
    probe uncut = {0};
    probe unready = {0};
    probe lendable[2] = {0};
    clear_changes();
    probe_start(lender, &uncut, COUNT, cleave_out(buffer));
    probe_start(lender, &unready, COUNT, cleave_in_slice(buffer, 1));
    probe homebound = {0};
    cleave_task_desc desc = probe_desc(&homebound, COUNT);
    desc.kernel = &(cleave_kernel){.name = "unversioned", .host = desc.kernel->host};
    assert_ok(lender, cleave_submit(lender->runtime, &desc, NULL));
    cr_assert_not(is_readable(changes, 0));
    probe_start(lender, &lendable[0], COUNT, NO_BUFFER);
    probe_start(lender, &lendable[1], COUNT, NO_BUFFER);
    cr_assert(is_readable(changes, 0));

    cleave_task *listed[4];
    cr_assert_eq(cleave_ledger_tasks(lender->runtime, listed, 1), 1);
    cleave_task_release(listed[0]);
    cr_assert_eq(cleave_ledger_tasks(lender->runtime, listed, COUNT_OF(listed)), 2);
    cr_assert(listed[0] == lendable[0].task && listed[1] == lendable[1].task);
    cr_assert_not(is_readable(changes, 0));

    cleave_range indices;
    cr_assert_neq(cleave_ledger_claim(uncut.task, 1, &indices), CLEAVE_OK);
    cr_assert_neq(cleave_ledger_claim(unready.task, 1, &indices), CLEAVE_OK);
    cleave_cancel(listed[0]);
    cr_assert(is_readable(changes, 30000));
    let_lender_work();
    assert_ok(lender, cleave_wait_all(lender->runtime));
}

Test(ledger, lends_whole_blocks_from_the_end_while_there_are_any) {
    open_both("host1", "host1");
    words x = words_make(lender, WRAPPED, COUNT);
    cleave_task *task = submit_visit(&x);
    const size_t block = describe(task).block;
    cleave_range last;
    cleave_range rest;
    cleave_runtime_pause(lender->runtime);
    assert_status(lender, cleave_ledger_claim(task, 1, &last), CLEAVE_BUSY);
    cleave_runtime_resume(lender->runtime);
    assert_ok(lender, cleave_ledger_claim(task, 1, &last));
    cr_assert(last.begin == (COUNT - 1) / block * block && last.end == COUNT);
    cr_assert(describe(task).lent == length_of(last) && describe(task).open == last.begin);
    assert_ok(lender,
              cleave_ledger_claim_within(task, (cleave_range){1, 4 * block - 1}, SIZE_MAX, &rest));
    cr_assert(rest.begin == block && rest.end == 3 * block);
    assert_status(lender, cleave_ledger_claim_within(task, rest, 1, &(cleave_range){0}),
                  CLEAVE_BUSY);
    assert_ok(lender, cleave_ledger_give_back(task, rest));
    assert_ok(lender, cleave_ledger_claim(task, SIZE_MAX, &rest));
    cr_assert(rest.begin == 0 && rest.end == last.begin);
    assert_status(lender, cleave_ledger_claim(task, 1, &last), CLEAVE_BUSY);

    let_lender_work();
    assert_status(lender, cleave_wait_for(task, GRACE_SECONDS), CLEAVE_TIMEOUT);
    clear_changes();
    assert_ok(lender, cleave_ledger_give_back(task, (cleave_range){0, COUNT}));
    cr_assert(is_readable(changes, 0));
    words_done(&x);
}

Test(ledger, a_repeat_cut_differently_commits_each_index_once) {
    open_both("host1", "host2");
    words x = words_make(lender, WRAPPED, COUNT);
    cleave_task *task = submit_visit(&x);
    const loan straggler = borrow(task, COUNT / 2);
    assert_ok(lender, cleave_ledger_give_back(task, straggler.indices));
    const loan repeat = borrow(task, COUNT / 5);
    cr_assert_eq(commit(&repeat), length_of(repeat.indices));

    uint32_t word = 0;
    const cleave_range bytes = {(COUNT - 1) * WORD, COUNT * WORD};
    assert_status(lender, cleave_ledger_read(task, 0, straggler.indices, bytes, &word),
                  CLEAVE_STALE);
    memset((char *)straggler.results[0].data + straggler.results[0].size - WORD, 0, WORD);
    cr_assert_eq(commit(&straggler), length_of(straggler.indices) - length_of(repeat.indices));
    cr_assert_eq(commit(&straggler), 0);
    cr_assert_eq(describe(task).committed, length_of(straggler.indices));
    let_lender_work();
    words_done(&x);
}

Test(ledger, a_result_after_the_end_writes_nothing) {
    open_both("host1", "host2");
    words x = words_make(lender, WRAPPED, COUNT);
    words untouched = words_make(lender, WRAPPED, COUNT);
    cleave_task *task = submit_visit(&x);
    loan late = borrow(task, SIZE_MAX);
    cleave_cancel(task);
    assert_status(lender, cleave_ledger_commit(task, late.indices, late.results, NULL),
                  CLEAVE_STALE);
    assert_status(lender, cleave_wait(task), CLEAVE_CANCELLED);
    cr_assert_arr_eq(x.wrapped, untouched.wrapped, COUNT * WORD);

    words_discard(&x);
    words_discard(&untouched);
    assert_status(lender, cleave_ledger_commit(task, late.indices, late.results, NULL),
                  CLEAVE_STALE);
    assert_status(lender, cleave_ledger_read(task, 0, late.indices, (cleave_range){0, 1}, &late),
                  CLEAVE_STALE);
    assert_status(lender, cleave_ledger_give_back(task, late.indices), CLEAVE_STALE);
    assert_status(lender, cleave_ledger_claim(task, 1, &late.indices), CLEAVE_STALE);
}

Test(ledger, shows_without_a_loan_only_bytes_that_stand_still) {
    open_both("host1", "host1");
    words table = words_make(lender, WRAPPED, COUNT);
    words x = words_make(lender, WRAPPED, COUNT);
    cleave_ledger_withhold(lender->runtime, true);
    cleave_task *task = NULL;
    const cleave_task_desc half = {
        plain_twins.gather, COUNT / 2,
        .args = {cleave_in_slice(table.buffer, WORD), cleave_out_slice(x.buffer, WORD),
                 cleave_value((uint32_t){1}), cleave_value((uint32_t){0})}};
    twins_submit(lender, half, &task);
    cr_assert(describe(task).lent == COUNT / 2 && describe(task).open == 0);
    uint32_t word = 0;
    const cleave_range second = {WORD, 2 * WORD};
    const cleave_range last = {(COUNT - 1) * WORD, COUNT * WORD};
    assert_ok(lender, cleave_ledger_peek(task, 0, second, &word));
    cr_assert_eq(word, table.expected[1]);
    assert_status(lender, cleave_ledger_peek(task, 0, last, &word), CLEAVE_STALE);
    assert_status(lender, cleave_ledger_peek(task, 1, second, &word), CLEAVE_STALE);
    assert_ok(lender, cleave_ledger_review(task, 1, second, &word));
    cr_assert_eq(word, x.expected[1]);
    assert_status(lender, cleave_ledger_peek(task, 2, second, &word), CLEAVE_OUT_OF_BOUNDS);
    cleave_cancel(task);
    assert_status(lender, cleave_ledger_peek(task, 0, second, &word), CLEAVE_STALE);
    words_discard(&x);
    words_done(&table);
}

Test(ledger, refuses_wrong_sizes_and_ranges) {
    open_both("host1", "host2");
    words x = words_make(lender, WRAPPED, COUNT);
    cleave_task *task = NULL;
    twins_submit(lender,
                 (cleave_task_desc){portable_twins.visit, COUNT, .grain = 2,
                                    .args = {cleave_inout_slice(x.buffer, WORD)}},
                 &task);
    visit_serially(x.expected, COUNT);
    const loan loan = borrow(task, COUNT / 2);
    const cleave_result short_result = {loan.results[0].data, loan.results[0].size - 1, false};
    const cleave_result no_result = {NULL, loan.results[0].size, false};
    const cleave_range off_block = {loan.indices.begin + 1, COUNT};
    const cleave_range past_the_end = {loan.indices.begin, (size_t)2 * COUNT};
    assert_fails(lender, cleave_ledger_commit(task, loan.indices, &short_result, NULL),
                 CLEAVE_INVALID, "results[0]");
    assert_status(lender, cleave_ledger_commit(task, loan.indices, &no_result, NULL),
                  CLEAVE_INVALID);
    cr_assert_neq(cleave_ledger_commit(task, off_block, loan.results, NULL), CLEAVE_OK);
    cr_assert_neq(cleave_ledger_commit(task, past_the_end, loan.results, NULL), CLEAVE_OK);
    cr_assert_neq(cleave_ledger_give_back(task, off_block), CLEAVE_OK);

    cleave_step step;
    const cleave_range first_word = {0, WORD};
    assert_status(lender, cleave_ledger_read(task, 0, loan.indices, first_word, &step),
                  CLEAVE_OUT_OF_BOUNDS);
    cr_assert_neq(cleave_ledger_read(task, 1, loan.indices, first_word, &step), CLEAVE_OK);
    cr_assert_neq(cleave_ledger_step(task, 1, &step), CLEAVE_OK);
    cr_assert_eq(commit(&loan), length_of(loan.indices));
    let_lender_work();
    words_done(&x);
}

Test(ledger, a_failure_elsewhere_fails_the_task) {
    open_both("host1", "host1");
    words x = words_make(lender, WRAPPED, COUNT);
    cleave_task *task = submit_visit(&x);
    cleave_range indices;
    assert_ok(lender, cleave_ledger_claim(task, 1, &indices));
    cleave_ledger_fail(task, CLEAVE_DEVICE_LOST, "100%s of the phone fell in a lake");
    assert_status(lender, cleave_wait(task), CLEAVE_DEVICE_LOST);
    assert_mentions(cleave_task_error(task), "100%s of the phone");
    words_discard(&x);
}

Test(ledger, a_borrowed_part_waives_all_that_is_open_but_its_first_block) {
    open_both("host1", "host1");
    probe part = {0};
    cleave_task_desc desc = probe_desc(&part, 100);
    desc.grain = 10;
    desc.part = (cleave_range){20, 70};
    assert_ok(lender, cleave_submit(lender->runtime, &desc, &part.task));
    cr_assert_eq(length_of(cleave_ledger_waive(part.task, 60)), 0);
    const cleave_range waived = cleave_ledger_waive(part.task, 70);
    cr_assert(waived.begin == 30 && waived.end == 70);
    cr_assert_eq(length_of(cleave_ledger_waive(part.task, 30)), 0);
    let_lender_work();
    probe_await(lender, &part, CLEAVE_OK);
    cr_assert_eq(part.indices, 10);
}

Test(ledger, what_a_cancelled_part_has_waived_can_be_run_in_place) {
    open_both("host1", "host1");
    const cleave_arg rows = cleave_inout_slice(make_buffer(lender, 100), 1);
    probe parts[2] = {0};
    cleave_range indices = {0, 100};
    for (size_t i = 0; i < 2; i++) {
        cleave_task_desc desc = probe_desc(&parts[i], 100);
        desc.args[1] = rows;
        desc.part = indices;
        assert_ok(lender, cleave_submit(lender->runtime, &desc, &parts[i].task));
        indices = cleave_ledger_waive(parts[0].task, 100);
    }
    cleave_cancel(parts[0].task);
    let_lender_work();
    probe_await(lender, &parts[0], CLEAVE_CANCELLED);
    probe_await(lender, &parts[1], CLEAVE_OK);
    cr_assert_eq(parts[1].indices, 99);
}
