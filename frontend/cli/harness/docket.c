#include "harness/docket.h"

#include "base/console.h"
#include "base/memory.h"

#include <cleave/durable.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FORMAT_KEY "cleave task"
#define VERSION "1"
enum { ID_DIGITS = 16, SECONDS_KEPT = CLEAVE_DURABLE_DAYS * 24 * 3600 };

static docket named(const char *state, uint64_t id) {
    return (docket){.path = format_text("%s/tasks/%016" PRIx64, state, id), .id = id};
}

docket docket_new(const char *state, uint64_t id) {
    docket made = named(state, id);
    docket_add(&made, FORMAT_KEY, VERSION);
    return made;
}

void docket_add(docket *self, const char *key, const char *value) {
    const size_t size = self->size + strlen(key) + strlen(value) + 2;
    self->bytes = reallocate(self->bytes, size, 1);
    stpcpy(stpcpy(self->bytes + self->size, key) + 1, value);
    self->size = size;
}

char *docket_find(const docket *self, const char *key, const char *after) {
    for (size_t at = after ? (size_t)(after - self->bytes) + strlen(after) + 1 : 0;
         at < self->size;) {
        const char *found = self->bytes + at;
        const size_t value = at + strlen(found) + 1;
        at = value + strlen(self->bytes + value) + 1;
        if (strcmp(found, key) == 0) {
            return self->bytes + value;
        }
    }
    return NULL;
}

void docket_free(docket *self) {
    free(self->path);
    free(self->bytes);
    *self = (docket){0};
}

// 0 if it is none.
static uint64_t id_of(const char *text) {
    const bool is_id = strlen(text) == ID_DIGITS && strspn(text, "0123456789abcdef") == ID_DIGITS;
    return is_id ? strtoull(text, NULL, 16) : 0;
}

typedef void visitor(docket *found, struct timespec changed, void *user);

static void visit_all(const char *state, visitor *visit, void *user) {
    char *path = format_text("%s/tasks", state);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        docket found = named(state, id_of(entry->d_name));
        struct stat file;
        if (found.id && stat(found.path, &file) == 0) {
            visit(&found, file.st_mtim, user);
        }
        docket_free(&found);
    }
    if (folder) {
        closedir(folder);
    }
    free(path);
}

static bool write_bytes(const docket *self, const char *path, int flags) {
    const int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0600);
    errno = fd < 0 ? errno : ENOSPC; // for a short write
    const bool is_written =
        fd >= 0 && write(fd, self->bytes, self->size) == (ssize_t)self->size && fsync(fd) == 0;
    if (!is_written) {
        complain("cannot write %s: %s", path, strerror(errno));
    }
    if (fd >= 0) {
        close(fd);
    }
    return is_written;
}

static void remove_if_old(docket *found, struct timespec changed, void *user) {
    (void)user;
    if (changed.tv_sec < time(NULL) - SECONDS_KEPT) {
        unlink(found->path);
    }
}

bool docket_save(const docket *self, const char *state) {
    char *folder = format_text("%s/tasks", state), *draft = format_text("%s/new", folder);
    visit_all(state, remove_if_old, NULL);
    mkdir(folder, 0700);
    bool is_saved = write_bytes(self, draft, O_CREAT | O_TRUNC);
    const int fd = open(folder, O_RDONLY | O_CLOEXEC);
    if (is_saved && (rename(draft, self->path) != 0 || fsync(fd) != 0)) {
        complain("cannot write %s: %s", self->path, strerror(errno));
        is_saved = false;
    }
    if (fd >= 0) {
        close(fd);
    }
    free(folder);
    free(draft);
    return is_saved;
}

bool docket_append(const docket *self, const char *key, const char *value) {
    docket more = {0};
    docket_add(&more, key, value);
    const bool is_written = write_bytes(&more, self->path, O_APPEND);
    docket_free(&more);
    return is_written;
}

// A crash may have cut the last one short.
static void drop_torn_pair(docket *self) {
    size_t whole = 0;
    for (size_t at = 0, zeros = 0; at < self->size; at++) {
        whole = self->bytes[at] == '\0' && ++zeros % 2 == 0 ? at + 1 : whole;
    }
    self->size = whole;
}

// Sets errno if it fails.
static bool read_bytes(docket *self) {
    FILE *file = fopen(self->path, "re");
    if (!file) {
        return false;
    }
    for (size_t got = 1; got > 0; self->size += got) {
        self->bytes = reallocate(self->bytes, self->size + BUFSIZ, 1);
        got = fread(self->bytes + self->size, 1, BUFSIZ, file);
    }
    drop_torn_pair(self);
    const bool is_read = !ferror(file);
    fclose(file);
    return is_read;
}

static void name_if_waiting(docket *found, struct timespec changed, void *user) {
    (void)changed, (void)user;
    const char *command = read_bytes(found) ? docket_find(found, "command", NULL) : NULL;
    if (command && !docket_find(found, "end", NULL)) {
        complain("task %016" PRIx64 " (%s) waits to be collected", found->id, command);
    }
}

void docket_list_waiting(const char *state) {
    visit_all(state, name_if_waiting, NULL);
}

typedef struct latest {
    uint64_t id;
    double changed;
} latest;

static void note_if_later(docket *found, struct timespec changed, void *user) {
    latest *best = user;
    const double seconds = (double)changed.tv_sec + (double)changed.tv_nsec / 1e9;
    if (!best->id || seconds > best->changed) {
        *best = (latest){found->id, seconds};
    }
}

bool docket_load(docket *self, const char *state, const char *id) {
    latest chosen = {.id = id ? id_of(id) : 0};
    if (!id) {
        visit_all(state, note_if_later, &chosen);
    }
    *self = named(state, chosen.id);
    if (read_bytes(self)) {
        const char *version = docket_find(self, FORMAT_KEY, NULL);
        if (version && strcmp(version, VERSION) == 0 && docket_find(self, "command", NULL) &&
            docket_find(self, "folder", NULL)) {
            return true;
        }
        complain("%s is damaged, or from another version of Cleave", self->path);
    } else if (errno != ENOENT) {
        complain("cannot read %s: %s", self->path, strerror(errno));
    } else if (id) {
        complain("%s has no task '%s'", state, id);
        docket_list_waiting(state);
    } else {
        complain("%s has no task; a workload leaves one there with --durable", state);
    }
    return false;
}
