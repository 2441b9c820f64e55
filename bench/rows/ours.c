#include "rows/ours.h"

#include "job/job.h"
#include <stdlib.h>
#include <string.h>

cleave_runtime *runtime;

static void fail_on_error(void *user, cleave_log_level level, const char *message) {
    (void)user;
    if (level == CLEAVE_LOG_ERROR) {
        job_fail("%s", message);
    }
}

void ours_begin(const cleave_runtime_desc *desc) {
    cleave_runtime_desc chosen = desc ? *desc : (cleave_runtime_desc){0};
    chosen.devices = job_text("DEVICES");
    chosen.log = fail_on_error;
    must(cleave_runtime_create(&chosen, &runtime));
    if (strstr(chosen.devices, "opencl") || job_is("DEVICES", "all")) {
        must(cleave_find_devices(runtime));
    }
}

void ours_end(void) {
    cleave_runtime_destroy(runtime);
    runtime = NULL;
}

void must(cleave_status status) {
    if (status == CLEAVE_NO_DEVICE) {
        job_skip("%s", cleave_last_error(runtime));
    }
    if (status) {
        job_fail("%s: %s", cleave_status_text(status), cleave_last_error(runtime));
    }
}

static void *acquire(cleave_buffer *buffer, cleave_mode mode) {
    void *bytes = NULL;
    must(cleave_buffer_acquire(buffer, CLEAVE_ALL, mode, &bytes));
    return bytes;
}

static void release(cleave_buffer *buffer) {
    must(cleave_buffer_release(buffer, CLEAVE_ALL));
}

void ours_read(cleave_buffer *buffer, const char *path, size_t place) {
    const size_t size = cleave_buffer_size(buffer);
    job_read(path, place * size, acquire(buffer, CLEAVE_WRITE), size);
    release(buffer);
}

void ours_save(cleave_buffer *buffer, size_t place) {
    const size_t size = cleave_buffer_size(buffer);
    job_write("output", place * size, acquire(buffer, CLEAVE_READ), size);
    release(buffer);
}

void ours_wipe(cleave_buffer *buffer) {
    memset(acquire(buffer, CLEAVE_WRITE), 0, cleave_buffer_size(buffer));
    release(buffer);
}

void ours_touch(cleave_buffer *buffer, cleave_mode mode) {
    acquire(buffer, mode);
    release(buffer);
}

bool ours_wants_handles(void) {
    return getenv("HANDLES") != NULL;
}

void ours_submit(const cleave_task_desc *desc, bool with_handle) {
    cleave_task *handle = NULL;
    must(cleave_submit(runtime, desc, with_handle ? &handle : NULL));
    cleave_task_release(handle);
}
