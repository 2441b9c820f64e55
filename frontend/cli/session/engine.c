#include "session/engine.h"

#include "base/console.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "options/command.h"
#include "options/values.h"

#include <cleave/scheduler.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static cleave_runtime_desc settings = {.devices = "auto"};
static bool verbose;
static atomic_bool expects_cancels, has_failed;

static bool parse_scheduler(const option *self, const char *text) {
    const cleave_scheduler **target = self->target;
    *target = cleave_scheduler_named(text);
    if (*target) {
        return true;
    }
    char *names = format_text("%s", cleave_scheduler_at(0)->name);
    for (unsigned i = 1; cleave_scheduler_at(i); i++) {
        char *longer = format_text("%s|%s", names, cleave_scheduler_at(i)->name);
        free(names);
        names = longer;
    }
    complain("%s: '%s' is not one of %s", self->name, text, names);
    free(names);
    return false;
}

const option engine_options[] = {
    {"--devices", "auto|host|opencl|all|ID,...", "Devices to use; ids from 'cleave devices'",
     parse_text, .target = &settings.devices},
    {"--threads", "N", "Host workers (default: one for each core)", parse_count,
     .target = &settings.threads, .min = 1, .max = CLEAVE_MAX_THREADS},
    {"--cpu-limit", "PERCENT", "Share of the time that each may compute (100)", parse_real,
     .target = &settings.cpu_limit, .min = 0.1, .max = 100},
    {"--scheduler", "NAME", "How devices get their work (adaptive)", parse_scheduler,
     .target = &settings.scheduler},
    {"--verbose", NULL, "Say what is found, built and passed over", .target = &verbose,
     .alias = "-v"},
    {0},
};

// Null if there is no home to keep a cache in. XDG says to ignore a relative path.
static char *cache_folder(void) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && cache[0] == '/') {
        return format_text("%s/cleave", cache);
    }
    return home && home[0] ? format_text("%s/.cache/cleave", home) : NULL;
}

bool engine_is_verbose(void) {
    return verbose;
}

static void on_log(void *user, cleave_log_level level, const char *message) {
    (void)user;
    if (level == CLEAVE_LOG_ERROR || verbose) {
        complain("%s", message);
    }
}

bool engine_chose(const char *devices) {
    return strcmp(settings.devices, devices) == 0;
}

int engine_start(observer *observe, void *user, cleave_runtime **runtime) {
    if (!interrupt_start()) {
        return EXIT_FAILURE;
    }
    char *cache = cache_folder();
    cleave_runtime_desc desc = settings;
    desc.cache_dir = cache;
    desc.log = on_log;
    desc.observe = observe;
    desc.user = user;
    cleave_status status = cleave_runtime_create(&desc, runtime);
    free(cache);
    if (status != CLEAVE_OK) {
        return status == CLEAVE_INVALID ? EXIT_USAGE : EXIT_FAILURE;
    }
    interrupt_set_runtime(*runtime);
    return EXIT_SUCCESS;
}

void engine_stop(cleave_runtime *runtime) {
    interrupt_set_runtime(NULL);
    cleave_runtime_destroy(runtime);
}

bool engine_check(cleave_runtime *runtime, cleave_status status) {
    interrupt_yield();
    if (status != CLEAVE_OK && !(status == CLEAVE_CANCELLED && expects_cancels)) {
        has_failed = true;
        complain("%s", cleave_last_error(runtime));
    }
    return status == CLEAVE_OK;
}

void engine_expect_cancels(bool expects) {
    expects_cancels = expects;
}

bool engine_has_failed(void) {
    return has_failed;
}

unsigned engine_host_workers(cleave_runtime *runtime) {
    cleave_device_info host;
    cleave_device_describe(runtime, CLEAVE_HOST, &host);
    return host.units;
}

const char *device_kind_name(unsigned device) {
    return device == CLEAVE_HOST ? "host" : "opencl";
}
