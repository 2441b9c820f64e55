// Opening a device: its context and its queues, at low priority where the driver offers that.
#include "opencl/device.h"

enum {
    CONTEXT_PRIORITY_HINT_QCOM = 0x40C9, // cl_qcom_priority_hint
    PRIORITY_HINT_LOW_QCOM = 0x40CC,
    QUEUE_PRIORITY_KHR = 0x1096, // cl_khr_priority_hints
    QUEUE_PRIORITY_LOW_KHR = 1 << 2,
};

static cl_context create_context(clv_opencl *device, bool low, cl_int *error) {
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform,
        low ? CONTEXT_PRIORITY_HINT_QCOM : 0, PRIORITY_HINT_LOW_QCOM, 0};
    return CLV_CREATE(device, Context, properties, 1, &device->id, NULL, NULL, error);
}

cl_command_queue clv_opencl_create_queue(clv_opencl *device, cl_command_queue_properties flags,
                                         cl_int *error) {
    cl_command_queue queue = NULL;
    if (device->create_hinted_queue) {
        const cl_ulong properties[] = {QUEUE_PRIORITY_KHR, QUEUE_PRIORITY_LOW_KHR,
                                       CL_QUEUE_PROPERTIES, flags, 0};
        clv_gate_enter(device);
        queue = device->create_hinted_queue(device->context, device->id, properties, error);
        clv_gate_leave(device, *error);
    }
    return queue ? queue
                 : CLV_CREATE(device, CommandQueue, device->context, device->id, flags, error);
}

cl_int clv_opencl_open(clv_opencl *device) {
    cl_int error = CL_SUCCESS;
    if (!device->context && device->has_context_priority) {
        device->context = create_context(device, true, &error);
    }
    if (!device->context) {
        device->context = create_context(device, false, &error);
    }
    if (!error && !device->transfer) {
        device->transfer = clv_opencl_create_queue(device, 0, &error);
    }
    if (!error && !device->compute) {
        device->compute = clv_opencl_create_queue(device, CL_QUEUE_PROFILING_ENABLE, &error);
    }
    return error;
}

void clv_opencl_close(clv_opencl *device) {
    if (device->compute) {
        CLV_CALL(device, ReleaseCommandQueue, device->compute);
    }
    if (device->transfer) {
        CLV_CALL(device, ReleaseCommandQueue, device->transfer);
    }
    if (device->context) {
        CLV_CALL(device, ReleaseContext, device->context);
    }
}

// Not clFinish, which has been seen to return early.
cl_int clv_opencl_await(clv_opencl *device, cl_event event) {
    cl_int state = CL_COMPLETE;
    cl_int error = CLV_CALL(device, WaitForEvents, 1, &event);
    if (!error || error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        const cl_int asked =
            CLV_CALL(device, GetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                     &state, NULL);
        error = error ? error : asked;
    }
    return state < 0 ? state : error;
}
