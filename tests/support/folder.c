#include "support/folder.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char scratch[32];

size_t count_files(const char *folder) {
    DIR *listing = opendir(folder);
    cr_assert(listing, "cannot list %s", folder);
    size_t count = 0;
    while (readdir(listing)) {
        count++;
    }
    closedir(listing);
    return count - 2; // . and ..
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void remove_tree(const char *folder) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void enter_empty_folder(void) {
    snprintf(scratch, sizeof scratch, "/tmp/cleave-test-XXXXXX");
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
}

void remove_entered_folder(void) {
    remove_tree(scratch);
}
