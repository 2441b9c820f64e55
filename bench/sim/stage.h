// What all scenarios share: a seed's world, its nodes, and the faults of its tree. A scenario's own
// struct starts with a stage.
#ifndef SIM_STAGE_H
#define SIM_STAGE_H

#include "sim/dice.h"
#include "sim/sim.h"

enum { MOST_NODES = 32, MOST_FAULTS = 14 };

#define MEGABIT (1e6 / 8)
#define TREE_DEADLINE 90
#define SLOWEST_SPEED 0.2

typedef struct stage stage;
typedef void stage_fn(stage *self);

struct stage {
    clv_dice dice;
    void (*equip)(stage *self, clv_sim_node_desc *desc); // optional; for each new node

    clv_sim *sim;
    cleave_node_desc options;
    double delay, bandwidth;
    double capacity; // of all nodes together, in workers of speed 1
    bool is_mixed;

    // What moves coordinators.
    double most_access, battery_share;
    unsigned handovers_left; // that are brought about just before a fault
};

static inline bool chance(stage *self, double probability) {
    return clv_dice_chance(&self->dice, probability);
}

static inline unsigned pick(stage *self, unsigned least, unsigned most) {
    return clv_dice_pick(&self->dice, least, most);
}

static inline double scale(stage *self, double low, double high) {
    return clv_dice_scale(&self->dice, low, high);
}

static inline clv_sim_node *any_node(stage *self) {
    return clv_sim_node_at(self->sim, pick(self, 0, clv_sim_node_count(self->sim) - 1));
}

// Creates the world, with the seed and the callbacks of `desc`.
void draw_world(stage *self, clv_sim_desc desc);
void add_node(stage *self);

// Faults
void take_down(stage *self, clv_sim_node *node);
stage_fn pause_briefly, lose_node, lose_several, lose_coordinators, bounce_node, restart_all,
    add_crowd, part, harm_pairs, wall_in, slow_reader, heal;

// Phases
void await_tree(stage *self);
void join(stage *self, unsigned fewest, unsigned most);

// Calls `first`, and then some of the `kinds` faults, with `between` a while before each.
void strike(stage *self, stage_fn *const *faults, unsigned kinds, stage_fn *first,
            stage_fn *between);

// Heals everything, restarts some of the nodes that are down, and waits for one tree.
void recover(stage *self);

// Plays them up to a null one, or until a rule is broken. Returns the stopped world.
clv_sim *play_phases(stage *self, stage_fn *const *phases);

#endif
