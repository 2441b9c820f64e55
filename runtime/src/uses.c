// NOLINTBEGIN(misc-no-recursion): a treap's depth is logarithmic
#include "uses.h"

#include "base/ranges.h"

// A hash of the address stands in for the treap's random number.
static uint64_t weight_of(const clv_use *use) {
    const uint64_t mixed = (uintptr_t)use * UINT64_C(0x9E3779B97F4A7C15);
    return (mixed ^ mixed >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
}

static bool sorts_before(const clv_use *a, const clv_use *b) {
    return a->bytes.begin != b->bytes.begin ? a->bytes.begin < b->bytes.begin
                                            : (uintptr_t)a < (uintptr_t)b;
}

static clv_use *refreshed(clv_use *node) {
    node->furthest_end =
        clv_max(node->bytes.end, clv_max(node->left ? node->left->furthest_end : 0,
                                         node->right ? node->right->furthest_end : 0));
    return node;
}

static void split_around(clv_use *tree, const clv_use *use, clv_use **before, clv_use **after) {
    if (!tree) {
        *before = *after = NULL;
    } else if (sorts_before(tree, use)) {
        split_around(tree->right, use, &tree->right, after);
        *before = refreshed(tree);
    } else {
        split_around(tree->left, use, before, &tree->left);
        *after = refreshed(tree);
    }
}

static clv_use *joined(clv_use *before, clv_use *after) {
    if (!before || !after) {
        return before ? before : after;
    }
    if (weight_of(before) > weight_of(after)) {
        before->right = joined(before->right, after);
        return refreshed(before);
    }
    after->left = joined(before, after->left);
    return refreshed(after);
}

void clv_uses_insert(clv_use **root, clv_use *use) {
    while (*root && weight_of(*root) > weight_of(use)) {
        clv_use *node = *root;
        node->furthest_end = clv_max(node->furthest_end, use->bytes.end);
        root = sorts_before(use, node) ? &node->left : &node->right;
    }
    split_around(*root, use, &use->left, &use->right);
    *root = refreshed(use);
}

void clv_uses_remove(clv_use **root, clv_use *use) {
    clv_use *node = *root;
    if (node == use) {
        *root = joined(use->left, use->right);
        return;
    }
    clv_uses_remove(sorts_before(use, node) ? &node->left : &node->right, use);
    refreshed(node);
}

clv_use *clv_uses_find(clv_use *root, cleave_range bytes, clv_use *found) {
    for (clv_use *node = root; node && node->furthest_end > bytes.begin; node = node->right) {
        if (node->left) {
            found = clv_uses_find(node->left, bytes, found);
        }
        if (node->bytes.begin >= bytes.end) {
            break;
        }
        if (node->bytes.end > bytes.begin) {
            node->next_found = found;
            found = node;
        }
    }
    return found;
}
// NOLINTEND(misc-no-recursion)
