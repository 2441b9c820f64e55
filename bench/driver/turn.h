// One turn of one contender: a process is started, measured, and its output checked.
#ifndef BENCH_TURN_H
#define BENCH_TURN_H

#include "driver/row.h"

enum verdict { MEASURED, SKIPPED, FAILED };

struct turn {
    enum verdict verdict;
    char why[256];                   // unless MEASURED
    char notes[1024];                // the lines that it began with "note "
    double seconds, clock_seconds;   // the second as it was before the row's `steady`
    double peak_memory, output_size; // bytes
};

struct turn turn_take(const struct row *row, const struct contender *contender,
                      const char *settings, bool verbose);

#endif
