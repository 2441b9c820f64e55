#include "opencl/build.h"

#include "errors.h"
#include "opencl/cache.h"
#include <stdlib.h>

enum { LARGEST_TEAM = 256 }; // CLEAVE_MAX_TEAM in <cleave/portable/opencl.h>

static void refuse_build(clv_build *build, cleave_status refusal, char *why) {
    build->refusal = refusal;
    build->why = why;
}

static void refuse_for(clv_build *build, const char *doing, cl_int error) {
    const bool memory = error == CL_OUT_OF_HOST_MEMORY || error == CL_OUT_OF_RESOURCES;
    refuse_build(build, memory ? CLEAVE_NO_MEMORY : CLEAVE_NO_DEVICE,
                 clv_format("%s failed with %s", doing, clv_opencl_error_name(error)));
}

static char *options_for(const clv_opencl *device, const cleave_kernel *def) {
    const char *own = def->options ? def->options : "";
    const char *exact =
        def->exact && device->exact ? " -cl-fp32-correctly-rounded-divide-sqrt" : "";
    if (!def->portable) {
        return clv_format("%s%s%s", own, exact, device->is_1_2 ? " -cl-kernel-arg-info" : "");
    }
    return clv_format("-w -D CLEAVE_LANES=%u -D CLEAVE_LANES_F64=%u %s%s%s", device->lanes,
                      (device->lanes + 1) / 2, own, exact,
                      device->is_oclgrind ? " -D CLEAVE_OCLGRIND" : "");
}

static char *explain_build(clv_opencl *device, cl_program program, cl_int error) {
    size_t size = 0;
    CLV_CALL(device, GetProgramBuildInfo, program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL,
             &size);
    char *log = calloc(1, size + 1);
    if (log) {
        CLV_CALL(device, GetProgramBuildInfo, program, device->id, CL_PROGRAM_BUILD_LOG, size, log,
                 NULL);
    }
    char *why = clv_format("the program does not build (%s):\n%s", clv_opencl_error_name(error),
                           log ? log : "");
    free(log);
    return why;
}

// Null if there is none, or the driver no longer likes it.
static cl_program program_from_cache(clv_opencl *device, const char *key, const char *options) {
    size_t size = 0;
    unsigned char *binary = clv_cache_load(device->runtime->desc.cache_dir, key, &size);
    if (!binary) {
        return NULL;
    }
    const unsigned char *binaries[] = {binary};
    cl_program program = CLV_CREATE(device, ProgramWithBinary, device->context, 1, &device->id,
                                    &size, binaries, NULL, NULL);
    free(binary);
    if (program && CLV_CALL(device, BuildProgram, program, 1, &device->id, options, NULL, NULL)) {
        CLV_CALL(device, ReleaseProgram, program);
        return NULL;
    }
    return program;
}

// From OpenCL 1.2.
enum { ADDRESS_QUALIFIER = 0x1196, LOCAL = 0x119C, PRIVATE = 0x119E, ARG_INFO_NOT_AVAILABLE = -19 };

static void save_to_cache(clv_opencl *device, cl_program program, const char *key) {
    size_t size = 0;
    CLV_CALL(device, GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary && !CLV_CALL(device, GetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binary,
                            &binary, NULL)) {
        clv_cache_store(device->runtime->desc.cache_dir, key, binary, size);
    }
    free(binary);
}

static void compile(clv_opencl *device, const char *source, const char *options, clv_build *build) {
    cl_int error = CL_SUCCESS;
    cl_program program =
        CLV_CREATE(device, ProgramWithSource, device->context, 1, &source, NULL, &error);
    if (!program) {
        refuse_for(build, "creating the program", error);
    } else if ((error =
                    CLV_CALL(device, BuildProgram, program, 1, &device->id, options, NULL, NULL))) {
        refuse_build(build,
                     error == CL_COMPILER_NOT_AVAILABLE ? CLEAVE_NO_DEVICE : CLEAVE_BUILD_FAILED,
                     explain_build(device, program, error));
        CLV_CALL(device, ReleaseProgram, program);
    } else {
        build->program = program;
    }
}

