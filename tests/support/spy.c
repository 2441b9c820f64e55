#include "support/spy_parts.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

opencl_spy spy;
clv_opencl_api spy_real;
static __typeof__(clGetMemObjectInfo) *get_memory_info;

__attribute__((constructor)) static void open_loader(void) {
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
#define FIND(name) *(void **)&spy_real.name = dlsym(loader, "cl" #name);
    CLV_OPENCL_FUNCTIONS(FIND)
    *(void **)&get_memory_info = dlsym(loader, "clGetMemObjectInfo");
}

static bool must_fail(const char *function) {
    const char *named = spy.failing_function;
    const bool fails = ++spy.calls == spy.failing_call || (named && strcmp(named, function) == 0);
    if (fails) {
        spy.failed = function;
    }
    return fails;
}

static cl_int watch(const char *function, cl_int code) {
    if (code != CL_SUCCESS) {
        spy.refused = function;
    }
    return code;
}

static void *report(cl_int *error, cl_int code, void *object) {
    spy.live_objects += object != NULL;
    if (error) {
        *error = code;
    }
    return object;
}

static cl_int count_event(cl_event *event, cl_int code) {
    spy.live_objects += event && code == CL_SUCCESS;
    return code;
}

// These pass a call on, unless it is to fail.
#define PASS(name, ...)                                                                            \
    (disguise_enter_arithmetic(),                                                                  \
     watch(__func__, disguise_leave_arithmetic(spy_real.name(__VA_ARGS__))))
#define CALL(name, ...) (must_fail(__func__) ? CL_OUT_OF_RESOURCES : PASS(name, __VA_ARGS__))
#define RETURN_NEW(name, ...)                                                                      \
    cl_int code = CL_OUT_OF_RESOURCES;                                                             \
    void *object = NULL;                                                                           \
    if (!must_fail(__func__)) {                                                                    \
        object = spy_real.name(__VA_ARGS__, &code);                                                \
        watch(__func__, code);                                                                     \
    }                                                                                              \
    return report(error, code, object)

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define DEFINE_RELEASE(name, type)                                                                 \
    cl_int cl##name(type object) {                                                                 \
        spy.live_objects--;                                                                        \
        return watch(__func__, spy_real.name(object));                                             \
    }
#define DEFINE_INFO(name, type)                                                                    \
    cl_int cl##name(type object, cl_uint what, size_t capacity, void *value, size_t *size) {       \
        return CALL(name, object, what, capacity, value, size);                                    \
    }
#define DEFINE_INFO_ON_DEVICE(name, type)                                                          \
    cl_int cl##name(type object, cl_device_id device, cl_uint what, size_t capacity, void *value,  \
                    size_t *size) {                                                                \
        return CALL(name, object, device, what, capacity, value, size);                            \
    }
#define DEFINE_TRANSFER(name, pointer)                                                             \
    cl_int cl##name(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,        \
                    size_t size, pointer host, cl_uint waits, const cl_event *after,               \
                    cl_event *event) {                                                             \
        const cl_int code =                                                                        \
            CALL(name, queue, memory, blocking, offset, size, host, waits, after, event);          \
        if (code == CL_SUCCESS) {                                                                  \
            note_copy(queue, memory, size, *event);                                                \
        }                                                                                          \
        return count_event(event, code);                                                           \
    }

DEFINE_RELEASE(ReleaseContext, cl_context)
DEFINE_RELEASE(ReleaseCommandQueue, cl_command_queue)
DEFINE_RELEASE(ReleaseProgram, cl_program)
DEFINE_RELEASE(ReleaseKernel, cl_kernel)
DEFINE_INFO(GetPlatformInfo, cl_platform_id)
DEFINE_INFO(GetKernelInfo, cl_kernel)
DEFINE_INFO(GetEventInfo, cl_event)
DEFINE_INFO_ON_DEVICE(GetProgramBuildInfo, cl_program)
DEFINE_INFO_ON_DEVICE(GetKernelWorkGroupInfo, cl_kernel)
DEFINE_TRANSFER(EnqueueReadBuffer, void *)
DEFINE_TRANSFER(EnqueueWriteBuffer, const void *)

cl_int clReleaseEvent(cl_event event) {
    forget_event(event);
    spy.live_objects--;
    return watch(__func__, spy_real.ReleaseEvent(event));
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t capacity, void *value,
                               size_t *size) {
    const cl_int code = CALL(GetEventProfilingInfo, event, what, capacity, value, size);
    const long ns = made_up_ns(event);
    if (code == CL_SUCCESS && ns > 0) {
        *(cl_ulong *)value = what == CL_PROFILING_COMMAND_END ? ns : 0;
    }
    return code;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    return CALL(GetPlatformIDs, capacity, platforms, count);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count) {
    return CALL(GetDeviceIDs, platform, type, capacity, devices, count);
}

