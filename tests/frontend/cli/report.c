// --json on a workload.
#include "files.h"
#include "program.h"

#include <sys/stat.h>
#include <unistd.h>

ProgramSuite(report);

static json_t *mandelbrot_report(const char *options) {
    return json_of(run(0, "mandelbrot --size 40x30 -o a.png --json %s", options));
}

static json_int_t indices_of(json_t *report, const char *wanted_kind) {
    json_t *workers = json_object_get(report, "workers");
    json_int_t total = 0;
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const char *node = NULL, *device = NULL, *kind = NULL;
        json_int_t indices = 0;
        unpack(json_array_get(workers, i), "{s:s, s:s, s:s, s:I}", "node", &node, "device", &device,
               "kind", &kind, "indices", &indices);
        total += strcmp(kind, wanted_kind) == 0 ? indices : 0;
    }
    return total;
}

static void assert_first_idle(json_t *report, const char *wanted_device, const char *words) {
    const char *device = NULL, *reason = NULL;
    unpack(report, "{s:[{s:s, s:s}]}", "idle", "device", &device, "reason", &reason);
    cr_assert_str_eq(device, wanted_device);
    assert_says(reason, words);
}

Test(report, it_has_the_times_the_traffic_and_the_result) {
    double seconds = 0, compute_seconds = 0;
    int sent = -1, received = -1, width = 0;
    unpack(mandelbrot_report(""), "{s:f, s:f, s:i, s:i, s:{s:i}}", "seconds", &seconds,
           "compute_seconds", &compute_seconds, "bytes_sent", &sent, "bytes_received", &received,
           "result", "width", &width);
    cr_assert(compute_seconds > 0 && compute_seconds < seconds);
    cr_assert(sent == 0 && received == 0 && width == 40);
}

// Painting and encoding are host tasks too, and must not be counted.
Test(report, each_row_counts_once_for_the_device_that_computed_it) {
    json_t *report = mandelbrot_report("--devices host --repeat 3");
    cr_assert(indices_of(report, "host") == 90 && indices_of(report, "opencl") == 0);
    report = mandelbrot_report("--devices opencl");
    cr_assert(indices_of(report, "host") == 0 && indices_of(report, "opencl") == 30);
    report = mandelbrot_report("--devices all");
    cr_assert(indices_of(report, "host") + indices_of(report, "opencl") == 30);
}

Test(report, tonemap_counts_each_pixel_in_both_passes) {
    write_scene("in.pfm", 10, 7);
    json_t *report = json_of(run(0, "tonemap in.pfm -o a.png --json --devices opencl"));
    cr_assert(indices_of(report, "host") == 0 && indices_of(report, "opencl") == 140);
}

Test(report, it_says_why_a_device_took_no_work) {
    assert_first_idle(mandelbrot_report("--iterations 9"), "opencl", "too short");
    assert_first_idle(mandelbrot_report("--devices host"), "opencl", "not chosen");
    assert_first_idle(mandelbrot_report("--devices opencl"), "host", "not chosen");
    hide_drivers();
    assert_first_idle(mandelbrot_report("--devices all"), "opencl", "OpenCL");
}

Test(report, waiting_for_input_is_not_computing) {
    cr_assert(mkfifo("slow", 0600) == 0);
    pid_t process = start("tonemap slow -o a.png --json");
    FILE *pipe = fopen("slow", "w");
    usleep(300000);
    cr_assert(pipe && fputs("Pf\n1 1\n-1\nAAAA", pipe) >= 0 && fclose(pipe) == 0);
    double seconds = 0, compute_seconds = 0;
    unpack(json_of(finish(process)), "{s:f, s:f}", "seconds", &seconds, "compute_seconds",
           &compute_seconds);
    cr_assert(seconds - compute_seconds >= 0.3);
}

Test(report, any_file_name_makes_valid_json) {
    write_scene("caf\xE9", 2, 2);
    write_scene("\"th\xC3\xA9\"", 2, 2);
    const char *latin1 = NULL, *utf8 = NULL, *error = NULL;
    unpack(json_of(run(1, "tonemap caf* *th* lost\xFF -o out/ --json")),
           "{s:{s:[{s:s}, {s:s}, {s:s}]}}", "result", "pictures", "output", &latin1, "input", &utf8,
           "error", &error);
    cr_assert_str_eq(latin1, "out/caf?.png");
    cr_assert_str_eq(utf8, "\"th\xC3\xA9\"");
    assert_says(error, "lost?");
    cr_assert(exists("out/caf\xE9.png"));
}
