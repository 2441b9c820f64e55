// How helpers did on this node's past tasks. An id ends with its process, so they go by name.
#include "protocol/recruit/state.h"

typedef struct rated {
    clv_entry entry; // a digest of the name
    clv_rating rating;
    uint64_t serial; // of its last change
} rated;

static uint64_t key_of(const char *name) {
    uint64_t key = 0;
    for (; *name; name++) {
        key = clv_digest(key, (uint8_t)*name);
    }
    return key;
}

static void forget_stalest(clv_table *ratings) {
    rated *stalest = clv_table_at(ratings, 0);
    for (size_t i = 1; i < ratings->count; i++) {
        rated *each = clv_table_at(ratings, i);
        stalest = each->serial < stalest->serial ? each : stalest;
    }
    clv_table_remove(ratings, &stalest->entry);
}

// Null if memory runs out.
static clv_rating *rating_to_change(clv_recruit *recruit, const char *name) {
    rated *found = clv_table_find(&recruit->ratings, key_of(name));
    if (!found && recruit->ratings.count == CLV_MOST_RATINGS) {
        forget_stalest(&recruit->ratings);
    }
    if (!found && !(found = clv_table_add(&recruit->ratings, key_of(name), sizeof *found))) {
        return NULL;
    }
    found->serial = recruit->rating_serial++;
    return &found->rating;
}

double clv_efficiency_of(clv_protocol *protocol, clv_id id) {
    const char *name = clv_peers_contact(protocol, id)->name;
    const rated *found = clv_table_find(&protocol->recruit->ratings, key_of(name));
    return found ? found->rating.efficiency : 0;
}

void clv_efficiency_note(clv_protocol *protocol, clv_id id, double ratio) {
    const clv_memory *memory = &protocol->recruit->memory;
    const char *name = clv_peers_contact(protocol, id)->name;
    clv_rating *rating = *name ? rating_to_change(protocol->recruit, name) : NULL;
    if (rating) {
        rating->tasks += rating->tasks < UINT32_MAX;
        rating->efficiency += (ratio - rating->efficiency) / rating->tasks;
        if (memory->save) {
            memory->save(memory->self, key_of(name), name, *rating);
        }
    }
}

void clv_efficiency_restore(clv_protocol *protocol, const char *name, clv_rating rating) {
    const bool is_sound = rating.efficiency > 0 && rating.efficiency <= 1 && rating.tasks > 0;
    clv_rating *kept = is_sound ? rating_to_change(protocol->recruit, name) : NULL;
    if (kept) {
        *kept = rating;
    }
}
