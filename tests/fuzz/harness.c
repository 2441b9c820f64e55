#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void fuzz_require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        abort();
    }
}

cleave_runtime *fuzz_runtime(void) {
    static cleave_runtime *runtime;
    const cleave_runtime_desc desc = {.devices = "host", .threads = 1};
    fuzz_require(runtime || cleave_runtime_create(&desc, &runtime) == CLEAVE_OK, "a runtime");
    return runtime;
}

const char *fuzz_file(const uint8_t *data, size_t size) {
    static int fd = -1;
    static char path[32];
    close(fd);
    fd = memfd_create("input", MFD_CLOEXEC);
    fuzz_require(write(fd, data, size) == (ssize_t)size, "a file");
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

bool fuzz_is_accepted(cleave_status status) {
    fuzz_require(status == CLEAVE_OK || status == CLEAVE_BAD_FILE,
                 cleave_last_error(fuzz_runtime()));
    return status == CLEAVE_OK;
}