static bool can_list_params(const clv_opencl *device, const cleave_kernel *def) {
    return !def->portable && device->is_1_2 && device->api->GetKernelArgInfo;
}

// A driver need list them only for a program that it has built from source.
static bool hides_params(clv_opencl *device, const cleave_kernel *def, cl_program program) {
    cl_int error = CL_SUCCESS;
    cl_kernel entry = can_list_params(device, def)
                          ? CLV_CREATE(device, Kernel, program, def->name, &error)
                          : NULL;
    if (entry) {
        error = CLV_CALL(device, GetKernelArgInfo, entry, 0, ADDRESS_QUALIFIER, sizeof(cl_uint),
                         &(cl_uint){0}, NULL);
        CLV_CALL(device, ReleaseKernel, entry);
    }
    return error == ARG_INFO_NOT_AVAILABLE;
}

static void make_program(clv_opencl *device, const cleave_kernel *def, clv_build *build) {
    const cleave_runtime_desc *desc = &device->runtime->desc;
    char *options = options_for(device, def);
    if (!options) {
        refuse_build(build, CLEAVE_NO_MEMORY, NULL);
        return;
    }
    char *key =
        desc->cache_dir ? clv_format("%s\n%s\n%s", device->identity, options, def->opencl) : NULL;
    build->program = key ? program_from_cache(device, key, options) : NULL;
    if (build->program && hides_params(device, def, build->program)) {
        CLV_CALL(device, ReleaseProgram, build->program);
        build->program = NULL;
    }
    const bool cached = build->program != NULL;
    if (!cached) {
        compile(device, def->opencl, options, build);
    }
    if ((build->owns_program = build->program != NULL)) {
        clv_log(desc, CLEAVE_LOG_INFO, "%s: %s %s", device->info->id, def->name,
                cached ? "read from the cache" : "built from source");
    }
    if (key && build->program && !cached) {
        save_to_cache(device, build->program, key);
    }
    free(key);
    free(options);
}

// Some drivers compile a kernel's final code at its first launch. An empty piece gets that over
// with here, where it holds up no task and spoils no timing.
static cl_int warm_up(clv_opencl *device, const cleave_portable *portable, const clv_build *build) {
    static const char zeros[CLEAVE_MAX_VALUE_SIZE] = {0};
    cl_uint slot = 0;
    cl_int error = CLV_CALL(device, SetKernelArg, build->entry, slot++, sizeof(cl_int4), zeros);
    for (unsigned i = 0; i < portable->param_count && !error; i++) {
        const bool is_value = portable->params[i].kind == CLEAVE_ARG_VALUE;
        if (!is_value) {
            error = CLV_CALL(device, SetKernelArg, build->entry, slot++, sizeof(cl_mem), NULL);
        }
        const size_t size = is_value ? portable->params[i].size : sizeof(cl_uint4);
        error = error ? error : CLV_CALL(device, SetKernelArg, build->entry, slot++, size, zeros);
    }
    cl_command_queue queue = error ? NULL : clv_opencl_create_queue(device, 0, &error);
    if (!queue) {
        return error;
    }
    cl_event done = NULL;
    error = CLV_CALL(device, EnqueueNDRangeKernel, queue, build->entry, 1, NULL, &build->team,
                     &build->team, 0, NULL, &done);
    if (!error) {
        error = clv_opencl_await(device, done);
        CLV_CALL(device, ReleaseEvent, done);
    }
    CLV_CALL(device, ReleaseCommandQueue, queue);
    return error;
}

// A driver takes any eight bytes for a buffer, and crashes on them.
static void inspect_args(clv_opencl *device, clv_build *build) {
    for (cl_uint i = 0; i < build->arg_count && i < CLEAVE_MAX_ARGS; i++) {
        cl_uint space = 0;
        if (!CLV_CALL(device, GetKernelArgInfo, build->entry, i, ADDRESS_QUALIFIER, sizeof space,
                      &space, NULL)) {
            *(space == PRIVATE ? &build->values
              : space == LOCAL ? &build->locals
                               : &build->pointers) |= 1U << i;
        }
    }
}

