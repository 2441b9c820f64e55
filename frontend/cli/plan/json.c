// An outlook as JSON.
#include "outlook.h"

#include "options/json.h"

static json_t *prediction_json(const outlook *self, const prediction *at) {
    return json_pack("{s:i, s:f, s:f, s:f, s:f, s:f, s:o*}", "nodes", (int)at->nodes, "seconds",
                     at->seconds, "speedup", outlook_speedup(self, at), "compute", at->compute,
                     "send", at->send, "delay", at->delay, "halo",
                     at->halo ? json_integer(at->halo) : NULL);
}

static json_t *curve_json(const outlook *self, const curve *line) {
    json_t *points = json_array();
    for (size_t i = 0; i < line->count; i++) {
        json_array_append_new(points, prediction_json(self, &line->points[i]));
    }
    return json_pack("{s:o?, s:o?, s:o}", "best",
                     line->count ? prediction_json(self, &line->best) : NULL, "enough",
                     line->count ? prediction_json(self, &line->enough) : NULL, "curve", points);
}

static json_t *figures_json(const scenario *given) {
    const cleave_demand all = needs_in_all(&given->needs);
    return json_pack("{s:s?, s:f, s:f, s:f, s:f, s:i, s:f, s:f, s:f, s:f, s:f}", "workload",
                     given->workload, "seconds", outlook_seconds_alone(given), "extrapolated",
                     given->needs.rounds, "margin", needs_margin(&given->needs), "timed",
                     needs_timed_share(&given->needs), "repeats", (int)given->repeats, "data_bytes",
                     all.slice_bytes, "common_bytes", all.whole_bytes, "saving", all.saving,
                     "round_trip", given->pool.round_trip, "bandwidth", given->pool.bandwidth);
}

static json_t *tree_json(const outlook *self) {
    const census *tree = &self->scenario->tree;
    json_t *speeds = json_array();
    for (unsigned i = 0; i < tree->count; i++) {
        json_array_append_new(speeds, json_real(tree->speeds[i]));
    }
    return json_pack("{s:o, s:o, s:o}", "speeds", speeds, "now", prediction_json(self, &self->tree),
                     "with_one_more", prediction_json(self, &self->one_more));
}

static json_t *purchase_json(const outlook *self, size_t position) {
    const purchase *offer = &self->purchases[position];
    const hardware *kind = &self->scenario->kinds[position];
    json_t *entry =
        json_pack("{s:o, s:f, s:f, s:f, s:b}", "name", json_foreign(kind->name), "speed",
                  kind->speed, "node_cost", offer->node_cost, "cost",
                  offer->curve.best.nodes * offer->node_cost, "best_buy", offer == self->best_buy);
    json_object_update_new(entry, curve_json(self, &offer->curve));
    return entry;
}

void outlook_print_json(const outlook *self) {
    const scenario *given = self->scenario;
    json_t *whole = json_pack("{s:o, s:o*}", "figures", figures_json(given), "tree",
                              given->tree.speeds ? tree_json(self) : NULL);
    json_object_update_new(whole, curve_json(self, &self->curve));
    json_t *kinds = json_array();
    for (size_t i = 0; i < given->kind_count; i++) {
        json_array_append_new(kinds, purchase_json(self, i));
    }
    json_object_set_new(whole, "hardware", kinds);
    json_print(whole);
}
