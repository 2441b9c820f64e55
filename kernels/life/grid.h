// What every call checks of a grid, and how it gets at the cells.
#ifndef CLV_LIFE_GRID_H
#define CLV_LIFE_GRID_H

#include <cleave/cleave.h>
#include <cleave/life.h>

cleave_status clv_life_check(cleave_runtime *runtime, const cleave_life_grid *grid);

// Checks the grid and acquires CLEAVE_ALL of its cells.
cleave_status clv_life_acquire(cleave_runtime *runtime, const cleave_life_grid *grid,
                               cleave_mode mode, uint32_t **words);

static inline size_t clv_life_row_bytes(const cleave_life_grid *grid) {
    return cleave_life_row_words(grid) * sizeof(uint32_t);
}

#endif
