// An outlook as text.
#include "outlook.h"

#include "base/console.h"
#include "options/quantity.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define WIDE_MARGIN 0.05

static phrase time_text(double seconds) {
    return quantity_text(DURATION, seconds);
}

// printf counts bytes, and a µ has two.
static void print_right(phrase words, int width) {
    printf("%*s", width + (strstr(words.text, "µ") != NULL), words.text);
}

static const char *plural(unsigned count) {
    return count == 1 ? "" : "s";
}

static void print_figures(const scenario *given) {
    const cleave_demand all = needs_in_all(&given->needs);
    printf("Work     %s on this machine", time_text(outlook_seconds_alone(given)).text);
    if (given->needs.timed_seconds > 0) {
        printf(", from timing %.3g%% of %s", 100 * needs_timed_share(&given->needs),
               given->workload);
    }
    if (needs_margin(&given->needs) >= WIDE_MARGIN) {
        printf(" (give or take %.0f%%; a longer --calibration narrows that)",
               100 * needs_margin(&given->needs));
    }
    if (given->repeats > 1) {
        printf("; %u times", given->repeats);
    }
    putchar('\n');
    if (given->needs.rounds > 1) {
        say("         A rough figure: it takes every planned round to run, and to cost as the "
            "first "
            "did");
    }
    const stencil *life = &given->needs.stencil;
    if (life->steps > 0) {
        say("Data     %zu rows of %zu cells, which stay on their nodes", life->grid.height,
            life->grid.width);
    } else if (given->needs.task_count == 0) {
        say("Data     none: the work cannot be cut, or cannot travel");
    } else if (all.slice_bytes + all.whole_bytes > 0) {
        say("Data     %s to share out and %s for every helper; compression saves %.0f%%",
            quantity_text(VOLUME, all.slice_bytes).text,
            quantity_text(VOLUME, all.whole_bytes).text, 100 * all.saving);
    }
    if (isnan(given->send) || isnan(given->delay)) {
        say("Link     round trips of %s, %s", time_text(given->pool.round_trip).text,
            quantity_text(RATE, given->pool.bandwidth).text);
    }
    const census *tree = &given->tree;
    if (tree->count > 0) {
        say("Helpers  %u in the tree, from %.2g to %.2g times as fast as this machine; others %.2g",
            tree->count, tree->speeds[tree->count - 1], tree->speeds[0], given->pool.helper_speed);
    }
}

static void print_curve(const outlook *self) {
    const curve *line = &self->curve;
    say("\n%6s %10s %9s %10s %10s %10s%s", "Nodes", "Time", "Speed-up", "Compute", "Send", "Delay",
        line->best.halo ? "   Halo" : "");
    for (const prediction *at = line->points; at < line->points + line->count; at++) {
        const unsigned nodes = at->nodes;
        if (nodes <= 8 || nodes / (nodes & -nodes) <= 3 || nodes == line->best.nodes ||
            nodes == line->enough.nodes || nodes == self->tree.nodes ||
            at == line->points + line->count - 1) {
            printf("%6u", nodes);
            print_right(time_text(at->seconds), 11);
            printf(" %9.2f", outlook_speedup(self, at));
            print_right(time_text(at->compute), 11);
            print_right(time_text(at->send), 11);
            print_right(time_text(at->delay), 11);
            if (at->halo) {
                printf(" %6u", at->halo);
            }
            puts(nodes == line->best.nodes ? "  best" : "");
        }
    }
}

static void print_advice(const outlook *self) {
    const prediction *best = &self->curve.best, *enough = &self->curve.enough;
    say("\nBest: %u node%s, %s%s", best->nodes, plural(best->nodes), time_text(best->seconds).text,
        best->nodes == self->scenario->most_nodes ? " (the most that were tried; see --nodes)"
        : best->nodes == 1                        ? " (helpers would cost more than they save)"
                                                  : "");
    if (best->halo) {
        say("Halo: %u row%s, %s", best->halo, plural(best->halo),
            self->scenario->needs.stencil.halo ? "as given; without --halo the best is found"
                                               : "which Life chooses by itself");
    }
    if (enough->nodes < best->nodes) {
        say("Within %.0f%% of that: %u node%s, %s", 100 * (NEAR_ENOUGH - 1), enough->nodes,
            plural(enough->nodes), time_text(enough->seconds).text);
    }
    if (self->scenario->tree.speeds) {
        say("The tree as it is: %u node%s with this one, %s; with one more, %s", self->tree.nodes,
            plural(self->tree.nodes), time_text(self->tree.seconds).text,
            time_text(self->one_more.seconds).text);
    }
}

static void print_purchases(const outlook *self) {
    const scenario *given = self->scenario;
    say("\n%6s %10s %6s %11s %10s  %s", "Speed", "A node", "Nodes", "Cost", "Time", "Hardware");
    bool draws_power = false;
    for (size_t i = 0; i < given->kind_count; i++) {
        const purchase *offer = &self->purchases[i];
        const prediction *best = &offer->curve.best;
        printf("%6.3g %10.2f %6u %11.2f", given->kinds[i].speed, offer->node_cost, best->nodes,
               best->nodes * offer->node_cost);
        print_right(best->nodes ? time_text(best->seconds) : (phrase){"-"}, 11);
        say("  %s", given->kinds[i].name);
        draws_power |= given->kinds[i].watts > 0;
    }
    if (draws_power) {
        say("Costs include electricity for %s at %g a kWh.", time_text(given->lifetime).text,
            given->tariff);
    }
    if (!self->best_buy) {
        say("\nA budget of %.2f buys no node of these.", given->budget);
        return;
    }
    const prediction *best = &self->best_buy->curve.best;
    say("\nBest buy: %u of %s for %.2f, %s", best->nodes,
        given->kinds[self->best_buy - self->purchases].name,
        best->nodes * self->best_buy->node_cost, time_text(best->seconds).text);
    if (isinf(given->budget)) {
        say("That is the fastest of up to %u nodes at any price; --budget sets a limit.",
            given->most_nodes);
    }
}

void outlook_print_text(const outlook *self) {
    print_figures(self->scenario);
    print_curve(self);
    print_advice(self);
    if (self->scenario->kind_count > 0) {
        print_purchases(self);
    }
}
