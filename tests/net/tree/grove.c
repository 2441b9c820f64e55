#include "grove.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_CELLS = 256 };

static void count_frame(void *user, clv_sim_node *from, clv_sim_node *to, const void *frame,
                        size_t size) {
    (void)from;
    (void)to;
    census *seen = user;
    Clv__Envelope *envelope = clv__envelope__unpack(NULL, size, frame);
    seen->all++;
    seen->relayed += envelope->n_route > 0;
    seen->lookups += envelope->body_case == CLV__ENVELOPE__BODY_LOOKUP;
    if (envelope->body_case == CLV__ENVELOPE__BODY_TREE) {
        const Clv__Tree *tree = envelope->tree;
        seen->beats += tree->body_case == CLV__TREE__BODY_BEAT;
        seen->rosters += tree->body_case == CLV__TREE__BODY_BEAT && tree->beat->roster;
        seen->echoes += tree->body_case == CLV__TREE__BODY_ECHO;
        seen->hails += tree->body_case == CLV__TREE__BODY_HAIL;
    }
    clv__envelope__free_unpacked(envelope, NULL);
}

static void print_line(void *user, const char *line) {
    (void)user;
    puts(line);
}

grove *plant(unsigned seed, cleave_node_desc limits, unsigned count) {
    grove *g = malloc(sizeof *g);
    *g = (grove){.seed = seed, .limits = limits};
    g->sim =
        clv_sim_create(&(clv_sim_desc){.seed = seed,
                                       .jitter = 0.002,
                                       .trace = getenv("CLEAVE_TEST_TRACE") ? print_line : NULL,
                                       .tap = count_frame,
                                       .user = &g->seen});
    for (unsigned i = 0; i < count; i++) {
        join_through(g, i ? node_at(g, 0) : NULL);
        settle(g, 4);
    }
    return g;
}

void clear(grove *g) {
    clv_sim_stop(g->sim);
    cr_assert_null(clv_sim_failure(g->sim), "seed %u: %s", g->seed, clv_sim_failure(g->sim));
    clv_sim_destroy(g->sim);
    free(g);
}

clv_sim_node *node_at(const grove *g, unsigned position) {
    return clv_sim_node_at(g->sim, position);
}

clv_sim_node *join_through(grove *g, clv_sim_node *entry) {
    return clv_sim_add(g->sim, &(clv_sim_node_desc){.node = g->limits, .join = {entry}});
}

void keep_apart(clv_sim_node *one, clv_sim_node *other) {
    clv_sim_bar(one, other);
    clv_sim_bar(other, one);
}

void run(grove *g, double seconds) {
    cr_assert(clv_sim_run(g->sim, seconds), "seed %u: %s", g->seed, clv_sim_failure(g->sim));
}

void settle(grove *g, double seconds) {
    if (!clv_sim_run_until(g->sim, clv_sim_is_one_tree, g->sim, seconds)) {
        const char *failure = clv_sim_failure(g->sim);
        cr_assert_fail("seed %u at %.2f s: %s", g->seed, clv_sim_now(g->sim),
                       failure ? failure : clv_sim_tree_flaw(g->sim));
    }
}

bool leads(const clv_sim_node *node) {
    return clv_sim_standing(node).leader == clv_sim_id(node);
}

static int compare_cells(const void *one, const void *other) {
    const clv_standing *a = one, *b = other;
    return a->depth != b->depth ? (int)a->depth - (int)b->depth : (int)b->members - (int)a->members;
}

const char *shape(const grove *g) {
    static char text[8 * MAX_CELLS];
    static clv_standing cells[MAX_CELLS];
    size_t count = 0;
    for (unsigned i = 0; i < clv_sim_node_count(g->sim) && count < MAX_CELLS; i++) {
        if (leads(node_at(g, i))) {
            cells[count++] = clv_sim_standing(node_at(g, i));
        }
    }
    qsort(cells, count, sizeof *cells, compare_cells);
    char *end = text;
    *end = '\0';
    for (size_t i = 0; i < count; i++) {
        end += sprintf(end, "%s%u:%u", i ? " " : "", cells[i].depth, cells[i].members);
    }
    return text;
}

uint64_t evictions(const grove *g) {
    uint64_t count = 0;
    for (unsigned i = 0; i < clv_sim_node_count(g->sim); i++) {
        count += clv_sim_standing(node_at(g, i)).evictions;
    }
    return count;
}

unsigned members_of(const grove *g, uint64_t cell, clv_sim_node **members) {
    unsigned count = 0;
    for (int offices = 2; offices >= 0; offices--) {
        for (unsigned i = 0; i < clv_sim_node_count(g->sim); i++) {
            const clv_standing standing = clv_sim_standing(node_at(g, i));
            if (standing.cell == cell && leads(node_at(g, i)) + standing.coordinator == offices) {
                members[count++] = node_at(g, i);
            }
        }
    }
    return count;
}

clv_sim_node *leader_at(const grove *g, unsigned depth) {
    for (unsigned i = 0; i < clv_sim_node_count(g->sim); i++) {
        if (leads(node_at(g, i)) && clv_sim_standing(node_at(g, i)).depth == depth) {
            return node_at(g, i);
        }
    }
    cr_assert_fail("seed %u: no cell at depth %u", g->seed, depth);
    return NULL;
}

size_t survey(grove *g, clv_sim_node *asker, cleave_cell **cells) {
    double now;
    clv_protocol *protocol = clv_sim_protocol(asker, &now);
    clv_protocol_survey(protocol, now);
    size_t count = 0;
    for (unsigned step = 0; !clv_protocol_surveyed(protocol, cells, &count); step++) {
        cr_assert_lt(step, 200, "seed %u: the survey does not end", g->seed);
        run(g, 0.1);
    }
    return count;
}
