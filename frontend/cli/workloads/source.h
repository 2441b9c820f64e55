// A user's .cl file, made into one text that any node can compile.
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct source {
    char *text; // with its includes in place, and #line to keep the files' own numbers
    size_t size, capacity;
    char **paths; // that it was read from
    size_t path_count;

    // A name in it, if there is one, by which the result may depend on how the range is cut; and
    // one by which it may depend on the size of a work-group.
    const char *spans_range, *spans_group;
} source;

// Complains and returns false if it cannot. Either way the caller frees it.
bool source_load(const char *path, source *loaded);
void source_free(source *loaded);

// Notes the names in the compiler's options too, since they may define macros.
void source_note_options(source *into, const char *options);

#endif
