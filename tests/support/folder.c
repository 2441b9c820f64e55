#include "support/folder.h"

#include <criterion/criterion.h>
#include <dirent.h>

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
