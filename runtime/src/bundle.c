#include "bundle.h"

#include "check.h"
#include <string.h>

// Anything longer gains nothing.
#define LONGEST_MEMBER_SECONDS 10e-6

bool clv_is_bundleable(const cleave_task *task) {
    const cleave_runtime_desc *desc = &task->runtime->desc;
    if (task->count != 1 || task->has_handle || task->finish || task->step_count != 1 ||
        task->has_opencl_code || task->steps->kernel->def.configure || task->borrowed ||
        desc->observe || !desc->scheduler->bundles) {
        return false;
    }
    bool changes_a_buffer = false;
    for (const clv_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (arg->shape.kind != CLEAVE_ARG_VALUE && arg->shape.kind != CLEAVE_ARG_WHOLE) {
            return false;
        }
        changes_a_buffer |=
            arg->buffer && arg->shape.mode == CLEAVE_READ_WRITE && arg->shape.length;
    }
    return changes_a_buffer || !task->uncut;
}

static bool is_alike(const clv_arg *arg, const cleave_arg *given) {
    return given->kind == arg->shape.kind && given->mode == arg->shape.mode && !given->halo &&
           (arg->buffer ? given->buffer == arg->buffer
                        : given->as.bytes.data && given->as.bytes.size == arg->shape.length);
}

bool clv_bundle_matches(const cleave_runtime *rt, const cleave_task_desc *desc) {
    const cleave_task *task = rt->bundleable;
    if (!task || desc->priority != task->priority || desc->grain || desc->part.begin ||
        desc->part.end || desc->cost.cpu != 0 || desc->cost.gpu != 0 || clv_has_work(&desc->work)) {
        return false;
    }
    const clv_kernel *kernel = task->steps->kernel;
    if (!(kernel->host_pace > 0 && kernel->host_pace < LONGEST_MEMBER_SECONDS) ||
        !clv_same_kernel(&kernel->def, desc->kernel)) {
        return false;
    }
    for (unsigned i = 0; i < task->arg_count; i++) {
        if (!is_alike(&task->args[i], &desc->args[i])) {
            return false;
        }
    }
    return task->arg_count == CLEAVE_MAX_ARGS ||
           desc->args[task->arg_count].kind == CLEAVE_ARG_NONE;
}

bool clv_bundle_join(cleave_runtime *rt, const cleave_task_desc *desc) {
    cleave_task *bundle = rt->bundleable;
    const size_t member = bundle->count;
    if (!bundle->is_bundle || member == CLV_BUNDLE_SIZE || bundle->ledger.open_count < member ||
        bundle->ledger.open.heap || bundle->status) {
        return false;
    }
    for (unsigned i = 0; i < bundle->arg_count; i++) {
        const clv_arg *arg = &bundle->args[i];
        if (!arg->buffer) {
            memcpy((char *)arg->data + member * clv_pad_value(arg->shape.length),
                   desc->args[i].as.bytes.data, arg->shape.length);
        }
    }
    bundle->count = bundle->part.end = member + 1;
    bundle->ledger.open_count = bundle->ledger.open.only.end = member + 1;
    rt->last_id++;
    if (bundle->stage == CLV_READY) {
        clv_pool_note_work(&rt->pool, bundle->steps->kernel->host_pace);
    }
    return true;
}

cleave_status clv_bundle_run(clv_bench *bench, cleave_task *bundle, cleave_range members,
                             cleave_piece *piece, char **why) {
    piece->begin = 0;
    piece->end = piece->count = 1;
    for (size_t member = members.begin; member < members.end; member++) {
        for (unsigned i = 0; i < bundle->arg_count; i++) {
            const clv_arg *arg = &bundle->args[i];
            if (!arg->buffer) {
                piece->args[i] = (char *)arg->data + member * clv_pad_value(arg->shape.length);
            }
        }
        if (clv_is_interrupted(bench)) {
            bench->left_undone = members.end - member;
            return CLEAVE_OK;
        }
        if (clv_is_stopped(bundle)) {
            return CLEAVE_CANCELLED;
        }
        const cleave_status status = clv_call_kernel(bundle->steps, piece, why);
        if (status && bundle->uncut) {
            return status;
        }
        if (status) { // the others do not depend on this one
            clv_lock(bundle->runtime);
            clv_note_orphan(bundle->runtime, status, *why);
            clv_unlock(bundle->runtime);
            *why = NULL;
        }
    }
    return CLEAVE_OK;
}
