// Getting a piece's bytes to the device, and its results back.
#include "opencl/flight.h"

#include "reduce.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_first_use_of_buffer(const cleave_task *task, const clv_arg *arg) {
    const clv_arg *first = task->args;
    while (first->buffer != arg->buffer) {
        first++;
    }
    return first == arg;
}

size_t clv_streaming_limit(const clv_opencl *device, const cleave_task *task) {
    enum { WINDOWS_AT_ONCE = 4 }; // two flights, and as much again for halos and partials
    // A portable kernel is told its offsets in 32 bits.
    const size_t largest = clv_min(device->largest_buffer, UINT32_MAX);
    double in_all = 0;
    double unsliced = 0;
    double per_index = 0;
    bool fits = true;
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (!clv_is_first_twin(task, arg)) {
            continue;
        }
        const size_t size = arg->buffer->size;
        const bool is_slice = arg->shape.kind == CLEAVE_ARG_SLICE;
        in_all += is_first_use_of_buffer(task, arg) ? (double)size : 0;
        unsliced += is_slice ? 0 : (double)size;
        per_index += (double)arg->shape.stride / arg->shape.indices_per_row;
        fits &= !is_slice || size <= largest;
    }
    const double budget = (double)device->budget;
    if ((fits && in_all <= budget && !task->squeezes) || !task->portable || task->uncut ||
        per_index == 0) {
        return 0;
    }
    const double room = (clv_fmin(in_all, budget) - unsliced) / (1 << task->squeezes);
    const double window = clv_fmin(room, (double)largest) / WINDOWS_AT_ONCE;
    return window > per_index ? (size_t)(window / per_index) : 1;
}

static clv_fault fault_in_bytes(const clv_flight *flight, clv_opencl *device,
                                cleave_status status) {
    if (status == CLEAVE_NO_DEVICE) {
        return clv_fault_from(flight, device, "an upload", device->upload_error);
    }
    return status ? (clv_fault){CLV_TASK_FAULT, status, clv_task_explain(flight->task, status)}
                  : (clv_fault){0};
}

// Where part `i` of a window lies in memory of the flight's own.
static size_t offset_in_window(const clv_window *window, const clv_shape *shape, unsigned i) {
    return i == 0 ? 0 : clv_length(window->parts[0]) - shape->length + shape->stride;
}

static cl_int find_memory(clv_flight *flight, clv_opencl *device, const clv_arg *arg,
                          clv_binding *binding) {
    const cleave_task *task = flight->task;
    cl_int error = CL_SUCCESS;
    if (arg->reducer) {
        // A plain kernel indexes the partials of the whole task; a portable one, the piece's.
        const cleave_range partials = clv_partials_window(task, arg, flight->indices);
        binding->window = (clv_window){.parts = {partials}, .count = 1};
        binding->size = task->portable ? clv_length(partials) : partials.end;
    } else {
        binding->window = clv_window_of(&arg->shape, task->count, flight->indices);
        if (flight->streamed && arg->shape.kind == CLEAVE_ARG_SLICE) {
            binding->size = (binding->window.rows - 1) * arg->shape.stride + arg->shape.length;
        }
    }
    if (binding->size > 0) {
        binding->memory = clv_opencl_allocate(device, binding->size, &error);
    } else if (binding->window.count > 0 &&
               (binding->replica = clv_replica_pin(device, arg->buffer, &error))) {
        binding->memory = binding->replica->memory;
    }
    return error;
}

// Between the binding's memory and its staging area, or else where those bytes belong on the host.
static cl_int move_part(const clv_flight *flight, clv_opencl *device, const clv_arg *arg,
                        unsigned part, bool download) {
    const cleave_task *task = flight->task;
    const clv_binding *binding = &flight->bindings[arg - task->args];
    const cleave_range bytes = binding->window.parts[part];
    clv_transfer transfer = {.download = download, .memory = binding->memory, .bytes = bytes};
    if (arg->reducer) {
        transfer.offset = binding->size - clv_length(bytes);
        transfer.host = clv_partials_of(task, arg, flight->indices);
    } else {
        transfer.offset =
            binding->replica ? bytes.begin : offset_in_window(&binding->window, &arg->shape, part);
        transfer.host = binding->staging ? binding->staging : arg->buffer->memory + bytes.begin;
        transfer.zero_copy = binding->replica && binding->replica->zero_copy;
    }
    return clv_opencl_transfer(device, transfer);
}

