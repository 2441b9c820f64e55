#include "support/sysfs.h"

#include "support/folder.h"
#include <criterion/criterion.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static char root[] = P_tmpdir "/cleave-sysfs-XXXXXX";

static void remove_root(void) {
    remove_tree(root);
}

// Whole at once, since a node may be reading.
static void write_file(char *path, const char *value) {
    for (char *slash = path + sizeof root; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s/draft", root);
    FILE *file = fopen(draft, "w");
    cr_assert_not_null(file);
    for (; *value; value++) {
        fputc(*value == '_' ? ' ' : *value, file);
    }
    cr_assert(fputc('\n', file) != EOF && fclose(file) == 0 && rename(draft, path) == 0);
}

const char *sysfs_write(const char *files) {
    if (strstr(root, "XXXXXX")) {
        cr_assert(mkdtemp(root) && atexit(remove_root) == 0);
    }
    char path[PATH_MAX] = "";
    char name[128];
    char value[64];
    for (int used = 0; sscanf(files, " %127[^=]=%63s%n", name, value, &used) == 2; files += used) {
        if (strchr(name, '/')) {
            snprintf(path, sizeof path, "%s/%s", root, name);
        } else {
            snprintf(strrchr(path, '/') + 1, sizeof name, "%s", name);
        }
        write_file(path, value);
    }
    return root;
}
