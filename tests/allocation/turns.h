#ifndef ALLOCATION_TURNS_H
#define ALLOCATION_TURNS_H

#include "support/rig.h"

// Does some work from a runtime's creation to its destruction, and checks what it gets.
typedef cleave_status errand_fn(void);

// Runs it with each of its requests for memory or a thread refused in turn. With `lasting`, all
// later requests of that run are refused too.
void refuse_each_in_turn(errand_fn *errand, bool lasting);

// The same for request number `first`, and each that is `stride` later.
void refuse_some_in_turn(errand_fn *errand, long first, long stride);

// For an errand: the step is taken unless an earlier one has failed.
#define THEN(status, call) ((status) = (status) ? (status) : (call))

// Asserts that `bytes` are those of the run in which nothing was refused.
void assert_as_unhindered(const void *bytes, size_t size);
cleave_status check_buffer(cleave_buffer *buffer);

#endif
