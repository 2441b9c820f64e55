// Putting a bound piece's kernels into the device's queue, and waiting for them.
#include "opencl/flight.h"

#include "check.h"
#include "configure.h"
#include "errors.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Work-groups for each compute unit: enough to even out spans of unequal cost.
enum { GROUPS_PER_UNIT = 32 };

enum { LAUNCHES_PER_STEP = 2 }; // at most: see enqueue_in_teams()

clv_fault clv_fault_from(const clv_flight *flight, const clv_opencl *device, const char *doing,
                         cl_int error) {
    clv_fault fault = {CLV_DEVICE_FAULT, CLEAVE_DEVICE_LOST, NULL};
    switch (error) {
    case CL_SUCCESS:
        return (clv_fault){0};
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_INVALID_BUFFER_SIZE:
        fault = (clv_fault){CLV_DEVICE_FULL, CLEAVE_NO_MEMORY, NULL};
        break;
    case CL_INVALID_VALUE:
    case CL_INVALID_MEM_OBJECT:
    case CL_INVALID_SAMPLER:
    case CL_INVALID_ARG_VALUE:
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_KERNEL_ARGS:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_INVALID_GLOBAL_OFFSET:
    case CL_INVALID_GLOBAL_WORK_SIZE:
        fault = (clv_fault){CLV_MISFIT, CLEAVE_INVALID, NULL};
        break;
    default:
        break;
    }
    fault.why = clv_format("%s on %s: %s failed with %s", clv_task_name(flight->task),
                           device->info->id, doing, clv_opencl_error_name(error));
    return fault;
}

// One kernel of a flight, on its way into the queue.
typedef struct clv_launching {
    clv_flight *flight;
    clv_opencl *device;
    const clv_step *step;
    const clv_build *build;
    clv_settings settings;
    cl_uint slot;        // the next of the driver's arguments
    size_t span, groups; // of a portable kernel
    size_t offset[3];
} clv_launching;

static cl_int pass(clv_launching *at, size_t size, const void *value) {
    return CLV_CALL(at->device, SetKernelArg, at->build->entry, at->slot++, size, value);
}

// See CLEAVE_ENTER in <cleave/portable/opencl.h>.
static cl_uint4 layout_of(const clv_arg *arg, const clv_binding *binding, size_t scratch_stride) {
    const clv_shape *shape = &arg->shape;
    const cl_uint per_row = shape->indices_per_row << 1 | shape->wraps;
    if (arg->reducer) {
        const size_t offset = binding->size - clv_length(binding->window.parts[0]);
        return (cl_uint4){{(cl_uint)offset, (cl_uint)shape->length, 0, per_row}};
    }
    if (!arg->buffer) {
        return (cl_uint4){{0, (cl_uint)scratch_stride, 0, per_row}};
    }
    if (binding->replica) {
        return (cl_uint4){{(cl_uint)shape->offset, (cl_uint)shape->stride, 0, per_row}};
    }
    return (cl_uint4){{0, (cl_uint)shape->stride, (cl_uint)binding->window.first_row, per_row}};
}

static cl_int pass_arg(clv_launching *at, unsigned position) {
    const clv_arg *arg = &at->step->args[position];
    const clv_binding *binding = &at->flight->bindings[arg->twin];
    if (arg->shape.kind == CLEAVE_ARG_VALUE) {
        return pass(at, arg->shape.length, at->settings.values[position]);
    }
    if (arg->shape.kind == CLEAVE_ARG_LOCAL) {
        return pass(at, clv_max(at->settings.launch.sizes[position], 1), NULL);
    }
    const cl_int error = pass(at, sizeof(cl_mem), binding->memory ? &binding->memory : NULL);
    if (error || !at->step->kernel->def.portable) {
        return error;
    }
    const cl_uint4 layout = layout_of(arg, binding, binding->size / at->groups);
    return pass(at, sizeof layout, &layout);
}

// Each group of a portable kernel gets scratch of its own.
static cl_int allocate_scratch(clv_launching *at) {
    cl_int error = CL_SUCCESS;
    for (unsigned i = 0; i < at->step->arg_count && !error; i++) {
        const clv_arg *arg = &at->step->args[i];
        const size_t size = at->settings.launch.sizes[i];
        if (arg->shape.kind != CLEAVE_ARG_SCRATCH || size == 0) {
            continue;
        }
        if (size > UINT32_MAX / 2 || size > SIZE_MAX / 2 / at->groups) {
            return CL_INVALID_BUFFER_SIZE;
        }
        clv_binding *binding = &at->flight->bindings[arg->twin];
        binding->size = clv_round_up(size, CLV_BUFFER_ALIGNMENT) * at->groups;
        binding->memory = clv_opencl_allocate(at->device, binding->size, &error);
    }
    return error;
}

