#include "exr.h"

#include <dlfcn.h>

typedef struct entry {
    const char *name;
    size_t offset; // of its pointer in a clv_exr_library
} entry;

#define ENTRY(name) {#name, offsetof(clv_exr_library, name)},

static cleave_status load(clv_call *call, const char *file, const entry *entries,
                          clv_exr_library *library) {
    void *found = dlopen(file, RTLD_LAZY | RTLD_LOCAL), *handle = found;
    for (; found && entries->name; entries++) {
        found = dlsym(handle, entries->name);
        memcpy((char *)library + entries->offset, &found, sizeof found);
    }
    return found ? CLEAVE_OK
                 : CLV_FAIL(call, CLEAVE_BAD_FILE,
                            "OpenEXR needs its library (Debian: libopenexr-dev): %s", dlerror());
}

cleave_status clv_exr_load_core(clv_call *call, clv_exr_library *library) {
    static const entry entries[] = {CLV_EXR_CORE_FUNCTIONS(ENTRY){0}};
    return load(call, CLV_SONAME_OpenEXRCore, entries, library);
}

cleave_status clv_exr_load_rgba(clv_call *call, clv_exr_library *library) {
    static const entry entries[] = {CLV_EXR_RGBA_FUNCTIONS(ENTRY){0}};
    return load(call, CLV_SONAME_OpenEXR, entries, library);
}
