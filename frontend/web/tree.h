// The tree as the page shows it: its cells, and each member's devices, speed and power.
#ifndef WEB_TREE_H
#define WEB_TREE_H

#include <cleave/node.h>
#include <jansson.h>

typedef struct tree {
    cleave_runtime *runtime;
    cleave_node *node; // null without a network
    cleave_member own;
    cleave_cell *cells; // of the latest survey; until there is one, this node alone
    size_t cell_count;
} tree;

void tree_start(tree *self, cleave_runtime *runtime, cleave_node *node);
void tree_free(tree *self);

// Gives what is known now, and has the nodes asked again for the next call.
json_t *tree_describe(tree *self);

// "host", "opencl0" and so on.
json_t *json_device_id(unsigned device);

#endif
