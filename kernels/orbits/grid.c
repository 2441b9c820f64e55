#include "grid.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_LEADERS = 3, PATIENCE = 10 }; // grids in a row that make no headway

#define HEADWAY 0.8 // of the last score that was
#define LEADERS_SHARE 0.06
#define MEMORY 0.1 // the weight of the old shape, which keeps the new one from going flat
#define REACH 3.0  // the square of the distance to a face, in the leaders' variances

clv_grid clv_grid_first(size_t size, double top_speed) {
    return (clv_grid){
        .size = size,
        .top_speed = top_speed,
        .record = INFINITY,
        .centre = {0, 0, 0.9 * top_speed},
        .axes = {{180}, {0, 45}, {0, 0, 0.1 * top_speed}},
    };
}

// Which thread a search finds depends mostly on the speed, so each new start keeps to another one.
static void start_over(clv_grid *grid) {
    clv_grid fresh = clv_grid_first(grid->size, grid->top_speed);
    fresh.round = fresh.start = grid->round;
    fresh.restarts = grid->restarts + 1;
    const double place = fmod(grid->restarts * 0.6180339887498949, 1);
    fresh.centre[2] = (0.99 - 0.5 * place * place) * grid->top_speed;
    fresh.axes[2][2] = 0.01 * grid->top_speed;
    *grid = fresh;
}

// Irrational strides set the rows askew, so that no two rockets share a tilt or a speed.
static void grid_point(const clv_grid *grid, size_t index, double point[3]) {
    const double serial = (double)grid->round * (double)grid->size + (double)index;
    const double place[3] = {((double)index + 0.5) / (double)grid->size,
                             fmod(0.5 + serial * 0.7548776662466927, 1),
                             fmod(0.5 + serial * 0.5698402909980532, 1)};
    for (int i = 0; i < 3; i++) {
        point[i] = grid->centre[i];
        for (int j = 0; j < 3; j++) {
            point[i] += grid->axes[i][j] * (2 * place[j] - 1);
        }
    }
    point[1] = fmin(fmax(point[1], -90), 90);
    point[2] = fmin(fmax(point[2], 0), grid->top_speed);
}

static double least_turn(double degrees) {
    return degrees - 360 * round(degrees / 360);
}

cleave_launch_plan clv_grid_launch(const clv_grid *grid, size_t index) {
    double point[3];
    grid_point(grid, index, point);
    return (cleave_launch_plan){least_turn(point[0]), point[1], point[2]};
}

static int by_score(const void *left, const void *right) {
    const clv_ranked *a = left, *b = right;
    return a->score != b->score ? (a->score > b->score) - (a->score < b->score)
                                : (a->index > b->index) - (a->index < b->index);
}

// Cholesky's method: `axes` times its transpose is `spread`.
static void take_shape(double axes[3][3], double spread[3][3]) {
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j <= i; j++) {
            double rest = spread[i][j];
            for (int k = 0; k < j; k++) {
                rest -= axes[i][k] * axes[j][k];
            }
            axes[i][j] = i == j ? sqrt(fmax(rest, 1e-24)) : rest / axes[j][j];
        }
    }
}

// The spread is taken about the old centre, so a box that is on the move stretches that way.
static void follow_leaders(clv_grid *grid, const clv_ranked *ranking) {
    const size_t leaders = (size_t)fmax(LEAST_LEADERS, LEADERS_SHARE * (double)grid->size);
    double origin[3] = {grid->centre[0], grid->centre[1], grid->centre[2]};
    if (grid->round == grid->start) { // a first grid goes all the way round, and so has no middle
        grid_point(grid, ranking[0].index, origin);
    }
    double shift[3] = {0}, spread[3][3] = {{0}};
    for (size_t rank = 0; rank < leaders; rank++) {
        const double weight =
            2 * (double)(leaders - rank) / (double)leaders / (double)(leaders + 1);
        double point[3];
        grid_point(grid, ranking[rank].index, point);
        for (int i = 0; i < 3; i++) {
            point[i] = i == 0 ? least_turn(point[i] - origin[i]) : point[i] - origin[i];
            shift[i] += weight * point[i];
            for (int j = 0; j <= i; j++) {
                spread[i][j] += REACH * weight * point[i] * point[j];
            }
        }
    }
    for (int i = 0; i < 3; i++) {
        grid->centre[i] = origin[i] + shift[i];
        for (int j = 0; j <= i; j++) {
            for (int k = 0; k < 3; k++) {
                spread[i][j] += MEMORY * grid->axes[i][k] * grid->axes[j][k];
            }
        }
    }
    take_shape(grid->axes, spread);
}

static bool is_stuck(clv_grid *grid, double best_score) {
    if (best_score < HEADWAY * grid->record) {
        grid->record = best_score;
        grid->record_round = grid->round;
    }
    return grid->round - grid->record_round >= PATIENCE;
}

void clv_grid_narrow(clv_grid *grid, clv_ranked *ranking) {
    qsort(ranking, grid->size, sizeof *ranking, by_score);
    const bool gives_up = is_stuck(grid, ranking[0].score);
    follow_leaders(grid, ranking);
    grid->round++;
    if (gives_up) {
        start_over(grid);
    }
}
