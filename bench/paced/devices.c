// The platform, its devices and their contexts.
#include "paced/objects.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 15 };

static struct _cl_platform_id {
    struct _cl_device_id devices[MOST_DEVICES];
    cl_uint count;
} platform;

cl_int paced_answer(const void *answer, size_t size, size_t room, void *value, size_t *size_out) {
    if (value && room < size) {
        return CL_INVALID_VALUE;
    }
    if (value) {
        memcpy(value, answer, size);
    }
    if (size_out) {
        *size_out = size;
    }
    return CL_SUCCESS;
}

void *paced_created(void *object, cl_int otherwise, cl_int *error) {
    if (error) {
        *error = object ? CL_SUCCESS : otherwise;
    }
    return object;
}

static bool parse_device(char *text, cl_device_id device) {
    static char names[][10] = {"speed", "launch", "latency", "bandwidth", "change_at", "by"};
    char *const keys[] = {names[0], names[1], names[2], names[3], names[4], names[5], NULL};
    double *const fields[] = {&device->speed,     &device->launch,    &device->latency,
                              &device->bandwidth, &device->change_at, &device->by};
    *device = (struct _cl_device_id){.bandwidth = INFINITY, .change_at = INFINITY, .by = 1};
    while (*text) {
        char *value = NULL;
        const int key = getsubopt(&text, keys, &value);
        if (key < 0 || !value) {
            return false;
        }
        *fields[key] = strtod(value, NULL);
    }
    return device->speed > 0 && device->bandwidth > 0 && device->by > 0;
}

// A mistake leaves no devices at all, so that it cannot go unnoticed.
static void read_devices(void) {
    const char *list = getenv("PACED_DEVICES");
    for (char *rest = list ? strdupa(list) : NULL; rest; platform.count++) {
        if (platform.count == MOST_DEVICES ||
            !parse_device(strsep(&rest, "/"), &platform.devices[platform.count])) {
            platform.count = 0;
            return;
        }
    }
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_devices);
    if (num_entries > 0) {
        platforms[0] = &platform;
    }
    if (num_platforms) {
        *num_platforms = 1;
    }
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id id, cl_platform_info name, size_t room, void *value,
                         size_t *size) {
    const char *text = name == CL_PLATFORM_VERSION ? "OpenCL 1.1" : "Paced";
    return paced_answer(text, strlen(text) + 1, room, value, size);
}

cl_int clGetDeviceIDs(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *devices,
                      cl_uint *count) {
    for (cl_uint i = 0; i < room && i < id->count; i++) {
        devices[i] = &id->devices[i];
    }
    if (count) {
        *count = id->count;
    }
    return id->count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

#define ANSWER(...) paced_answer(&(__VA_ARGS__), sizeof(__VA_ARGS__), room, value, size)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value,
                       size_t *size) {
    switch (name) {
    case CL_DEVICE_NAME:
        return ANSWER("paced device");
    case CL_DEVICE_VERSION:
    case CL_DRIVER_VERSION:
        return ANSWER("OpenCL 1.1");
    case CL_DEVICE_TYPE:
        return ANSWER((cl_device_type){CL_DEVICE_TYPE_ACCELERATOR}); // so it draws no screen
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER((cl_uint){1});
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER((cl_ulong){1 << 30});
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER((size_t){256});
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return ANSWER((size_t[]){256, 1, 1});
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER((cl_bool){CL_FALSE});
    default:
        return CL_INVALID_VALUE;
    }
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *error) {
    cl_context context = count == 1 ? malloc(sizeof *context) : NULL;
    if (context) {
        context->device = devices[0];
        paced_restart_clock();
    }
    return paced_created(context, CL_INVALID_VALUE, error);
}

cl_int clReleaseContext(cl_context context) {
    free(context);
    return CL_SUCCESS;
}
