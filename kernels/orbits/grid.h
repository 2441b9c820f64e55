// A grid of launches that fills a slanted box in angle, tilt and speed.
//
// The launches that lead past one planet to another lie along a thin, bent thread, which an upright
// box would lose as it shrank. So each box takes its shape from the best launches of the last.
// A box that shrinks without making headway is given up, and the search starts over.
#ifndef CLV_ORBITS_GRID_H
#define CLV_ORBITS_GRID_H

#include <cleave/orbits.h>

typedef struct clv_grid {
    size_t size;
    unsigned round, start; // the grids before this one, and before the latest start
    unsigned restarts;
    double record; // the last score that made headway
    unsigned record_round;
    double top_speed;
    double centre[3];
    double axes[3][3]; // column j leads from the centre to a face
} clv_grid;

typedef struct clv_ranked {
    double score; // not negative; lower is better
    size_t index;
} clv_ranked;

// Every direction, at speeds from `top_speed` down.
clv_grid clv_grid_first(size_t size, double top_speed);

cleave_launch_plan clv_grid_launch(const clv_grid *grid, size_t index);

// `ranking` has an entry for each launch, and is sorted here.
void clv_grid_narrow(clv_grid *grid, clv_ranked *ranking);

#endif
