#include "stage.h"

#define LONGEST_DELAY 0.02

// The world

void draw_world(stage *self, clv_sim_desc desc) {
    self->delay = desc.delay = scale(self, 1e-4, LONGEST_DELAY);
    desc.jitter = desc.delay * scale(self, 0.05, 2);
    self->bandwidth = scale(self, 20, 1000) * MEGABIT;
    desc.shared_bandwidth = chance(self, 0.25) ? self->bandwidth : 0;
    desc.frame_seconds = chance(self, 0.5) ? 15e-6 : 0;
    desc.byte_seconds = desc.frame_seconds > 0 ? 2e-9 : 0;
    desc.busy_chance = chance(self, 0.4) ? scale(self, 0.02, 0.5) : 0;
    self->sim = clv_sim_create(&desc);

    cleave_node_desc *options = &self->options;
    options->cell_size = pick(self, 2, 8);
    options->coordinators = chance(self, 0.7) ? 2 : pick(self, 2, options->cell_size);
    options->children = pick(self, 1, 4);
    options->loss_seconds = chance(self, 0.7) ? 3 : scale(self, 2, 5);
    options->eager = chance(self, 0.3);
    options->discover = chance(self, 0.3);
    self->is_mixed = chance(self, 0.6);
    self->most_access = chance(self, 0.3) ? (LONGEST_DELAY - self->delay) / 2 : 0;
    self->battery_share = chance(self, 0.25) ? 0.5 : 0;
    self->handovers_left = chance(self, 0.4) ? pick(self, 1, 2) : 0;
}

// Each node can find the first, by its address or by discovery.
void add_node(stage *self) {
    const unsigned count = clv_sim_node_count(self->sim);
    if (count == MOST_NODES) {
        return;
    }
    clv_sim_node_desc desc = {.node = self->options, .bandwidth = self->bandwidth};
    desc.node.may_found = desc.node.discover && (count == 0 || chance(self, 0.5));
    if (count > 0 && !desc.node.discover) {
        desc.join[0] = any_node(self);
        desc.join[1] = clv_sim_node_at(self->sim, 0);
    }
    desc.width = self->is_mixed ? pick(self, 1, 4) : 1;
    desc.speed = self->is_mixed ? scale(self, SLOWEST_SPEED, 3) : 1;
    desc.kernel_version = chance(self, 0.04);
    desc.memory = chance(self, 0.02) ? 4096 : 0;
    desc.access = self->most_access * scale(self, 0.01, 1);
    desc.on_battery = chance(self, self->battery_share);
    if (self->equip) {
        self->equip(self, &desc);
    }
    self->capacity += desc.speed * desc.width;
    clv_sim_add(self->sim, &desc);
}

// Faults

void take_down(stage *self, clv_sim_node *node) {
    static void (*const ways[])(clv_sim_node *) = {clv_sim_crash, clv_sim_unplug, clv_sim_freeze,
                                                   clv_sim_leave};
    ways[pick(self, 0, 3)](node);
}

void pause_briefly(stage *self) {
    clv_sim_run(self->sim, scale(self, 0.02, 2 * self->options.loss_seconds));
}

void lose_node(stage *self) {
    take_down(self, any_node(self));
}

// Perhaps a borrower, and one that it has lent to.
void lose_several(stage *self) {
    for (unsigned count = pick(self, 2, 4); count > 0; count--) {
        lose_node(self);
    }
}

void lose_coordinators(stage *self) {
    const clv_standing chosen = clv_sim_standing(any_node(self));
    const bool at_root = chance(self, 0.5);
    for (unsigned i = 0; i < clv_sim_node_count(self->sim); i++) {
        clv_sim_node *node = clv_sim_node_at(self->sim, i);
        const clv_standing standing = clv_sim_standing(node);
        if (standing.coordinator &&
            (at_root ? standing.depth == 0 : standing.cell == chosen.cell)) {
            take_down(self, node);
        }
    }
}

void bounce_node(stage *self) {
    clv_sim_node *node = any_node(self);
    take_down(self, node);
    pause_briefly(self);
    clv_sim_thaw(node);
    clv_sim_restart(node);
}

void restart_all(stage *self) {
    for (unsigned i = 0; i < clv_sim_node_count(self->sim); i++) {
        clv_sim_restart(clv_sim_node_at(self->sim, i));
    }
}

// They race for the last seats.
void add_crowd(stage *self) {
    for (unsigned count = pick(self, 1, 5); count > 0; count--) {
        add_node(self);
    }
}

void part(stage *self) {
    clv_sim_node *side[MOST_NODES];
    unsigned count = 0;
    const double share = scale(self, 0.1, 0.5);
    for (unsigned i = 0; i < clv_sim_node_count(self->sim); i++) {
        side[count] = clv_sim_node_at(self->sim, i);
        count += chance(self, share);
    }
    clv_sim_part(side, count, chance(self, 0.35));
}

