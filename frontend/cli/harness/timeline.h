// The file of --trace.
#ifndef CLI_TIMELINE_H
#define CLI_TIMELINE_H

#include <cleave/trace.h>

// Complains and returns false if it cannot be written whole.
bool timeline_save(cleave_trace *trace, cleave_runtime *runtime, const char *path);

#endif
