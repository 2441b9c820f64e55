// The runtime, as the device options describe it.
#ifndef CLI_ENGINE_H
#define CLI_ENGINE_H

#include "options/options.h"

#include <cleave/runtime.h>

extern const option engine_options[];

// Whether --devices is this very word.
bool engine_chose(const char *devices);

bool engine_is_verbose(void);

typedef void observer(void *user, const cleave_event *event);

// Also starts listening for signals. `observe` may be null. Returns an exit status.
int engine_start(observer *observe, void *user, cleave_runtime **runtime);

void engine_stop(cleave_runtime *runtime);

// Whether `status` is CLEAVE_OK. If not, complains with this thread's last error.
bool engine_check(cleave_runtime *runtime, cleave_status status);

// While it does, engine_check() says nothing of CLEAVE_CANCELLED.
void engine_expect_cancels(bool expects);

// Whether engine_check() has ever complained.
bool engine_has_failed(void);

unsigned engine_host_workers(cleave_runtime *runtime);

// "host" or "opencl".
const char *device_kind_name(unsigned device);

#endif
