// When two nodes have the same kernel.
#include "engine/parts.h"
#include "protocol/store/record.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

uint64_t clv_hash_bytes(const void *bytes, size_t size) {
    uint64_t digest[CLV_DIGEST / sizeof(uint64_t)];
    clv_digest_chunk(bytes, size, (uint8_t *)digest);
    return digest[0];
}

static uint64_t hash_text(const char *text) {
    return text ? clv_hash_bytes(text, strlen(text)) : 0;
}

uint64_t clv_kernel_hash(const cleave_kernel *kernel) {
    const char *source = kernel->portable ? kernel->portable->hash : kernel->opencl;
    return hash_text(source) + 3 * hash_text(kernel->options);
}

static const cleave_kernel *listed_kernel(const clv_adapter *adapter, const Clv__Step *step,
                                          const cleave_kernel **namesake) {
    for (const cleave_kernel **kernel = adapter->kernels; *kernel; kernel++) {
        if (strcmp((*kernel)->name, step->kernel) == 0) {
            *namesake = *kernel;
            if ((*kernel)->version == step->version && clv_kernel_hash(*kernel) == step->hash) {
                return *kernel;
            }
        }
    }
    return NULL;
}

// A node may repeat a range of its own task, whose kernels it need not have listed.
const cleave_kernel *clv_kernel_for(const clv_adapter *adapter, const Clv__Job *job, size_t step,
                                    char *why, size_t why_size) {
    const Clv__Step *wanted = job->steps[step];
    const cleave_kernel *namesake = NULL;
    const cleave_kernel *kernel = clv_tasks_kernel(adapter, job, step);
    if (kernel || (kernel = listed_kernel(adapter, wanted, &namesake))) {
        return kernel;
    }
    if (wanted->shipment && !(namesake && wanted->shipment->withheld)) {
        return clv_dock_admit(adapter->dock, wanted, why, why_size);
    }
    if (!namesake) {
        snprintf(why, why_size, "it has no kernel %s", wanted->kernel);
    } else if (namesake->version != wanted->version) {
        snprintf(why, why_size, "it has version %u of the kernel %s, and the task version %u",
                 namesake->version, wanted->kernel, wanted->version);
    } else {
        snprintf(why, why_size, "it has another version of the kernel %s: the source differs",
                 wanted->kernel);
    }
    return NULL;
}

static bool accepts(void *self, const Clv__Job *job, char *why, size_t why_size) {
    size_t step = 0;
    while (step < job->n_steps && clv_kernel_for(self, job, step, why, why_size)) {
        step++;
    }
    return step == job->n_steps;
}

static size_t cut(void *self, const Clv__Job *job, cleave_range indices, double share) {
    const cleave_kernel *kernel = clv_kernel_for(self, job, 0, NULL, 0);
    if (!kernel || !kernel->cut) {
        return indices.end - (size_t)round((double)clv_span(indices) * share);
    }
    cleave_launch range = {.begin = indices.begin,
                           .end = indices.end,
                           .count = (size_t)job->count,
                           .block = (size_t)job->block};
    for (size_t i = 0; i < job->steps[0]->arg_count; i++) {
        range.values[i] = job->args[i]->kind == CLEAVE_ARG_VALUE ? job->args[i]->data.data : NULL;
    }
    return kernel->cut(&range, share);
}

void clv_kernels_provide(clv_engine *engine) {
    engine->accepts = accepts;
    engine->cut = cut;
}
