// What `cleave plan` works out: time against the number of nodes, for each kind of them.
#ifndef CLI_OUTLOOK_H
#define CLI_OUTLOOK_H

#include "census.h"
#include "needs.h"

#define MOST_KINDS 8
#define MOST_POINTS 160 // of a curve
#define NEAR_ENOUGH 1.05

typedef struct hardware {
    char name[64];
    double speed, price, watts;
} hardware;

typedef struct scenario {
    const char *workload; // null with typed figures alone
    needs needs;
    unsigned repeats;
    double send, delay; // of one repeat, in place of the forecast's unless NAN
    cleave_pool pool;   // but for its helpers; its `helper_speed` is for those beyond the tree
    census tree;        // with null speeds if there is none
    unsigned most_nodes;
    bool shows_all; // or else a curve ends soon after its best point

    hardware kinds[MOST_KINDS];
    size_t kind_count;
    double budget, tariff, lifetime;
} scenario;

// The parts are of all repeats together.
typedef struct prediction {
    unsigned nodes;
    double seconds, compute, send, delay;
    unsigned halo;                // 0 but for Life
    cleave_halo_costs halo_costs; // of one repeat
} prediction;

// Every count at first, and then ever fewer. It has no points if no node is affordable.
typedef struct curve {
    prediction points[MOST_POINTS];
    size_t count;
    prediction best;
    prediction enough; // the fewest nodes that take at most NEAR_ENOUGH times as long
} curve;

typedef struct purchase {
    double node_cost; // with its electricity
    curve curve;      // as far as the budget goes
} purchase;

typedef struct outlook {
    const scenario *scenario;
    curve curve;
    prediction tree, one_more; // with a live tree
    purchase purchases[MOST_KINDS];
    const purchase *best_buy; // or null
} outlook;

void outlook_work_out(const scenario *given, outlook *result);

// Of one repeat on this machine, whose workers take whole blocks.
double outlook_seconds_alone(const scenario *given);

// The best prediction's time, if Life had another halo.
double outlook_seconds_with_halo(const outlook *self, unsigned halo);

static inline double outlook_speedup(const outlook *self, const prediction *at) {
    return self->curve.points[0].seconds / at->seconds;
}

void outlook_print_text(const outlook *self);
void outlook_print_json(const outlook *self);

// The caller frees the text.
char *outlook_draw(const outlook *self, size_t *size);

#endif
