// One seed's world, tasks and faults.
#ifndef SIM_SCENARIO_H
#define SIM_SCENARIO_H

#include "sim/sim.h"

// Plays the scenario of `base->seed`, with the callbacks of `base`. Returns the stopped world.
clv_sim *play_scenario(const clv_sim_desc *base, bool with_tasks);

#endif
