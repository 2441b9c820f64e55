#include "base/files.h"

#include "base/memory.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { LONGEST_STREAM = 1 << 30 };

char *read_whole_file(const char *path, size_t *size) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rbe") : NULL;
    if (!file) {
        return NULL;
    }
    char *bytes = NULL;
    *size = 0;
    const off_t most = MAX(status.st_size, LONGEST_STREAM - 1);
    for (size_t room = 4096; !feof(file) && !ferror(file) && (off_t)*size <= most; room *= 2) {
        bytes = reallocate(bytes, room + 1, 1);
        *size += fread(bytes + *size, 1, room - *size, file);
        bytes[*size] = '\0';
    }
    const int error = ferror(file) ? errno : feof(file) ? 0 : EFBIG;
    fclose(file);
    if (error) {
        free(bytes);
        errno = error;
        return NULL;
    }
    return bytes;
}
