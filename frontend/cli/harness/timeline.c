#include "harness/timeline.h"

#include "base/console.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "session/engine.h"

#include <cleave/image.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// A nameless file beside `path`, since Android 5 has neither open_memstream nor /tmp.
static FILE *open_draft(const char *path) {
    const char *slash = strrchr(path, '/');
    char *name = format_text("%.*s.cleave-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
    interrupt_hold();
    const int fd = mkstemp(name);
    if (fd >= 0) {
        unlink(name);
    } else {
        complain("%s: cannot write: %s", path, strerror(errno));
    }
    interrupt_release();
    free(name);
    return fd >= 0 ? require_memory(fdopen(fd, "w+")) : NULL;
}

static bool publish(FILE *draft, cleave_runtime *runtime, const char *path) {
    const size_t size = (size_t)ftell(draft);
    void *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(draft), 0);
    if (text == MAP_FAILED) { // NOLINT(performance-no-int-to-ptr)
        complain("%s: cannot write: %s", path, strerror(errno));
        return false;
    }
    interrupt_hold();
    const cleave_status status = cleave_file_write(runtime, path, text, size);
    interrupt_release();
    munmap(text, size);
    return engine_check(runtime, status);
}

bool timeline_save(cleave_trace *trace, cleave_runtime *runtime, const char *path) {
    FILE *draft = open_draft(path);
    if (!draft) {
        return false;
    }
    const bool saved = engine_check(runtime, cleave_trace_write(trace, runtime, draft)) &&
                       publish(draft, runtime, path);
    fclose(draft);
    return saved;
}
