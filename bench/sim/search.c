// What it costs to find helpers in a large tree, by the blackboards and by flooding.
#include "commands.h"
#include "protocol/recruit/state.h"
#include "sim/dice.h"
#include <stdio.h>
#include <stdlib.h>

enum { HELPERS = 4, SEARCHES = 16, LAST_ROUND = 2 };

#define GIGABYTE 1e9
#define SEARCH_DEADLINE 60
#define LAST_ANSWERS_SECONDS 0.1

typedef struct survey {
    clv_sim *sim;
    clv_dice dice;
    bool is_counting;
    cleave_recruit_desc wish;
    clv_sim_node *seekers[SEARCHES];
    unsigned seeker_count;
    struct totals {
        double successes, unflooded, messages, seconds;
    } totals;
} survey;

static void count_frame(void *user, clv_sim_node *from, clv_sim_node *to, const void *frame,
                        size_t size) {
    (void)from, (void)to;
    survey *self = user;
    Clv__Envelope *envelope = self->is_counting ? clv__envelope__unpack(NULL, size, frame) : NULL;
    self->totals.messages += envelope && envelope->body_case == CLV__ENVELOPE__BODY_RECRUIT;
    clv__envelope__free_unpacked(envelope, NULL);
}

static void wipe_blackboards(const survey *self) {
    for (unsigned i = 0; i < clv_sim_node_count(self->sim); i++) {
        clv_table_clear(
            &clv_sim_protocol(clv_sim_node_at(self->sim, i), NULL)->recruit->blackboard);
    }
}

static bool have_all_ended(void *subject) {
    const survey *self = subject;
    bool ended = true;
    for (unsigned i = 0; i < self->seeker_count; i++) {
        ended &= clv_sim_has_recruited(self->seekers[i]);
    }
    return ended;
}

// So many different nodes search at the same time.
static void search(survey *self, unsigned seekers, bool floods) {
    const double start = clv_sim_now(self->sim);
    for (self->seeker_count = 0; self->seeker_count < seekers;) {
        const unsigned position = clv_dice_pick(&self->dice, 0, clv_sim_node_count(self->sim) - 1);
        clv_sim_node *node = clv_sim_node_at(self->sim, position);
        if (!clv_team_own(clv_sim_protocol(node, NULL))) {
            clv_team_form(clv_sim_protocol(node, NULL), &self->wish, floods);
            self->seekers[self->seeker_count++] = node;
        }
    }
    if (!clv_sim_run_until(self->sim, have_all_ended, self, SEARCH_DEADLINE)) {
        clv_sim_fail(self->sim, CLV_SIM_PROGRESS, "a search does not end");
    }
    self->totals.seconds += seekers * (clv_sim_now(self->sim) - start);
    for (unsigned i = 0; i < seekers; i++) {
        clv_protocol *protocol = clv_sim_protocol(self->seekers[i], NULL);
        const clv_team *team = &protocol->recruit->team;
        self->totals.successes += team->chosen == HELPERS;
        self->totals.unflooded += team->chosen == HELPERS && team->round < LAST_ROUND;
        clv_team_form(protocol, NULL, false);
    }
    clv_sim_run(self->sim, LAST_ANSWERS_SECONDS);
}

typedef enum method { FLOODING, COLD, WARM, METHODS } method;

static struct totals measure(survey *self, method how) {
    wipe_blackboards(self);
    if (how == WARM) {
        search(self, SEARCHES, false);
    }
    self->totals = (struct totals){0};
    if (how == FLOODING) {
        search(self, SEARCHES, true);
    }
    for (unsigned i = 0; how != FLOODING && i < SEARCHES; i++) {
        search(self, 1, false);
        if (how == COLD) {
            wipe_blackboards(self);
        }
    }
    return self->totals;
}

// One node in n has n gigabytes free, or more.
static void give_memory(void *user, clv_sim_node_desc *desc) {
    desc->free_memory = GIGABYTE / clv_dice_between(&((survey *)user)->dice, 1e-6, 1);
}

static void add_rows(survey *self, const char *requirement, double share, json_t *rows) {
    static const char *const methods[] = {"flooding", "cold", "warm"};
    self->wish = (cleave_recruit_desc){HELPERS, .least[CLEAVE_RESOURCE_MEMORY] = GIGABYTE / share};
    for (method how = 0; how < METHODS && !clv_sim_failure(self->sim); how++) {
        const struct totals sum = measure(self, how);
        json_array_append_new(
            rows, json_pack("{ss sf ss sf sf sf sf}", "requirement", requirement, "share", share,
                            "method", methods[how], "success", sum.successes / SEARCHES,
                            "unflooded", sum.unflooded / SEARCHES, "messages",
                            sum.messages / SEARCHES, "seconds", sum.seconds / SEARCHES));
    }
}

int run_search(const struct options *options) {
    if (options->nodes < SEARCHES) {
        fprintf(stderr, "cleave-sim: a search needs --nodes %d or more\n", SEARCHES);
        return USAGE_ERROR;
    }
    survey self = {.dice = {options->first_seed}};
    clv_sim_desc world = large_world(options->first_seed);
    world.tap = count_frame;
    world.user = &self;
    self.sim = clv_sim_create(&world);
    grow_tree(self.sim, options->nodes, give_memory, &self);
    self.is_counting = true;
    json_t *rows = json_array();
    add_rows(&self, "common", 0.25, rows);
    add_rows(&self, "rare", 0.005, rows);
    clv_sim_stop(self.sim);
    const int status = print_rows(options, rows, clv_sim_failure(self.sim));
    clv_sim_destroy(self.sim);
    return status;
}
