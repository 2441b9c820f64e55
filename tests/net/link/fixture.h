// Real nodes in this process, each with a runtime of its own.
#ifndef LINK_FIXTURE_H
#define LINK_FIXTURE_H

#include "support/rig.h"
#include <cleave/node.h>

#define PATIENCE 60 // seconds, for what should take a moment

extern const cleave_group our_group, other_group;

typedef struct test_node {
    cleave_runtime *runtime;
    cleave_node *node;
    cleave_node_info info; // as at its start
} test_node;

cleave_runtime *new_runtime(void);

// Unless `desc` says otherwise, the node is of our group and listens on 127.0.0.1.
test_node start_node(cleave_node_desc desc);
void stop_node(test_node *node);

// A new node gets into the tree of `seed` through `address`, and leaves again.
void assert_can_join(const test_node *seed, const char *address);

// The message must hold the address too.
void assert_join_fails(test_node *node, cleave_status status, const char *address,
                       const char *words);

// Lasts until the next call.
__attribute__((format(printf, 1, 2))) const char *text_of(const char *format, ...);

unsigned port_of(const char *address);
void skip_without_ipv6(void);

#endif
