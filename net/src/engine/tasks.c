// Describes the runtime's own tasks as jobs, and opens their ledgers to the protocol.
#include "engine/parts.h"
#include <errno.h>
#include <stdlib.h>

enum { TASKS_AT_ONCE = 64 };

typedef struct step_room {
    Clv__Step step;
    uint64_t work[6];
    const cleave_kernel *kernel;
} step_room;

typedef struct arg_room {
    Clv__Arg arg;
    Clv__Buffer buffer; // there are no more of them than arguments
} arg_room;

// The job's strings and values point into the task.
typedef struct clv_offered {
    LIST_ENTRY(clv_offered) link;
    cleave_task *task;
    Clv__Job job;
    step_room *steps;
    arg_room *args;
    size_t shipped_bytes;
} clv_offered;

static void free_offered(clv_offered *offered) {
    for (size_t i = 0; i < offered->job.n_steps; i++) {
        free(offered->steps[i].step.shipment);
    }
    free(offered->job.steps);
    free(offered->job.args);
    free(offered->job.buffers);
    free(offered->steps);
    free(offered->args);
    free(offered);
}

static uint32_t position_of(clv_offered *offered, const cleave_ledger_bytes *bytes, uint64_t salt) {
    Clv__Job *job = &offered->job;
    uint32_t position = 0;
    while (position < job->n_buffers && offered->args[position].buffer.id != bytes->id + salt) {
        position++;
    }
    if (position == job->n_buffers) {
        Clv__Buffer *buffer = job->buffers[job->n_buffers++] = &offered->args[position].buffer;
        clv__buffer__init(buffer);
        buffer->id = bytes->id + salt;
        buffer->version = bytes->version;
        buffer->size = bytes->size;
    }
    return position;
}

static bool describe_arg(const clv_adapter *adapter, clv_offered *offered,
                         const cleave_arg *given) {
    const unsigned number = (unsigned)offered->job.n_args++;
    Clv__Arg *arg = offered->job.args[number] = &offered->args[number].arg;
    clv__arg__init(arg);
    arg->kind = given->kind;
    arg->mode = given->mode;
    if (given->kind == CLEAVE_ARG_VALUE) {
        arg->data = (ProtobufCBinaryData){given->as.bytes.size, CLV_UNCONST(given->as.bytes.data)};
        return true;
    }
    if (given->kind < CLEAVE_ARG_WHOLE) {
        arg->length = given->as.bytes.size;
        return true;
    }
    cleave_ledger_bytes bytes;
    if (!cleave_ledger_buffer(offered->task, number, &bytes)) {
        return false;
    }
    arg->buffer = position_of(offered, &bytes, adapter->salt);
    arg->input = bytes.input;
    arg->output = (given->mode & CLEAVE_WRITE) && !bytes.twin;
    if (given->kind == CLEAVE_ARG_REDUCTION) {
        const cleave_reducer *reducer = given->as.reducer;
        arg->data = (ProtobufCBinaryData){reducer->size, CLV_UNCONST(reducer->identity)};
    } else if (given->kind == CLEAVE_ARG_SLICE) {
        arg->offset = given->as.slice.offset;
        arg->stride = given->as.slice.stride;
        arg->length = given->as.slice.length;
        arg->indices_per_row = given->as.slice.indices_per_row;
        arg->halo = given->halo;
        arg->wraps = given->edge == CLEAVE_WRAP;
        arg->kept = arg->output && bytes.resident && arg->stride == arg->length;
    }
    return true;
}

static bool ship(const clv_adapter *adapter, clv_offered *offered, step_room *room) {
    const Clv__Shipment *shipment = room->step.shipment = clv_dock_seal(
        adapter->dock, room->kernel, CLEAVE_MAX_SHIPPED_BYTES - offered->shipped_bytes);
    offered->shipped_bytes += shipment ? shipment->contents.len : 0;
    return shipment;
}

