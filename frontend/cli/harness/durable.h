// --durable: a workload's docket, what it tells the user, and how it ends.
#ifndef CLI_DURABLE_H
#define CLI_DURABLE_H

#include "base/paths.h"
#include "harness/docket.h"
#include "options/command.h"

#include <cleave/node.h>

extern bool wants_durable;

// Before the command's words are parsed, which reorders them.
void durable_note_command(const command *chosen, char *const *words);

// Makes the workload that runs next the one of this docket, which it takes.
void durable_resume(docket resumed);

// No node could be joined.
void durable_miss_tree(void);

// Complains and returns false if an input of the docket is not as it was.
bool durable_inputs_are_unchanged(const docket *resumed);

// The rest do nothing without --durable.

// Once the node has the state folder. Complains and returns false if it fails. The workload is safe
// when all of its durable `tasks` are.
bool durable_begin(cleave_runtime *runtime, path_list inputs, size_t tasks);

// In place of one of them that cannot be made.
void durable_skip(void);

// For the workload's tasks; 0 without --durable.
uint64_t durable_id(void);

// For CLEAVE_NODE_ENTRUSTED.
void durable_observe(const cleave_node_event *event);

// Returns whether it has still succeeded once the outputs, and what it has printed, are synced.
bool durable_end(cleave_node *node, path_list outputs, bool succeeded);

#endif
