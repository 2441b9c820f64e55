#include "base/memory.h"

#include "base/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static _Noreturn void out_of_memory(void) {
    complain("out of memory");
    _Exit(EXIT_FAILURE);
}

void *require_memory(void *memory) {
    if (!memory) {
        out_of_memory();
    }
    return memory;
}

void *allocate(size_t size) {
    return require_memory(calloc(1, size));
}

void *reallocate(void *memory, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) {
        out_of_memory();
    }
    return require_memory(realloc(memory, total));
}

char *format_text(const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0) {
        out_of_memory();
    }
    return text;
}
