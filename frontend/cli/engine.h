// The runtime, as the device options describe it.
#ifndef CLI_ENGINE_H
#define CLI_ENGINE_H

#include "options.h"

#include <cleave/runtime.h>

extern const option engine_options[];

typedef struct engine {
    cleave_runtime *runtime;
    const char *devices; // as given to --devices
    void (*observe)(void *user, const cleave_event *event);
    void *user;
    _Atomic bool warned; // the runtime has passed something over
} engine;

// The caller may set `observe` and `user`, and zeroes the rest. Returns an exit status.
int engine_start(engine *self);

void engine_stop(engine *self);

// Whether `status` is CLEAVE_OK. If not, complains with this thread's last error.
bool engine_check(const engine *self, cleave_status status);

// "host" or "opencl".
const char *device_kind_name(const cleave_device_info *info);

#endif
