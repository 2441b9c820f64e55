#include "tree.h"

#include "base/memory.h"
#include "commands/devices.h"
#include "options/json.h"
#include "session/member.h"

#include <cleave/monitor.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

// A survey that has ended is replaced at once, so that the next call finds a newer one.
static void refresh(tree *self) {
    cleave_cell *cells = NULL;
    size_t count = 0;
    for (int turn = 0; turn < 2 && self->node; turn++) {
        if (cleave_node_poll_survey(self->node, &cells, &count) == CLEAVE_OK) {
            free(self->cells);
            self->cells = cells;
            self->cell_count = count;
        }
    }
}

void tree_start(tree *self, cleave_runtime *runtime, cleave_node *node) {
    *self = (tree){runtime, node, .cells = allocate(sizeof(cleave_cell)), .cell_count = 1};
    if (node) {
        const cleave_node_info info = member_describe(node);
        self->own.id = info.id;
        memcpy(self->own.name, info.name, sizeof info.name);
    } else {
        struct utsname system = {0};
        uname(&system);
        memcpy(self->own.name, system.nodename, CLEAVE_MAX_NAME);
    }
    self->cells->members[self->cells->member_count++] = self->own;
    refresh(self);
}

void tree_free(tree *self) {
    free(self->cells);
}

json_t *json_device_id(unsigned device) {
    return device == CLEAVE_HOST ? json_string("host") : json_sprintf("opencl%u", device - 1);
}

static json_t *describe_profile(const cleave_profile *profile) {
    json_t *devices = json_array();
    for (unsigned i = 0; i < profile->device_count; i++) {
        const cleave_device_brief *device = &profile->devices[i];
        json_array_append_new(
            devices, json_pack("{s:o, s:s, s:I, s:o}", "id", json_device_id(device->number), "type",
                               processor_name(device->kind), "units", (json_int_t)device->units,
                               "name", json_foreign(device->name)));
    }
    return json_pack("{s:o?, s:o, s:s, s:o}", "speed", json_real(profile->speed), "power",
                     describe_power(&profile->power), "lending",
                     cleave_lending_text(profile->lending), "devices", devices);
}

// `profiles` are those of its members.
static json_t *describe_cell(const cleave_cell *cell, const cleave_profile *profiles) {
    json_t *members = json_array();
    for (unsigned i = 0; i < cell->member_count; i++) {
        json_array_append_new(
            members, json_pack("{s:o, s:o, s:b, s:o?}", "id", json_id(cell->members[i].id), "name",
                               json_foreign(cell->members[i].name), "coordinator",
                               i < cell->coordinator_count, "profile",
                               profiles[i].is_known ? describe_profile(&profiles[i]) : NULL));
    }
    return json_pack("{s:o, s:o?, s:o}", "id", json_id(cell->id), "parent",
                     cell->parent ? json_id(cell->parent) : NULL, "members", members);
}

static void fill_in(const tree *self, cleave_profile *profiles, size_t count) {
    if (!self->node) {
        *profiles =
            (cleave_profile){.is_known = true, .speed = NAN, .power = cleave_power_read(NULL)};
        profiles->device_count = cleave_devices_in_use(self->runtime, profiles->devices);
    } else if (cleave_node_profiles(self->node, profiles, count) != CLEAVE_OK) {
        memset(profiles, 0, count * sizeof *profiles);
    }
}

// Of a large tree, only the first cells are listed.
json_t *tree_describe(tree *self) {
    refresh(self);
    size_t nodes = 0, shown_nodes = 0, shown_cells = 0;
    cleave_profile *profiles = allocate(CLEAVE_MAX_PROFILES * sizeof *profiles);
    for (const cleave_cell *cell = self->cells; cell < self->cells + self->cell_count; cell++) {
        nodes += cell->member_count;
        shown_cells += nodes <= CLEAVE_MAX_PROFILES;
        for (unsigned i = 0; i < cell->member_count && nodes <= CLEAVE_MAX_PROFILES; i++) {
            profiles[shown_nodes++].id = cell->members[i].id;
        }
    }
    fill_in(self, profiles, shown_nodes);

    json_t *cells = json_array();
    for (size_t i = 0, first = 0; i < shown_cells; first += self->cells[i++].member_count) {
        json_array_append_new(cells, describe_cell(&self->cells[i], profiles + first));
    }
    free(profiles);
    return json_pack("{s:o, s:b, s:I, s:o}", "own", json_id(self->own.id), "networked",
                     self->node != NULL, "nodes", (json_int_t)nodes, "cells", cells);
}
