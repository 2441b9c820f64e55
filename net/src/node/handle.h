// What the files with the public calls share.
#ifndef CLV_NODE_HANDLE_H
#define CLV_NODE_HANDLE_H

#include "node/loop.h"

#define CLV_ARRIVAL_SECONDS 30 // that a call waits for a node which neither gets in nor fails

struct cleave_node {
    cleave_runtime *runtime;
    bool visitor;
    clv_loop *loop;
    clv_board board;
    bool is_surveying; // under the board's lock
};

// Waits until the node is in a tree or, as a visitor, has found one.
cleave_status clv_node_await_arrival(cleave_node *node, double seconds);

#endif
