// Works on a few items side by side, so that one is read or written while another is computed.
// Memory is bounded by those few, however long the list.
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include <cleave/base.h>

typedef bool batch_fn(void *user, size_t position);

// Calls `work` once for each position below `count`, and returns whether all calls succeeded.
bool batch_run(cleave_runtime *runtime, size_t count, batch_fn *work, void *user);

#endif
