// Tasks that outlive their origin. A task whose `durable` is an id keeps its description, inputs
// and results in the group's store, and other nodes carry on with it when this one dies or sleeps.
//
//     cleave_durable_new_id(runtime, &id);   // and save it, or read the one that was saved
//     desc.durable = id;
//     cleave_run(runtime, &desc);            // takes what is stored, and computes the rest
//     ...                                    // save the result
//     cleave_durable_forget(node, id, 10);
//
// To collect a task, submit it again with the same id: from any process, on any node. Tasks may
// share an id. Stored results are used only for the same kernels, values and input bytes.
//
// The task starts once it is stored, which `observe` hears of as CLEAVE_NODE_ENTRUSTED. The event's
// `reason` is null if the task would outlast this node and any one other, and else says why not.
//
// It fails with CLEAVE_NO_SPACE if no other node has room for its inputs or its results, and with
// CLEAVE_INVALID if it cannot travel or has resident buffers. One that is cancelled or fails is
// deleted, unless it is `lend_only` and fails for want of helpers. Destroying the node is no
// cancellation: the others carry on.
#ifndef CLEAVE_DURABLE_H
#define CLEAVE_DURABLE_H

#include <cleave/node.h>

#define CLEAVE_DURABLE_DAYS 30 // after which a task that nobody has forgotten is deleted

// Random, and never 0.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_durable_new_id(cleave_runtime *runtime,
                                                              uint64_t *id);

// Deletes all that is stored under `id`, which stops the nodes that carry on with it. A task that
// runs here goes on, no longer durable. After CLEAVE_TIMEOUT the node keeps trying while it lives.
// It waits, so it is not for a kernel or a callback.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_durable_forget(cleave_node *node, uint64_t id,
                                                              double seconds);

#endif
