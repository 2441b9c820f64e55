// Memory, and the one program with its one kernel.
#include "paced/objects.h"

#include "paced/paced.h"
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { IN, OUT, ROUNDS, ARG_COUNT };

struct _cl_program {
    bool is_known;
};

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error) {
    cl_mem memory = host ? NULL : calloc(1, sizeof *memory + size);
    if (memory) {
        memory->references = 1;
        memory->context = context;
        memory->size = size;
    }
    return paced_created(memory, host ? CL_INVALID_HOST_PTR : CL_OUT_OF_HOST_MEMORY, error);
}

cl_int clReleaseMemObject(cl_mem memory) {
    if (--memory->references == 0) {
        free(memory);
    }
    return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error) {
    cl_program program = malloc(sizeof *program);
    if (program) {
        program->is_known = count == 1 && !lengths && strcmp(strings[0], PACED_SOURCE) == 0;
    }
    return paced_created(program, CL_OUT_OF_HOST_MEMORY, error);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *error) {
    return paced_created(NULL, CL_INVALID_BINARY, error);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *user) {
    return program->is_known ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *value,
                        size_t *size) {
    return CL_INVALID_VALUE; // there is no binary to cache
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size) {
    static const char log[] = "a paced device runs nothing but PACED_SOURCE";
    return paced_answer(log, sizeof log, room, value, size);
}

cl_int clReleaseProgram(cl_program program) {
    free(program);
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
    cl_kernel kernel = strcmp(name, PACED_KERNEL) == 0 ? calloc(1, sizeof *kernel) : NULL;
    return paced_created(kernel, CL_INVALID_KERNEL_NAME, error);
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t room, void *value,
                       size_t *size) {
    return name == CL_KERNEL_NUM_ARGS
               ? paced_answer(&(cl_uint){ARG_COUNT}, sizeof(cl_uint), room, value, size)
               : CL_INVALID_VALUE;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t room, void *value,
                                size_t *size) {
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, room, value, size);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return paced_answer(&(cl_ulong){0}, sizeof(cl_ulong), room, value, size);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    void *const args[] = {[IN] = &kernel->in, [OUT] = &kernel->out, [ROUNDS] = &kernel->rounds};
    if (index >= ARG_COUNT || !value) {
        return CL_INVALID_ARG_VALUE;
    }
    if (size != (index == ROUNDS ? sizeof(cl_uint) : sizeof(cl_mem))) {
        return CL_INVALID_ARG_SIZE;
    }
    memcpy(args[index], value, size);
    return CL_SUCCESS;
}

cl_int clReleaseKernel(cl_kernel kernel) {
    free(kernel);
    return CL_SUCCESS;
}
