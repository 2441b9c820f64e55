// Queues and their commands. A command gets its start and end when it is enqueued, so a thread that
// wakes late does not slow the device. The queue's thread does the work, then sleeps until the end.
#include "paced/objects.h"

#include "job/work.h"
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

enum { MOST_HELD = 2 };

// A command, which is also its event.
struct _cl_event {
    enum engine engine;
    void *to;
    const void *from;
    size_t count; // of indices or bytes
    cl_uint rounds;
    cl_mem held[MOST_HELD]; // so that they outlive it
    double start, end;
    atomic_bool complete;
    atomic_int references;
    pthread_cond_t completed;
    cl_event next;
};

struct _cl_command_queue {
    cl_context context;
    cl_event first, last;
    double free_at;
    bool closing;
    pthread_cond_t changed;
    pthread_t thread;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double first_command_at; // 0 until there has been one

void paced_restart_clock(void) {
    pthread_mutex_lock(&lock);
    first_command_at = 0;
    pthread_mutex_unlock(&lock);
}

static double end_of(cl_device_id device, cl_event command) {
    const double count = (double)command->count;
    if (command->engine == COPY_ENGINE) {
        return command->start + device->latency + count / device->bandwidth;
    }
    const double begin = command->start + device->launch, unchanged = count / device->speed;
    const double before = fmin(unchanged, fmax(first_command_at + device->change_at - begin, 0));
    return begin + before + (unchanged - before) / device->by;
}

static void perform(cl_event command) {
    if (command->engine == COPY_ENGINE) {
        memcpy(command->to, command->from, command->count);
    } else {
        const uint32_t *in = command->from;
        uint32_t *out = command->to;
        for (size_t i = 0; i < command->count; i++) {
            out[i] = work_churn(in[i], command->rounds);
        }
    }
    for (size_t i = 0; i < MOST_HELD && command->held[i]; i++) {
        clReleaseMemObject(command->held[i]);
    }
    const struct timespec end = {(time_t)command->end, (long)(fmod(command->end, 1) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

static void *serve(void *argument) {
    cl_command_queue queue = argument;
    prctl(PR_SET_TIMERSLACK, 1);
    pthread_mutex_lock(&lock);
    while (queue->first || !queue->closing) {
        cl_event command = queue->first;
        if (!command) {
            pthread_cond_wait(&queue->changed, &lock);
            continue;
        }
        queue->first = command->next;
        pthread_mutex_unlock(&lock);
        perform(command);
        pthread_mutex_lock(&lock);
        command->complete = true;
        pthread_cond_broadcast(&command->completed);
        clReleaseEvent(command);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *error) {
    cl_command_queue queue = job_allocate(sizeof *queue);
    *queue = (struct _cl_command_queue){.context = context, .changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&queue->thread, NULL, serve, queue)) {
        free(queue);
        queue = NULL;
    }
    return paced_created(queue, CL_OUT_OF_RESOURCES, error);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
    pthread_mutex_lock(&lock);
    queue->closing = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&lock);
    pthread_join(queue->thread, NULL);
    free(queue);
    return CL_SUCCESS;
}

static void schedule(cl_command_queue queue, cl_event command) {
    cl_device_id device = queue->context->device;
    pthread_mutex_lock(&lock);
    const double now = job_now();
    first_command_at = first_command_at > 0 ? first_command_at : now;
    command->start = fmax(now, fmax(queue->free_at, device->free_at[command->engine]));
    command->end = queue->free_at = device->free_at[command->engine] = end_of(device, command);
    *(queue->first ? &queue->last->next : &queue->first) = command;
    queue->last = command;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&lock);
}

static cl_int enqueue(cl_command_queue queue, struct _cl_event description, cl_bool blocking,
                      cl_event *event) {
    cl_event command = job_allocate(sizeof *command);
    *command = description;
    command->references = 2; // the queue's and the caller's
    pthread_cond_init(&command->completed, NULL);
    for (size_t i = 0; i < MOST_HELD && command->held[i]; i++) {
        command->held[i]->references++;
    }
    schedule(queue, command);
    if (blocking) {
        clWaitForEvents(1, &command);
    }
    if (!event) {
        return clReleaseEvent(command);
    }
    *event = command;
    return CL_SUCCESS;
}

// Wait lists are refused, since nothing uses them.
static bool can_reach(cl_command_queue queue, cl_mem memory, size_t end, cl_uint waits) {
    return memory && memory->context == queue->context && end <= memory->size && waits == 0;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint waits, const cl_event *wait_list, cl_event *event) {
    const size_t begin = (offset ? offset[0] : 0) * sizeof(cl_uint);
    const size_t end = begin + global[0] * sizeof(cl_uint);
    if (dimensions != 1 || !can_reach(queue, kernel->in, end, waits) ||
        !can_reach(queue, kernel->out, end, waits)) {
        return CL_INVALID_VALUE;
    }
    const struct _cl_event command = {
        KERNEL_ENGINE,  kernel->out->bytes + begin,       kernel->in->bytes + begin, global[0],
        kernel->rounds, .held = {kernel->in, kernel->out}};
    return enqueue(queue, command, CL_FALSE, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                           size_t size, void *host, cl_uint waits, const cl_event *wait_list,
                           cl_event *event) {
    if (!can_reach(queue, memory, offset + size, waits)) {
        return CL_INVALID_VALUE;
    }
    const struct _cl_event command = {COPY_ENGINE, host, memory->bytes + offset, size,
                                      .held = {memory}};
    return enqueue(queue, command, blocking, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                            size_t size, const void *host, cl_uint waits, const cl_event *wait_list,
                            cl_event *event) {
    if (!can_reach(queue, memory, offset + size, waits)) {
        return CL_INVALID_VALUE;
    }
    const struct _cl_event command = {COPY_ENGINE, memory->bytes + offset, host, size,
                                      .held = {memory}};
    return enqueue(queue, command, blocking, event);
}

// These devices have no unified memory, so nothing of theirs is ever mapped.
void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint waits,
                         const cl_event *wait_list, cl_event *event, cl_int *error) {
    *error = CL_MAP_FAILURE;
    return NULL;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *mapped, cl_uint waits,
                               const cl_event *wait_list, cl_event *event) {
    return CL_INVALID_VALUE;
}

cl_int clFlush(cl_command_queue queue) {
    return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    pthread_mutex_lock(&lock);
    for (cl_uint i = 0; i < count; i++) {
        while (!events[i]->complete) {
            pthread_cond_wait(&events[i]->completed, &lock);
        }
    }
    pthread_mutex_unlock(&lock);
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size) {
    const cl_int status = event->complete ? CL_COMPLETE : CL_SUBMITTED;
    return name == CL_EVENT_COMMAND_EXECUTION_STATUS
               ? paced_answer(&status, sizeof status, room, value, size)
               : CL_INVALID_VALUE;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                               size_t *size) {
    const double seconds = name == CL_PROFILING_COMMAND_END ? event->end : event->start;
    const cl_ulong ns = (cl_ulong)(seconds * 1e9);
    return event->complete ? paced_answer(&ns, sizeof ns, room, value, size)
                           : CL_PROFILING_INFO_NOT_AVAILABLE;
}

cl_int clReleaseEvent(cl_event event) {
    if (--event->references == 0) {
        pthread_cond_destroy(&event->completed);
        free(event);
    }
    return CL_SUCCESS;
}
