// `cleave-sim topology`: its farm against a plain one, its reader, and the command itself.
#include "files.h"
#include "program.h"
#include "sim/dice.h"
#include "topology/edges.h"
#include "topology/farm.h"
#include <stdio.h>
#include <stdlib.h>

// The farm

Test(farm, results_arrive_when_the_paper_says) {
    static const double times[][3] = {{13, 25, 37}, {16, 30, 44}, {19, 35, 51}};
    for (size_t distance = 1; distance <= 3; distance++) {
        int64_t workers[4] = {0};
        workers[distance] = 1;
        for (int64_t tasks = 1; tasks <= 3; tasks++) {
            cr_assert_eq(simulate_farm((workload){tasks, 10}, workers, distance),
                         times[distance - 1][tasks - 1]);
        }
    }
}

// Both ask at 37, one for its fourth task and the other for its second.
Test(farm, requests_that_arrive_together_are_served_nearest_first) {
    cr_assert_eq(simulate_farm((workload){5, 10}, (int64_t[10]){[1] = 1, [9] = 1}, 9), 49);
}

// Every message and every computation is an event of its own. Times are in quarters of a hop.
static double replay(int64_t tasks, unsigned cost, const unsigned *distances, unsigned count) {
    enum { ASKING, FETCHING, COMPUTING, DISMISSED } states[64] = {ASKING};
    unsigned due[64], last_result = 0;
    for (unsigned i = 0; i < count; i++) {
        due[i] = 4 * distances[i];
    }
    for (unsigned working = count; working > 0;) {
        unsigned next = count;
        for (unsigned i = 0; i < count; i++) { // in order of distance
            next = states[i] != DISMISSED && (next == count || due[i] < due[next]) ? i : next;
        }
        if (states[next] == ASKING) {
            last_result = due[next] > 4 * distances[next] ? due[next] : last_result;
            states[next] = tasks-- > 0 ? FETCHING : DISMISSED;
            working -= states[next] == DISMISSED;
        } else {
            states[next] = states[next] == FETCHING ? COMPUTING : ASKING;
        }
        due[next] += states[next] == COMPUTING ? cost : 4 * distances[next];
    }
    return last_result / 4.0;
}

Test(farm, agrees_with_a_replay_of_every_event) {
    clv_dice dice = {1};
    for (unsigned round = 0; round < 1000; round++) {
        int64_t workers[13] = {0};
        unsigned distances[64], count = 0;
        const unsigned reach = clv_dice_pick(&dice, 1, 12), cost = clv_dice_pick(&dice, 0, 48);
        for (unsigned distance = 1; distance <= reach; distance++) {
            for (unsigned more = clv_dice_pick(&dice, 1, 4); more > 0; more--) {
                distances[count++] = distance;
                workers[distance]++;
            }
        }
        const workload work = {(int64_t)clv_dice_scale(&dice, 1, 300), cost / 4.0};
        if (simulate_farm(work, workers, reach) != replay(work.tasks, cost, distances, count)) {
            cr_assert_fail("round %u", round);
        }
    }
}

Test(farm, is_exact_at_its_limits) {
    const workload most = {MOST_TASKS, MOST_COST};
    cr_assert_float_eq(simulate_farm(most, (int64_t[]){0, 1}, 1), 1 + 1e9 * 1000002, 0.2);
    cr_assert_eq(simulate_farm(most, (int64_t[]){0, 40000}, 1), 1 + 25000 * 1000002.0);
}

// Edge lists

// The edges as "ID-ID ...", with ids as in JSON, or else the fault.
static const char *read_bytes(const char *bytes, size_t size) {
    static char text[512], copy[256];
    edge_list list;
    const bool is_read = parse_edges(memcpy(copy, bytes, size), size, &list);
    char *end = stpcpy(text, list.fault);
    for (size_t i = 0; is_read && i < 2 * list.count; i++) {
        end = stpcpy(end, i == 0 ? "" : i % 2 ? "-" : " ");
        end += json_dumpb(json_array_get(list.ids, list.ends[i]), end, 64, JSON_ENCODE_ANY);
        *end = '\0';
    }
    free_edges(&list);
    return text;
}