// What a span must be a multiple of. On a GPU the task's grain can leave too few groups, or most of
// a group idle, so there it is the indices whose rows have an element for every member of the team.
// A span that is much shorter than its halo would do little but read that.
size_t clv_span_unit(const cleave_task *task, size_t team) {
    size_t widest = sizeof(float);
    size_t halos = 0;
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (arg->shape.indices_per_row > 1 && clv_writes(&arg->shape)) {
            return task->grain;
        }
        widest = clv_max(widest, arg->shape.stride / arg->shape.indices_per_row);
        halos = clv_max(halos, clv_min((size_t)2 * arg->shape.halo, task->grain));
    }
    return team > 1 ? clv_max(clv_divide_up(team * sizeof(float), widest), halos) : task->grain;
}

// Fewer, if their scratch would not fit in one buffer.
static size_t groups_wanted(const clv_launching *at) {
    size_t wanted = at->flight->task->uncut ? 1 : (size_t)at->device->info->units * GROUPS_PER_UNIT;
    for (unsigned i = 0; i < at->step->arg_count; i++) {
        const size_t size = clv_min(at->settings.launch.sizes[i], UINT32_MAX / 2);
        if (at->step->args[i].shape.kind == CLEAVE_ARG_SCRATCH && size > 0) {
            const size_t each = clv_round_up(size, CLV_BUFFER_ALIGNMENT);
            wanted = clv_min(wanted, clv_max(at->device->largest_buffer / each, 1));
        }
    }
    return wanted;
}

// Each work-group gets a span of the piece, which for a reduction is one block.
static void shape_portable(clv_launching *at, cleave_work *work) {
    const cleave_task *task = at->flight->task;
    const cleave_range indices = at->flight->indices;
    const size_t even = clv_round_up(clv_divide_up(clv_length(indices), groups_wanted(at)),
                                     clv_span_unit(task, at->build->team));
    at->span = clv_min(task->reduces ? task->block : even, task->count);
    at->groups = clv_divide_up(clv_length(indices), at->span);
    *work = (cleave_work){1, {at->groups * at->build->team}, {at->build->team}};
}

static void shape_plain(const clv_flight *flight, cleave_work *work, size_t offset[3]) {
    work->dimensions = work->dimensions ? work->dimensions : 1;
    const unsigned last = work->dimensions - 1;
    for (unsigned d = 0; d < last; d++) {
        work->global[d] = clv_max(work->global[d], 1);
    }
    if (!flight->task->uncut || !work->global[last]) {
        work->global[last] = clv_length(flight->indices);
        offset[last] = flight->indices.begin;
    }
}

static clv_fault check_portable(const clv_launching *at) {
    for (const clv_arg *arg = at->step->args; arg < at->step->args + at->step->arg_count; arg++) {
        const size_t offset = at->flight->bindings[arg->twin].replica ? arg->shape.offset : 0;
        if ((uint64_t)(offset | arg->shape.stride) >> 32) {
            return (clv_fault){
                CLV_MISFIT, CLEAVE_NO_DEVICE,
                clv_format("%s: on OpenCL, a slice's offset and stride must be under 4 GiB",
                           at->step->kernel->def.name)};
        }
    }
    return (clv_fault){0};
}

// What the kernel takes at `position`, if that is not `kind`.
static const char *misfit_of(const clv_build *build, unsigned position, cleave_arg_kind kind) {
    if (build->values >> position & 1) {
        return kind == CLEAVE_ARG_VALUE ? NULL : "a value";
    }
    if (build->locals >> position & 1) {
        return kind == CLEAVE_ARG_LOCAL ? NULL : "local memory";
    }
    const bool is_pointer = kind != CLEAVE_ARG_VALUE && kind != CLEAVE_ARG_LOCAL;
    return is_pointer || !(build->pointers >> position & 1) ? NULL : "a buffer or scratch";
}

