#include "driver/race.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ENTRIES = 64, ROW_SECONDS = 7 };

// A contender with one combination of settings.
struct entry {
    struct standing standing;
    double seconds[MOST_ROUNDS], clock_seconds[MOST_ROUNDS], peak_memory[MOST_ROUNDS];
    bool retired;
};

struct field {
    struct entry entries[MOST_ENTRIES];
    size_t count;
    bool verbose;
};

static void enter(struct field *field, const struct contender *contender) {
    struct standing standing = {.contender = contender};
    for (size_t i = 0; settings_combination(contender->settings, i, standing.settings); i++) {
        if (field->count == MOST_ENTRIES) {
            job_fail("cleave-bench: %s has too many settings to try", contender->name);
        }
        field->entries[field->count++].standing = standing;
    }
}

static double quantile(struct entry *entry, double share) {
    return job_quantile(entry->seconds, entry->standing.turns, share);
}

static void take_turn(const struct row *row, struct entry *entry, bool verbose) {
    struct standing *standing = &entry->standing;
    standing->result = turn_take(row, standing->contender, standing->settings, verbose);
    if (standing->result.verdict != MEASURED) {
        entry->retired = true;
        return;
    }
    entry->peak_memory[standing->turns] = standing->result.peak_memory;
    entry->clock_seconds[standing->turns] = standing->result.clock_seconds;
    standing->by_round[standing->turns] = standing->result.seconds;
    entry->seconds[standing->turns++] = standing->result.seconds;
    standing->result.seconds = quantile(entry, 0.5);
    standing->result.peak_memory = job_quantile(entry->peak_memory, standing->turns, 0.5);
    standing->result.clock_seconds = job_quantile(entry->clock_seconds, standing->turns, 0.5);
    standing->spread = (quantile(entry, 0.75) - quantile(entry, 0.25)) / standing->result.seconds;
}

// A failure comes first, so that no other settings can hide it.
static double rank(const struct entry *entry) {
    const struct turn *result = &entry->standing.result;
    return result->verdict == FAILED ? -1 : entry->retired ? INFINITY : result->seconds;
}

static const struct standing *leader(const struct field *field, const struct contender *contender) {
    const struct entry *best = NULL;
    for (const struct entry *entry = field->entries; entry < field->entries + field->count;
         entry++) {
        if (entry->standing.contender == contender && (!best || rank(entry) < rank(best))) {
            best = entry;
        }
    }
    return &best->standing;
}

// Settings drop out once even their best time is well behind their contender's leading median.
static void retire_laggards(struct field *field, double margin) {
    for (struct entry *entry = field->entries; entry < field->entries + field->count; entry++) {
        const struct turn *leading = &leader(field, entry->standing.contender)->result;
        entry->retired = entry->retired || leading->verdict == FAILED ||
                         quantile(entry, 0) > margin * leading->seconds;
    }
}

// Every other round runs backward, so that nobody always follows the same rival.
static void run_round(const struct row *row, struct field *field, size_t round) {
    for (size_t i = 0; i < field->count; i++) {
        struct entry *entry = &field->entries[round % 2 ? field->count - 1 - i : i];
        if (!entry->retired && !(entry->standing.contender->once && round > 0)) {
            take_turn(row, entry, field->verbose);
        }
    }
    retire_laggards(field, round == 0 ? 2 : 1.1);
}

struct standings race(const struct row *row, const struct options *options) {
    const size_t rounds = options->rounds ? options->rounds : row->rounds;
    struct standings standings = {0};
    struct field *field = job_allocate(sizeof *field);
    enter(field, &row->ours);
    field->verbose = options->verbose;
    for (const struct contender *peer = row->peers; peer < row->peers + MOST_PEERS; peer++) {
        if (peer->name && !(peer->aside && options->quick)) {
            enter(field, peer);
            standings.peers[standings.peer_count++].contender = peer;
        }
    }
    const double end = job_now() + ROW_SECONDS;
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        if (rounds ? round == rounds : round >= FEWEST_ROUNDS && job_now() > end) {
            break;
        }
        run_round(row, field, round);
    }
    standings.ours = *leader(field, &row->ours);
    for (size_t i = 0; i < standings.peer_count; i++) {
        standings.peers[i] = *leader(field, standings.peers[i].contender);
    }
    free(field);
    return standings;
}
