// Small allocations, whose failure ends the program with a message. Pictures are the runtime's.
#ifndef CLI_MEMORY_H
#define CLI_MEMORY_H

#include <stddef.h>

// For the result of any other allocation.
__attribute__((returns_nonnull)) void *require_memory(void *memory);

// Zeroed.
__attribute__((malloc, returns_nonnull)) void *allocate(size_t size);

// Like realloc, for `count` items.
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t count, size_t size);

// The caller frees the text.
__attribute__((format(printf, 1, 2), returns_nonnull)) char *format_text(const char *format, ...);

#endif
