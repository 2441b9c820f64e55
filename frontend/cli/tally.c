#include "tally.h"

#include <string.h>

static bool is_counted(const tally *self, const char *kernel) {
    const char *const *name = self->kernels;
    while (*name && strcmp(*name, kernel) != 0) {
        name++;
    }
    return *name != NULL;
}

void tally_observe(void *user, const cleave_event *event) {
    tally *self = user;
    if (event->kind != CLEAVE_EVENT_PIECE || !is_counted(self, event->kernel)) {
        return;
    }
    size_t count = event->range.end - event->range.begin;
    atomic_fetch_add_explicit(&self->indices[event->device], count, memory_order_relaxed);
    if (self->owners) {
        memset(self->owners + event->range.begin, (int)event->device, count);
    }
}

uint32_t owner_color(unsigned device) {
    static const uint32_t colors[CLEAVE_MAX_DEVICES] = {
        0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9, 0xD55E00, 0xF0E442, 0x7F7F7F,
        0x332288, 0x882255, 0x117733, 0xDDCC77, 0xAA4499, 0x44AA99, 0x661100, 0xDDDDDD,
    };
    return colors[device];
}
