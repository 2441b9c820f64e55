// From standings to figures, and from those to a verdict on the goal.
#include "driver/report.h"

#include <float.h>
#include <math.h>

static const struct {
    const char *name;
    double per_second;
} units[] = {
    [MILLISECONDS] = {"ms", 1e3},
    [MICROSECONDS] = {"µs", 1e6},
    [SECONDS] = {"s", 1},
    [A_SECOND] = {"a second", 0},
    [MEGABYTES] = {"MB", 1e-6},
    [PERCENT] = {"%", 100},
    [PERCENT_OF_A_CORE] = {"% of a core", 100},
    [TIMES_ONE_NODE] = {"x one node", 0},
    [MESSAGES] = {"messages", 1},
};

static void put_number(json_t *object, const char *key, double number) {
    json_object_set_new(object, key, json_real(number));
}

static void put_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, json_string(text));
}

static double in_units(const struct row *row, const struct stage *stage, double seconds) {
    return row->scoring == EFFICIENCY ? stage->ideal / seconds
           : row->unit == A_SECOND    ? 1 / seconds
                                      : seconds * units[row->unit].per_second;
}

static json_t *describe(const struct row *row, const struct stage *stage,
                        const struct standing *standing) {
    const struct contender *contender = standing->contender;
    const struct turn *result = &standing->result;
    json_t *object = json_pack("{ss sb}", "name", contender->name ? contender->name : "Cleave",
                               "aside", contender->aside);
    if (standing->settings[0]) {
        put_text(object, "settings", standing->settings);
    }
    if (result->verdict != MEASURED) {
        put_text(object, result->verdict == SKIPPED ? "skipped" : "failed", result->why);
        return object;
    }
    put_number(object, "figure", in_units(row, stage, result->seconds));
    put_number(object, "seconds", result->seconds);
    put_number(object, "spread", standing->spread);
    json_object_set_new(object, "turns", json_integer((json_int_t)standing->turns));
    json_object_set_new(object, "peak_memory", json_integer((json_int_t)result->peak_memory));
    if (row->steady) {
        put_number(object, "clock_seconds", result->clock_seconds);
    }
    if (result->notes[0]) {
        put_text(object, "notes", result->notes);
    }
    if (row->picture) {
        json_object_set_new(object, "file_size", json_integer((json_int_t)result->output_size));
    }
    return object;
}

struct rival {
    const char *name; // null if there is none
    struct turn result;
    const double *by_round; // null unless it is a peer
};

static bool has_peer_that_counts(const struct row *row) {
    bool found = false;
    for (size_t i = 0; i < MOST_PEERS; i++) {
        found |= row->peers[i].name && !row->peers[i].aside;
    }
    return found;
}

static struct rival find_rival(const struct row *row, const struct stage *stage,
                               const struct standings *standings) {
    if (!has_peer_that_counts(row)) {
        const char *basis = stage->basis ? stage->basis : "the ideal";
        return (struct rival){stage->ideal > 0 ? basis : NULL, .result.seconds = stage->ideal};
    }
    struct rival fastest = {.result.seconds = INFINITY};
    double speeds = 0;
    size_t measured = 0;
    for (size_t i = 0; i < standings->peer_count; i++) {
        const struct standing *peer = &standings->peers[i];
        if (peer->result.verdict == MEASURED && !peer->contender->aside) {
            measured++;
            speeds += 1 / peer->result.seconds;
            if (peer->result.seconds < fastest.result.seconds) {
                fastest = (struct rival){peer->contender->name, peer->result, peer->by_round};
            }
        }
    }
    if (row->scoring == TEAMWORK) {
        return (struct rival){measured == standings->peer_count ? "their speeds summed" : NULL,
                              .result.seconds = 1 / speeds};
    }
    return fastest;
}

static bool must_stay_under(const struct row *row) {
    return row->scoring == CEILING || row->scoring == OVERHEAD;
}

// Whether `ours` is at most `goal` times `theirs`. Without a goal it is.
static bool put_ceiling(json_t *result, const char *key, double goal, double ours, double theirs) {
    if (goal > 0) {
        json_object_set_new(result, key,
                            json_pack("{sf sf}", "value", ours / theirs, "goal", goal));
    }
    return goal == 0 || ours <= goal * theirs;
}

static double value_of(const struct row *row, const struct stage *stage, double ours, double peer) {
    switch (row->scoring) {
    case SPEEDUP:
    case TEAMWORK:
        return peer / ours;
    case SLOWDOWN:
        return ours / peer;
    case OVERHEAD:
        return in_units(row, stage, ours - peer);
    default:
        return in_units(row, stage, ours);
    }
}

// Where cores flip between a fast and a slow state, two medians can fall in different ones, while
// most rounds have both turns in the same.
static double median_ratio(const struct standing *ours, const double *theirs) {
    double ratios[MOST_ROUNDS];
    for (size_t round = 0; round < ours->turns; round++) {
        ratios[round] = ours->by_round[round] / theirs[round];
    }
    return job_quantile(ratios, ours->turns, 0.5);
}

