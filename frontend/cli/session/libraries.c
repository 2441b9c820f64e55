#include "session/libraries.h"

#include "base/console.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static bool can_all_travel(const char *path, const cleave_kernel *const *kernels) {
    for (const cleave_kernel *const *each = kernels; *each; each++) {
        const cleave_kernel *kernel = *each;
        if (!kernel->name) {
            complain("%s: cleave_kernels[%td] has no name", path, each - kernels);
            return false;
        }
        if (kernel->host && !kernel->portable && kernel->version == 0) {
            complain("%s: %s is plain C, which needs a version above 0", path, kernel->name);
            return false;
        }
    }
    return true;
}

static const cleave_kernel *const *open_library(const char *path) {
    // dlopen would look for a name without a slash among the system's libraries.
    char *file = format_text("%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    free(file);
    if (!library) {
        complain("--kernels: %s", dlerror());
        return NULL;
    }
    const cleave_kernel *const *kernels = dlsym(library, "cleave_kernels");
    if (!kernels) {
        complain("%s does not export 'const cleave_kernel *const cleave_kernels[]'", path);
        return NULL;
    }
    if (!kernels[0]) {
        complain("%s: cleave_kernels is empty", path);
        return NULL;
    }
    return can_all_travel(path, kernels) ? kernels : NULL;
}

const cleave_kernel **libraries_load(const cleave_kernel *const *first, const text_list *paths) {
    const cleave_kernel **all = NULL;
    size_t count = 0;
    for (size_t i = 0; i <= paths->count; i++) {
        const cleave_kernel *const *more = i ? open_library(paths->items[i - 1]) : first;
        if (!more) {
            free(all);
            return NULL;
        }
        for (; *more; more++) {
            all = reallocate(all, count + 2, sizeof(const cleave_kernel *));
            all[count++] = *more;
            all[count] = NULL;
        }
    }
    return all;
}
