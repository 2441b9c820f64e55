// Where outputs go: their names, and that none falls on an input or on another.
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct path_list {
    const char *const *paths;
    size_t count;
} path_list;

// Complains and returns false if an output is the same file, by any spelling or link, as an input
// or another output.
bool outputs_are_distinct(path_list inputs, path_list outputs);

// Whether `path` ends as a picture in colour does. If not, complains about `option_name`.
bool names_color_picture(const char *option_name, const char *path);

// Whether `path` ends in a slash, or is a folder and not named like a picture.
bool names_folder(const char *path);

// The file in `folder` that has the name of `input` with a new ending. The caller frees it.
char *path_in_folder(const char *folder, const char *input, const char *ending);

#endif