static bool describe_step(const clv_adapter *adapter, clv_offered *offered, unsigned position) {
    cleave_step given;
    if (cleave_ledger_step(offered->task, position, &given) ||
        (offered->job.reproducible && !given.kernel->exact)) {
        return false;
    }
    step_room *room = &offered->steps[position];
    Clv__Step *step = offered->job.steps[offered->job.n_steps++] = &room->step;
    clv__step__init(step);
    room->kernel = given.kernel;
    step->kernel = CLV_UNCONST(given.kernel->name);
    step->version = given.kernel->version;
    step->hash = clv_kernel_hash(given.kernel);
    step->dimensions = given.work.dimensions;
    step->work = room->work;
    for (size_t d = 0; d < 3; d++) {
        room->work[d] = given.work.global[d];
        room->work[3 + d] = given.work.local[d];
        step->n_work = room->work[d] || room->work[3 + d] ? 6 : step->n_work;
    }
    bool described = !clv_can_ship(given.kernel) || ship(adapter, offered, room);
    for (; described && step->arg_count < CLEAVE_MAX_ARGS && given.args[step->arg_count].kind;
         step->arg_count++) {
        described = describe_arg(adapter, offered, &given.args[step->arg_count]);
    }
    return described;
}

// Of all but the buffers and the id. What holds for one origin need not for the next, so it is
// salted.
static bool sign(Clv__Job *job, uint64_t salt) {
    Clv__Job plain = *job;
    plain.n_buffers = 0;
    uint8_t *bytes = malloc(clv__job__get_packed_size(&plain));
    job->signature = bytes ? clv_hash_bytes(bytes, clv__job__pack(&plain, bytes)) + salt : 0;
    free(bytes);
    return bytes;
}

// Null if the task cannot travel or, with errno ENOMEM, if memory runs out.
static clv_offered *describe_task(const clv_adapter *adapter, cleave_task *task,
                                  const cleave_ledger_info *info) {
    errno = 0;
    clv_offered *offered = calloc(1, sizeof *offered);
    if (!offered) {
        return NULL;
    }
    Clv__Job *job = &offered->job;
    clv__job__init(job);
    offered->task = task;
    job->count = info->count;
    job->block = info->block;
    job->reproducible = info->reproducible;
    const size_t args = info->arg_count + 1;
    bool described = (offered->steps = calloc(info->step_count, sizeof(step_room))) &&
                     (offered->args = calloc(args, sizeof(arg_room))) &&
                     (job->steps = calloc(info->step_count, sizeof(Clv__Step *))) &&
                     (job->args = calloc(args, sizeof(Clv__Arg *))) &&
                     (job->buffers = calloc(args, sizeof(Clv__Buffer *)));
    for (unsigned step = 0; described && step < info->step_count; step++) {
        described = describe_step(adapter, offered, step);
    }
    if (!described || clv_job_fault(job) || !sign(job, adapter->salt)) {
        free_offered(offered);
        return NULL;
    }
    job->id = info->id + adapter->salt;
    return offered;
}

static const clv_offered *find_offered(const clv_adapter *adapter, uint64_t job) {
    const clv_offered *offered = LIST_FIRST(&adapter->offered);
    while (offered && offered->job.id != job) {
        offered = LIST_NEXT(offered, link);
    }
    return offered;
}

const cleave_kernel *clv_tasks_kernel(const clv_adapter *adapter, const Clv__Job *job,
                                      size_t step) {
    const clv_offered *offered = find_offered(adapter, job->id);
    return offered && step < offered->job.n_steps ? offered->steps[step].kernel : NULL;
}

