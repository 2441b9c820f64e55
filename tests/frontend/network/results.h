// A Mandelbrot picture to share, and what its report must say.
#ifndef TEST_RESULTS_H
#define TEST_RESULTS_H

#include "nodes.h"

enum { ROWS = 1200 };
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CENTER "-0.75,0.0008" // a quarter of the rounds, as each takes four times as long
#else
#define CENTER "-0.75,0.0002"
#endif
#define VIEW "--size 32x1200 --center " CENTER " --span 4e-6 --iterations 40000"
#define PICTURE "mandelbrot " VIEW " --json"

// The picture takes a few tenths of a second of a core, and so ten seconds or more of a slow node.
// Much lower limits go to the node's heartbeats, which count against them.
#define SLOW "--cpu-limit 3"

// Asserts that `path` has the bytes that one process gives, and that the report counts each row
// once.
void assert_same_picture(const char *path, const json_t *report);

// Of the workers on nodes called `name`, or on all if that is null.
json_int_t indices_of(const json_t *report, const char *name);

// Asserts that the node is listed as idle, for a reason that has `words`.
void assert_idle(const json_t *report, const char *name, const char *words);

#endif
