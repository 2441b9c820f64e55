#ifndef CLI_FILES_H
#define CLI_FILES_H

#include <stddef.h>

// All of a file and a null, for free(). Otherwise null, with errno set: EFBIG for a pipe or a
// device that goes on past 1 GiB.
char *read_whole_file(const char *path, size_t *size);

#endif