static void judge(json_t *result, const struct row *row, const struct stage *stage,
                  const struct standing *standing, const struct rival *rival) {
    const struct turn *ours = &standing->result, *peer = &rival->result;
    const double value = row->scoring == SLOWDOWN && rival->by_round
                             ? median_ratio(standing, rival->by_round)
                             : value_of(row, stage, ours->seconds, peer->seconds);
    const double goal = number_in(result, "goal");
    bool met = must_stay_under(row)       ? value < goal
               : row->scoring == SLOWDOWN ? value <= goal
                                          : value >= goal;
    if (row->scoring == EFFICIENCY && has_peer_that_counts(row)) {
        const bool matches_peer = ours->seconds <= peer->seconds;
        json_object_set_new(result, "matches_peer", json_boolean(matches_peer));
        met &= matches_peer;
    }
    met &= put_ceiling(result, "memory", row->memory_goal, ours->peak_memory, peer->peak_memory);
    met &= put_ceiling(result, "size", row->size_goal, ours->output_size, peer->output_size);
    put_number(result, "value", value);
    if (row->steady) {
        put_number(result, "clock_value", value_of(row, stage, ours->clock_seconds, peer->seconds));
    }
    if (goal > 0) {
        json_object_set_new(result, "met", json_boolean(met));
    }
}

static void put_contenders(json_t *result, const struct row *row, const struct stage *stage,
                           const struct standings *standings) {
    json_t *contenders = json_pack("[o]", describe(row, stage, &standings->ours));
    for (size_t i = 0; i < standings->peer_count; i++) {
        json_array_append_new(contenders, describe(row, stage, &standings->peers[i]));
    }
    for (size_t i = 0; i < json_array_size(contenders); i++) {
        const json_t *contender = json_array_get(contenders, i);
        if (text_in(contender, "failed")) {
            json_object_set_new(
                result, "failed",
                json_sprintf("%s: %s", text_in(contender, "name"), text_in(contender, "failed")));
        }
    }
    json_object_set_new(result, "contenders", contenders);
}

static void put_figures(json_t *result, const struct row *row, const struct stage *stage,
                        const struct standings *standings) {
    const struct turn *ours = &standings->ours.result;
    if (ours->verdict != MEASURED) {
        put_text(result, "skipped", ours->why);
        return;
    }
    put_number(result, "ours", in_units(row, stage, ours->seconds));
    put_number(result, "seconds", ours->seconds);
    put_number(result, "spread", standings->ours.spread);
    json_object_set_new(result, "peak_memory", json_integer((json_int_t)ours->peak_memory));
    const struct rival rival = find_rival(row, stage, standings);
    if (rival.name) {
        put_number(result, "peer", in_units(row, stage, rival.result.seconds));
        put_number(result, "peer_seconds", rival.result.seconds);
        put_text(result, "peer_name", rival.name);
    } else if (row->scoring != CEILING) {
        put_text(result, "skipped", "the peer that the goal is about could not be measured");
        return;
    }
    judge(result, row, stage, &standings->ours, &rival);
}

json_t *score_row(const struct row *row, const struct stage *stage,
                  const struct standings *standings) {
    const double goal = stage->machine->has_gpu && row->gpu_goal > 0 ? row->gpu_goal : row->goal;
    const bool is_share = row->scoring == EFFICIENCY && row->unit != TIMES_ONE_NODE;
    json_t *result =
        json_pack("{ss ss sn sn sn ss sn so? ss}", "id", row->id, "title", row->title, "ours",
                  "peer", "peer_name", "unit", is_share ? "efficiency" : units[row->unit].name,
                  "value", "goal", goal > 0 ? json_real(goal) : NULL, "goal_is",
                  must_stay_under(row)       ? "under"
                  : row->scoring == SLOWDOWN ? "at most"
                                             : "at least");
    if (stage->note) {
        put_text(result, "note", stage->note);
    }
    if (!standings) {
        put_text(result, "skipped", stage->skipped);
        return result;
    }
    put_contenders(result, row, stage, standings);
    if (!text_in(result, "failed")) {
        put_figures(result, row, stage, standings);
    }
    return result;
}

// A failure is the worst, and then a case that could not be measured.
static double badness(const struct row *row, const json_t *result) {
    if (text_in(result, "failed") || text_in(result, "skipped")) {
        return text_in(result, "failed") ? INFINITY : DBL_MAX;
    }
    const bool less_is_better = row->scoring == SLOWDOWN || must_stay_under(row);
    return (less_is_better ? 1 : -1) * number_in(result, "value");
}

json_t *score_cases(const struct row *row, json_t *cases) {
    json_t *worst = json_array_get(cases, 0);
    for (size_t i = 1; row->cases[i]; i++) {
        json_t *next = json_array_get(cases, i);
        worst = badness(row->cases[i], next) > badness(row->cases[i], worst) ? next : worst;
    }
    json_t *result = json_copy(worst);
    json_object_del(result, "contenders");
    json_object_update_new(
        result, json_pack("{ss ss so}", "id", row->id, "title", row->title, "cases", cases));
    return result;
}
