// Which unfinished tasks use which bytes of a buffer: an interval tree, kept balanced as a treap,
// so that submitting stays quick however many tasks are queued.
#ifndef CLV_USES_H
#define CLV_USES_H

#include <cleave/base.h>

typedef struct clv_use {
    cleave_range bytes; // empty while the use is in no tree
    cleave_task *task;
    struct clv_use **tree; // its root
    struct clv_use *rest;  // on the heap: what a later write has split off from it
    struct clv_use *left, *right;
    size_t furthest_end; // in this subtree
    struct clv_use *next_found;
} clv_use;

void clv_uses_insert(clv_use **root, clv_use *use);
void clv_uses_remove(clv_use **root, clv_use *use);

// Puts the uses that overlap `bytes` in front of the list `found`, linked by `next_found`.
clv_use *clv_uses_find(clv_use *root, cleave_range bytes, clv_use *found);

#endif
