// Random tasks over overlapping parts of a few buffers, submitted without waiting, must leave what
// running them one after another would. CLEAVE_TEST_SEED repeats a run.
#include "fixtures/twins.h"
#include "fixtures/words.h"

#include <cleave/scheduler.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFERS = 4 };

typedef struct graph {
    test_rig *rig;
    uint32_t seed, draws;
    words buffers[BUFFERS];
    words pairs[2]; // for reductions
} graph;

// Some words of one buffer.
typedef struct stretch {
    words *words;
    size_t first, count;
    uint32_t *expected;
} stretch;

static uint32_t below(graph *graph, size_t limit) {
    return cleave_random(graph->seed, graph->draws++, 0) % limit;
}

static size_t any_count(graph *graph) {
    return 1 + below(graph, graph->buffers->count / (1 + below(graph, 3)));
}

static stretch any_stretch(graph *graph, unsigned buffer, size_t count) {
    words *words = &graph->buffers[buffer % BUFFERS];
    const size_t first = below(graph, words->count - count + 1);
    return (stretch){words, first, count, words->expected + first};
}

static cleave_arg slice_of(stretch stretch, cleave_mode mode) {
    const cleave_slice slice = {stretch.first * WORD, WORD, WORD, 1};
    return cleave_sliced(stretch.words->buffer, mode, slice);
}

static const twins *any_twins(graph *graph) {
    return below(graph, 2) ? &plain_twins : &portable_twins;
}

static void submit(graph *graph, cleave_task_desc task) {
    task.priority = CLEAVE_PRIORITY_LOW + (int)below(graph, 3);
    task.grain = below(graph, 8);
    twins_submit(graph->rig, task, NULL);
}

static void visit(graph *graph, stretch x) {
    const cleave_arg slice = slice_of(x, CLEAVE_READ_WRITE);
    submit(graph, (cleave_task_desc){any_twins(graph)->visit, x.count, .args = {slice}});
    visit_serially(x.expected, x.count);
}

static void gather(graph *graph, stretch from) {
    const unsigned other = (from.words - graph->buffers) + 1 + below(graph, BUFFERS - 1);
    const stretch to = any_stretch(graph, other, from.count);
    const uint32_t halo = below(graph, 3);
    const cleave_arg rows = cleave_halo(slice_of(from, CLEAVE_READ), halo, below(graph, 2));
    submit(graph, (cleave_task_desc){any_twins(graph)->gather, from.count,
                                     .args = {rows, slice_of(to, CLEAVE_WRITE),
                                              cleave_value((int){1}), cleave_value(halo)}});
    for (size_t i = 0; i < from.count; i++) {
        to.expected[i] = gather_serially(from.words->expected, rows, from.count, i);
    }
}

// Writes every other word, so that the record of where bytes are must cope with padding.
static void stamp(graph *graph, stretch x) {
    const uint32_t one = 1;
    cleave_arg rows = slice_of(x, CLEAVE_WRITE);
    rows.as.slice.stride = 2 * WORD;
    submit(graph, (cleave_task_desc){any_twins(graph)->stamp, x.count / 2,
                                     .args = {rows, cleave_value(one), cleave_value(one)}});
    for (size_t i = 0; i < x.count / 2; i++) {
        x.expected[2 * i] = i * 1000;
    }
}

static void mirror(graph *graph, stretch x) {
    const cleave_arg whole = cleave_inout(x.words->buffer);
    submit(graph, (cleave_task_desc){any_twins(graph)->mirror, x.count, .args = {whole}});
    for (size_t i = 0; i < x.count; i++) {
        x.words->expected[x.count - 1 - i] += i;
    }
}

static void reduce(graph *graph, stretch x) {
    words *pair = &graph->pairs[below(graph, 2)];
    submit(graph, (cleave_task_desc){any_twins(graph)->chain, x.count,
                                     .args = {slice_of(x, CLEAVE_READ),
                                              cleave_reduce(pair->buffer, &chain_reducer)}});
    chain_serially(x.expected, x.count, pair->expected);
}

