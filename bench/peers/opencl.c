#include "peers/opencl.h"

enum { MOST_DEVICES = 16 };

cl_device_id device;
cl_command_queue queue;
static cl_context context;

void check(cl_int error) {
    if (error) {
        job_fail("OpenCL error %d", error);
    }
}

static cl_device_id find_device(size_t number) {
    cl_platform_id platforms[MOST_DEVICES];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MOST_DEVICES, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MOST_DEVICES; i++) {
        cl_device_id devices[MOST_DEVICES];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count);
        if (number < count) {
            return devices[number];
        }
        number -= count;
    }
    job_skip("there is no OpenCL device");
}

void opencl_open(void) {
    cl_int error = CL_SUCCESS;
    device = find_device(job_count("OPENCL_NUMBER"));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error);
    queue = clCreateCommandQueue(context, device, 0, &error);
    check(error);
}

cl_program opencl_build(const char *source, const char *options) {
    cl_int error = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    check(error);
    check(clBuildProgram(program, 1, &device, options, NULL, NULL));
    return program;
}

cl_kernel opencl_kernel(cl_program program, const char *name) {
    cl_int error = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &error);
    check(error);
    return kernel;
}

cl_mem opencl_buffer(size_t size, void *host) {
    cl_bool unified = CL_FALSE;
    check(clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL));
    host = unified ? host : NULL;
    cl_int error = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context, host ? CL_MEM_USE_HOST_PTR : 0, size, host, &error);
    check(error);
    return buffer;
}

void opencl_upload(cl_mem buffer, const void *host, size_t size) {
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
}

void opencl_download(cl_mem buffer, void *host, size_t size) {
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
}

void opencl_pass(cl_kernel kernel, const struct argument *args) {
    for (cl_uint i = 0; args[i].size; i++) {
        check(clSetKernelArg(kernel, i, args[i].size, args[i].value));
    }
}

void opencl_launch(cl_kernel kernel, size_t items, const struct argument *args) {
    opencl_pass(kernel, args);
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}
