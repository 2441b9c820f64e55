// cleave devices
#include "commands/devices.h"

#include "base/console.h"
#include "options/command.h"
#include "options/json.h"
#include "session/engine.h"

#include <math.h>
#include <stdlib.h>

const char *processor_name(cleave_device_kind kind) {
    return kind == CLEAVE_DEVICE_OPENCL_GPU ? "gpu" : "cpu";
}

static json_t *describe(unsigned device, const cleave_device_info *info) {
    return json_pack("{s:s, s:s, s:s, s:o, s:o, s:i, s:I, s:I, s:I, s:b, s:b}", "id", info->id,
                     "kind", device_kind_name(device), "type", processor_name(info->kind), "name",
                     json_foreign(info->name), "driver", json_foreign(info->driver), "units",
                     (int)info->units, "memory", (json_int_t)info->memory, "local_memory",
                     (json_int_t)info->local_memory, "max_work_group",
                     (json_int_t)info->max_work_group, "fp64", info->fp64, "unified_memory",
                     info->unified_memory);
}

static const char *supply_name(const cleave_power *power) {
    static const char *const names[] = {"unknown", "mains", "battery"};
    return names[power->supply];
}

// json_real() gives no value for NAN, so what is unknown is null.
json_t *describe_power(const cleave_power *power) {
    return json_pack("{s:s, s:o?, s:o?, s:o?}", "supply", supply_name(power), "charge",
                     json_real(power->charge), "celsius", json_real(power->celsius), "hot_celsius",
                     json_real(power->hot_celsius > 0 ? power->hot_celsius : NAN));
}

static void print_power(const cleave_power *power) {
    printf("\nPower: %s", supply_name(power));
    if (!isnan(power->charge)) {
        printf(", %.0f%% charged", power->charge);
    }
    if (isnan(power->celsius)) {
        puts(". Heat: unknown.");
    } else if (power->hot_celsius > 0) {
        printf(". Heat: %.1f C on a chip whose limit is %g C.\n", power->celsius,
               power->hot_celsius);
    } else {
        printf(". Heat: %.1f C at the battery.\n", power->celsius);
    }
}

static void print_json(const cleave_device_info *devices, unsigned count, const cleave_power *power,
                       const char *note) {
    json_t *list = json_array();
    for (unsigned i = 0; i < count; i++) {
        json_array_append_new(list, describe(i, &devices[i]));
    }
    json_print(json_pack("{s:o, s:o, s:o*}", "devices", list, "power", describe_power(power),
                         "note", note ? json_foreign(note) : NULL));
}

static void print_table(const cleave_device_info *devices, unsigned count) {
    puts("ID        TYPE  UNITS      MEMORY  FP64  NAME");
    for (const cleave_device_info *info = devices; info < devices + count; info++) {
        char memory[32] = "-";
        if (info->memory) {
            snprintf(memory, sizeof memory, "%.0f MiB", (double)info->memory / (1 << 20));
        }
        printf("%-9s %-5s %5u %11s  %-4s  %s", info->id, processor_name(info->kind), info->units,
               memory, info->fp64 ? "yes" : "no", info->name);
        if (info->driver[0]) {
            printf(" (%s)", info->driver);
        }
        putchar('\n');
    }
}

static int run(const char *const *operands, size_t operand_count) {
    (void)operands;
    (void)operand_count;
    cleave_runtime *runtime = NULL;
    int status = engine_start(NULL, NULL, &runtime);
    if (status != EXIT_SUCCESS) {
        return status;
    }
    char note[512] = "";
    if (cleave_find_devices(runtime) != CLEAVE_OK) {
        snprintf(note, sizeof note, "%s", cleave_last_error(runtime));
    }
    cleave_device_info devices[CLEAVE_MAX_DEVICES];
    unsigned count = cleave_device_count(runtime);
    for (unsigned device = 0; device < count; device++) {
        cleave_device_describe(runtime, device, &devices[device]);
    }
    engine_stop(runtime);

    const cleave_power power = cleave_power_read(NULL);
    if (wants_json) {
        print_json(devices, count, &power, note[0] ? note : NULL);
    } else {
        print_table(devices, count);
        print_power(&power);
        if (note[0]) {
            complain("%s", note);
        }
    }
    return EXIT_SUCCESS;
}

const command devices_command = {
    .name = "devices",
    .synopsis = "[--json]",
    .summary = "List the host and the OpenCL devices, with heat and charge",
    .details = "The ids are those that --devices takes. Without an OpenCL driver, only the host\n"
               "is listed, and it runs everything.\n",
    .examples = "devices\n"
                "devices --json\n",
    .options = {json_options},
    .run = run,
};