static cl_int inspect_groups(clv_opencl *device, const cleave_kernel *def, clv_build *build) {
    size_t largest = 1, widths[16] = {1}; // one for each dimension
    cl_ulong local_memory = 0;
    cl_int error = CLV_CALL(device, GetKernelWorkGroupInfo, build->entry, device->id,
                            CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, NULL);
    error = error ? error
                  : CLV_CALL(device, GetDeviceInfo, device->id, CL_DEVICE_MAX_WORK_ITEM_SIZES,
                             sizeof widths, widths, NULL);
    error = error ? error
                  : CLV_CALL(device, GetKernelWorkGroupInfo, build->entry, device->id,
                             CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory, &local_memory, NULL);
    build->local_memory = local_memory;
    build->team = device->lanes == 1 || !def->portable ? LARGEST_TEAM : 1;
    while (build->team > 1 && build->team > clv_min(largest, widths[0])) {
        build->team /= 2;
    }
    return error;
}

static cl_int inspect_entry(clv_opencl *device, const cleave_kernel *def, clv_build *build) {
    cl_uint arg_count = 0;
    cl_int error = CLV_CALL(device, GetKernelInfo, build->entry, CL_KERNEL_NUM_ARGS,
                            sizeof arg_count, &arg_count, NULL);
    build->arg_count = arg_count;
    if (error) {
        return error;
    }
    if (can_list_params(device, def)) {
        inspect_args(device, build);
    }
    error = inspect_groups(device, def, build);
    return error || !def->portable ? error : warm_up(device, def->portable, build);
}

void clv_opencl_build(clv_opencl *device, const cleave_kernel *def, clv_build *build) {
    if (def->fp64 && !device->info->fp64) {
        refuse_build(build, CLEAVE_NO_DEVICE, clv_format("it has no doubles (fp64)"));
        return;
    }
    if (def->int64 && !device->info->int64) {
        refuse_build(build, CLEAVE_NO_DEVICE, clv_format("it has no 64-bit integers (int64)"));
        return;
    }
    cl_int error = clv_opencl_open(device);
    if (error) {
        refuse_for(build, "opening it", error);
        return;
    }
    if (!build->program) {
        make_program(device, def, build);
    }
    if (build->refusal) {
        return;
    }
    build->entry = CLV_CREATE(device, Kernel, build->program, def->name, &error);
    if (error == CL_INVALID_KERNEL_NAME) {
        refuse_build(build, CLEAVE_BUILD_FAILED,
                     clv_format("the source has no __kernel named %s", def->name));
    } else if (error || (error = inspect_entry(device, def, build))) {
        refuse_for(build, "preparing the kernel", error);
    }
}

void clv_opencl_describe_param(clv_opencl *device, const clv_build *build, unsigned position,
                               cleave_opencl_param *param) {
    enum { TYPE_NAME = 0x1198, TYPE_QUALIFIER = 0x1199, NAME = 0x119A, CONST = 1 }; // OpenCL 1.2
    *param = (cleave_opencl_param){.kind = build->values >> position & 1     ? CLEAVE_ARG_VALUE
                                           : build->locals >> position & 1   ? CLEAVE_ARG_LOCAL
                                           : build->pointers >> position & 1 ? CLEAVE_ARG_WHOLE
                                                                             : CLEAVE_ARG_NONE};
    if (param->kind == CLEAVE_ARG_NONE) {
        return;
    }
    cl_bitfield qualifiers = 0;
    CLV_CALL(device, GetKernelArgInfo, build->entry, position, TYPE_QUALIFIER, sizeof qualifiers,
             &qualifiers, NULL);
    param->read_only = qualifiers & CONST;
    CLV_CALL(device, GetKernelArgInfo, build->entry, position, TYPE_NAME, sizeof param->type - 1,
             param->type, NULL);
    CLV_CALL(device, GetKernelArgInfo, build->entry, position, NAME, sizeof param->name - 1,
             param->name, NULL);
}

void clv_opencl_release_build(clv_opencl *device, clv_build *build) {
    if (build->entry) {
        CLV_CALL(device, ReleaseKernel, build->entry);
    }
    if (build->owns_program) {
        CLV_CALL(device, ReleaseProgram, build->program);
    }
}