static void hide_fp64(char *extensions) {
    for (char *at = extensions; (at = strstr(at, "fp64"));) {
        memset(at, 'x', strlen("fp64"));
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t capacity, void *value,
                       size_t *size) {
    cl_int code = CL_SUCCESS;
    if (!spy.disguise || !disguise_answer(what, capacity, value, &code)) {
        code = CALL(GetDeviceInfo, device, what, capacity, value, size);
    }
    if (code == CL_SUCCESS && value) {
        if (what == CL_DEVICE_EXTENSIONS && spy.hide_fp64) {
            hide_fp64(value);
        } else if (what == CL_DRIVER_VERSION && spy.newer_driver) {
            ++*(char *)value;
        }
    }
    return code;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *error) {
    if (!disguise_takes_context(properties)) {
        return report(error, CL_INVALID_PROPERTY, NULL);
    }
    const cl_context_properties platform[] = {properties[0], properties[1], 0};
    RETURN_NEW(CreateContext, platform, count, devices, notify, user);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *error) {
    spy.queues++;
    RETURN_NEW(CreateCommandQueue, context, device, properties);
}

static cl_command_queue create_hinted_queue(cl_context context, cl_device_id device,
                                            const cl_ulong *properties, cl_int *error) {
    cl_command_queue_properties flags = 0;
    if (!disguise_takes_queue(properties, &flags)) {
        return report(error, CL_INVALID_QUEUE_PROPERTIES, NULL);
    }
    spy.queues++;
    RETURN_NEW(CreateCommandQueue, context, device, flags);
}

// The headers hide these two, which a loader exports whatever its devices' versions.
clv_create_queue_fn clCreateCommandQueueWithProperties;
void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name);

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_ulong *properties, cl_int *error) {
    if (spy.disguise && strstr(spy.disguise->version, "OpenCL 1.")) {
        spy.violation = "a call is from OpenCL 2.0";
    }
    return create_hinted_queue(context, device, properties, error);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    (void)platform;
    if (spy.disguise && strstr(spy.disguise->version, "OpenCL 1.1")) {
        spy.violation = "a call is from OpenCL 1.2";
    }
    void *address = NULL;
    if (strcmp(name, "clCreateCommandQueueWithPropertiesKHR") == 0) {
        memcpy(&address, &(clv_create_queue_fn *){create_hinted_queue}, sizeof address);
    }
    return address;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error) {
    const bool too_large = spy.memory_limit && spy.live_bytes + (long)size > spy.memory_limit;
    if (must_fail(__func__) || too_large) {
        return report(error, CL_MEM_OBJECT_ALLOCATION_FAILURE, NULL);
    }
    cl_int code = CL_SUCCESS;
    cl_mem memory = is_strict() ? strict_create(context, flags, size, &code)
                                : spy_real.CreateBuffer(context, flags, size, host, &code);
    spy.live_bytes += memory ? (long)size : 0;
    return report(error, watch(__func__, code), memory);
}

cl_int clReleaseMemObject(cl_mem memory) {
    size_t size = 0;
    get_memory_info(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (is_strict()) {
        strict_release(memory);
    }
    spy.live_bytes -= (long)size;
    spy.live_objects--;
    return watch(__func__, spy_real.ReleaseMemObject(memory));
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error) {
    spy.source_programs++;
    RETURN_NEW(CreateProgramWithSource, context, count, strings, lengths);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *error) {
    spy.binary_programs++;
    RETURN_NEW(CreateProgramWithBinary, context, count, devices, lengths, binaries, statuses);
}

static int lock_builds(void) {
    const int lock = spy.build_lock ? open(spy.build_lock, O_RDONLY | O_CLOEXEC) : -1;
    if (lock >= 0) {
        flock(lock, LOCK_EX);
    }
    return lock;
}

static cl_int unlock_builds(int lock, cl_int code) {
    if (lock >= 0) {
        close(lock);
    }
    return code;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *user) {
    disguise_check_options(options);
    while (spy.hold_builds) {
        usleep(1000);
    }
    const int lock = lock_builds();
    return unlock_builds(lock, CALL(BuildProgram, program, count, devices, options, notify, user));
}

// PoCL compiles every kernel when it is asked for a binary.
cl_int clGetProgramInfo(cl_program program, cl_program_info what, size_t capacity, void *value,
                        size_t *size) {
    const int lock = lock_builds();
    return unlock_builds(lock, CALL(GetProgramInfo, program, what, capacity, value, size));
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
    RETURN_NEW(CreateKernel, program, name);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint position, size_t size, const void *value) {
    note_argument(position, size, value);
    return CALL(SetKernelArg, kernel, position, size, value);
}

static _Atomic(cl_event) held_kernel, doomed_kernel;

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint waits, const cl_event *after, cl_event *event) {
    const cl_int code = CALL(EnqueueNDRangeKernel, queue, kernel, dimensions, offset, global, local,
                             waits, after, event);
    if (code == CL_SUCCESS) {
        note_launch(queue, *event);
        doomed_kernel = --spy.doomed_launch == 0 ? *event : doomed_kernel;
    }
    if (spy.hold_kernels && code == CL_SUCCESS) {
        held_kernel = *event;
    }
    return count_event(event, code);
}

cl_int clFlush(cl_command_queue queue) {
    return CALL(Flush, queue);
}

// A driver reports a failed command only once that has stopped.
cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    const cl_int code = PASS(WaitForEvents, count, events);
    while (spy.hold_kernels && events[0] == held_kernel) {
        usleep(1000);
    }
    note_wait(events[0]);
    if (events[0] == doomed_kernel) {
        doomed_kernel = NULL;
        return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return must_fail(__func__) ? CL_OUT_OF_RESOURCES : code;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint waits,
                         const cl_event *after, cl_event *event, cl_int *error) {
    if (must_fail(__func__)) {
        *error = CL_OUT_OF_RESOURCES;
        return NULL;
    }
    void *mapped = is_strict() ? strict_map(queue, memory, flags, offset, size, error)
                               : spy_real.EnqueueMapBuffer(queue, memory, blocking, flags, offset,
                                                           size, waits, after, event, error);
    count_event(event, watch(__func__, *error));
    return mapped;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *mapped, cl_uint waits,
                               const cl_event *after, cl_event *event) {
    if (is_strict()) {
        return must_fail(__func__)
                   ? CL_OUT_OF_RESOURCES
                   : count_event(event,
                                 watch(__func__, strict_unmap(queue, memory, mapped, event)));
    }
    return count_event(event,
                       CALL(EnqueueUnmapMemObject, queue, memory, mapped, waits, after, event));
}
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
