#include "report.h"

#include "console.h"
#include "engine.h"
#include "json.h"

#include <inttypes.h>
#include <sys/utsname.h>

#define NOT_CHOSEN "not chosen by --devices"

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

static json_t *device_entry(const char *id, const char *kind) {
    struct utsname system;
    uname(&system);
    return json_pack("{s:o, s:s, s:s}", "node", json_foreign(system.nodename), "device", id, "kind",
                     kind);
}

static void append_idle(json_t *idle, json_t *entry, const char *reason) {
    json_object_set_new(entry, "reason", json_foreign(reason));
    json_array_append_new(idle, entry);
}

static void list_devices(const report *self, json_t *workers, json_t *idle) {
    for (unsigned device = 0; device < cleave_device_count(self->runtime); device++) {
        cleave_device_info info;
        cleave_device_describe(self->runtime, device, &info);
        json_t *entry = device_entry(info.id, device_kind_name(&info));
        json_object_set_new(entry, "name", json_foreign(info.name));
        uint64_t indices = self->tally->indices[device];
        if (indices == 0) {
            append_idle(idle, entry, idle_reason(&info));
            continue;
        }
        json_object_set_new(entry, "indices", json_integer((json_int_t)indices));
        if (self->tally->owners) {
            json_object_set_new(entry, "color", json_sprintf("#%06" PRIx32, owner_color(device)));
        }
        json_array_append_new(workers, entry);
    }
}

static double indices_of(const json_t *worker) {
    return json_number_value(json_object_get(worker, "indices"));
}

static const char *text_of(const json_t *entry, const char *key) {
    return json_string_value(json_object_get(entry, key));
}

static void print_summary(double compute_seconds, const json_t *workers) {
    size_t count = json_array_size(workers);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += indices_of(json_array_get(workers, i));
    }
    printf("computed in %.1f ms by", compute_seconds * 1e3);
    for (size_t i = 0; i < count; i++) {
        const json_t *worker = json_array_get(workers, i);
        printf("%s %s", i ? "," : "", text_of(worker, "device"));
        if (count > 1) {
            printf(" %.0f%%", 100 * indices_of(worker) / total);
        }
        if (text_of(worker, "color")) {
            printf(" (%s)", text_of(worker, "color"));
        }
    }
    putchar('\n');
}

void report_print(const report *self) {
    json_t *workers = json_array(), *idle = json_array();
    // Asking can open OpenCL, which a line of text is worth only if the user wanted that anyway.
    const char *absence = wants_json || engine_chose("all") ? opencl_absence(self) : NULL;
    if (absence && wants_json) {
        append_idle(idle, device_entry("opencl", "opencl"), absence);
    } else if (absence) {
        complain("%s", absence);
    }
    list_devices(self, workers, idle);
    if (wants_json) {
        json_print(json_pack("{s:f, s:f, s:i, s:i, s:O, s:O, s:O}", "seconds", self->seconds,
                             "compute_seconds", self->compute_seconds, "bytes_sent", 0,
                             "bytes_received", 0, "result", self->result, "workers", workers,
                             "idle", idle));
    } else if (json_array_size(workers) > 0) {
        print_summary(self->compute_seconds, workers);
    }
    json_decref(workers);
    json_decref(idle);
}
