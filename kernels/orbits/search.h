// What searching and drawing share.
#ifndef CLV_ORBITS_SEARCH_H
#define CLV_ORBITS_SEARCH_H

#include "grid.h"

struct cleave_search {
    cleave_runtime *runtime;
    cleave_search_desc desc;
    cleave_sky *sky;
    cleave_motion earth; // at the launch
    clv_grid grid;
    cleave_buffer *rockets, *flights; // the grid's
    clv_ranked *ranking;
    bool has_flown; // the present grid
    cleave_launch_plan best;
    cleave_flight best_flight;
};

cleave_motion clv_search_lift_off(const cleave_search *search, cleave_launch_plan launch);

// Flies `count` rockets on to day `until`, in place, and waits.
cleave_status clv_search_follow(const cleave_search *search, cleave_motion *rockets, size_t count,
                                double until);

#endif
