#include "opencl/api.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

// The library is never closed: drivers leave threads and exit handlers that point into it.
bool clv_opencl_api_load(clv_opencl_api *api, const char *library, char *why, size_t capacity) {
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define CLV_FUNCTION(name) {"cl" #name, offsetof(clv_opencl_api, name)},
        CLV_OPENCL_FUNCTIONS(CLV_FUNCTION)
#undef CLV_FUNCTION
    };
    void *handle = dlopen(library ? library : "libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
    bool loaded = handle != NULL;
    for (size_t i = 0; loaded && i < sizeof functions / sizeof *functions; i++) {
        void *function = dlsym(handle, functions[i].name);
        memcpy((char *)api + functions[i].offset, &function, sizeof function);
        loaded = function != NULL;
    }
    if (loaded) {
        void *function = dlsym(handle, "clGetKernelArgInfo");
        memcpy(&api->GetKernelArgInfo, &function, sizeof function);
    } else {
        snprintf(why, capacity, "%s%s", dlerror(),
                 library ? ""
                         : " (Debian: ocl-icd-libopencl1, and a driver such as pocl-opencl-icd)");
    }
    return loaded;
}

const char *clv_opencl_error_name(cl_int code) {
#define CLV_NAME(error)                                                                            \
    case error:                                                                                    \
        return #error;
    switch (code) {
        CLV_NAME(CL_DEVICE_NOT_AVAILABLE)
        CLV_NAME(CL_COMPILER_NOT_AVAILABLE)
        CLV_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
        CLV_NAME(CL_OUT_OF_RESOURCES)
        CLV_NAME(CL_OUT_OF_HOST_MEMORY)
        CLV_NAME(CL_BUILD_PROGRAM_FAILURE)
        CLV_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        CLV_NAME(CL_INVALID_VALUE)
        CLV_NAME(CL_INVALID_CONTEXT)
        CLV_NAME(CL_INVALID_COMMAND_QUEUE)
        CLV_NAME(CL_INVALID_MEM_OBJECT)
        CLV_NAME(CL_INVALID_BUILD_OPTIONS)
        CLV_NAME(CL_INVALID_PROGRAM_EXECUTABLE)
        CLV_NAME(CL_INVALID_KERNEL_NAME)
        CLV_NAME(CL_INVALID_ARG_VALUE)
        CLV_NAME(CL_INVALID_ARG_SIZE)
        CLV_NAME(CL_INVALID_KERNEL_ARGS)
        CLV_NAME(CL_INVALID_WORK_GROUP_SIZE)
        CLV_NAME(CL_INVALID_WORK_ITEM_SIZE)
        CLV_NAME(CL_INVALID_GLOBAL_OFFSET)
        CLV_NAME(CL_INVALID_BUFFER_SIZE)
        CLV_NAME(CL_INVALID_GLOBAL_WORK_SIZE)
    default:
        return "an unusual OpenCL error";
    }
#undef CLV_NAME
}
