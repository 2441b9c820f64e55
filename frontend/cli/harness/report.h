// What a workload prints at its end: who did the work, and why the others did not.
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "harness/tally.h"

#include <cleave/node.h>
#include <jansson.h>

typedef struct report {
    cleave_runtime *runtime;
    cleave_node *node; // null without a network
    tally *tally;
    double seconds, compute_seconds;
    json_t *result; // the workload's own
    FILE *summary;  // where the text goes, if anywhere
} report;

// As JSON with --json, and otherwise as text.
void report_print(const report *self);

#endif