void clv_tasks_offer(clv_adapter *adapter, clv_protocol *protocol, double now) {
    cleave_task *tasks[TASKS_AT_ONCE];
    const size_t count = cleave_ledger_tasks(adapter->runtime, tasks, TASKS_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
        if (find_offered(adapter, cleave_task_id(tasks[i]) + adapter->salt)) {
            cleave_task_release(tasks[i]);
            continue;
        }
        cleave_ledger_info info;
        cleave_ledger_describe(tasks[i], &info);
        clv_offered *offered = describe_task(adapter, tasks[i], &info);
        if (offered) {
            LIST_INSERT_HEAD(&adapter->offered, offered, link);
            clv_protocol_offer(protocol, now, offered, &offered->job);
            continue;
        }
        if (errno == ENOMEM && (info.durable || info.lend_only)) {
            cleave_ledger_fail(tasks[i], CLEAVE_NO_MEMORY, "out of memory to describe the task");
        } else if (info.durable) {
            cleave_ledger_fail(tasks[i], CLEAVE_INVALID,
                               "a durable task must travel, and this one cannot: it is inexact but "
                               "reproducible, or a block's result is too large");
        } else if (info.lend_only) {
            cleave_ledger_fail(tasks[i], CLEAVE_NO_DEVICE,
                               "no device here runs the task, and it cannot travel: it is inexact "
                               "but reproducible, or a block's result is too large");
        } else if (info.lent > 0) {
            cleave_ledger_give_back(tasks[i], (cleave_range){0, info.count});
        }
        cleave_task_release(tasks[i]);
    }
}

static cleave_task *task_of(void *offered) {
    return ((clv_offered *)offered)->task;
}

static void describe(void *self, void *task, cleave_ledger_info *info) {
    (void)self;
    cleave_ledger_describe(task_of(task), info);
}

static cleave_status claim(void *self, void *task, cleave_range within, size_t wanted,
                           cleave_range *indices) {
    (void)self;
    return cleave_ledger_claim_within(task_of(task), within, wanted, indices);
}

static cleave_status read_bytes(void *self, void *task, unsigned arg, cleave_range indices,
                                cleave_range bytes, void *into) {
    (void)self;
    return cleave_ledger_read(task_of(task), arg, indices, bytes, into);
}

static cleave_status peek(void *self, void *task, unsigned arg, cleave_range bytes, void *into) {
    (void)self;
    return cleave_ledger_peek(task_of(task), arg, bytes, into);
}

// Twins that are both written have the same rows, and so the same result.
static cleave_status commit(void *self, void *task, cleave_range indices, const void *bytes,
                            cleave_ranges *taken) {
    (void)self;
    const Clv__Job *job = &((clv_offered *)task)->job;
    cleave_result results[CLEAVE_MAX_STEPS * CLEAVE_MAX_ARGS];
    const char *next = bytes;
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        const size_t size = arg->output ? clv_span(clv_job_output(job, arg, indices)) : 0;
        results[i] = (cleave_result){size ? next : NULL, size, arg->kept};
        next += arg->kept ? 0 : size;
        for (size_t twin = 0; twin < i && !arg->output && (arg->mode & CLEAVE_WRITE); twin++) {
            const Clv__Arg *other = job->args[twin];
            if (other->output && other->buffer == arg->buffer && other->offset == arg->offset) {
                results[i] = results[twin];
            }
        }
    }
    return cleave_ledger_commit(task_of(task), indices, results, taken);
}

static void give_back(void *self, void *task, cleave_range indices) {
    (void)self;
    cleave_ledger_give_back(task_of(task), indices);
}

static void fail(void *self, void *task, cleave_status status, const char *why) {
    (void)self;
    cleave_ledger_fail(task_of(task), status, why);
}

static void release(void *self, void *task) {
    (void)self;
    clv_offered *offered = task;
    LIST_REMOVE(offered, link);
    cleave_task_release(offered->task);
    free_offered(offered);
}

void clv_tasks_provide(clv_engine *engine) {
    engine->describe = describe;
    engine->claim = claim;
    engine->read = read_bytes;
    engine->peek = peek;
    engine->commit = commit;
    engine->give_back = give_back;
    engine->fail = fail;
    engine->release = release;
}
