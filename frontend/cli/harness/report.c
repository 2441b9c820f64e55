#include "harness/report.h"

#include "base/console.h"
#include "harness/summary.h"
#include "options/json.h"
#include "session/engine.h"
#include "session/member.h"
#include "session/team.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define NOT_CHOSEN "not chosen by --devices"

// The lists that the report is gathering.
typedef struct roll {
    const report *report;
    cleave_node_info here; // without a network, zero but for the name
    json_t *workers, *idle;
    json_t *candidates; // null unless helpers were recruited
} roll;

// Why OpenCL has given no devices, or null if it has given some.
static const char *opencl_absence(const report *self) {
    cleave_runtime *runtime = self->runtime;
    if (cleave_device_count(runtime) > 1) {
        return NULL;
    }
    if (engine_chose("host")) {
        return NOT_CHOSEN;
    }
    if (!cleave_opencl_started(runtime)) {
        return "the work was too short to gain from opening OpenCL";
    }
    return cleave_find_devices(runtime) == CLEAVE_OK ? NULL : cleave_last_error(runtime);
}

static const char *idle_reason(const cleave_device_info *info) {
    if (info->note[0]) {
        return info->note;
    }
    return info->chosen ? "the work ended before it took a piece" : NOT_CHOSEN;
}

static cleave_node_info describe_here(cleave_node *node) {
    if (node) {
        return member_describe(node);
    }
    cleave_node_info info = {0};
    struct utsname system;
    uname(&system);
    snprintf(info.name, sizeof info.name, "%.*s", CLEAVE_MAX_NAME, system.nodename);
    return info;
}

static json_t *node_entry(const char *name, uint64_t id) {
    return json_pack("{s:o, s:o*}", "node", json_foreign(name), "node_id", id ? json_id(id) : NULL);
}

static json_t *device_entry(const char *node, uint64_t node_id, unsigned device) {
    json_t *entry = node_entry(node, node_id);
    json_object_set_new(entry, "device",
                        device == CLEAVE_HOST ? json_string("host")
                                              : json_sprintf("opencl%u", device - 1));
    json_object_set_new(entry, "kind", json_string(device_kind_name(device)));
    return entry;
}

static void add_idle(roll *self, json_t *entry, const char *reason) {
    json_object_set_new(entry, "reason", json_foreign(reason));
    json_array_append_new(self->idle, entry);
}

static void add_worker(roll *self, json_t *entry, uint64_t indices, uint32_t owner) {
    json_object_set_new(entry, "indices", json_integer((json_int_t)indices));
    if (self->report->tally->owners) {
        json_object_set_new(entry, "color", json_sprintf("#%06" PRIx32, owner_color(owner)));
    }
    json_array_append_new(self->workers, entry);
}

static void list_absent_opencl(roll *self) {
    // Asking can open OpenCL, which a line of text is worth only if the user wanted that anyway.
    const char *absence = wants_json || engine_chose("all") ? opencl_absence(self->report) : NULL;
    if (absence && wants_json) {
        json_t *entry = node_entry(self->here.name, self->here.id);
        json_object_update_new(entry,
                               json_pack("{s:s, s:s}", "device", "opencl", "kind", "opencl"));
        add_idle(self, entry, absence);
    } else if (absence) {
        complain("%s", absence);
    }
}

static void list_devices(roll *self) {
    cleave_runtime *runtime = self->report->runtime;
    for (unsigned device = 0; device < cleave_device_count(runtime); device++) {
        cleave_device_info info;
        cleave_device_describe(runtime, device, &info);
        json_t *entry = device_entry(self->here.name, self->here.id, device);
        json_object_set_new(entry, "name", json_foreign(info.name));
        uint64_t indices = self->report->tally->indices[device];
        if (indices > 0) {
            add_worker(self, entry, indices, device);
        } else {
            add_idle(self, entry, idle_reason(&info));
        }
    }
}

static void list_peer(roll *self, const peer *other) {
    for (unsigned device = 0; device < CLEAVE_MAX_DEVICES; device++) {
        if (other->indices[device] > 0) {
            add_worker(self, device_entry(other->name, other->id, device), other->indices[device],
                       other->owners[device]);
        }
    }
    if (other->refusal) {
        add_idle(self, node_entry(other->name, other->id), other->refusal);
    }
}

static void list_bystanders(roll *self, const cleave_cell *cell) {
    const char *reason = member_desc().eager
                             ? "the work ended before it had finished a piece"
                             : "lending to it was not predicted to help, or the work ended first";
    for (const cleave_member *each = cell->members; each < cell->members + cell->member_count;
         each++) {
        if (each->id != self->here.id && !tally_peer(self->report->tally, each->id)) {
            const char *passed_over = team_reason(self->candidates, each->id);
            add_idle(self, node_entry(each->name, each->id), passed_over ? passed_over : reason);
        }
    }
}

static void list_other_nodes(roll *self) {
    cleave_cell *cells = NULL;
    size_t cell_count = 0;
    if (wants_json && member_survey(self->report->node, &cells, &cell_count) != CLEAVE_OK) {
        complain("cannot list the idle nodes: %s", cleave_last_error(self->report->runtime));
    }
    tally *counts = self->report->tally;
    pthread_mutex_lock(&counts->lock);
    for (size_t i = 0; i < counts->peer_count; i++) {
        list_peer(self, &counts->peers[i]);
    }
    for (size_t i = 0; i < cell_count; i++) {
        list_bystanders(self, &cells[i]);
    }
    pthread_mutex_unlock(&counts->lock);
    free(cells);
}

void report_print(const report *self) {
    roll lists = {self, describe_here(self->node), json_array(), json_array(),
                  team_describe(self->node)};
    list_absent_opencl(&lists);
    list_devices(&lists);
    if (self->node) {
        list_other_nodes(&lists);
    }
    json_t *whole = json_pack(
        "{s:f, s:f, s:I, s:I, s:O, s:o, s:o, s:o*}", "seconds", self->seconds, "compute_seconds",
        self->compute_seconds, "bytes_sent", (json_int_t)lists.here.bytes_sent, "bytes_received",
        (json_int_t)lists.here.bytes_received, "result", self->result, "workers", lists.workers,
        "idle", lists.idle, "candidates", lists.candidates);
    if (wants_json) {
        json_print(whole);
    } else {
        if (self->summary) {
            summary_print(self->summary, whole);
        }
        json_decref(whole);
    }
}
