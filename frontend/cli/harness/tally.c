#include "harness/tally.h"

#include "base/console.h"
#include "base/memory.h"
#include "harness/durable.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void tally_start(tally *self, const char *const *kernels, size_t owned_indices) {
    *self = (tally){
        .kernels = kernels,
        .owners = owned_indices ? require_memory(calloc(owned_indices, sizeof(uint32_t))) : NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .next_owner = CLEAVE_MAX_DEVICES,
    };
}

void tally_free(tally *self) {
    for (size_t i = 0; i < self->peer_count; i++) {
        free(self->peers[i].name);
        free(self->peers[i].refusal);
    }
    free(self->peers);
    free(self->owners);
}

static bool is_counted(const tally *self, const char *kernel) {
    const char *const *name = self->kernels;
    while (*name && strcmp(*name, kernel) != 0) {
        name++;
    }
    return *name != NULL;
}

static void set_owner(tally *self, cleave_range indices, uint32_t owner) {
    for (size_t i = indices.begin; self->owners && i < indices.end; i++) {
        atomic_store_explicit(&self->owners[i], owner, memory_order_relaxed);
    }
}

static void count_here(tally *self, unsigned device, cleave_range indices) {
    atomic_fetch_add_explicit(&self->indices[device], indices.end - indices.begin,
                              memory_order_relaxed);
    set_owner(self, indices, device);
}

void tally_observe(void *user, const cleave_event *event) {
    tally *self = user;
    if (event->kind == CLEAVE_EVENT_PIECE && !event->borrowed && is_counted(self, event->kernel)) {
        count_here(self, event->device, event->range);
    }
}

peer *tally_peer(const tally *self, uint64_t id) {
    for (size_t i = 0; i < self->peer_count; i++) {
        if (self->peers[i].id == id) {
            return &self->peers[i];
        }
    }
    return NULL;
}

static peer *find_or_add_peer(tally *self, uint64_t id, const char *name) {
    peer *found = tally_peer(self, id);
    if (!found) {
        self->peers = reallocate(self->peers, self->peer_count + 1, sizeof(peer));
        found = &self->peers[self->peer_count++];
        *found = (peer){.id = id, .name = format_text("%s", name)};
    }
    return found;
}

static void count_elsewhere(tally *self, const cleave_node_event *event) {
    pthread_mutex_lock(&self->lock);
    peer *from = find_or_add_peer(self, event->node_id, event->node);
    if (event->kind == CLEAVE_NODE_COMMITTED) {
        if (from->indices[event->device] == 0) {
            from->owners[event->device] = self->next_owner++;
        }
        from->indices[event->device] += event->indices.end - event->indices.begin;
        set_owner(self, event->indices, from->owners[event->device]);
    } else if (!from->refusal) {
        from->refusal = format_text("%s", event->reason);
        complain("%s takes no part: %s", from->name, from->refusal);
    }
    pthread_mutex_unlock(&self->lock);
}

// An origin that repeats a straggler's range borrows it from itself.
void tally_observe_node(void *user, const cleave_node_event *event) {
    tally *self = user;
    if (event->kind == CLEAVE_NODE_ENTRUSTED) {
        durable_observe(event);
        return;
    }
    if (!is_counted(self, event->kernel) || event->device >= CLEAVE_MAX_DEVICES) {
        return;
    }
    if (event->node_id != self->own_node) {
        count_elsewhere(self, event);
    } else if (event->kind == CLEAVE_NODE_COMMITTED) {
        count_here(self, event->device, event->indices);
    }
}

// Irrational steps in hue and in lightness keep the colours apart, however many there are.
static uint32_t spread_color(uint32_t number) {
    double hue = 0.04 + 0.618033988749895 * number;
    double lightness = 0.32 + 0.36 * fmod(0.9 + M_SQRT2 * number, 1);
    uint32_t color = 0;
    for (int channel = 0; channel < 3; channel++) {
        double level = lightness + 0.32 * cos(2 * M_PI * (hue - channel / 3.0));
        color = color << 8 | (uint32_t)lround(255 * level);
    }
    return color;
}

uint32_t owner_color(uint32_t owner) {
    static const uint32_t colors[CLEAVE_MAX_DEVICES] = {
        0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9, 0xD55E00, 0xF0E442, 0x7F7F7F,
        0x332288, 0x882255, 0x117733, 0xDDCC77, 0xAA4499, 0x44AA99, 0x661100, 0xDDDDDD,
    };
    return owner < CLEAVE_MAX_DEVICES ? colors[owner] : spread_color(owner - CLEAVE_MAX_DEVICES);
}
