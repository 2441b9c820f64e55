// A node's life, and its thread, which takes one input at a time.
#include "protocol/tree/tree.h"
#include "sim/disk.h"
#include "sim/engine.h"
#include <stdio.h>

enum { MOST_UNTICKED = 16, MOST_SPINS = 10000 };

// The protocol raises its own incarnation each time that it wakes.
enum { INCARNATIONS_PER_LIFE = 1000 };

#define TIMER_LATENESS 1e-6
#define FOUNDING_SECONDS 1.0
#define FIRST_DATE 1.7e9

static bool has_input(const clv_sim_node *node) {
    return !TAILQ_EMPTY(&node->news) || !TAILQ_EMPTY(&node->readable);
}

void clv_sim_rouse(clv_sim_node *node) {
    clv_sim_clock *clock = &node->sim->clock;
    const double when = MAX(clock->now, node->busy_until);
    if (node->protocol && !node->frozen && (!node->turn.slot || node->turn.when > when)) {
        clv_sim_set(clock, &node->turn, when);
    }
}

void clv_sim_post(clv_sim_node *node, clv_sim_news news) {
    clv_sim_news *posted = clv_sim_zeros(sizeof news);
    *posted = news;
    TAILQ_INSERT_TAIL(&node->news, posted, link);
    clv_sim_rouse(node);
}

// With a null `subject`, all of them.
void clv_sim_retract(clv_sim_node *node, const void *subject) {
    for (clv_sim_news *news = TAILQ_FIRST(&node->news), *next; news; news = next) {
        next = TAILQ_NEXT(news, link);
        if (!subject || news->subject == subject) {
            TAILQ_REMOVE(&node->news, news, link);
            free(news);
        }
    }
}

void clv_sim_charge(clv_sim_node *node, size_t size) {
    const clv_sim *sim = node->sim;
    const double seconds = sim->desc.frame_seconds + sim->desc.byte_seconds * (double)size;
    node->busy_until = MAX(node->busy_until, sim->clock.now) + seconds;
    node->debt += seconds;
}

static void take_input(clv_sim_node *node) {
    clv_sim_news *news = TAILQ_FIRST(&node->news);
    if (news) {
        TAILQ_REMOVE(&node->news, news, link);
        news->tell(node, news);
        free(news);
    } else {
        clv_sim_link_read(node);
    }
    node->unticked++;
}

static void tick(clv_sim_node *node) {
    const double now = clv_sim_time_at(node);
    double wait = clv_protocol_tick(node->protocol, now) - now;
    wait = fmin(wait, clv_sim_serve_calls(node) - node->sim->clock.now);
    node->deadline = node->sim->clock.now + fmax(wait, 0) + TIMER_LATENESS;
    node->spins = wait > TIMER_LATENESS ? 0 : node->spins + 1;
    node->unticked = 0;
    if (node->spins > MOST_SPINS) {
        clv_sim_fail(node->sim, CLV_SIM_CONTRACT, "%s asks for ticks without end", node->name);
    }
    clv_sim_check_node(node);
}

static void stop(clv_sim_node *node, clv_sim_parting parting, const char *how);

static void leave_unless_awaited(clv_sim_node *node) {
    if (!clv_protocol_hand_over(node->protocol, clv_sim_time_at(node))) {
        stop(node, CLV_SIM_FLUSHED, "LEAVES");
    }
}

static void take_turn(void *owner) {
    clv_sim_node *node = owner;
    clv_sim_clock *clock = &node->sim->clock;
    // A thread that wakes late may come to its timer or to its input first.
    if (has_input(node) && (clock->now < node->deadline || clv_dice_chance(&node->sim->dice, .5))) {
        take_input(node);
    }
    if (!has_input(node) || node->unticked >= MOST_UNTICKED || clock->now >= node->deadline) {
        tick(node);
    }
    clv_sim_employ(node);
    clv_sim_set(clock, &node->turn, MAX(node->busy_until, has_input(node) ? 0 : node->deadline));
    if (node->leaving) {
        leave_unless_awaited(node);
    }
}

static void tell_to_found(clv_sim_node *node, const clv_sim_news *news) {
    (void)news;
    if (!clv_protocol_standing(node->protocol).member) {
        clv_protocol_found_tree(node->protocol, clv_sim_time_at(node));
    }
}

static void give_up_seeking(void *owner) {
    clv_sim_post(owner, (clv_sim_news){.tell = tell_to_found});
}

static void pass_log(void *user, cleave_log_level level, const char *message) {
    const clv_sim_node *node = user;
    clv_sim_trace(node, "log: %s", message);
    if (node->desc.node.log) {
        node->desc.node.log(node->desc.node.user, level, message);
    }
}