static const char *read_list(const char *text) {
    return read_bytes(text, strlen(text));
}

Test(edges, are_read_as_people_save_them) {
    static const char *const forms[] = {
        "1 20\n20 3000000000000\n",
        "\xEF\xBB\xBF"
        "1,20\r\n20, 3000000000000",
        "# lab\r% also\r\r  1 \t 20 # first\r020\xC2\xA0"
        "3000000000000 // second\r",
        "Source;Target\n\"1\";\"20\";\n;;\n20;3000000000000;\n",
        "Left end\tRight end\n1\t20\n20\t\t3000000000000\n",
        "1.0 2.000e+01\n20.0 3e12",
        "1 20 {}\n20 -- 3000000000000;\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        cr_expect_str_eq(read_list(forms[i]), "1-20 20-3000000000000", "%zu", i);
    }
    cr_expect_str_eq(read_bytes("\xFF\xFE\x31\0 \0\x32\0\r\0\n\0", 12), "1-2");
    cr_expect_str_eq(read_bytes("\xFE\xFF\0\x31\0 \0\x32", 8), "1-2");
}

Test(edges, may_join_names) {
    static const char *const cases[][2] = {
        {"from,to\nNew York,\"a,\"\"#b\"\"\"\n7,Jo\xC3\xA3o",
         "\"New York\"-\"a,\\\"#b\\\"\" \"7\"-\"Jo\xC3\xA3o\""},
        {"hub 1\nhub 2", "\"hub\"-\"1\" \"hub\"-\"2\""},
        {"source target\ntarget x", "\"source\"-\"target\" \"target\"-\"x\""},
        {"node1 node2\nnode3 node4", "\"node1\"-\"node2\" \"node3\"-\"node4\""},
        {"1.1 1.10\n9007199254740993 2", "\"1.1\"-\"1.10\" \"9007199254740993\"-\"2\""},
        {"a/b 10.0.0.1", "\"a/b\"-\"10.0.0.1\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_expect_str_eq(read_list(cases[i][0]), cases[i][1]);
    }
}

Test(edges, faults_name_their_line) {
    static const char *const cases[][2] = {
        {"", "no edges"},
        {"# nothing\n", "no edges"},
        {"source,target\n", "no edges"},
        {"1 2\r\n3\r\n", "line 2 has one field"},
        {"1 2 0.5", "line 1 has more than two fields"},
        {"1 2\n\n,2", "line 3 has an empty id"},
        {"1 \"2", "line 1 opens a quote"},
        {"1 2\ncaf\xE9 2", "line 2 is not text"},
        {"1 \x1B[2J", "line 1 is not text"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_says(read_list(cases[i][0]), cases[i][1]);
    }
}

// The command

ProgramSuite(topology);

static const outcome *analyse(int status, const char *edges, const char *flags) {
    write_text("edges.txt", edges);
    const outcome *done = finish(start_program("'" SIMULATOR "' topology", flags));
    cr_assert_eq(done->status, status, "%s: %s", flags, done->err);
    return done;
}

// A triangle 1, 2, 3 with a tail 3, 4, 5.
Test(topology, measures_a_small_graph) {
    static const double expected[5][6] = {
        {2, 4 / 7.0, 0, 1, 25, 6 / (2 / 12.0 + 1 / 14.0 + 1 / 16.0)},
        {2, 4 / 7.0, 0, 1, 25, 6 / (2 / 12.0 + 1 / 14.0 + 1 / 16.0)},
        {3, 4 / 5.0, 4, 1 / 3.0, 25, 6 / (3 / 12.0 + 1 / 14.0)},
        {2, 4 / 6.0, 3, 0, 25, 6 / (2 / 12.0 + 2 / 14.0)},
        {1, 4 / 9.0, 0, 0, 30, 6 / (1 / 12.0 + 1 / 14.0 + 2 / 16.0)},
    };
    json_t *report = json_of(analyse(0, "5 4\n4 3\n1 2\n2 3\n3 1\n2 1\n4 4\n",
                                     "--edges edges.txt --tasks 6 --cost 10 --json --plot p.svg"));
    json_t *nodes;
    int best, id, dropped;
    double got[6], efficiency, correlation;
    unpack(report, "{so si s[{si}] s{s{sF}}}", "nodes", &nodes, "best", &best, "graphs",
           "dropped_edges", &dropped, "measures", "betweenness", "correlation", &correlation);
    cr_expect(best == 3 && dropped == 2 && json_array_size(nodes) == 5);
    cr_expect_float_eq(correlation, 1.4 / sqrt(15.2 * 0.8), 1e-9);
    for (int node = 0; node < 5; node++) {
        unpack(json_array_get(nodes, (size_t)node), "{si sF sF sF sF sF sF sF}", "id", &id,
               "degree", got, "closeness", got + 1, "betweenness", got + 2, "clustering", got + 3,
               "time", got + 4, "closed_form", got + 5, "efficiency", &efficiency);
        cr_expect_eq(id, node + 1);
        cr_expect_float_eq(efficiency, 15 / got[4], 1e-9);
        for (int i = 0; i < 6; i++) {
            cr_expect_float_eq(got[i], expected[node][i], 1e-9, "%d of node %d: %g", i, id, got[i]);
        }
    }
    static char svg[1 << 15];
    read_text("p.svg", svg, sizeof svg);
    assert_says(svg, "betweenness: r = 0.40");
}

Test(topology, names_a_disconnected_graph) {
    const char *parted = "a b\nc d\nd e\n";
    assert_says(analyse(1, parted, "--edges edges.txt")->err,
                "disconnected: it has 2 parts, and no path leads from a to c");
    const char *text = analyse(0, parted, "--edges - --largest <edges.txt")->out;
    assert_says(text, "The best master is d,");
    assert_says(text, "leaves out 2 nodes");
}

Test(topology, warns_of_names_that_are_nearly_alike) {
    cr_expect_str_empty(analyse(0, "desk nas\nnas nas2\n", "--edges edges.txt")->err);
    assert_says(analyse(0, "desk nas\nNAS. desk\n", "--edges edges.txt")->err,
                "nas and NAS. are taken for two nodes");
}

Test(topology, finds_no_predictor_in_a_ring) {
    json_t *report = json_of(analyse(0, "", "--graph ws --nodes 12 --degree 4 --rewire 0 --json"));
    cr_expect(json_is_null(json_object_get(report, "predictor")));
}

Test(topology, closeness_predicts_best_in_each_kind_of_graph) {
    static const char *const kinds[] = {"er", "ba", "ws"};
    for (size_t i = 0; i < 3; i++) {
        char flags[96];
        snprintf(flags, sizeof flags, "--graph %s --nodes 200 --graphs 2 --json", kinds[i]);
        const char *predictor;
        int edges;
        unpack(json_of(analyse(0, "", flags)), "{ss s[{si}]}", "predictor", &predictor, "graphs",
               "edges", &edges);
        cr_expect_str_eq(predictor, "closeness");
        cr_expect_lt(abs(edges - 600), 75);
    }
}

Test(topology, mistakes_are_named) {
    static const char *const cases[][2] = {
        {"--json", "needs either --edges or --graph"},
        {"--edges edges.txt --nodes 9", "'nodes' is an option of --graph"},
        {"--graph ba --degree 5", "must be even"},
        {"--graph er --cost 0.0001", "at most three decimals"},
        {"--graph er --plot p.png", "does not end in .svg"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_says(analyse(2, "1 2", cases[i][0])->err, cases[i][1]);
    }
    assert_says(analyse(1, "1 1", "--edges edges.txt")->err, "no edge joins two different nodes");
}
