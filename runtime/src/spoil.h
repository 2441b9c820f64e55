// A failed task spoils the bytes it was to write, and whoever reads those fails in turn: the same
// outcome whether the reader came before the failure or after.
#ifndef CLV_SPOIL_H
#define CLV_SPOIL_H

#include "task.h"

// For an argument that the ended task writes: spoils its rows, or mends them if the task succeeded.
void clv_spoil_or_mend(const cleave_task *task, const clv_arg *arg);

// If so, `*why` is a new string, or null, that names the first cause.
bool clv_reads_spoiled_bytes(const cleave_task *task, char **why);

#endif
