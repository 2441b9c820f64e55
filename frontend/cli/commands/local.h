// The local end of a put or a get: a file, or with the path "-" a standard stream.
#ifndef CLI_LOCAL_H
#define CLI_LOCAL_H

#include <cleave/store.h>

bool is_standard_stream(const char *path);

// Both show progress on a terminal, and heed a signal. They explain a failure with cleave_fail(),
// and one of the local file's is never CLEAVE_NO_SPACE.
cleave_status local_put(cleave_runtime *runtime, cleave_node *node, const char *path,
                        const char *name, unsigned copies, cleave_file *file);
cleave_status local_get(cleave_runtime *runtime, cleave_node *node, const char *name,
                        const char *path, cleave_file *file);

#endif
