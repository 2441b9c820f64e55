// A node's state folder.
#ifndef CLV_FOLDER_H
#define CLV_FOLDER_H

#include <cleave/runtime.h>
#include <limits.h>

typedef struct clv_folder {
    cleave_runtime *runtime;
    int fd;                  // holds the lock
    char resolved[PATH_MAX]; // which stays right if the app changes its working folder
    char path[];             // for messages
} clv_folder;

// These explain a failure with cleave_fail().

// Makes it if need be, and keeps every other node out of it until it is closed.
cleave_status clv_folder_open(cleave_runtime *runtime, const char *path, clv_folder **folder);
void clv_folder_close(clv_folder *folder); // null is ignored

void clv_folder_path(const clv_folder *folder, const char *name, char path[PATH_MAX]);

// Fails with what errno says of the file `name`.
cleave_status clv_folder_fail(const clv_folder *folder, const char *verb, const char *name);

// Fails with CLEAVE_BAD_FILE, the `flaw` of the file `name`, and what its owner can do.
cleave_status clv_folder_refuse(const clv_folder *folder, const char *name, const char *flaw);

// CLEAVE_NO_SPACE for the errors that mean so, and otherwise CLEAVE_SYSTEM.
cleave_status clv_status_of_error(int error);

#endif
