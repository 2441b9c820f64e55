// What Cleave's side of every row needs. It uses the public API alone.
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include <cleave/cleave.h>

// The runtime between ours_begin() and ours_end().
extern cleave_runtime *runtime;

// The devices are those of the setting DEVICES. `desc` may be null, which leaves all else default.
void ours_begin(const cleave_runtime_desc *desc);
void ours_end(void);

// Ends the job unless all is well: as skipped if no device can do it, else as failed.
void must(cleave_status status);

// The runtime bundles tiny tasks only if they have no handles, so rows also show them with.
#define WITH_HANDLES                                                                               \
    { "Cleave, with handles", .settings = "HANDLES=1", .aside = true }
bool ours_wants_handles(void);
void ours_submit(const cleave_task_desc *desc, bool with_handle);

// Fills a buffer from a file, or saves it to "output", at the `place` among others of its size.
void ours_read(cleave_buffer *buffer, const char *path, size_t place);
void ours_save(cleave_buffer *buffer, size_t place);

void ours_wipe(cleave_buffer *buffer);

// Brings the bytes to the host. Unless `mode` is CLEAVE_READ, devices then need them anew.
void ours_touch(cleave_buffer *buffer, cleave_mode mode);

#endif
