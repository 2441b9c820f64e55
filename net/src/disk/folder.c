#include "disk/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_PATH = 480 }; // SQLite takes 512 bytes, with the name of a database's log

cleave_status clv_status_of_error(int error) {
    return error == ENOSPC || error == EDQUOT || error == EFBIG ? CLEAVE_NO_SPACE : CLEAVE_SYSTEM;
}

void clv_folder_path(const clv_folder *folder, const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%.*s/%s", LONGEST_PATH, folder->resolved, name);
}

cleave_status clv_folder_fail(const clv_folder *folder, const char *verb, const char *name) {
    return cleave_fail(folder->runtime, clv_status_of_error(errno), "cannot %s %s/%s: %s", verb,
                       folder->path, name, strerror(errno));
}

cleave_status clv_folder_refuse(const clv_folder *folder, const char *name, const char *flaw) {
    return cleave_fail(folder->runtime, CLEAVE_BAD_FILE,
                       "%s/%s %s; put the right one back, or use a new state folder", folder->path,
                       name, flaw);
}

// A new folder must outlast a power cut, like the files in it.
static bool make_one(const char *path) {
    if (mkdir(path, 0700) != 0) {
        return errno == EEXIST;
    }
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s/..", path);
    const int fd = open(parent, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    return true;
}

// Only the last can say why it cannot be made: one above it may be there, and closed to this user.
static bool make_all(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        make_one(path);
        *slash = '/';
    }
    return make_one(path);
}

static cleave_status check_length(cleave_runtime *runtime, const char *path) {
    return strlen(path) <= LONGEST_PATH
               ? CLEAVE_OK
               : cleave_fail(runtime, CLEAVE_INVALID,
                             "the full path of the state folder is too long: it may have %d bytes",
                             LONGEST_PATH);
}

static cleave_status enter(clv_folder *folder) {
    if (!make_all(folder->path) || !realpath(folder->path, folder->resolved) ||
        (folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        return cleave_fail(folder->runtime, clv_status_of_error(errno),
                           "cannot use %s as a state folder: %s", folder->path, strerror(errno));
    }
    if (flock(folder->fd, LOCK_EX | LOCK_NB) == 0) {
        return check_length(folder->runtime, folder->resolved);
    }
    return errno == EWOULDBLOCK
               ? cleave_fail(folder->runtime, CLEAVE_BUSY,
                             "the state folder %s is in use by another node", folder->path)
               : cleave_fail(folder->runtime, CLEAVE_SYSTEM, "cannot lock the state folder %s: %s",
                             folder->path, strerror(errno));
}

cleave_status clv_folder_open(cleave_runtime *runtime, const char *path, clv_folder **folder) {
    const size_t size = strlen(path) + 1;
    *folder = NULL;
    cleave_status status =
        *path ? check_length(runtime, path)
              : cleave_fail(runtime, CLEAVE_INVALID, "the path of the state folder is empty");
    if (status) {
        return status;
    }
    clv_folder *opened = malloc(sizeof *opened + size);
    if (!opened) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "out of memory for a node");
    }
    *opened = (clv_folder){.runtime = runtime, .fd = -1};
    memcpy(opened->path, path, size);
    if ((status = enter(opened))) {
        clv_folder_close(opened);
    } else {
        *folder = opened;
    }
    return status;
}

void clv_folder_close(clv_folder *folder) {
    if (folder && folder->fd >= 0) {
        close(folder->fd);
    }
    free(folder);
}
