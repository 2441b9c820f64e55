#include "kernels.h"

#include <stdlib.h>
#include <string.h>

static bool same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

// Names are short, and for a tiny task the call to strcmp would show.
static bool same_name(const char *known, const char *name) {
    for (; name && *known && *known == *name; known++) {
        name++;
    }
    return name && *known == *name;
}

bool clv_kernels_share_program(const cleave_kernel *a, const cleave_kernel *b) {
    return !a->portable == !b->portable && a->exact == b->exact &&
           same_text(a->options, b->options) && same_text(a->opencl, b->opencl);
}

bool clv_same_kernel(const cleave_kernel *a, const cleave_kernel *b) {
    return a->host == b->host && a->configure == b->configure && a->cut == b->cut &&
           a->portable == b->portable && a->version == b->version && a->cuttable == b->cuttable &&
           a->fp64 == b->fp64 && a->int64 == b->int64 && a->uneven == b->uneven &&
           same_name(a->name, b->name) && clv_kernels_share_program(a, b);
}

static size_t bucket_of(const cleave_kernel *def) {
    size_t hash = (uintptr_t)def->host >> 4;
    for (const char *letter = def->name; !def->host && *letter; letter++) {
        hash = hash * 31 + (unsigned char)*letter;
    }
    return hash % CLV_KERNEL_BUCKETS;
}

static cleave_host_fn *host_code_for(const cleave_kernel *def, cleave_isa isa) {
    for (; def->portable && def->host && isa > CLEAVE_ISA_BASELINE; isa--) {
        if (def->portable->host[isa]) {
            return def->portable->host[isa];
        }
    }
    return def->host;
}

// The record, its builds and its strings are one block. A generated source is static, and stays.
static clv_kernel *copy_kernel(const cleave_kernel *def) {
    const char *texts[] = {def->name, def->options, def->portable ? NULL : def->opencl};
    enum { TEXTS = sizeof texts / sizeof *texts };
    const size_t builds = def->opencl ? CLEAVE_MAX_DEVICES : 0;
    size_t size = sizeof(clv_kernel) + builds * sizeof(clv_build);
    for (size_t i = 0; i < TEXTS; i++) {
        size += texts[i] ? strlen(texts[i]) + 1 : 0;
    }
    clv_kernel *kernel = calloc(1, size);
    if (!kernel) {
        return NULL;
    }
    kernel->def = *def;
    kernel->on = (clv_build *)(kernel + 1);
    const char **copies[TEXTS] = {&kernel->def.name, &kernel->def.options, &kernel->def.opencl};
    char *at = (char *)(kernel->on + builds);
    for (size_t i = 0; i < TEXTS; i++) {
        if (texts[i]) {
            *copies[i] = at;
            at = stpcpy(at, texts[i]) + 1;
        }
    }
    return kernel;
}

clv_kernel *clv_kernels_find(const clv_kernels *kernels, const cleave_kernel *def) {
    clv_kernel *known = kernels->buckets[bucket_of(def)];
    while (known && !clv_same_kernel(&known->def, def)) {
        known = known->next_in_bucket;
    }
    return known;
}

clv_kernel *clv_kernels_intern(clv_kernels *kernels, const cleave_kernel *def, cleave_isa isa) {
    clv_kernel *kernel = clv_kernels_find(kernels, def);
    if (!kernel && (kernel = copy_kernel(def))) {
        clv_kernel **bucket = &kernels->buckets[bucket_of(def)];
        kernel->host = host_code_for(def, isa);
        kernel->next_in_bucket = *bucket;
        *bucket = kernel;
        clv_list_append(&kernels->all, &kernel->link);
    }
    return kernel;
}

void clv_kernels_remove(clv_kernels *kernels, clv_kernel *kernel) {
    clv_kernel **link = &kernels->buckets[bucket_of(&kernel->def)];
    while (*link != kernel) {
        link = &(*link)->next_in_bucket;
    }
    *link = kernel->next_in_bucket;
    clv_list_remove(&kernel->link);
}

void clv_kernel_free(clv_kernel *kernel) {
    for (unsigned device = 0; kernel->def.opencl && device < CLEAVE_MAX_DEVICES; device++) {
        free(kernel->on[device].why);
    }
    free(kernel);
}

void clv_kernels_free(clv_kernels *kernels) {
    CLV_EACH_LINK (link, &kernels->all) {
        clv_kernel_free(CLV_OWNER(link, clv_kernel, link));
    }
}
