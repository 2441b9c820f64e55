// Simulated trees for the tests to fell.
#ifndef GROVE_H
#define GROVE_H

#include "sim/sim.h"
#include "wire.pb-c.h"
#include <criterion/criterion.h>

enum { SEEDS = 8, FIRST_SOUNDING_SECONDS = 20 }; // by when it is over

// The limits of the thesis's Figure 3.2.
#define FIGURE ((cleave_node_desc){.cell_size = 5, .coordinators = 2, .children = 2})

// What has been delivered, by kind.
typedef struct census {
    unsigned beats, echoes, rosters, hails, lookups, relayed, all;
} census;

typedef struct grove {
    clv_sim *sim;
    unsigned seed;
    cleave_node_desc limits;
    census seen;
} grove;

// A founder, and `count` - 1 nodes that join through it in turn.
grove *plant(unsigned seed, cleave_node_desc limits, unsigned count);

// Also asserts that no rule was broken.
void clear(grove *g);

clv_sim_node *node_at(const grove *g, unsigned position);
clv_sim_node *join_through(grove *g, clv_sim_node *entry);

// Cuts nothing, but keeps both from dialling the other.
void keep_apart(clv_sim_node *one, clv_sim_node *other);

void run(grove *g, double seconds);

// Asserts that the live nodes are one sound tree within so many virtual seconds.
void settle(grove *g, double seconds);

// The cells as "depth:members", in order, such as "0:5 1:5 1:3". It lasts until the next call.
const char *shape(const grove *g);

uint64_t evictions(const grove *g);
bool leads(const clv_sim_node *node);

// The live nodes of a cell: its leader, then its other coordinators, then the rest.
unsigned members_of(const grove *g, uint64_t cell, clv_sim_node **members);

// The leader of the first cell at that depth.
clv_sim_node *leader_at(const grove *g, unsigned depth);

// The caller frees `*cells`.
size_t survey(grove *g, clv_sim_node *asker, cleave_cell **cells);

#endif
