// What a live tree has to offer this machine.
#ifndef CLI_CENSUS_H
#define CLI_CENSUS_H

#include <cleave/runtime.h>

typedef struct census {
    double *speeds; // of the helpers over this machine's, fastest first; the owner frees the list
    unsigned count;
    double round_trip;
    double bandwidth; // the median of what they offer
} census;

// Joins for a moment, as the options of tls.h say, once the tree has `others`. Returns an exit
// status.
int census_take(cleave_runtime *runtime, unsigned others, census *found);

#endif
