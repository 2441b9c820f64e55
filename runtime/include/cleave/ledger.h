// Each task's ledger records which indices are open, lent, running or committed. A taker outside
// the runtime can claim open indices, read their inputs, compute them elsewhere and commit the
// results. Each index commits once, whoever gets there first. None of these calls waits for a
// worker or a device.
//
// Arguments are numbered through all of a task's steps. Ranges of indices start and end on block
// boundaries. Calls about the same indices must not overlap in time.
#ifndef CLEAVE_LEDGER_H
#define CLEAVE_LEDGER_H

#include <cleave/base.h>
#include <cleave/task.h>

typedef struct cleave_ledger_info {
    size_t count, grain, block;
    size_t open, lent, committed; // indices; the rest are running here
    unsigned step_count, arg_count;
    cleave_priority priority;
    bool reproducible;
    double seconds_per_index; // on all of this runtime's devices together; 0 until timed
} cleave_ledger_info;

typedef struct cleave_result {
    const void *data;
    size_t size;
} cleave_result;

// A descriptor, owned by the runtime, that turns readable when a task becomes claimable, indices
// come back, bytes that a read asked for arrive, or a claimable task ends.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_watch(cleave_runtime *runtime, int *fd);

// Clears that descriptor and lists, longest ready first, up to `capacity` tasks that are ready, can
// be cut and have open or lent indices. Returns their number. The caller releases each handle.
CLEAVE_API size_t cleave_ledger_tasks(cleave_runtime *runtime, cleave_task **tasks,
                                      size_t capacity);

CLEAVE_API void cleave_ledger_describe(cleave_task *task, cleave_ledger_info *info);

// A step as it was submitted. Its pointers are valid as long as the handle, but its buffers only
// identify themselves once the task has ended.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_step(cleave_task *task, unsigned position,
                                                           cleave_step *step);

// The bytes of argument `arg` that `indices` touch: in the buffer or, for a reduction, in the array
// of all partials. Returns how many windows that takes: 0 without a buffer, 2 if a halo wraps.
CLEAVE_API unsigned cleave_ledger_windows(cleave_task *task, unsigned arg, cleave_range indices,
                                          cleave_range windows[2]);

// Lends up to `wanted` indices, rounded up to blocks, from the end of what is open. CLEAVE_BUSY
// means that none are open or the runtime is paused.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_claim(cleave_task *task, size_t wanted,
                                                            cleave_range *indices);

// Copies out `bytes`, which lie in a window of `arg` for the lent `indices`. CLEAVE_BUSY means that
// they are on their way from a device; CLEAVE_STALE, that the indices are no longer all lent.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_read(cleave_task *task, unsigned arg,
                                                           cleave_range indices, cleave_range bytes,
                                                           void *into);

// `results` has an entry for each argument: the window of those that are written, and zeros for the
// rest. Only indices that are still lent or open are taken, and `*taken` (optional) counts them.
// CLEAVE_BUSY means, as above, try again. CLEAVE_STALE means that the task has ended.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_commit(cleave_task *task,
                                                             cleave_range indices,
                                                             const cleave_result *results,
                                                             size_t *taken);

// Opens those of `indices` that are still lent. A late result may yet commit them, so this is also
// how a straggler's range is repeated.
CLEAVE_API cleave_status cleave_ledger_give_back(cleave_task *task, cleave_range indices);

// Fails the task with an error that happened elsewhere.
CLEAVE_API void cleave_ledger_fail(cleave_task *task, cleave_status status, const char *message);

#endif