static void read_reduction(graph *graph, stretch x) {
    const words *pair = &graph->pairs[below(graph, 2)];
    submit(graph,
           (cleave_task_desc){any_twins(graph)->look_up, x.count,
                              .args = {cleave_in(pair->buffer), slice_of(x, CLEAVE_READ_WRITE),
                                       cleave_value((uint32_t){2})}});
    for (size_t i = 0; i < x.count; i++) {
        x.expected[i] = pair->expected[x.expected[i] % 2];
    }
}

static void app_reads(graph *graph, stretch x) {
    if (below(graph, 4) == 0) {
        cleave_runtime_trim(graph->rig->runtime);
    }
    words_check_part(x.words, x.first, x.count);
}

static void app_writes(graph *graph, stretch x) {
    const cleave_range bytes = {x.first * WORD, (x.first + x.count) * WORD};
    const cleave_mode mode = below(graph, 2) ? CLEAVE_WRITE : CLEAVE_READ_WRITE;
    void *data = NULL;
    assert_ok(graph->rig, cleave_buffer_acquire(x.words->buffer, bytes, mode, &data));
    for (uint32_t i = 0, *actual = data; i < x.count; i++) {
        const uint32_t noise = below(graph, UINT32_MAX);
        actual[i] = mode == CLEAVE_WRITE ? noise : actual[i] ^ noise;
        x.expected[i] = mode == CLEAVE_WRITE ? noise : x.expected[i] ^ noise;
    }
    assert_ok(graph->rig, cleave_buffer_release(x.words->buffer, bytes));
}

static void run_graph(test_rig *rig, uint32_t seed) {
    static void (*const moves[])(graph *, stretch) = {
        visit,  visit,  gather, gather,         gather,    stamp,
        mirror, reduce, reduce, read_reduction, app_reads, app_writes,
    };
    graph graph = {.rig = rig, .seed = seed};
    for (unsigned i = 0; i < BUFFERS; i++) {
        graph.buffers[i] = words_make(rig, i % 2, rig->slow ? 101 : 2003);
    }
    graph.pairs[0] = words_make(rig, WRAPPED, 2);
    graph.pairs[1] = words_make(rig, CREATED, 2);

    for (int move = 0; move < 60; move++) {
        const size_t count = any_count(&graph);
        const stretch x = any_stretch(&graph, below(&graph, BUFFERS), count);
        moves[below(&graph, COUNT_OF(moves))](&graph, x);
    }
    for (unsigned i = 0; i < BUFFERS; i++) {
        words_done(&graph.buffers[i]);
    }
    words_done(&graph.pairs[0]);
    words_done(&graph.pairs[1]);
    assert_ok(rig, cleave_wait_all(rig->runtime));
}

static void run_graphs(test_rig *rig) {
    const char *given = getenv("CLEAVE_TEST_SEED");
    const uint32_t seed = given ? strtoul(given, NULL, 10) : 1;
    fprintf(stderr, "graphs on %s: CLEAVE_TEST_SEED=%u\n", rig->name, seed);
    for (uint32_t graph = 0; graph < (rig->slow ? 2 : 10); graph++) {
        run_graph(rig, cleave_random(seed, graph, 0));
    }
}

TestOn(PLAIN_SETUPS, graphs, give_the_serial_result) {
    run_graphs(rig);
}

Test(graphs, give_the_serial_result_under_every_scheduler_on_three_devices) {
    const cleave_scheduler *scheduler = NULL;
    for (unsigned position = 0; (scheduler = cleave_scheduler_at(position)); position++) {
        const cleave_runtime_desc desc = {.devices = "all", .scheduler = scheduler};
        test_rig *rig = rig_open("pocl2", &desc);
        run_graphs(rig);
        rig_close(rig);
    }
}

// The buffers do not all fit, so the device keeps giving some up.
Test(graphs, give_the_serial_result_on_a_crowded_device) {
    test_rig *rig = rig_open("all", NULL);
    rig->spy->memory_limit = 3 * (2003 * WORD);
    run_graphs(rig);
    cr_assert_eq(rig_devices_used(rig), rig->devices);
    rig_close(rig);
}
