#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "job/workloads.h"

enum { MOST_ROUNDS = 101 };

struct options {
    char **names; // of suites and rows; ends with null
    bool json, quick, verbose;
    char *chart, *picture; // absolute paths, or null
    size_t width, height;  // 0 leaves the size to the row
    struct view view;      // without its size
    uint32_t seed;
    size_t rounds; // 0 for as many as there is time for
};

struct row;

// Exits after --help, or with status 2 on a mistake.
struct options options_parse(int argc, char **argv);

// Whether this suite or row was asked for by name.
bool options_name(const struct options *options, const char *name);

// Any row or case of any suite, or null.
const struct row *row_named(const char *id);

#endif
