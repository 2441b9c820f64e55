// A buffer is bytes, and the record of which of them are current on which device. The app touches a
// created buffer only between acquire and release, and so a wrapped one once a task has had it.
#ifndef CLEAVE_BUFFER_H
#define CLEAVE_BUFFER_H

#include <cleave/base.h>

// The range that stands for all of a buffer.
static const cleave_range CLEAVE_ALL = {0, SIZE_MAX};

// Allocates `size` zero bytes, aligned to 128. OpenCL CPU devices use them without a copy. So does
// a GPU with unified memory, if it runs the buffer's tasks alone and the app acquires CLEAVE_ALL.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_buffer_create(cleave_runtime *runtime, size_t size,
                                                             cleave_buffer **buffer);

// Uses the app's memory, which must stay valid until the buffer is rebound or destroyed. OpenCL
// devices get copies. Memory that no task writes is never written.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_buffer_wrap(cleave_runtime *runtime, void *memory,
                                                           size_t size, cleave_buffer **buffer);

// Points a wrapped buffer at other memory of the same size, whose bytes become its contents. First
// waits for the tasks that use the buffer and brings the old memory up to date.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_buffer_rebind(cleave_buffer *buffer, void *memory);

// A created buffer is freed after its last task, and the call never blocks. For a wrapped one, the
// call waits for its tasks and brings the memory up to date. On CLEAVE_DEADLOCK, or CLEAVE_BUSY for
// a buffer that is still acquired, the buffer lives on. Null is ignored.
CLEAVE_API cleave_status cleave_buffer_destroy(cleave_buffer *buffer);

CLEAVE_API size_t cleave_buffer_size(const cleave_buffer *buffer);

// From now on, what another node writes to the buffer stays there until something else needs it,
// and later tasks go to their bytes. If that node is lost, whatever needs them fails with
// CLEAVE_NODE_LOST.
CLEAVE_API void cleave_buffer_make_resident(cleave_buffer *buffer);

// For a wrapped buffer that is not resident, before its first task. What a piece writes is then in
// the app's memory by the time the runtime's or the node's `observe` is told of it, and any thread
// may read those bytes without an acquire, until a later task writes them.
CLEAVE_API void cleave_buffer_make_live(cleave_buffer *buffer);

// Waits for earlier tasks that conflict with `mode` on `bytes`, makes those bytes current on the
// host and points `data` at the first. Later tasks that conflict wait for the release.
//
// `data` is valid until the release and no longer: an acquire of all of a created buffer may give a
// GPU's own memory, at a new address each time. It never does for reading bytes that only host
// kernels and acquires of a part have touched.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_buffer_acquire(cleave_buffer *buffer,
                                                              cleave_range bytes, cleave_mode mode,
                                                              void **data);

// Ends the acquire of the same `bytes`, from any thread.
CLEAVE_API cleave_status cleave_buffer_release(cleave_buffer *buffer, cleave_range bytes);

// Like an acquire for writing and its release, after which `bytes` are unspecified. Their whole
// pages go back to the system if the buffer is a large created one.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_buffer_discard(cleave_buffer *buffer,
                                                              cleave_range bytes);

// Reading bytes that a failed or cancelled task was to write gives CLEAVE_DEPENDENCY_FAILED until
// they are written anew. This lifts that for the tasks that have ended, taking the bytes as they
// are.
CLEAVE_API void cleave_buffer_salvage(cleave_buffer *buffer);

#endif
