#ifndef CLV_BUFFER_H
#define CLV_BUFFER_H

#include "runtime.h"
#include "uses.h"

struct cleave_buffer {
    cleave_runtime *runtime;
    char *memory; // changes only under a hold on the whole buffer
    size_t size;
    bool wrapped, live;
    uint64_t id, version;

    size_t references; // the app's, and one for each argument of a task in the graph
    clv_use *readers, *writers;
    clv_use *holds;        // each one byte longer than it is, so that an empty one is found too
    cleave_ranges spoiled; // what failed tasks left unwritten
    char *spoiled_by;
    uint32_t salvaged_at; // the runtime's count of salvages

    // See coherence.h.
    cleave_ranges stale, kept;
    struct clv_replica *replicas;
    pthread_mutex_t moving;

    // See opencl/mapping.h.
    struct clv_replica *mapped; // changes under both `moving` and the lock
    atomic_bool host_used;      // by a piece, since the app last wrote all of it

    clv_link link;     // in the runtime's `buffers`
    clv_link resident; // in the runtime's `residents`, if it is one
    cleave_buffer *next_garbage;
};

static inline bool clv_host_has_used(const cleave_buffer *buffer) {
    return atomic_load_explicit(&buffer->host_used, memory_order_relaxed);
}

// After the last reference, the buffer is freed when the lock is dropped.
void clv_buffer_unreference(cleave_buffer *buffer);

// Unlocked. Frees a list of garbage.
void clv_buffers_free(cleave_buffer *garbage);

// Unlocked, for a runtime whose threads have ended.
void clv_buffers_destroy_all(cleave_runtime *rt);

#endif
