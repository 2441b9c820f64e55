// Rules as people write them.
#ifndef CLV_LIFE_RULE_H
#define CLV_LIFE_RULE_H

#include "grid.h"

// Sets the grid's rule from `length` characters and, if they name a torus, its size.
cleave_status clv_life_parse_rule(cleave_runtime *runtime, const char *text, size_t length,
                                  cleave_life_grid *grid);

// Takes digits, of which there may be none. A number that no grid could hold stays that way.
static inline size_t clv_life_take_number(const char **text) {
    size_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text) {
        number = number < 100000000 ? 10 * number + (size_t)(**text - '0') : 1000000000;
    }
    return number;
}

#endif
