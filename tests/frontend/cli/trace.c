#include "files.h"
#include "program.h"

#include <cleave/cleave.h>
#include <cleave/trace.h>
#include <stdlib.h>

ProgramSuite(trace);

// Checks what viewers insist on, and returns the indices or bytes in the slices of that name.
static json_int_t total_in(const char *path, const char *wanted) {
    json_error_t error;
    json_t *trace = json_load_file(path, 0, &error);
    cr_assert(trace, "%s", error.text);
    const json_t *events = json_object_get(trace, "traceEvents");
    json_int_t total = 0;
    int named_track = -1;
    double free_at = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        const char *phase = NULL, *name = NULL;
        unpack(event, "{s:s, s:s}", "ph", &phase, "name", &name);
        if (strcmp(name, "thread_name") == 0) {
            unpack(event, "{s:i}", "tid", &named_track);
            free_at = 0;
        } else if (strcmp(phase, "X") == 0) {
            int track = 0;
            double start = 0, duration = 0;
            json_int_t begin = 0, end = 0;
            unpack(event, "{s:i, s:F, s:F, s:{s:I, s:I}}", "tid", &track, "ts", &start, "dur",
                   &duration, "args", "begin", &begin, "end", &end);
            cr_assert(track == named_track && start > free_at - 1e-4 && duration >= 0);
            free_at = start + duration;
            total += strcmp(name, wanted) == 0 ? end - begin : 0;
        }
    }
    json_decref(trace);
    return total;
}

Test(trace, has_every_index_once) {
    run(0, "mandelbrot --size 300x211 -o m.pgm --trace t.json --devices host");
    cr_assert_eq(total_in("t.json", "mandelbrot_f64_count"), 211);
    run(0, "mandelbrot --size 300x211 -o m.pgm --trace t.json --devices opencl --repeat 2");
    cr_assert_eq(total_in("t.json", "mandelbrot_f64_count"), 422);
}

Test(trace, has_transfers) {
    write_scene("scene.pfm", 40, 30);
    setenv("OCL_ICD_VENDORS", TEST_OCLGRIND_ICD, 1); // its memory is not the host's
    run(0, "tonemap scene.pfm -o scene.png --trace t.json --devices opencl");
    cr_assert_geq(total_in("t.json", "upload"), 14400);
    cr_assert_geq(total_in("t.json", "download"), 3600);
}

Test(trace, is_refused_like_any_other_output) {
    assert_says(run(1, "mandelbrot -o m.png --trace missing/t.json")->err, "missing/t.json");
    assert_says(run(2, "mandelbrot -o m.png --trace m.png")->err, "m.png");
    cr_assert(!exists("m.png"));
}

static cleave_status do_nothing(const cleave_piece *piece) {
    (void)piece;
    return CLEAVE_OK;
}

Test(trace, keeps_a_kernel_name_as_text) {
    const cleave_kernel kernel = {.name = "\"a\\b\"\n\xC3\xA9", .host = do_nothing};
    cleave_trace *trace = cleave_trace_create();
    const cleave_runtime_desc desc = {.observe = cleave_trace_observe, .user = trace};
    cleave_runtime *runtime = NULL;
    cr_assert(trace && !cleave_runtime_create(&desc, &runtime));
    cr_assert(!cleave_run(runtime, &(cleave_task_desc){&kernel, .count = 77}));
    FILE *file = fopen("t.json", "w");
    FILE *full = fopen("/dev/full", "w");
    cr_assert(file && full && !cleave_trace_write(trace, runtime, file));
    cr_assert_eq(cleave_trace_write(trace, runtime, full), CLEAVE_SYSTEM);
    fclose(file);
    fclose(full);
    cleave_runtime_destroy(runtime);
    cleave_trace_destroy(trace);
    cr_assert_eq(total_in("t.json", kernel.name), 77);
}
