// What one run of a workload needs of the nodes and of their link.
#ifndef CLI_NEEDS_H
#define CLI_NEEDS_H

#include "stencil.h"

typedef struct needs {
    cleave_demand *tasks; // those that can travel; the owner frees the list
    size_t task_count;
    double home_seconds;  // of the others
    double timed_seconds; // of all those, what was really computed
    double variance;      // of their sum, from sampling
    double rounds;        // how often they recur in the run
    stencil stencil;      // with Life, whose time is all `home_seconds`
} needs;

// Of one run on one node like this one. Its `saving` is the mean by bytes.
cleave_demand needs_in_all(const needs *self);

double needs_timed_share(const needs *self);

// Two standard errors, as a share of the time.
double needs_margin(const needs *self);

#endif
