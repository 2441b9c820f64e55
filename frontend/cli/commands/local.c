#include "commands/local.h"

#include "base/console.h"
#include "base/interrupt.h"
#include "base/progress.h"

#include <cleave/image.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define SLICE_MILLISECONDS 100 // of a wait for input, after which a signal has its turn
#define WRITE_BEHIND (8 << 20)

typedef struct stream {
    cleave_runtime *runtime;
    const char *label; // for messages
    int fd;
    struct stat opened; // for a put

    // For a get.
    cleave_node *node;
    const char *name;
    cleave_file *file;
    off_t flushed;
} stream;

bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

static cleave_status fail(const stream *self, const char *verb, const char *why) {
    return cleave_fail(self->runtime, CLEAVE_SYSTEM, "cannot %s %s: %s", verb, self->label, why);
}

static cleave_status on_progress(void *user, uint64_t done, uint64_t total) {
    (void)user;
    progress_bytes(done, total);
    return interrupt_has_come() ? CLEAVE_CANCELLED : CLEAVE_OK;
}

// Counting bytes would not do: the files of /proc and /sys misstate their sizes.
static bool has_changed(const stream *self) {
    struct stat now;
    return S_ISREG(self->opened.st_mode) && fstat(self->fd, &now) == 0 &&
           (now.st_size != self->opened.st_size ||
            memcmp(&now.st_mtim, &self->opened.st_mtim, sizeof now.st_mtim) != 0);
}

static cleave_status on_read(void *user, void *into, size_t size, size_t *got) {
    const stream *self = user;
    while (poll(&(struct pollfd){self->fd, POLLIN, 0}, 1, SLICE_MILLISECONDS) == 0) {
        if (interrupt_has_come()) {
            return CLEAVE_CANCELLED;
        }
    }
    const ssize_t count = TEMP_FAILURE_RETRY(read(self->fd, into, size));
    if (count < 0) {
        return fail(self, "read", strerror(errno));
    }
    *got = (size_t)count;
    return has_changed(self) ? fail(self, "put", "it changed while it was being read; try again")
                             : CLEAVE_OK;
}

static cleave_status put_from(stream *self, cleave_node *node, cleave_put_desc desc) {
    if (self->fd < 0 || fstat(self->fd, &self->opened) != 0) {
        return fail(self, "read", strerror(errno));
    }
    if (S_ISDIR(self->opened.st_mode)) {
        return fail(self, "put", "it is a folder; put each file, or an archive from tar");
    }
    const off_t start = S_ISREG(self->opened.st_mode) ? lseek(self->fd, 0, SEEK_CUR) : -1;
    if (start >= 0 && start < self->opened.st_size) {
        desc.size = (uint64_t)(self->opened.st_size - start);
    }
    progress_start("put", 1);
    interrupt_hold();
    const cleave_status status = cleave_store_put(node, &desc);
    interrupt_release();
    clear_status();
    return status;
}

cleave_status local_put(cleave_runtime *runtime, cleave_node *node, const char *path,
                        const char *name, unsigned copies, cleave_file *file) {
    const bool is_standard = is_standard_stream(path);
    stream self = {.runtime = runtime,
                   .label = is_standard ? "standard input" : path,
                   .fd = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
    const cleave_status status = put_from(&self, node,
                                          (cleave_put_desc){.name = name,
                                                            .read = on_read,
                                                            .copies = copies,
                                                            .progress = on_progress,
                                                            .user = &self,
                                                            .file = file});
    if (!is_standard && self.fd >= 0) {
        close(self.fd);
    }
    return status;
}

// This sets the disk to work while the rest arrives, which leaves little for the sync. Pages that
// it has written meanwhile are given up, for the next bytes to use.
static void write_behind(stream *self) {
    const off_t end = lseek(self->fd, 0, SEEK_CUR);
    if (end - self->flushed >= WRITE_BEHIND) {
        const off_t begin = MAX(self->flushed - 4 * (off_t)WRITE_BEHIND, 0);
        posix_fadvise(self->fd, begin, end - begin, POSIX_FADV_DONTNEED);
        self->flushed = end;
    }
}

static cleave_status on_write(void *user, const void *bytes, size_t size) {
    stream *self = user;
    for (size_t at = 0; at < size;) {
        const ssize_t written =
            TEMP_FAILURE_RETRY(write(self->fd, (const char *)bytes + at, size - at));
        if (written < 0) {
            return fail(self, "write", strerror(errno));
        }
        at += (size_t)written;
    }
    write_behind(self);
    return CLEAVE_OK;
}

// Content that goes to a terminal, perhaps through a pager, is not to be drawn over.
static cleave_status get_into(void *user, int fd) {
    stream *self = user;
    struct stat target;
    const bool is_file = fstat(fd, &target) == 0 && S_ISREG(target.st_mode);
    const cleave_get_desc desc = {.name = self->name,
                                  .write = on_write,
                                  .progress = is_file ? on_progress : NULL,
                                  .user = self};
    self->fd = fd;
    progress_start("get", 1);
    const cleave_status status = cleave_store_get(self->node, &desc, self->file);
    clear_status();
    return status;
}

// There is no partial file to remove, and a write may block for good. So a signal does not wait.
static cleave_status get_into_stream(stream *self, int fd) {
    if (fd < 0) {
        return fail(self, "write", strerror(errno));
    }
    interrupt_set_node(NULL);
    const cleave_status status = get_into(self, fd);
    close(fd);
    return status;
}

cleave_status local_get(cleave_runtime *runtime, cleave_node *node, const char *name,
                        const char *path, cleave_file *file) {
    stream self = {.runtime = runtime, .label = path, .node = node, .name = name, .file = file};
    struct stat target;
    if (is_standard_stream(path)) {
        self.label = "standard output";
        return get_into_stream(&self, dup(STDOUT_FILENO));
    }
    if (stat(path, &target) == 0 && !S_ISREG(target.st_mode)) {
        return S_ISDIR(target.st_mode)
                   ? fail(&self, "write", "it is a folder; name the file to make in it")
                   : get_into_stream(&self, open(path, O_WRONLY | O_CLOEXEC));
    }
    interrupt_hold();
    const cleave_status status = cleave_file_fill(runtime, path, get_into, &self);
    interrupt_release();
    return status;
}
