// Two-state cellular automata on a torus, such as Conway's Life; docs/life.md is the guide.
//
// These calls wait for tasks, so they are not for kernels or callbacks. Any thread may make them,
// but only one at a time on one grid.
#ifndef CLEAVE_LIFE_H
#define CLEAVE_LIFE_H

#include <cleave/halo.h>
#include <cleave/pixels.h>
#include <cleave/reach.h>

#define CLEAVE_LIFE_DEFAULT_SIDE 4096U
#define CLEAVE_LIFE_MAX_SIDE (1U << 20)
#define CLEAVE_LIFE_MAX_CELLS ((uint64_t)1 << 34)
#define CLEAVE_LIFE_RULE_SIZE 24 // bytes that hold any rule's text

// Bit n is set if a dead cell is born, or a live one survives, with n live neighbours.
typedef struct cleave_life_rule {
    uint16_t born, survives;
} cleave_life_rule;

static const cleave_life_rule CLEAVE_LIFE_CONWAY = {1 << 3, 1 << 2 | 1 << 3};

// A row is cleave_life_row_words() uint32_t, of which word x / 32 has cell x in bit x % 32. The
// bits beyond the width are 0.
typedef struct cleave_life_grid {
    cleave_buffer *cells;
    size_t width, height;
    cleave_life_rule rule;
} cleave_life_grid;

static inline size_t cleave_life_row_words(const cleave_life_grid *grid) {
    return (grid->width + 31) / 32;
}

// Gives a grid whose other fields are set its `cells`, all dead. The caller destroys them.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_life_create(cleave_runtime *runtime,
                                                           cleave_life_grid *grid);

// The same, with a pattern in the middle. `text` is the content of an .rle or .cells file.
typedef struct cleave_life_source {
    const void *text;
    size_t size;
    const char *rule;     // default: the file's, or else B3/S23
    size_t width, height; // default: the rule's, as in B3/S23:T64,48, or CLEAVE_LIFE_DEFAULT_SIDE
} cleave_life_source;

CLEAVE_API CLEAVE_CHECKED cleave_status cleave_life_read(cleave_runtime *runtime,
                                                         const cleave_life_source *source,
                                                         cleave_life_grid *grid);

// The whole grid as the content of an .rle file, which the caller passes to free().
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_life_write(cleave_runtime *runtime,
                                                          const cleave_life_grid *grid, char **text,
                                                          size_t *size);

// Fills in `picture` with a new CLEAVE_RGB8 buffer, which the caller destroys: a pixel for each
// cell, white if it lives and otherwise black.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_life_paint(cleave_runtime *runtime,
                                                          const cleave_life_grid *grid,
                                                          cleave_image *picture);

CLEAVE_API CLEAVE_CHECKED cleave_status cleave_life_population(cleave_runtime *runtime,
                                                               const cleave_life_grid *grid,
                                                               uint64_t *population);

// As in "B3/S23".
CLEAVE_API void cleave_life_rule_text(cleave_life_rule rule, char text[CLEAVE_LIFE_RULE_SIZE]);

typedef struct cleave_life_progress {
    uint64_t steps;     // taken so far; it falls when a loss sends the run back
    uint64_t saved;     // those that the grid's cells have taken: the latest snapshot
    unsigned halo;      // of the latest full pass
    unsigned snapshots; // not counting the result
    unsigned losses;    // of a node or a device, each of which sent the run back
} cleave_life_progress;

typedef struct cleave_life_desc {
    const cleave_life_grid *grid;
    uint64_t steps;
    unsigned halo;           // steps in a pass; default: by the cost model
    uint64_t snapshot_steps; // between snapshots; default: as many as keep their cost to 3%

    // Called on the calling thread after each pass and each loss. Anything but CLEAVE_OK ends the
    // run with that status. Unlike cleave_cancel_all(), it cannot fall between two tasks.
    cleave_status (*observe)(void *user, const cleave_life_progress *progress);
    void *user;
} cleave_life_desc;

// Takes the steps, in tasks over the rows whose kernel is "life_advance", and leaves the result in
// the grid. After a failure the grid has its latest snapshot. `progress` is optional.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_life_run(cleave_runtime *runtime,
                                                        const cleave_life_desc *desc,
                                                        cleave_life_progress *progress);

typedef struct cleave_life_forecast {
    unsigned halo;           // that the run would have
    cleave_halo_costs costs; // with which a step is one of the whole grid
    bool pays;               // or else the run would not try the other nodes
} cleave_life_forecast;

// What the cost model expects of a run among nodes like this one, on which alone a step takes
// `step_seconds`. The grid needs no cells, and this call does not wait.
CLEAVE_API cleave_life_forecast cleave_life_foresee(cleave_runtime *runtime,
                                                    const cleave_life_desc *desc,
                                                    double step_seconds, cleave_reach reach);

// cleave_prepare() for that kernel.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_life_prepare(cleave_runtime *runtime);

#endif
