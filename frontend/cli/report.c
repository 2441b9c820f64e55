#include "report.h"

#include "json.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

// Why OpenCL has given no devices, or null if it has given some.
static const char *opencl_absence(const engine *source) {
    if (cleave_device_count(source->runtime) > 1) {
        return NULL;
    }
    if (strcmp(source->devices, "host") == 0) {
        return "not chosen by --devices";
    }
    if (strcmp(source->devices, "auto") == 0 && !source->warned) {
        return "the work was too short to gain from opening OpenCL";
    }
    return cleave_find_devices(source->runtime) == CLEAVE_OK ? NULL
                                                             : cleave_last_error(source->runtime);
}

static const char *idle_reason(const engine *source, const cleave_device_info *info) {
    if (info->note[0]) {
        return info->note;
    }
    if (!info->chosen) {
        return "not chosen by --devices";
    }
    if (info->kind == CLEAVE_DEVICE_OPENCL_CPU && strcmp(source->devices, "auto") == 0) {
        return "it would share the host's cores; '--devices all' uses it";
    }
    return "the work ended before it took a piece";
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
    const char *absence = opencl_absence(self->engine);
    if (absence) {
        append_idle(idle, device_entry("opencl", "opencl"), absence);
    }
    for (unsigned device = 0; device < cleave_device_count(self->engine->runtime); device++) {
        cleave_device_info info;
        cleave_device_describe(self->engine->runtime, device, &info);
        json_t *entry = device_entry(info.id, device_kind_name(&info));
        json_object_set_new(entry, "name", json_foreign(info.name));
        uint64_t indices = self->tally->indices[device];
        if (indices == 0) {
            append_idle(idle, entry, idle_reason(self->engine, &info));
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
