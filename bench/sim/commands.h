// The commands of cleave-sim. Each returns the exit status.
#ifndef SIM_COMMANDS_H
#define SIM_COMMANDS_H

#include "sim/sim.h"
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { USAGE_ERROR = 2 };

struct options;

// Plays the scenario of `base->seed`, with the callbacks of `base`. Returns the stopped world.
typedef clv_sim *play_fn(const clv_sim_desc *base, const struct options *options);

struct options {
    const char *command;
    play_fn *play; // for run_faults()
    uint64_t first_seed, seeds;
    unsigned nodes;
    double seconds;
    bool no_tasks, verbose, json;
};

int run_faults(const struct options *options);
int run_scale(const struct options *options);
int run_takeover(const struct options *options);
int run_search(const struct options *options);
int run_policies(const struct options *options);
int run_coordinators(const struct options *options);

// scale.c: a world whose links and CPUs are charged for each frame.
clv_sim_desc large_world(uint64_t seed);

// Has the nodes join, and waits for one tree. `equip` (optional) sees each joiner first.
void grow_tree(clv_sim *sim, unsigned nodes, void (*equip)(void *user, clv_sim_node_desc *desc),
               void *user);

// Prints a list of like objects as a table or as JSON, frees it, and returns the exit status.
int print_rows(const struct options *options, json_t *rows, const char *failure);

// For a world's `trace`. `stream` is a FILE.
void print_line(void *stream, const char *line);

// Prints the object, and frees it.
void print_json(json_t *object);

#endif