// PoCL aborts on a launch that needs too much.
static clv_fault check_local_memory(const clv_launching *at) {
    const cleave_device_info *device = at->device->info;
    double needed = (double)at->build->local_memory;
    for (unsigned i = 0; i < at->step->arg_count; i++) {
        if (at->step->args[i].shape.kind == CLEAVE_ARG_LOCAL) {
            needed += (double)at->settings.launch.sizes[i];
        }
    }
    if (needed <= (double)device->local_memory) {
        return (clv_fault){0};
    }
    return (clv_fault){CLV_MISFIT, CLEAVE_NO_DEVICE,
                       clv_format("%s: it needs %.0f bytes of local memory, and %s has %.0f",
                                  at->step->kernel->def.name, needed, device->id,
                                  (double)device->local_memory)};
}

static clv_fault check_plain(const clv_launching *at) {
    const cleave_task *task = at->flight->task;
    const cleave_kernel *def = &at->step->kernel->def;
    const cleave_work *work = &at->settings.launch.work;
    const char *fault = def->configure ? clv_fault_in_work(work, task->count, task->uncut) : NULL;
    if (fault) {
        return (clv_fault){CLV_TASK_FAULT, CLEAVE_INVALID,
                           clv_format("%s: after configure, %s", def->name, fault)};
    }
    if (at->build->arg_count != at->step->arg_count) {
        return (clv_fault){CLV_MISFIT, CLEAVE_INVALID,
                           clv_format("%s: args: the kernel takes %u, but is given %u", def->name,
                                      at->build->arg_count, at->step->arg_count)};
    }
    for (unsigned i = 0; i < at->step->arg_count; i++) {
        const char *wanted = misfit_of(at->build, i, at->step->args[i].shape.kind);
        if (wanted) {
            return (clv_fault){
                CLV_MISFIT, CLEAVE_INVALID,
                clv_format("%s: args[%u]: the kernel takes %s", def->name, i, wanted)};
        }
    }
    return check_local_memory(at);
}

static cl_int enqueue(clv_launching *at, const cleave_work *work, const size_t *offset) {
    clv_flight *flight = at->flight;
    cl_event done = NULL;
    const cl_int error = CLV_CALL(at->device, EnqueueNDRangeKernel, at->device->compute,
                                  at->build->entry, work->dimensions, offset, work->global,
                                  work->local[0] ? work->local : NULL, 0, NULL, &done);
    if (!error && flight->last) {
        flight->between[flight->between_count++] = flight->last;
    }
    if (!error) {
        *(flight->first ? &flight->last : &flight->first) = done;
    }
    return error;
}

// Left to choose, a driver takes a divisor of the piece's size: that may be 1, which starves a GPU,
// and PoCL compiles anew for each. So the bulk goes in full groups, and the few left over singly.
static cl_int enqueue_in_teams(clv_launching *at, cleave_range indices) {
    const size_t team = at->build->team;
    const size_t bulk = clv_length(indices) / team * team;
    const size_t rest_from = indices.begin + bulk;
    const cl_int error =
        bulk ? enqueue(at, &(cleave_work){1, {bulk}, {team}}, &indices.begin) : CL_SUCCESS;
    return error || rest_from == indices.end
               ? error
               : enqueue(at, &(cleave_work){1, {indices.end - rest_from}, {1}}, &rest_from);
}

static clv_fault prepare_step(clv_launching *at) {
    clv_flight *flight = at->flight;
    const bool portable = at->step->kernel->def.portable != NULL;
    clv_fault fault = {.blame = CLV_TASK_FAULT};
    fault.status = clv_configure(flight->task, at->step, at->device->number, flight->indices,
                                 &at->settings, &fault.why);
    if (fault.status || (fault = portable ? check_portable(at) : check_plain(at)).blame) {
        return fault;
    }
    at->groups = 1;
    memset(at->offset, 0, sizeof at->offset);
    if (portable) {
        shape_portable(at, &at->settings.launch.work);
    } else {
        shape_plain(flight, &at->settings.launch.work, at->offset);
    }
    return clv_fault_from(flight, at->device, "allocating scratch", allocate_scratch(at));
}

