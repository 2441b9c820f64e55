// The store's scenario: calls race each other among faults, all heals, and then the files are read
// in the quiet, lose one more holder, and are tidied.
#include "scenario.h"

#include "sim/store.h"
#include "stage.h"

enum { MOST_CALLS = 96, MOST_CHUNKS = 20, ROOMY = 1 << 20 };

#define CALL_DEADLINE 90
#define SETTLING_DEADLINE 30
#define REPAIR_DEADLINE 10 // at the usual `loss_seconds`, or less
#define GARBAGE_DEADLINE 400
#define LOOKING_SECONDS 0.25

static const char *const names[] = {"a", "a/b", "../c d", "\xC3\xA9"};

typedef struct scenario {
    stage stage;
    unsigned name_count, copies; // or 0 for any
    unsigned losses_left;        // of chunks and of disks
    double skew, disk_seconds;
    bool is_tight;
    clv_sim_node *testator; // whose disk the next node gets
    clv_sim_call *calls[MOST_CALLS];
    unsigned call_count;
} scenario;

static void equip(stage *self, clv_sim_node_desc *desc) {
    const scenario *own = (scenario *)self;
    const bool keeps = clv_sim_node_count(self->sim) < 2 || own->testator || chance(self, 0.7);
    const unsigned quota = own->is_tight ? pick(self, 8, 60) * CLV_SIM_CHUNK : ROOMY;
    desc->node.quota = keeps ? quota : 0;
    desc->node.visitor = !keeps && chance(self, 0.5);
    desc->node.may_found &= !desc->node.visitor;
    desc->heir_of = own->testator;
    desc->disk_seconds = own->disk_seconds * scale(self, 0.1, 10);
    desc->skew = clv_dice_between(&self->dice, 0, own->skew);
}

// Calls

static void start(stage *self, clv_sim_node *node, clv_call_kind kind, const char *name) {
    scenario *own = (scenario *)self;
    uint8_t data[MOST_CHUNKS * CLV_SIM_CHUNK];
    clv_sim_call_desc desc = {.call = {.kind = kind, .name = name}, .data = data};
    if (kind == CLV_PUT) {
        desc.call.copies = own->copies ? own->copies : pick(self, 1, 3);
        desc.call.size = chance(self, 0.05)
                             ? 0
                             : (uint64_t)scale(self, chance(self, 0.3) ? 1000 : 20, sizeof data);
    }
    // Some chunks are shared, within a file and between files.
    for (size_t at = 0; at < desc.call.size; at += CLV_SIM_CHUNK) {
        const uint64_t mark = chance(self, 0.3) ? pick(self, 0, 3) : clv_dice_roll(&self->dice);
        memcpy(memset(data + at, 0, CLV_SIM_CHUNK), &mark, sizeof mark);
    }
    desc.call.elsewhere = chance(self, 0.4);
    desc.pause = chance(self, 0.25) ? scale(self, 1e-3, 0.5) : 0;
    if (own->call_count < MOST_CALLS) {
        own->calls[own->call_count] = clv_sim_start_call(node, &desc);
        own->call_count += own->calls[own->call_count] != NULL;
    }
}

static void call_some(stage *self) {
    static const clv_call_kind kinds[] = {CLV_PUT, CLV_PUT,    CLV_PUT,    CLV_PUT,  CLV_GET,
                                          CLV_GET, CLV_DELETE, CLV_DELETE, CLV_FIND, CLV_LIST};
    for (unsigned count = pick(self, 1, 3); count > 0; count--) {
        const clv_call_kind kind = kinds[pick(self, 0, sizeof kinds / sizeof *kinds - 1)];
        const char *name = names[pick(self, 0, ((scenario *)self)->name_count - 1)];
        start(self, any_node(self), kind, kind == CLV_LIST ? "" : name);
    }
}

// Until some moment in the midst of a call that has just started.
static void run_a_little(stage *self) {
    clv_sim_run(self->sim, scale(self, 1, 40) * (self->delay + ((scenario *)self)->disk_seconds));
}

static void interrupt_calls(stage *self) {
    call_some(self);
    run_a_little(self);
}

static void await_calls(stage *self) {
    if (!clv_sim_run_until(self->sim, clv_sim_have_calls_ended, self->sim, CALL_DEADLINE)) {
        clv_sim_fail(self->sim, CLV_SIM_PROGRESS, "a call on the store does not end");
    }
}

// Faults

static void crash_in_a_call(stage *self) {
    interrupt_calls(self);
    clv_sim_node *node = any_node(self);
    (chance(self, 0.5) ? clv_sim_crash : clv_sim_unplug)(node);
    clv_sim_run(self->sim, scale(self, 0.01, 5));
    clv_sim_restart(node);
}

static void cut_all_power(stage *self) {
    interrupt_calls(self);
    clv_sim_stop(self->sim);
    clv_sim_run(self->sim, scale(self, 0.01, 5));
    restart_all(self);
}

static void part_in_a_call(stage *self) {
    interrupt_calls(self);
    part(self);
}

static void cancel_call(stage *self) {
    const scenario *own = (scenario *)self;
    interrupt_calls(self);
    if (own->call_count > 0) {
        clv_sim_cancel_call(own->calls[own->call_count - 1]);
    }
}

// It comes back under another id.
static void move_disk(stage *self) {
    scenario *own = (scenario *)self;
    own->testator = any_node(self);
    clv_sim_unplug(own->testator);
    add_node(self);
    own->testator = NULL;
}