static void pass_event(void *user, const cleave_node_event *event) {
    clv_sim_node *node = user;
    node->told += event->kind == CLEAVE_NODE_COMMITTED ? clv_sim_length(event->indices) : 0;
    clv_sim_check_committer(node, event);
    if (node->desc.node.observe) {
        node->desc.node.observe(node->desc.node.user, event);
    }
}

static void start(clv_sim_node *node) {
    clv_sim *sim = node->sim;
    cleave_node_desc options = node->desc.node;
    options.name = node->name;
    options.log = sim->desc.trace || options.log ? pass_log : NULL;
    options.observe = pass_event;
    options.user = node;
    node->unplugged = false;
    node->evictions = node->appointments = node->handovers = 0;
    node->deadline = node->idle_since = sim->clock.now;
    const clv_protocol_desc desc = {
        .contact = &node->contact,
        .incarnation = 1 + node->lives++ * INCARNATIONS_PER_LIFE,
        .seed = clv_dice_roll(&sim->dice),
        .node = &options,
        .founds = !node->desc.join[0] && !options.discover && !options.visitor,
        .keeps_coordinators = sim->desc.keeps_coordinators,
        .transport = clv_sim_link_open(node),
        .engine = clv_sim_engine_open(node),
        .disk = clv_sim_disk_open(node),
        .input_chunk = sim->desc.input_chunk,
        .epoch = FIRST_DATE - node->epoch + node->desc.skew,
    };
    clv_sim_trace(node, "STARTS as %016llx", (unsigned long long)node->contact.id);
    node->protocol = clv_sim_need(clv_protocol_create(&desc, clv_sim_time_at(node)));
    clv_tree_note_supply(node->protocol, node->desc.on_battery);
    clv_sim_disk_restore(node);
    if (options.may_found) {
        clv_sim_set(&sim->clock, &node->founding, sim->clock.now + FOUNDING_SECONDS);
    }
    clv_sim_rouse(node);
}

// The defaults are those that <cleave/node.h> promises.
static void note_limits(clv_sim *sim, const cleave_node_desc *desc) {
    sim->cell_size = MAX(sim->cell_size, desc->cell_size ? desc->cell_size : 8);
    sim->children = MAX(sim->children, desc->children ? desc->children : 4);
    sim->coordinators = MIN(sim->coordinators, desc->coordinators ? desc->coordinators : 2);
    sim->loss_seconds = MAX(sim->loss_seconds, desc->loss_seconds > 0 ? desc->loss_seconds : 3);
}

clv_sim_node *clv_sim_add(clv_sim *sim, const clv_sim_node_desc *desc) {
    const unsigned position = sim->node_count;
    if (position == CLV_SIM_MAX_NODES) {
        return NULL;
    }
    clv_sim_node *node = clv_sim_zeros(sizeof *node);
    sim->nodes = clv_sim_need(reallocarray(sim->nodes, position + 1, sizeof(clv_sim_node *)));
    sim->nodes[sim->node_count++] = node;
    note_limits(sim, &desc->node);
    sim->is_uneven |= desc->access != 0 || desc->x != 0 || desc->y != 0 || desc->on_battery;

    node->sim = sim;
    node->desc = *desc;
    node->desc.width = MAX(desc->width, 1);
    node->desc.speed = desc->speed > 0 ? desc->speed : 1;
    node->desc.bandwidth = desc->bandwidth > 0 ? desc->bandwidth : 100e6 / 8;
    node->desc.memory = desc->memory ? desc->memory : SIZE_MAX;
    node->desc.disk_seconds = desc->disk_seconds > 0 ? desc->disk_seconds : 1e-3;
    if (desc->heir_of) {
        node->disk = desc->heir_of->disk;
        desc->heir_of->disk = NULL;
    }
    node->up.bandwidth = node->down.bandwidth = node->desc.bandwidth;
    node->epoch = clv_dice_between(&sim->dice, 0, 1000);
    node->turn = (clv_sim_timer){.fire = take_turn, .owner = node};
    node->founding = (clv_sim_timer){.fire = give_up_seeking, .owner = node};
    TAILQ_INIT(&node->news);

    // Ids come in any order, and end in the node's position.
    snprintf(node->name, sizeof node->name, "n%u", position % CLV_SIM_MAX_NODES);
    node->address = node->name;
    clv__contact__init(&node->contact);
    node->contact.id = (clv_dice_roll(&sim->dice) | 1) * CLV_SIM_MAX_NODES + position;
    node->contact.name = node->name;
    node->contact.n_addresses = 1;
    node->contact.addresses = &node->address;
    start(node);
    return node;
}

clv_id clv_sim_id(const clv_sim_node *node) {
    return node->contact.id;
}

bool clv_sim_is_up(const clv_sim_node *node) {
    return node->protocol != NULL;
}

clv_standing clv_sim_standing(const clv_sim_node *node) {
    return node->protocol ? clv_protocol_standing(node->protocol) : (clv_standing){0};
}