static clv_fault launch_step(clv_launching *at) {
    clv_flight *flight = at->flight;
    const cleave_kernel *def = &at->step->kernel->def;
    const cleave_work *work = &at->settings.launch.work;
    cl_int error = CL_SUCCESS;
    at->slot = 0;
    if (def->portable) {
        const cl_int4 cut = {{(cl_int)flight->indices.begin, (cl_int)flight->indices.end,
                              (cl_int)flight->task->count, (cl_int)at->span}};
        error = pass(at, sizeof cut, &cut);
    }
    for (unsigned i = 0; i < at->step->arg_count && !error; i++) {
        if ((error = pass_arg(at, i))) {
            char doing[96];
            snprintf(doing, sizeof doing, "passing args[%u] of %.60s", i, def->name);
            return clv_fault_from(flight, at->device, doing, error);
        }
    }
    const bool chooses_groups = !flight->task->uncut && work->dimensions == 1 && !work->local[0];
    if (!error) {
        error =
            chooses_groups ? enqueue_in_teams(at, flight->indices) : enqueue(at, work, at->offset);
    }
    if (error == CL_INVALID_WORK_GROUP_SIZE) {
        char doing[192];
        snprintf(doing, sizeof doing,
                 "launching work.global %zu,%zu,%zu in groups of work.local %zu,%zu,%zu",
                 work->global[0], work->global[1], work->global[2], work->local[0], work->local[1],
                 work->local[2]);
        return clv_fault_from(flight, at->device, doing, error);
    }
    return clv_fault_from(flight, at->device, "the launch", error);
}

// All are prepared first: once one kernel is in the queue, the piece may be past running elsewhere.
static clv_fault launch_steps(clv_flight *flight, clv_opencl *device, clv_launching *steps) {
    const cleave_task *task = flight->task;
    clv_fault fault = {0};
    for (unsigned i = 0; i < task->step_count && !fault.blame; i++) {
        steps[i].flight = flight;
        steps[i].device = device;
        steps[i].step = &task->steps[i];
        steps[i].build = &task->steps[i].kernel->on[device->number];
        fault = prepare_step(&steps[i]);
    }
    flight->launched_ns = clv_now_ns();
    for (unsigned i = 0; i < task->step_count && !fault.blame; i++) {
        fault = launch_step(&steps[i]);
    }
    return fault;
}

clv_fault clv_flight_launch(clv_flight *flight, clv_opencl *device) {
    const unsigned count = flight->task->step_count;
    clv_launching only;
    clv_launching *steps = count == 1 ? &only : malloc(count * sizeof *steps);
    flight->between = count == 1 ? NULL : calloc(count, sizeof(cl_event[LAUNCHES_PER_STEP]));
    clv_fault fault = steps && (count == 1 || flight->between)
                          ? launch_steps(flight, device, steps)
                          : (clv_fault){CLV_TASK_FAULT, CLEAVE_NO_MEMORY, NULL};
    if (steps != &only) {
        free(steps);
    }
    if (!fault.blame && !flight->unhurried) {
        fault =
            clv_fault_from(flight, device, "the launch", CLV_CALL(device, Flush, device->compute));
    }
    if (fault.blame && flight->first) {
        // The kernels that did get in are still using the buffers.
        clv_opencl_await(device, flight->last ? flight->last : flight->first);
    }
    return fault;
}

clv_fault clv_flight_await(clv_flight *flight, clv_opencl *device) {
    cl_event last = flight->last ? flight->last : flight->first;
    cl_int error = clv_opencl_await(device, last);
    if (!error && flight->last) {
        error = clv_opencl_await(device, flight->first);
    }
    for (unsigned i = 0; i < flight->between_count && !error; i++) {
        error = clv_opencl_await(device, flight->between[i]);
    }
    if (error) {
        clv_fault fault = clv_fault_from(flight, device, "running it", error);
        return (clv_fault){CLV_DEVICE_FAULT, CLEAVE_DEVICE_LOST, fault.why};
    }
    if (!flight->sampled) {
        return (clv_fault){0};
    }
    // Some drivers report nonsense here. The caller then goes by the host's clock.
    cl_ulong start_ns = 0;
    cl_ulong end_ns = 0;
    const bool timed = !CLV_CALL(device, GetEventProfilingInfo, flight->first,
                                 CL_PROFILING_COMMAND_START, sizeof start_ns, &start_ns, NULL) &&
                       !CLV_CALL(device, GetEventProfilingInfo, last, CL_PROFILING_COMMAND_END,
                                 sizeof end_ns, &end_ns, NULL);
    flight->measured = timed && end_ns > start_ns + 1 ? clv_seconds(end_ns - start_ns) : 0;
    // The device's clock is tied to the host's by the moment of the launch.
    cl_ulong queued_ns = start_ns;
    if (device->runtime->desc.observe || flight->sends_home) {
        CLV_CALL(device, GetEventProfilingInfo, flight->first, CL_PROFILING_COMMAND_QUEUED,
                 sizeof queued_ns, &queued_ns, NULL);
    }
    flight->started_ns = flight->launched_ns + (start_ns > queued_ns ? start_ns - queued_ns : 0);
    return (clv_fault){0};
}
