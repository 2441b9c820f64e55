// Finds damage: by reading files through, and by seeing which of them a bad chunk belongs to.
#include "protocol/store/replicas.h"

enum { SCRUB_SECONDS = 7 * 24 * 3600 };
#define SURVEY_SECONDS 0.1 // between searches for the replicas that damage has touched
#define CHECK_SECONDS 0.05 // between the chunks that are checked

void clv_scrub_start(clv_protocol *protocol, clv_replica *replica, double since) {
    clv_replicas *replicas = &protocol->store->replicas;
    if (replica->is_whole && !replica->unchecked && replicas->active_count < CLV_MOST_ACTIVE / 2) {
        replica->unchecked = replica->hoard.count;
        replica->checks_from = since;
        clv_replicas_set_active(replicas, replica, true);
    }
}

void clv_scrub_reused(clv_protocol *protocol, clv_replica *replica) {
    bool has_any = false;
    for (size_t i = 0; i < replica->hoard.count; i++) {
        clv_chunk *chunk = replica->hoard.chunks[i];
        chunk->read_at = chunk->is_fresh ? protocol->now : chunk->read_at;
        chunk->is_fresh = false;
        has_any |= chunk->read_at < protocol->now;
    }
    if (has_any) {
        clv_scrub_start(protocol, replica, protocol->now);
    }
}

void clv_scrub_next(clv_protocol *protocol, clv_replica *replica) {
    clv_replicas *replicas = &protocol->store->replicas;
    // On a slow disk, whole chunks would pile up in memory, and ahead of those that are asked for.
    while (replica->unchecked > 0 && protocol->store->shelf.reads < 2 &&
           clv_is_due(protocol, replicas->check_at)) {
        clv_chunk *chunk = replica->hoard.chunks[--replica->unchecked];
        if (chunk->state == CLV_PRESENT && chunk->read_at < replica->checks_from) {
            clv_shelf_read(protocol,
                           &(clv_chore){.deed = {.range = {0, chunk->size}}, .chunk = chunk});
            replicas->check_at = protocol->now + CHECK_SECONDS;
        }
    }
}

static void survey_damage(clv_protocol *protocol) {
    clv_replicas *replicas = &protocol->store->replicas;
    protocol->store->shelf.has_damage = false;
    replicas->survey_at = protocol->now + SURVEY_SECONDS;
    for (size_t i = 0; i < replicas->table.count; i++) {
        clv_replica *replica = clv_table_at(&replicas->table, i);
        if (!clv_hoard_recount(&replica->hoard) && replica->is_whole) {
            clv_scrub_start(protocol, replica, protocol->now); // for when it has been mended
            replica->is_whole = false;
            clv_replicas_log_change(replicas, replica);
        }
    }
}

void clv_scrub_tick(clv_protocol *protocol) {
    clv_replicas *replicas = &protocol->store->replicas;
    const size_t count = replicas->table.count;
    if (protocol->store->shelf.has_damage && clv_is_due(protocol, replicas->survey_at)) {
        survey_damage(protocol);
    }
    if (count > 0 && protocol->now > replicas->scrubbed_at + SCRUB_SECONDS / (double)count) {
        clv_scrub_start(protocol, clv_table_at(&replicas->table, replicas->scrubbed++ % count),
                        protocol->now);
        replicas->scrubbed_at = protocol->now;
    }
}
