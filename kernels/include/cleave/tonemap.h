// Reinhard's global tone mapping operator.
#ifndef CLEAVE_TONEMAP_H
#define CLEAVE_TONEMAP_H

#include <cleave/pixels.h>
#include <cleave/task.h>

#define CLEAVE_TONEMAP_MIN_KEY 1e-6
#define CLEAVE_TONEMAP_MAX_KEY 1e6
#define CLEAVE_TONEMAP_MIN_WHITE 1e-6
#define CLEAVE_TONEMAP_MAX_WHITE 1e30
#define CLEAVE_TONEMAP_MIN_GAMMA 0.1
#define CLEAVE_TONEMAP_MAX_GAMMA 10.0

typedef struct cleave_tonemap_desc {
    const cleave_image *input;  // any format but CLEAVE_COUNTS and CLEAVE_RGBA8
    const cleave_image *output; // CLEAVE_RGB8 or CLEAVE_RGBA8, of the same size
    double key;                 // what the mean luminance is scaled to; default 0.18
    double white;               // the scaled luminance that turns white; default: the largest
    double gamma;               // default 2.2
    cleave_priority priority;
    uint64_t durable; // for the second task; the first then runs on one device of this machine
    cleave_finish_fn *finish;
    void *user;
} cleave_tonemap_desc;

// Submits two tasks over the pixels, with kernels named "tonemap_measure" and "tonemap_map".
// `finish` and the optional handle belong to the second. A CLEAVE_RGBA8 output may have the very
// buffer of a CLEAVE_RGBE input, which is then mapped in place.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_tonemap(cleave_runtime *runtime,
                                                       const cleave_tonemap_desc *desc,
                                                       cleave_task **task);

// cleave_prepare() for both kernels.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_tonemap_prepare(cleave_runtime *runtime);

#endif