static cleave_status send_bytes(clv_flight *flight, clv_opencl *device, const clv_arg *arg,
                                const clv_binding *binding) {
    cleave_status status = CLEAVE_OK;
    for (unsigned part = 0; part < binding->window.count && !status; part++) {
        const cleave_range bytes = binding->window.parts[part];
        if (binding->replica) {
            status = clv_coherence_send(binding->replica, bytes);
            continue;
        }
        if (arg->reducer) {
            clv_partials_reset(flight->task, arg, flight->indices);
        } else {
            status = clv_coherence_bring_home(arg->buffer, bytes, CLEAVE_READ);
        }
        if (!status && (device->upload_error = move_part(flight, device, arg, part, false))) {
            status = CLEAVE_NO_DEVICE;
        }
    }
    return status;
}

clv_fault clv_flight_bind(clv_flight *flight, clv_opencl *device) {
    const cleave_task *task = flight->task;
    // Not calloc, which in glibc takes a lock that the driver's threads are also after.
    clv_binding *bindings = flight->bindings = malloc((task->arg_count + 1U) * sizeof *bindings);
    if (!bindings) {
        return fault_in_bytes(flight, device, CLEAVE_NO_MEMORY);
    }
    memset(bindings, 0, task->arg_count * sizeof *bindings);
    for (unsigned i = 0; i < task->arg_count; i++) {
        const clv_arg *arg = &task->args[i];
        if (!arg->buffer) {
            continue;
        }
        bindings[arg->twin].reads |= arg->reducer || clv_needs_bytes(arg);
        bindings[arg->twin].writes |= clv_writes(&arg->shape);
        const cl_int error = arg->twin == i ? find_memory(flight, device, arg, &bindings[i]) : 0;
        if (error) {
            char doing[128];
            snprintf(
                doing, sizeof doing, "allocating %zu bytes of memory, where it allows %zu at once,",
                bindings[i].size ? bindings[i].size : arg->buffer->size, device->largest_buffer);
            return clv_fault_from(flight, device, doing, error);
        }
    }
    // Reads come before writes, lest one argument discard the bytes that another needs.
    cleave_status status = CLEAVE_OK;
    for (unsigned i = 0; i < task->arg_count && !status; i++) {
        const clv_arg *arg = &task->args[i];
        status =
            arg->buffer && bindings[i].reads ? send_bytes(flight, device, arg, &bindings[i]) : 0;
    }
    for (clv_binding *binding = bindings; binding < bindings + task->arg_count && !status;
         binding++) {
        if ((binding->writing = binding->writes && binding->replica)) {
            status = clv_coherence_begin_write(binding->replica, binding->window.parts[0]);
        }
    }
    return fault_in_bytes(flight, device, status);
}

static bool comes_home(const clv_flight *flight, const clv_binding *binding) {
    return binding->writes && binding->memory && (flight->sends_home || !binding->replica);
}

