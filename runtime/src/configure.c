#include "configure.h"

#include "errors.h"
#include <string.h>

cleave_status clv_configure(const cleave_task *task, const clv_step *step, unsigned device,
                            cleave_range indices, clv_settings *settings, char **why) {
    const cleave_kernel *def = &step->kernel->def;
    const cleave_device_info *info = &task->runtime->devices.at[device].info;
    cleave_launch *launch = &settings->launch;
    *launch = (cleave_launch){
        .device = info,
        .begin = indices.begin,
        .end = indices.end,
        .count = task->count,
        .block = task->block,
        .work = step->work ? *step->work : (cleave_work){0},
    };
    for (unsigned i = 0; i < step->arg_count; i++) {
        const clv_arg *arg = &step->args[i];
        if (arg->shape.kind == CLEAVE_ARG_VALUE) {
            launch->values[i] = memcpy(settings->values[i], arg->data, arg->shape.length);
        } else if (!arg->buffer) {
            launch->sizes[i] = arg->shape.length;
        }
    }
    const cleave_status status = def->configure ? def->configure(launch) : CLEAVE_OK;
    if (status) {
        *why = clv_format("%s: configure failed for %s: %s", def->name, info->id,
                          cleave_status_text(status));
    }
    return status;
}
