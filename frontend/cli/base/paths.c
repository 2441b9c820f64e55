#include "base/paths.h"

#include "base/console.h"
#include "base/memory.h"

#include <cleave/image.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A file that exists is known by its inode; one that does not, by its folder's and its own name.
typedef struct file {
    dev_t device;
    ino_t inode;
    const char *name;
    const char *path;
    size_t position; // inputs come first
} file;

static file identify(const char *path, size_t position) {
    struct stat status;
    if (stat(path, &status) == 0) {
        return (file){status.st_dev, status.st_ino, "", path, position};
    }
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char *folder = format_text("%.*s.", (int)(name - path), path);
    bool has_folder = stat(folder, &status) == 0;
    free(folder);
    return has_folder ? (file){status.st_dev, status.st_ino, name, path, position}
                      : (file){0, 0, path, path, position};
}

static int compare_identity(const file *a, const file *b) {
    if (a->device != b->device) {
        return a->device < b->device ? -1 : 1;
    }
    if (a->inode != b->inode) {
        return a->inode < b->inode ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

static int compare_files(const void *left, const void *right) {
    const file *a = left, *b = right;
    int order = compare_identity(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

bool outputs_are_distinct(path_list inputs, path_list outputs) {
    size_t count = inputs.count + outputs.count;
    file *files = allocate(count * sizeof *files);
    for (size_t i = 0; i < count; i++) {
        files[i] =
            identify(i < inputs.count ? inputs.paths[i] : outputs.paths[i - inputs.count], i);
    }
    qsort(files, count, sizeof *files, compare_files);

    bool distinct = true;
    for (size_t i = 1; i < count; i++) {
        const file *earlier = &files[i - 1], *later = &files[i];
        if (later->position < inputs.count || compare_identity(earlier, later) != 0) {
            continue;
        }
        distinct = false;
        if (earlier->position < inputs.count) {
            complain("%s would overwrite the input %s", later->path, earlier->path);
        } else {
            complain("names clash: %s would be written twice", later->path);
        }
    }
    free(files);
    return distinct;
}

bool names_color_picture(const char *option_name, const char *path) {
    cleave_file_type type = cleave_file_type_of(path);
    if (type == CLEAVE_FILE_UNKNOWN || type == CLEAVE_FILE_PGM) {
        complain("%s: '%s' does not end in .png, .jpg or .ppm", option_name, path);
        return false;
    }
    return true;
}

static bool ends_in_slash(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash && !slash[1];
}

bool names_folder(const char *path) {
    struct stat status;
    return ends_in_slash(path) || (cleave_file_type_of(path) == CLEAVE_FILE_UNKNOWN &&
                                   stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

char *path_in_folder(const char *folder, const char *input, const char *ending) {
    char *copy = format_text("%s", input);
    const char *name = basename(copy);
    const char *dot = strrchr(name, '.');
    size_t stem_length = dot && dot != name ? (size_t)(dot - name) : strlen(name);
    char *path = format_text("%s%s%.*s.%s", folder, ends_in_slash(folder) ? "" : "/",
                             (int)stem_length, name, ending);
    free(copy);
    return path;
}
