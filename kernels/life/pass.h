// What run.c and the kernel agree on.
#ifndef CLV_LIFE_PASS_H
#define CLV_LIFE_PASS_H

#include <stdint.h>

enum {
    LIFE_WIDEST_VECTOR = 16, // words
    LIFE_CONWAY_BORN = 1 << 3,
    LIFE_CONWAY_SURVIVES = 1 << 2 | 1 << 3,
};

// A pass takes `steps` steps, a tile at a time. The scratch holds two planes, each with room for a
// tile and its margins, and a vector of padding before and after each.
typedef struct life_pass {
    int32_t width, steps;
    uint32_t born, survives;
    int32_t tile_rows, tile_words;
    int32_t margin_words; // on each side, for `steps` cells
    int32_t stride;       // words in a plane's row; a multiple of any vector
    int32_t plane;        // words from one plane to the next
} life_pass;

#endif