static void lose_data(stage *self) {
    scenario *own = (scenario *)self;
    clv_sim_node *node = any_node(self);
    if (own->losses_left == 0) {
        return;
    }
    if (chance(self, 0.7)) {
        own->losses_left -= clv_sim_damage(node, clv_dice_roll(&self->dice));
    } else {
        own->losses_left--;
        clv_sim_unplug(node);
        clv_sim_wipe(node);
        clv_sim_restart(node);
    }
}

static void fill_disk(stage *self) {
    clv_sim_node *node = any_node(self);
    clv_sim_fill_disk(node, chance(self, 0.5) ? 0 : pick(self, 0, 8 * CLV_SIM_CHUNK));
}

static stage_fn *const faults[] = {
    lose_node,  lose_several,    lose_coordinators, bounce_node,    restart_all, add_crowd,
    harm_pairs, wall_in,         slow_reader,       heal,           part,        move_disk,
    lose_data,  crash_in_a_call, cut_all_power,     part_in_a_call, cancel_call, fill_disk,
};

// Phases

static void await(stage *self, const char *(*flaw)(clv_sim *), double seconds, clv_sim_rule rule) {
    const double deadline = clv_sim_now(self->sim) + seconds;
    for (const char *found; (found = flaw(self->sim)) && !clv_sim_failure(self->sim);) {
        if (clv_sim_now(self->sim) >= deadline) {
            clv_sim_fail(self->sim, rule, "after %.0f s, %s", seconds, found);
        }
        clv_sim_run(self->sim, LOOKING_SECONDS);
    }
}

static void gather(stage *self) {
    join(self, 2, 12);
    for (unsigned count = pick(self, 0, 3); count > 0; count--) {
        call_some(self);
        await_calls(self);
    }
}

static void suffer(stage *self) {
    strike(self, faults, sizeof faults / sizeof *faults, call_some, call_some);
    if (chance(self, 0.6)) {
        restart_all(self);
    }
}

// A get also has the holders look for damage.
static void get_each(stage *self) {
    for (unsigned i = 0; i < ((scenario *)self)->name_count; i++) {
        const clv_sim_call_desc get = {.call = {.kind = CLV_GET, .name = names[i]}};
        clv_sim_perform(clv_sim_node_at(self->sim, 0), &get);
    }
}

static void read_all(stage *self) {
    clv_sim_run_until(self->sim, clv_sim_is_quiet, self->sim, TREE_DEADLINE);
    call_some(self);
    await_calls(self);
    get_each(self);
    start(self, any_node(self), CLV_LIST, "");
    await_calls(self);
    await(self, clv_sim_shortage, SETTLING_DEADLINE, CLV_SIM_STORE);
}

// A put goes on elsewhere, and a get from another holder, unless there is none.
static void check_survival(stage *self, const clv_sim_call *call, bool has_other_copy) {
    const clv_call_state *state = &clv_sim_describe_call(call)->state;
    if (state->status == CLEAVE_TIMEOUT && has_other_copy) {
        clv_sim_fail(self->sim, CLV_SIM_STORE, "a call does not outlive one node: %s", state->why);
    }
}

static void lose_one_more(stage *self) {
    static void (*const ways[])(clv_sim_node *) = {clv_sim_crash, clv_sim_unplug, clv_sim_leave};
    const scenario *own = (scenario *)self;
    const unsigned earlier = own->call_count;
    clv_sim_node *caller = any_node(self), *lost = any_node(self);
    if (clv_sim_standing(caller).member) {
        start(self, caller, CLV_PUT, "new");
        start(self, caller, CLV_GET, names[0]);
    }
    run_a_little(self);
    const bool was_read = clv_sim_is_up(lost);
    ways[pick(self, 0, 2)](lost);
    if (chance(self, 0.5)) {
        clv_sim_run(self->sim, scale(self, 1e-3, 5));
        clv_sim_restart(lost);
        if (!was_read) { // and damage is found only by reading
            clv_sim_run_until(self->sim, clv_sim_is_quiet, self->sim, TREE_DEADLINE);
            get_each(self);
        }
    }
    await(self, clv_sim_shortage, REPAIR_DEADLINE * fmax(self->options.loss_seconds / 3, 1),
          CLV_SIM_STORE);
    await_calls(self);
    for (unsigned i = earlier; i < own->call_count; i++) {
        check_survival(self, own->calls[i], own->copies > 1);
    }
}

static void tidy(stage *self) {
    await(self, clv_sim_garbage, GARBAGE_DEADLINE, CLV_SIM_LEAKS);
}

clv_sim *play_store(const clv_sim_desc *base, const struct options *options) {
    (void)options;
    scenario own = {.stage = {.dice = {base->seed}, .equip = equip}};
    stage *self = &own.stage;
    draw_world(self, *base);
    own.name_count = pick(self, 1, sizeof names / sizeof *names);
    own.copies = chance(self, 0.7) ? 2 : 0;
    own.losses_left = chance(self, 0.85) ? 1 : MOST_FAULTS;
    own.skew = chance(self, 0.4) ? scale(self, 0.01, 1000) : 0;
    own.disk_seconds = scale(self, 1e-4, 0.03);
    own.is_tight = chance(self, 0.25);
    return play_phases(self, (stage_fn *const[]){gather, suffer, recover, await_calls, read_all,
                                                 lose_one_more, tidy, NULL});
}