bool clv_sim_is_on_battery(const clv_sim_node *node) {
    return node->desc.on_battery;
}

void clv_sim_supply(clv_sim_node *node, bool on_battery) {
    clv_sim_trace(node, "RUNS ON %s", on_battery ? "ITS BATTERY" : "MAINS");
    node->desc.on_battery = on_battery;
    node->sim->is_uneven |= on_battery;
    if (node->protocol) {
        clv_tree_note_supply(node->protocol, on_battery);
    }
}

void clv_sim_move(clv_sim_node *node, double access) {
    clv_sim_trace(node, "IS %.6f s FROM THE NETWORK", access);
    node->desc.access = access;
    node->sim->is_uneven = true;
}

clv_protocol *clv_sim_protocol(clv_sim_node *node, double *now) {
    if (now) {
        *now = clv_sim_time_at(node);
    }
    clv_sim_rouse(node);
    return node->protocol;
}

const char *clv_sim_inject(clv_sim_node *to, clv_id from, const void *frame, size_t size) {
    double now;
    clv_protocol *protocol = clv_sim_protocol(to, &now);
    return protocol ? clv_protocol_receive(protocol, now, from, frame, size) : NULL;
}

static void stop(clv_sim_node *node, clv_sim_parting parting, const char *how) {
    clv_sim *sim = node->sim;
    if (!node->protocol) {
        return;
    }
    clv_sim_trace(node, "%s", how);
    if (parting == CLV_SIM_FLUSHED) {
        clv_protocol_leave(node->protocol, clv_sim_time_at(node));
    }
    clv_sim_end_calls(node);
    clv_sim_disk_close(node);
    clv_protocol_destroy(node->protocol);
    node->protocol = NULL;
    if (node->runs || node->mirrors || node->offers) {
        clv_sim_fail(sim, CLV_SIM_LEAKS, "%s ends with %u runs, %u mirrors and %u tasks",
                     node->name, node->runs, node->mirrors, node->offers);
    }
    clv_sim_engine_close(node);
    clv_sim_link_close(node, parting);
    clv_sim_retract(node, NULL);
    clv_sim_unset(&sim->clock, &node->turn);
    clv_sim_unset(&sim->clock, &node->founding);
    clv_sim_disturb(sim, node->frozen ? -1 : 0);
    node->frozen = node->leaving = node->slept_in_quiet = false;
    node->unplugged = parting == CLV_SIM_SILENT;
}

void clv_sim_leave(clv_sim_node *node) {
    clv_sim_thaw(node);
    if (node->protocol) {
        node->leaving = true;
        node->lending = CLEAVE_LENDING_WITHDRAWN;
        clv_sim_disturb(node->sim, 0);
        clv_sim_rouse(node);
        leave_unless_awaited(node);
    }
}

void clv_sim_crash(clv_sim_node *node) {
    stop(node, CLV_SIM_ABRUPT, "CRASHES");
}

void clv_sim_unplug(clv_sim_node *node) {
    stop(node, CLV_SIM_SILENT, "LOSES POWER");
}

void clv_sim_restart(clv_sim_node *node) {
    if (node->leaving) {
        clv_sim_crash(node);
    }
    if (!node->protocol) {
        clv_sim_disturb(node->sim, 0);
        node->lending = CLEAVE_LENDING_FULL;
        start(node);
    }
}

void clv_sim_restrain(clv_sim_node *node, cleave_lending lending) {
    if (node->protocol && !node->frozen && !node->leaving && lending != node->lending) {
        clv_sim_trace(node, "HAS ITS LENDING %s", cleave_lending_text(lending));
        node->lending = lending;
        node->idle_since = node->sim->clock.now;
        double now;
        clv_protocol *protocol = clv_sim_protocol(node, &now);
        clv_protocol_restrain(protocol, now, lending, "it is hot");
    }
}

void clv_sim_freeze(clv_sim_node *node) {
    clv_sim *sim = node->sim;
    if (node->protocol && !node->frozen) {
        clv_sim_trace(node, "FREEZES");
        node->slept_in_quiet = clv_sim_is_quiet_since(sim, sim->clock.now);
        node->frozen = true;
        node->froze_at = sim->clock.now;
        clv_sim_disturb(sim, +1);
        clv_sim_unset(&sim->clock, &node->turn);
        clv_sim_delay_workers(node, INFINITY);
    }
}

void clv_sim_thaw(clv_sim_node *node) {
    clv_sim *sim = node->sim;
    if (node->frozen) {
        clv_sim_trace(node, "THAWS");
        node->frozen = false;
        node->woke_at = sim->clock.now;
        clv_sim_disturb(sim, -1);
        clv_sim_delay_workers(node, node->woke_at - node->froze_at);
        clv_sim_rouse(node);
    }
}
