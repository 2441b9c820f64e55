// From standings to figures, and from those to a verdict on the goal.
#include "driver/report.h"

#include <math.h>

static const struct {
    const char *name;
    double per_second;
} units[] = {
    [MILLISECONDS] = {"ms", 1e3},
    [MICROSECONDS] = {"µs", 1e6},
    [PERCENT_OF_A_CORE] = {"% of a core", 100},
};

static void put_number(json_t *object, const char *key, double number) {
    json_object_set_new(object, key, json_real(number));
}

static void put_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, json_string(text));
}

static double in_units(const struct row *row, const struct stage *stage, double seconds) {
    return row->scoring == EFFICIENCY ? stage->ideal / seconds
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
    if (row->picture) {
        json_object_set_new(object, "file_size", json_integer((json_int_t)result->output_size));
    }
    return object;
}

struct rival {
    const char *name; // null if there is none
    struct turn result;
};

static struct rival find_rival(const struct row *row, const struct stage *stage,
                               const struct standings *standings) {
    if (standings->peer_count == 0) {
        return (struct rival){stage->ideal > 0 ? "the ideal" : NULL, {.seconds = stage->ideal}};
    }
    struct rival fastest = {NULL, {.seconds = INFINITY}};
    double speeds = 0;
    size_t measured = 0;
    for (size_t i = 0; i < standings->peer_count; i++) {
        const struct standing *peer = &standings->peers[i];
        if (peer->result.verdict == MEASURED && !peer->contender->aside) {
            measured++;
            speeds += 1 / peer->result.seconds;
            if (peer->result.seconds < fastest.result.seconds) {
                fastest = (struct rival){peer->contender->name, peer->result};
            }
        }
    }
    if (row->scoring == TEAMWORK) {
        return (struct rival){measured == standings->peer_count ? "their speeds summed" : NULL,
                              {.seconds = 1 / speeds}};
    }
    return fastest;
}

// Whether `ours` is at most `goal` times `theirs`. Without a goal it is.
static bool put_ceiling(json_t *result, const char *key, double goal, double ours, double theirs) {
    if (goal > 0) {
        json_object_set_new(result, key,
                            json_pack("{sf sf}", "value", ours / theirs, "goal", goal));
    }
    return goal == 0 || ours <= goal * theirs;
}

static void judge(json_t *result, const struct row *row, const struct stage *stage,
                  const struct turn *ours, const struct turn *peer) {
    const bool is_ratio = row->scoring == SPEEDUP || row->scoring == TEAMWORK;
    const double value =
        is_ratio ? peer->seconds / ours->seconds : in_units(row, stage, ours->seconds);
    const double goal = number_in(result, "goal");
    bool met = row->scoring == CEILING ? value < goal : value >= goal;
    if (row->scoring == EFFICIENCY && row->peers[0].name) {
        const bool matches_peer = ours->seconds <= peer->seconds;
        json_object_set_new(result, "matches_peer", json_boolean(matches_peer));
        met &= matches_peer;
    }
    met &= put_ceiling(result, "memory", row->memory_goal, ours->peak_memory, peer->peak_memory);
    met &= put_ceiling(result, "size", row->size_goal, ours->output_size, peer->output_size);
    put_number(result, "value", value);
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
    if (!rival.name) {
        put_text(result, "skipped", "the peer that the goal is about could not be measured");
        return;
    }
    put_number(result, "peer", in_units(row, stage, rival.result.seconds));
    put_number(result, "peer_seconds", rival.result.seconds);
    put_text(result, "peer_name", rival.name);
    judge(result, row, stage, ours, &rival.result);
}

json_t *score_row(const struct row *row, const struct stage *stage,
                  const struct standings *standings) {
    const double goal = stage->machine->has_gpu && row->gpu_goal > 0 ? row->gpu_goal : row->goal;
    json_t *result = json_pack("{ss ss sn sn sn ss sn so? ss}", "id", row->id, "title", row->title,
                               "ours", "peer", "peer_name", "unit",
                               row->scoring == EFFICIENCY ? "efficiency" : units[row->unit].name,
                               "value", "goal", goal > 0 ? json_real(goal) : NULL, "goal_is",
                               row->scoring == CEILING ? "under" : "at least");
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
