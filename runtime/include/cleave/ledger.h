// Each task's ledger records which indices are open, lent, running or committed. A taker outside
// the runtime can claim open indices, read their inputs, compute them elsewhere and commit the
// results. Each index commits once, whoever gets there first. None of these calls waits for a
// worker or a device.
//
// Arguments are numbered through all of a task's steps. Ranges of indices start and end on block
// boundaries. Calls about the same indices must not overlap in time.
#ifndef CLEAVE_LEDGER_H
#define CLEAVE_LEDGER_H

#include <cleave/ranges.h>
#include <cleave/task.h>

typedef struct cleave_ledger_info {
    uint64_t id;      // cleave_task_id()
    uint64_t durable; // as submitted. Such a task starts with all its indices lent
    size_t count, grain, block;
    size_t open, lent, committed; // indices; the rest are running here
    cleave_range last_open;       // the run that a claim would take from
    unsigned step_count, arg_count;
    cleave_priority priority;
    bool reproducible, lend_only;
    bool closed;              // it has failed, or all is committed
    double seconds_per_index; // on all of this runtime's devices together; 0 until timed
} cleave_ledger_info;

typedef struct cleave_result {
    const void *data;
    size_t size;
    bool kept; // by the keeper, in place of `data`; for unpadded rows of a resident buffer
} cleave_result;

typedef struct cleave_ledger_bytes {
    uint64_t id;      // of the buffer; unique in its runtime
    uint64_t version; // grows with each task or acquire that has written to it
    size_t size;
    bool resident;
    bool input; // its old bytes are read, rather than ones that an earlier step writes
    bool twin;  // an earlier argument has the same rows and is written too
} cleave_ledger_bytes;

// A taker that keeps results of resident buffers. A task that reads kept bytes starts with all its
// indices lent, and the taker gives back those that are to run here.
typedef struct cleave_keeper {
    // Copies kept bytes into place. It is called from workers and from threads that acquire.
    cleave_status (*recall)(void *user, uint64_t buffer, cleave_range bytes, void *into);
    void *user;
} cleave_keeper;

// CLEAVE_BUSY means that the runtime has one already.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_add_keeper(cleave_runtime *runtime,
                                                                 const cleave_keeper *keeper);

// Opens all that is lent, and waits while all that is kept is recalled. Afterwards nothing more
// is kept, and no call to the keeper is under way.
CLEAVE_API void cleave_ledger_remove_keeper(cleave_runtime *runtime);

// The first run of `within` whose current bytes are kept. False if there is none, or no buffer.
CLEAVE_API bool cleave_ledger_find_kept(cleave_runtime *runtime, uint64_t buffer,
                                        cleave_range within, cleave_range *found);

// A descriptor, owned by the runtime, that turns readable when a task becomes claimable, indices
// come back, bytes that a read asked for arrive, or a claimable task ends.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_watch(cleave_runtime *runtime, int *fd);

// Clears that descriptor and lists, longest ready first, up to `capacity` tasks that are ready, can
// be cut, are not borrowed, have only kernels that can travel, and have open or lent indices.
// Returns their number. The caller releases each handle.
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

// The same for a slice of a task with `count` indices, which need not be here.
CLEAVE_API unsigned cleave_slice_windows(const cleave_arg *slice, size_t count,
                                         cleave_range indices, cleave_range windows[2]);

// Whether the rows of a slice lie within `size` bytes. It takes another machine's sizes too.
static inline bool cleave_rows_fit(uint64_t rows, uint64_t offset, uint64_t stride, uint64_t length,
                                   uint64_t size) {
    uint64_t end = 0;
    return rows == 0 || !(__builtin_mul_overflow(rows - 1, stride, &end) ||
                          __builtin_add_overflow(end, offset, &end) ||
                          __builtin_add_overflow(end, length, &end) || end > size);
}

// The buffer of argument `arg`. False if it has none, or the task is closed.
CLEAVE_API bool cleave_ledger_buffer(cleave_task *task, unsigned arg, cleave_ledger_bytes *bytes);

// Lends up to `wanted` indices, rounded up to blocks, from the end of what is open. CLEAVE_BUSY
// means that none are open or the runtime is paused.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_claim(cleave_task *task, size_t wanted,
                                                            cleave_range *indices);

// The same, from the end of what is open among the whole blocks `within` that range.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_claim_within(cleave_task *task,
                                                                   cleave_range within,
                                                                   size_t wanted,
                                                                   cleave_range *indices);

// While this is on, a task that cleave_ledger_tasks() would list is all lent as it becomes ready,
// so that only what is given back runs. Turning it off gives nothing back.
CLEAVE_API void cleave_ledger_withhold(cleave_runtime *runtime, bool withholds);

// Copies out `bytes`, which lie in a window of `arg` for the lent `indices`. CLEAVE_BUSY means that
// they are on their way from a device; CLEAVE_STALE, that the indices are no longer all lent, or
// that only the keeper has the bytes.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_read(cleave_task *task, unsigned arg,
                                                           cleave_range indices, cleave_range bytes,
                                                           void *into);

// Copies out `bytes` of a buffer that the task only reads, whoever has the indices. CLEAVE_STALE
// means that they may be changing, being beyond what `arg` spans or in a buffer that the task
// writes; or that the host lacks them, or the task is closed.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_peek(cleave_task *task, unsigned arg,
                                                           cleave_range bytes, void *into);

// The same for bytes that the task may write, to look at its results so far. The caller sees to it
// that no piece is running meanwhile.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_review(cleave_task *task, unsigned arg,
                                                             cleave_range bytes, void *into);

// `results` has an entry for each argument: the window of those that are written, and zeros for the
// rest. Only indices that are still lent or open are taken, and added to `taken` (optional).
// CLEAVE_BUSY means, as above, try again. CLEAVE_STALE means that the task has ended.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_ledger_commit(cleave_task *task,
                                                             cleave_range indices,
                                                             const cleave_result *results,
                                                             cleave_ranges *taken);

// Opens those of `indices` that are still lent. A late result may yet commit them, so this is also
// how a straggler's range is repeated.
CLEAVE_API cleave_status cleave_ledger_give_back(cleave_task *task, cleave_range indices);

// For a borrowed task: counts the open indices below `end` that adjoin it as committed, though
// nothing is written for them, and returns them. The first block of the part is never among them.
CLEAVE_API cleave_range cleave_ledger_waive(cleave_task *task, size_t end);

// Fails the task with an error that happened elsewhere.
CLEAVE_API void cleave_ledger_fail(cleave_task *task, cleave_status status, const char *message);

#endif