clv_fault clv_flight_collect(clv_flight *flight, clv_opencl *device) {
    const cleave_task *task = flight->task;
    for (unsigned i = 0; i < task->arg_count; i++) {
        const clv_arg *arg = &task->args[i];
        clv_binding *binding = &flight->bindings[i];
        if (!comes_home(flight, binding)) {
            continue;
        }
        // Should a download fail, the piece runs again elsewhere and needs its inputs as they were.
        const cleave_range bytes = binding->window.parts[0];
        const bool in_place = binding->replica && binding->replica->zero_copy;
        cleave_status status = CLEAVE_OK;
        if (binding->reads && !arg->reducer && !in_place &&
            !(binding->staging = malloc(clv_length(bytes)))) {
            status = CLEAVE_NO_MEMORY;
        } else if (!binding->replica && !arg->reducer) {
            status = clv_coherence_bring_home(arg->buffer, bytes, CLEAVE_WRITE);
        }
        if (status) {
            return fault_in_bytes(flight, device, status);
        }
        const cl_int error = move_part(flight, device, arg, 0, true);
        if (error) {
            clv_fault fault = clv_fault_from(flight, device, "a download", error);
            fault.blame = CLV_DEVICE_FAULT;
            return fault;
        }
    }
    for (unsigned i = 0; i < task->arg_count; i++) {
        const clv_binding *binding = &flight->bindings[i];
        if (binding->staging) {
            memcpy(task->args[i].buffer->memory + binding->window.parts[0].begin, binding->staging,
                   clv_length(binding->window.parts[0]));
        }
    }
    return (clv_fault){0};
}

void clv_flight_release(clv_flight *flight, clv_opencl *device) {
    for (unsigned i = 0; flight->bindings && i < flight->task->arg_count; i++) {
        clv_binding *binding = &flight->bindings[i];
        if (binding->memory && binding->size > 0) {
            clv_opencl_deallocate(device, binding->memory, binding->size);
        }
        free(binding->staging);
    }
    for (unsigned i = 0; i < flight->between_count; i++) {
        CLV_CALL(device, ReleaseEvent, flight->between[i]);
    }
    free(flight->between);
    if (flight->first) {
        CLV_CALL(device, ReleaseEvent, flight->first);
    }
    if (flight->last) {
        CLV_CALL(device, ReleaseEvent, flight->last);
    }
}

bool clv_flight_promise(clv_flight *flight) {
    bool promised = true;
    for (unsigned i = 0; i < flight->task->arg_count; i++) {
        const clv_binding *binding = &flight->bindings[i];
        promised &= !binding->writing ||
                    cleave_ranges_add(&binding->replica->current, binding->window.parts[0]);
    }
    return promised;
}

bool clv_flight_unbind(clv_flight *flight, bool succeeded) {
    const bool launched = flight->first != NULL;
    bool sound = true;
    for (unsigned i = 0; flight->bindings && i < flight->task->arg_count; i++) {
        const clv_binding *binding = &flight->bindings[i];
        clv_replica *replica = binding->replica;
        const cleave_range bytes = binding->window.parts[0];
        if (!replica) {
            continue;
        }
        replica->pins--;
        if (!binding->writing) {
            continue;
        }
        if (succeeded && clv_coherence_end_write(replica, bytes, flight->sends_home)) {
            continue;
        }
        if (launched) {
            clv_coherence_abort_write(replica, bytes);
        }
        // What was being changed in the host's own memory cannot be done over.
        sound &= !succeeded && !(launched && binding->reads && replica->zero_copy);
    }
    free(flight->bindings);
    return sound;
}

bool clv_flight_is_repeatable(const clv_flight *flight) {
    for (unsigned i = 0; i < flight->task->arg_count; i++) {
        const clv_binding *binding = &flight->bindings[i];
        const clv_replica *replica = binding->replica;
        // A unified GPU would hand over even what the piece only reads after the piece's end.
        if (replica && (replica->zero_copy || ((binding->writes || replica->device->unified_gpu) &&
                                               clv_coherence_missing(replica->buffer, CLEAVE_HOST,
                                                                     binding->window.parts[0])))) {
            return false;
        }
    }
    return true;
}

// The driver keeps memory that is released while a kernel is using it.
void clv_flight_let_go(clv_flight *flight) {
    for (unsigned i = 0; i < flight->task->arg_count; i++) {
        clv_binding *binding = &flight->bindings[i];
        if (binding->writing) {
            clv_coherence_abort_write(binding->replica, binding->window.parts[0]);
        }
        if (binding->replica) {
            binding->replica->pins--;
            binding->replica = NULL;
        }
    }
}
