#ifndef BENCH_TONEMAP_H
#define BENCH_TONEMAP_H

#include "rows/picture.h"

// The large picture that the rows share, made at the first call.
const struct picture *tonemap_picture(const struct options *options);

// Cleave tone-maps the staged pictures at once, from the host's memory to the host's memory.
void tonemap_job(void);

#endif