// A node and its superior, as often as any two.
void harm_pairs(stage *self) {
    static void (*const ways[])(clv_sim_node *, clv_sim_node *) = {clv_sim_cut, clv_sim_bar,
                                                                   clv_sim_reset, clv_sim_reset};
    for (unsigned way = pick(self, 0, 3), count = pick(self, 1, 8); count > 0; count--) {
        clv_sim_node *pair[2] = {any_node(self)};
        clv_sim_node *superior = clv_sim_find(self->sim, clv_sim_standing(pair[0]).superior);
        pair[1] = any_node(self);
        pair[1] = chance(self, 0.5) && superior ? superior : pair[1];
        for (unsigned directions = pick(self, 1, 3), i = 0; i < 2 && pair[0] != pair[1]; i++) {
            if (directions >> i & 1) {
                ways[way](pair[i], pair[1 - i]);
            }
        }
    }
}

// What passes between that node and most others must be relayed.
void wall_in(stage *self) {
    clv_sim_node *node = any_node(self);
    for (unsigned i = 0; i < clv_sim_node_count(self->sim); i++) {
        clv_sim_node *other = clv_sim_node_at(self->sim, i);
        if (chance(self, 0.8) && other != node) {
            clv_sim_bar(node, other);
            clv_sim_bar(other, node);
        }
    }
}

void slow_reader(stage *self) {
    clv_sim_node *node = any_node(self);
    clv_sim_throttle(node, scale(self, 2e4, 1e6));
}

void heal(stage *self) {
    clv_sim_heal(self->sim);
}

// Phases

void await_tree(stage *self) {
    if (!clv_sim_run_until(self->sim, clv_sim_is_one_tree, self->sim, TREE_DEADLINE)) {
        const char *flaw = clv_sim_tree_flaw(self->sim);
        clv_sim_fail(self->sim, CLV_SIM_PROGRESS, "no one tree: %s", flaw ? flaw : "");
    }
}

void join(stage *self, unsigned fewest, unsigned most) {
    const double gap = scale(self, 1e-3, 0.3);
    for (unsigned count = (unsigned)scale(self, fewest, most); count > 0; count--) {
        add_node(self);
        clv_sim_run(self->sim, clv_dice_between(&self->dice, 0, gap));
    }
    if (chance(self, 0.8)) {
        await_tree(self);
    }
}

// Puts the leader on its battery, and calls `start` shortly before it hands over. Returns in the
// midst of that, perhaps with the leader or its heir in trouble already.
static void provoke_handover(stage *self, clv_sim_node *leader, stage_fn *start) {
    clv_sim *sim = self->sim;
    const double loss = self->options.loss_seconds;
    const clv_standing before = clv_sim_standing(leader);
    clv_sim_supply(leader, true);
    double deadline = clv_sim_now(sim) + 9 * loss;
    while (clv_sim_standing(leader).appointments == before.appointments &&
           clv_sim_now(sim) < deadline && clv_sim_run(sim, loss / 16)) {
    }
    clv_sim_run(sim, loss * clv_dice_between(&self->dice, 0.7, 1));
    start(self);
    deadline = clv_sim_now(sim) + loss;
    while (clv_sim_standing(leader).handovers == before.handovers && clv_sim_now(sim) < deadline &&
           clv_sim_run(sim, self->delay)) {
    }
    clv_sim_node *heir = clv_sim_find(sim, clv_sim_standing(leader).leader);
    if (heir && heir != leader && chance(self, 0.4)) {
        (chance(self, 0.5) ? clv_sim_reset : clv_sim_cut)(leader, heir);
    }
    if (heir && chance(self, 0.3)) {
        take_down(self, chance(self, 0.5) ? heir : leader);
    }
}

// Calls `start`, and lets up to twice `gap` pass. Now and then a handover falls into that time.
static bool lead_up(stage *self, stage_fn *start, double gap) {
    clv_sim_node *leader = clv_sim_find(self->sim, clv_sim_standing(any_node(self)).leader);
    if (leader && self->handovers_left > 0 && chance(self, 0.4)) {
        self->handovers_left--;
        provoke_handover(self, leader, start);
        gap = chance(self, 0.5) ? self->delay : gap;
    } else {
        start(self);
    }
    return clv_sim_run(self->sim, gap * scale(self, 0.01, 2));
}

// Each seed leaves out some kinds of fault, so that the rest come thicker.
void strike(stage *self, stage_fn *const *faults, unsigned kinds, stage_fn *first,
            stage_fn *between) {
    const unsigned chosen = pick(self, 1, (1U << kinds) - 1);
    const double gap = scale(self, 0.1, 4);
    lead_up(self, first, 0);
    for (unsigned count = pick(self, 0, MOST_FAULTS); count > 0; count--) {
        unsigned kind;
        do {
            kind = pick(self, 0, kinds - 1);
        } while (!(chosen >> kind & 1));
        if (!lead_up(self, between, gap)) {
            return;
        }
        faults[kind](self);
    }
    pause_briefly(self);
}

void recover(stage *self) {
    clv_sim_heal(self->sim);
    for (unsigned i = 0; i < clv_sim_node_count(self->sim); i++) {
        if (chance(self, 0.5) || i == 0) {
            clv_sim_restart(clv_sim_node_at(self->sim, i));
        }
    }
    await_tree(self);
}

clv_sim *play_phases(stage *self, stage_fn *const *phases) {
    for (; *phases && !clv_sim_failure(self->sim); phases++) {
        (*phases)(self);
    }
    clv_sim_stop(self->sim);
    return self->sim;
}
