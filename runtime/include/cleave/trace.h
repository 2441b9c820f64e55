// A timeline of pieces and transfers, which ui.perfetto.dev and chrome://tracing open.
//
//     cleave_runtime_desc desc = {.observe = cleave_trace_observe, .user = trace};
#ifndef CLEAVE_TRACE_H
#define CLEAVE_TRACE_H

#include <cleave/runtime.h>
#include <stdio.h>

// Later events are only counted, and the timeline ends with a mark that gives their number.
#define CLEAVE_TRACE_MAX_EVENTS 2000000

typedef struct cleave_trace cleave_trace;

// Null when memory runs out. A trace serves one runtime, and is destroyed after it.
CLEAVE_API cleave_trace *cleave_trace_create(void);
CLEAVE_API void cleave_trace_destroy(cleave_trace *trace);

CLEAVE_API void cleave_trace_observe(void *trace, const cleave_event *event);

// Writes the events so far as JSON in the Trace Event Format, with a process for each device.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_trace_write(cleave_trace *trace,
                                                           cleave_runtime *runtime, FILE *file);

#endif
